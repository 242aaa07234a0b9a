#pragma once

// How the warps of an LU panel talk: they elect a pivot row for each column, and after a batch of columns share
// the rest of the rows that they elected.

#include <cooperative_groups.h>

#include "magmablas/cuda/barrier.cuh"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/mailbox.cuh"
#include "magmablas/cuda/pivot_search.cuh"

namespace gabbro::cuda {

constexpr int kPanelThreads = 256;
constexpr int kPanelWarps = kPanelThreads / kWarpSize;
constexpr int kMostPanelCols = 128;
constexpr int kMostClusterBlocks = 16;
constexpr int kMostGridBlocks = 256;

template <class T, int Count>
struct alignas(16) RowPart {
  T values[Count];
  __device__ T& operator[](int i) { return values[i]; }
  __device__ const T& operator[](int i) const { return values[i]; }
};

/// A bid with all that the other rows need should it win.
template <class T, int Batch>
struct Candidate {
  Bid bid;
  T reciprocal;
  RowPart<T, Batch> row;
};

/// One block exchanges through its shared memory, a cluster through each other's, and a cooperative grid, the
/// portable twin, through the mailbox. Elections alternate between two buffers: no block gets two elections
/// ahead, since each needs a bid from all. Shared rows have a buffer for each step, with an election between uses.
template <class T, int Batch, int Width>
class PivotExchange {
 public:
  using Message = Candidate<T, Batch>;
  using Row = RowPart<T, Width>;

  struct Shared {
    Message from_warps[2][kPanelWarps];
    Message from_blocks[2][kMostClusterBlocks];
    Row pivot_rows[kMostPanelCols];
    Bid grid_bids[kMostGridBlocks];
    PhaseBarrier elections[2];
    PhaseBarrier batches[kMostPanelCols / Batch];
  };

  /// Every thread of the launch makes one; only the first `warps` warps of each block elect and share.
  __device__ PivotExchange(Shared& shared, Residency residency, const Mailbox& mailbox, int warps)
      : shared_(shared), residency_(residency), mailbox_(mailbox), warps_(warps) {
    if (residency != Residency::kCluster) return;
    if (thread_index() < 2) shared.elections[thread_index()].initialize(1);
    if (thread_index() < kMostPanelCols / Batch) shared.batches[thread_index()].initialize(1);
    sync_all();
  }

  /// A barrier for every thread of the launch, which also orders their accesses to global memory.
  __device__ void sync_all() const {
    if (residency_ == Residency::kCooperative) {
      cooperative_groups::this_grid().sync();
    } else if (residency_ == Residency::kCluster) {
      GABBRO_HOPPER_ASM("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    } else {
      __syncthreads();
    }
  }

  /// Where this warp puts its best row; `parity` is the step's.
  __device__ Message& warp_candidate(int parity) const { return shared_.from_warps[parity][warp_index()]; }

  /// The best of all warps' candidates. It lasts until the next election.
  __device__ const Message& elect(int step, int parity) const {
    sync_electors();
    const Message& ours = best_of(shared_.from_warps[parity], warps_);
    if (residency_ == Residency::kCluster) return elect_in_cluster(ours, step, parity);
    if (residency_ == Residency::kCooperative) return elect_in_grid(ours, step, parity);
    return ours;
  }

  /// The first `cols` entries of the pivot rows of the batch that starts at `step`. This warp has row k in
  /// `own[k]` if bit k of `owned` is set. `round` grows from one sharing of a batch to the next.
  __device__ const Row* share(int step, int round, const Row* own, unsigned owned, int cols) {
    Row* const rows = shared_.pivot_rows + step;
    const int chunks = cols * static_cast<int>(sizeof(T)) / kChunk;
    if (residency_ == Residency::kCluster) {
      share_in_cluster(rows, step / Batch, own, owned, chunks);
    } else if (residency_ == Residency::kCooperative) {
      share_in_grid(rows, step, mailbox_.epoch + round, own, owned, chunks);
    } else {
      for_each_bit(owned, [&](int k) {
        if (lane_index() < chunks) chunk(rows[k], lane_index()) = chunk(own[k], lane_index());
      });
      sync_electors();
    }
    return rows;
  }

 private:
  using Word = std::uint32_t;
  static constexpr int kChunk = sizeof(uint4);
  static constexpr int kRowChunks = sizeof(Row) / kChunk;
  static constexpr int kMessageChunks = sizeof(Message) / kChunk;

  template <class Value>
  __device__ static auto& chunk(Value& value, int index) {
    return reinterpret_cast<std::conditional_t<std::is_const_v<Value>, const uint4, uint4>*>(&value)[index];
  }

  template <class Visit>
  __device__ static void for_each_bit(unsigned bits, Visit visit) {
#pragma unroll 1
    for (; bits != 0; bits &= bits - 1) visit(__ffs(static_cast<int>(bits)) - 1);
  }

  [[nodiscard]] __device__ int electors() const { return warps_ * kWarpSize; }
  __device__ void sync_electors() const { asm volatile("bar.sync 1, %0;" ::"r"(electors()) : "memory"); }

  __device__ static const Message& best_of(const Message* candidates, int count) {
    return candidates[best_lane(lane_index() < count ? candidates[lane_index()].bid : Bid::none())];
  }

  /// Writes to the same place in another block's shared memory, and counts the bytes at its barrier.
  __device__ static void send([[maybe_unused]] uint4 data, [[maybe_unused]] const uint4& place,
                              [[maybe_unused]] const PhaseBarrier& barrier, [[maybe_unused]] int block) {
    GABBRO_HOPPER_ASM(
        "{ .reg .b32 place, barrier;\n"
        "mapa.shared::cluster.u32 place, %0, %2;\n"
        "mapa.shared::cluster.u32 barrier, %1, %2;\n"
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [place], {%3,%4,%5,%6}, [barrier]; }" ::"r"(
            shared_address(&place)), "r"(barrier.address()), "r"(block), "r"(data.x), "r"(data.y), "r"(data.z), "r"(data.w)
        : "memory");
  }

  __device__ const Message& elect_in_cluster(const Message& ours, int step, int parity) const {
    const Message* const inbox = shared_.from_blocks[parity];
    PhaseBarrier& barrier = shared_.elections[parity];
    constexpr int kLanes = kMessageChunks <= 8 ? 8 : 16;
    const int part = lane_index() % kLanes;
    const uint4 data = chunk(ours, min(part, kMessageChunks - 1));
    // A block of a cluster has at least four warps.
#pragma unroll
    for (int turn = 0; turn < kLanes / 8; ++turn) {
      const int block = (thread_index() + turn * electors()) / kLanes;
      if (part < kMessageChunks && block < block_count()) send(data, chunk(inbox[block_index()], part), barrier, block);
    }
    if (thread_index() == 0) barrier.arrive_expecting(block_count() * static_cast<int>(sizeof(Message)));
    barrier.wait(step >> 1);
    return best_of(inbox, block_count());
  }

  __device__ void share_in_cluster(Row* rows, int batch, const Row* own, unsigned owned, int chunks) {
    PhaseBarrier& barrier = shared_.batches[batch];
    if (const int part = lane_index() % kRowChunks; part < chunks) {
      for_each_bit(owned, [&](int k) {
        const uint4 data = chunk(own[k], part);
#pragma unroll
        for (int first = 0; first < kMostClusterBlocks; first += kWarpSize / kRowChunks) {
          const int block = first + lane_index() / kRowChunks;
          if (block < block_count()) send(data, chunk(rows[k], part), barrier, block);
        }
      });
    }
    if (thread_index() == 0) barrier.arrive_expecting(Batch * chunks * kChunk);
    sync_electors();
    barrier.wait(static_cast<int>(batch_phases_ >> batch));
    batch_phases_ ^= 1U << batch;
  }

  __device__ const Message& elect_in_grid(const Message& ours, int step, int parity) const {
    Slot* const first = slots(mailbox_) + parity * kMostGridBlocks * kSlotsFor<Message>;
    return elect_through(first, mailbox_.epoch + step, ours, shared_, electors());
  }

  /// Each block posts its candidate, reads all bids, and then the best row. Kept out of the unrolled steps.
  __device__ __noinline__ static const Message& elect_through(Slot* first, std::uint32_t epoch, const Message& ours,
                                                              Shared& shared, int electors) {
    const auto sync = [electors] { asm volatile("bar.sync 1, %0;" ::"r"(electors) : "memory"); };
    const auto slot_of = [first](int block) { return first + block * kSlotsFor<Message>; };
    for (int w = thread_index(); w < kSlotsFor<Message>; w += electors) {
      post(slot_of(block_index()) + w, epoch, reinterpret_cast<const Word*>(&ours)[w]);
    }
    for (int block = thread_index(); block < block_count(); block += electors) {
      shared.grid_bids[block] = receive<Bid>(slot_of(block), epoch);
    }
    sync();
    const int best = best_of_many(block_count(), [&](int block) { return shared.grid_bids[block]; });
    Message& winner = shared.from_blocks[0][0];
    for (int w = thread_index(); w < kSlotsFor<Message>; w += electors) {
      reinterpret_cast<Word*>(&winner)[w] = receive<Word>(slot_of(best) + w, epoch);
    }
    sync();
    return winner;
  }

  __device__ void share_in_grid(Row* rows, int step, std::uint32_t epoch, const Row* own, unsigned owned, int chunks) const {
    Slot* const first = slots(mailbox_) + 2 * kMostGridBlocks * kSlotsFor<Message> + step * kSlotsFor<Row>;
    const auto slot_of = [first](int k, int part) { return first + k * kSlotsFor<Row> + part * kSlotsFor<uint4>; };
    for_each_bit(owned, [&](int k) {
      if (lane_index() < chunks) post(slot_of(k, lane_index()), epoch, chunk(own[k], lane_index()));
    });
    for (int item = thread_index(); item < Batch * kRowChunks; item += electors()) {
      const int k = item / kRowChunks;
      if (const int part = item % kRowChunks; part < chunks) chunk(rows[k], part) = receive<uint4>(slot_of(k, part), epoch);
    }
    sync_electors();
  }

  Shared& shared_;
  Residency residency_;
  const Mailbox& mailbox_;
  int warps_;
  /// Bit b is the parity of the phase that batch b's barrier is in.
  unsigned batch_phases_ = 0;
};

}  // namespace gabbro::cuda
