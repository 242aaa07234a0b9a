#pragma once

// LAPACK's choice of pivot: the largest |re| + |im|, and of equals the one highest up.

#include <climits>

#include "magmablas/cuda/arithmetic.cuh"

namespace gabbro::cuda {

/// A row's claim to be the pivot.
struct alignas(16) Bid {
  static constexpr int kNowhere = INT_MAX;

  /// The bits of the size without its sign, which order as the sizes do; NaN is the largest.
  std::uint64_t size;
  /// Where the swaps so far have put the row.
  int position;
  int padding;

  __device__ static Bid none() { return {0, kNowhere, 0}; }
  [[nodiscard]] __device__ unsigned leading_bits() const { return static_cast<unsigned>(size >> 32); }
  [[nodiscard]] __device__ bool beats(const Bid& other) const {
    return (size > other.size) | ((size == other.size) & (position < other.position));
  }
};

template <class T>
__device__ std::uint64_t size_bits(T x) {
  const RealPart<T> size = kIsComplex<T> ? abs1(x) : real(x);
  if constexpr (kIsDouble<T>) {
    return static_cast<std::uint64_t>(__double_as_longlong(size)) << 1;
  } else {
    return std::uint64_t{__float_as_uint(size)} << 33;
  }
}

struct Lead {
  int index;
  /// Another index has the same leading bits.
  bool tied;
};

/// The index, below 32, that comes with the warp's largest key, going by all but its last five bits. Two
/// independent reductions find the last and the first such index in the time of one.
__device__ inline Lead lead(unsigned key, int index) {
  constexpr unsigned kIndexBits = kWarpSize - 1;
  const unsigned last = __reduce_max_sync(kAllLanes, (key & ~kIndexBits) | index);
  const unsigned first = __reduce_max_sync(kAllLanes, (key | kIndexBits) ^ index);
  return {static_cast<int>(last & kIndexBits), (first ^ last) != kIndexBits};
}

__device__ __noinline__ inline int best_lane_among_ties(std::uint64_t size, int position) {
  const auto high = static_cast<unsigned>(size >> 32);
  bool leads = high == __reduce_max_sync(kAllLanes, high);
  const unsigned low = leads ? static_cast<unsigned>(size) : 0;
  leads &= low == __reduce_max_sync(kAllLanes, low);
  leads &= position == __reduce_min_sync(kAllLanes, leads ? position : Bid::kNowhere);
  return __ffs(static_cast<int>(__ballot_sync(kAllLanes, leads))) - 1;
}

/// The lane that holds the warp's best bid; the first if none has one.
__device__ inline int best_lane(const Bid& bid) {
  // The leading bits nearly always decide. Lanes without a bid rank lowest, and differ so that they do not
  // tie.
  const unsigned key = bid.position == Bid::kNowhere ? (kWarpSize - 1 - lane_index()) * kWarpSize
                                                     : max(bid.leading_bits(), 1U * kWarpSize * kWarpSize);
  const Lead leader = lead(key, lane_index());
  return leader.tied ? best_lane_among_ties(bid.size, bid.position) : leader.index;
}

/// The index of the best of `count` bids, `bid_at(i)`, in every lane of the warp.
template <class BidAt>
__device__ int best_of_many(int count, BidAt bid_at) {
  Bid best = Bid::none();
  int index = 0;
  for (int i = lane_index(); i < count; i += kWarpSize) {
    if (const Bid bid = bid_at(i); bid.beats(best)) {
      best = bid;
      index = i;
    }
  }
  return from_lane(index, best_lane(best));
}

/// An entry below a pivot as it goes into L, where quick_reciprocal does not serve. LAPACK leaves those below
/// a zero.
template <class T>
__device__ T careful_multiplier(T entry, T pivot) {
  return abs1(pivot) == 0 ? entry : divide(entry, pivot);
}

}  // namespace gabbro::cuda
