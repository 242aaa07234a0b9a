#pragma once

// LAPACK's choice of pivot: the largest |re| + |im|, and of equals the one highest up.

#include "magmablas/cuda/arithmetic.cuh"

namespace gabbro::cuda {

using device::Bid;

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

/// The lane that holds the warp's best bid; the first if none has one.
__device__ inline int best_lane(const Bid& bid) {
  // The leading bits nearly always decide. Lanes without a bid rank lowest, and differ so that they do not
  // tie.
  const unsigned key = bid.position == Bid::kNowhere ? (kWarpSize - 1 - lane_index()) * kWarpSize
                                                     : max(bid.leading_bits(), 1U * kWarpSize * kWarpSize);
  const Lead leader = lead(key, lane_index());
  return leader.tied ? device::Warp::break_tie(bid.size, bid.position) : leader.index;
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

}  // namespace gabbro::cuda
