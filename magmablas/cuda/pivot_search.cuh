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

  __device__ static Bid none() { return {0, kNowhere}; }
  [[nodiscard]] __device__ bool beats(const Bid& other) const {
    return size > other.size || (size == other.size && position < other.position);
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

__device__ __noinline__ inline int best_lane_among_ties(std::uint64_t size, int position) {
  const auto high = static_cast<unsigned>(size >> 32);
  bool leads = high == __reduce_max_sync(kAllLanes, high);
  const unsigned low = leads ? static_cast<unsigned>(size) : 0;
  leads &= low == __reduce_max_sync(kAllLanes, low);
  leads &= position == __reduce_min_sync(kAllLanes, leads ? position : Bid::kNowhere);
  return __ffs(static_cast<int>(__ballot_sync(kAllLanes, leads))) - 1;
}

/// The lane that holds the warp's best bid.
__device__ inline int best_lane(const Bid& bid) {
  // The leading bits nearly always decide. Two independent reductions find the last and the first lane that
  // have the largest, in the time of one. Lanes without a bid rank lowest, and differ so that they do not tie.
  constexpr unsigned kLaneBits = kWarpSize - 1;
  const auto lane = static_cast<unsigned>(lane_index());
  const unsigned leading =
      bid.position == Bid::kNowhere ? lane * kWarpSize : max(static_cast<unsigned>(bid.size >> 32), 1U * kWarpSize * kWarpSize);
  const unsigned last = __reduce_max_sync(kAllLanes, (leading & ~kLaneBits) | lane);
  const unsigned first = __reduce_max_sync(kAllLanes, (leading | kLaneBits) ^ lane) ^ kLaneBits;
  if (first != last) [[unlikely]] {
    return best_lane_among_ties(bid.size, bid.position);
  }
  return static_cast<int>(last & kLaneBits);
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

/// Turns entries below a pivot into entries of L. `reciprocal` is quick_reciprocal(pivot).
template <class T, int Count>
__device__ void divide_by_pivot(T (&entries)[Count], T pivot, T reciprocal) {
  if (in_quick_range<T>(abs1(pivot))) [[likely]] {
#pragma unroll
    for (T& entry : entries) entry = entry * reciprocal;
  } else if (abs1(pivot) != 0) {
#pragma unroll
    for (T& entry : entries) entry = divide(entry, pivot);
  }
}

}  // namespace gabbro::cuda
