#pragma once

// How the warps of a panel agree on a pivot row, in one exchange between their blocks for each column.

#include <cooperative_groups.h>

#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/mailbox.cuh"
#include "magmablas/cuda/pivot_search.cuh"
#include "magmablas/cuda/tile_copy.cuh"

namespace gabbro::cuda {

constexpr int kPanelThreads = 256;
constexpr int kPanelWarps = kPanelThreads / kWarpSize;
constexpr int kMostClusterBlocks = 16;
constexpr int kMostGridBlocks = 256;

/// A bid with all that the other rows need should it win.
template <class T, int Width>
struct Candidate {
  Bid bid;
  alignas(16) T reciprocal;
  alignas(16) T values[Width];

  /// The bytes up to the end of the first `live` values.
  __device__ static constexpr int bytes(int live) { return 32 + (live * sizeof(T) + 15) / 16 * 16; }
};

/// Buffers alternate between steps: no block gets two steps ahead, since each step needs a bid from all.
template <class T, int Width>
class PivotExchange {
 public:
  using Message = Candidate<T, Width>;

  struct Shared {
    Message from_warps[2][kPanelWarps];
    Message from_blocks[2][kMostClusterBlocks];
    Bid grid_bids[kMostGridBlocks];
    std::uint64_t arrivals[2];
  };

  /// Every thread of the launch makes one; only the first `warps` warps of each block elect.
  __device__ PivotExchange(Shared& shared, Residency residency, const Mailbox& mailbox, int warps)
      : shared_(shared), residency_(residency), mailbox_(mailbox), warps_(warps) {
#if __CUDA_ARCH__ >= 900
    if (residency != Residency::kCluster) return;
    if (thread_index() < 2) {
      asm volatile(
          "mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(shared_address(shared.arrivals + thread_index())));
      asm volatile("fence.mbarrier_init.release.cluster;");
    }
    sync_all();
#endif
  }

  /// A barrier for every thread of the launch, which also orders their accesses to global memory.
  __device__ void sync_all() const {
    if (residency_ == Residency::kCooperative) {
      cooperative_groups::this_grid().sync();
#if __CUDA_ARCH__ >= 900
    } else if (residency_ == Residency::kCluster) {
      cooperative_groups::this_cluster().sync();
#endif
    } else {
      __syncthreads();
    }
  }

  /// Where this warp puts its best row.
  __device__ Message& warp_candidate(int step) const { return shared_.from_warps[step % 2][warp_index()]; }

  /// The best of all warps' candidates, with its first Live values. It lasts until the next election.
  template <int Live>
  __device__ const Message& elect(int step) const {
    sync_electors();
    const Message& ours = best_of(shared_.from_warps[step % 2], warps_);
    if (residency_ == Residency::kCluster) return elect_in_cluster(ours, step, Message::bytes(Live));
    if (residency_ == Residency::kCooperative) return elect_in_grid(ours, step, Message::bytes(Live));
    return ours;
  }

 private:
  __device__ void sync_electors() const {
    asm volatile("bar.sync 1, %0;" ::"r"(warps_ * kWarpSize) : "memory");
  }

  __device__ static const Message& best_of(const Message* candidates, int count) {
    return candidates[best_lane(lane_index() < count ? candidates[lane_index()].bid : Bid::none())];
  }

  /// Each block writes its candidate straight into every block's shared memory.
  __device__ const Message& elect_in_cluster([[maybe_unused]] const Message& ours, int step,
                                             [[maybe_unused]] int bytes) const {
    const Message* const inbox = shared_.from_blocks[step % 2];
#if __CUDA_ARCH__ >= 900
    const unsigned arrivals = shared_address(shared_.arrivals + step % 2);
    if (16 * lane_index() < bytes) {
      const uint4 chunk = reinterpret_cast<const uint4*>(&ours)[lane_index()];
      const unsigned place = shared_address(inbox + block_index()) + 16 * lane_index();
      for (int block = warp_index(); block < block_count(); block += warps_) {
        asm volatile(
            "{ .reg .b32 place, arrivals;\n"
            "mapa.shared::cluster.u32 place, %0, %2;\n"
            "mapa.shared::cluster.u32 arrivals, %1, %2;\n"
            "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [place], {%3,%4,%5,%6}, "
            "[arrivals]; }" ::"r"(place),
            "r"(arrivals), "r"(block), "r"(chunk.x), "r"(chunk.y), "r"(chunk.z), "r"(chunk.w)
            : "memory");
      }
    }
    if (thread_index() == 0) {
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(arrivals),
                   "r"(bytes * block_count())
                   : "memory");
    }
    for (int arrived = 0; arrived == 0;) {
      asm volatile(
          "{ .reg .pred done;\n"
          "mbarrier.try_wait.parity.shared::cta.b64 done, [%1], %2;\n"
          "selp.b32 %0, 1, 0, done; }"
          : "=r"(arrived)
          : "r"(arrivals), "r"(step / 2 % 2)
          : "memory");
    }
#endif
    return best_of(inbox, block_count());
  }

  /// The portable twin, for any number of blocks: each posts its candidate, reads all bids, then the best
  /// row.
  __device__ const Message& elect_in_grid(const Message& ours, int step, int bytes) const {
    using Word = std::uint32_t;
    const std::uint32_t epoch = mailbox_.epoch + step;
    const int threads = warps_ * kWarpSize;
    const int words = bytes / static_cast<int>(sizeof(Word));
    const auto slot_of = [&](int block) {
      return slots(mailbox_) + (2 * block + step % 2) * kSlotsFor<Message>;
    };

    for (int w = thread_index(); w < words; w += threads) {
      post(slot_of(block_index()) + w, epoch, reinterpret_cast<const Word*>(&ours)[w]);
    }
    for (int block = thread_index(); block < block_count(); block += threads) {
      shared_.grid_bids[block] = receive<Bid>(slot_of(block), epoch);
    }
    sync_electors();
    const int best = best_of_many(block_count(), [&](int block) { return shared_.grid_bids[block]; });
    Message& winner = shared_.from_blocks[0][0];
    for (int w = thread_index(); w < words; w += threads) {
      reinterpret_cast<Word*>(&winner)[w] = receive<Word>(slot_of(best) + w, epoch);
    }
    sync_electors();
    return winner;
  }

  Shared& shared_;
  Residency residency_;
  const Mailbox& mailbox_;
  int warps_;
};

}  // namespace gabbro::cuda
