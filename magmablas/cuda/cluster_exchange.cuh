#pragma once

#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/panel_team.cuh"

namespace gabbro::cuda {

/// The exchange of pivots on Hopper, where the blocks of a cluster write to each other's shared memory.
///
/// An election is a chain of latencies in which every branch counts, so it has none. It compares the leading
/// bits of the sizes alone, and tells every thread if they did not decide; the caller then holds an exact
/// election. Elections alternate between two buffers: no block gets two ahead, since each needs a bid from
/// all.
template <class T, int Batch, int Width>
class ClusterExchange {
 public:
  using Message = Pivot<T, Batch>;
  using Row = RowPart<T, Width>;

  struct Shared {
    Message from_warps[2][kPanelWarps];
    Message from_blocks[2][kMostClusterBlocks];
    PhaseBarrier elections[2];
    PhaseBarrier batches[kMostPanelCols / Batch];
  };

  __device__ ClusterExchange(Shared& shared, int warps) : shared_(shared), warps_(warps) {}

  /// For every thread of the cluster, before all else.
  __device__ void start() const {
    if (thread_index() < 2) shared_.elections[thread_index()].initialize(1);
    if (thread_index() < kMostPanelCols / Batch) shared_.batches[thread_index()].initialize(1);
    sync_cluster();
  }

  struct Result {
    /// It lasts until the next election.
    const Message& winner;
    bool doubtful;
  };

  /// `own.key` is the leading bits of the thread's bid. If that bid is `doubtful` and wins, so is the result.
  __device__ Result elect(int step, int parity, Message own, bool doubtful) const {
    const Lead in_warp = lead(own.key, lane_index());
    own.key = (own.key & ~kIndexBits) | (doubtful | in_warp.tied);
    Chunk chunks[kChunksIn<Message>];
    memcpy(chunks, &own, sizeof(own));
#pragma unroll
    for (int c = 0; c < kChunksIn<Message>; ++c) {
      store_if(in_warp.index == lane_index(), chunk(shared_.from_warps[parity][warp_index()], c), chunks[c]);
    }
    PhaseBarrier& barrier = shared_.elections[parity];
    barrier.arrive_expecting_if(thread_index() == 0, block_count() * static_cast<int>(sizeof(Message)));
    sync_owners(warps_);

    const Lead in_block = lead_among(shared_.from_warps[parity], warps_);
    constexpr int kLanes = kChunksIn<Message> <= 8 ? 8 : 16;
    const int part = min(lane_index() % kLanes, kChunksIn<Message> - 1);
    Chunk data = chunk(shared_.from_warps[parity][in_block.index], part);
    data.x |= in_block.tied & (part == 0);
    Message* const inbox = shared_.from_blocks[parity];
#pragma unroll 1
    for (int block = part == lane_index() % kLanes ? thread_index() / kLanes : kMostClusterBlocks;
         block < block_count(); block += warps_ * kWarpSize / kLanes) {
      send(data, chunk(inbox[block_index()], part), barrier, block);
    }
    barrier.wait(step >> 1);

    const Lead in_cluster = lead_among(inbox, block_count());
    const Message& winner = inbox[in_cluster.index];
    return {winner, ((winner.key & 1) | in_cluster.tied) != 0};
  }

  /// As GridExchange's.
  __device__ void share(Row* rows, int step, const Row* own, unsigned owned, int chunks) {
    const int batch = step / Batch;
    PhaseBarrier& barrier = shared_.batches[batch];
    const int part = lane_index() % kChunksIn<Row>;
    if (part < chunks) {
      for_each_bit(owned, [&](int k) {
        const Chunk data = chunk(own[k], part);
#pragma unroll 4
        for (int block = lane_index() / kChunksIn<Row>; block < block_count();
             block += kWarpSize / kChunksIn<Row>) {
          send(data, chunk(rows[k], part), barrier, block);
        }
      });
    }
    barrier.arrive_expecting_if(thread_index() == 0, Batch * chunks * static_cast<int>(sizeof(Chunk)));
    sync_owners(warps_);
    barrier.wait(static_cast<int>(batch_phases_ >> batch));
    batch_phases_ ^= 1U << batch;
  }

 private:
  static constexpr unsigned kIndexBits = kWarpSize - 1;

  __device__ static Lead lead_among(const Message* messages, int count) {
    const int index = min(lane_index(), count - 1);
    return lead(messages[index].key, index);
  }

  __device__ static void store_if(bool wanted, Chunk& place, Chunk data) {
    asm volatile(
        "{ .reg .pred wanted; setp.ne.s32 wanted, %0, 0; @wanted st.shared.v4.b32 [%1], {%2,%3,%4,%5}; }" ::
            "r"(static_cast<int>(wanted)),
        "r"(shared_address(&place)), "r"(data.x), "r"(data.y), "r"(data.z), "r"(data.w)
        : "memory");
  }

  /// Writes to the same place in another block's shared memory, and counts the bytes at its barrier.
  __device__ static void send([[maybe_unused]] Chunk data, [[maybe_unused]] const Chunk& place,
                              [[maybe_unused]] const PhaseBarrier& barrier, [[maybe_unused]] int block) {
    GABBRO_HOPPER_ASM(
        "{ .reg .b32 place, barrier;\n"
        "mapa.shared::cluster.u32 place, %0, %2;\n"
        "mapa.shared::cluster.u32 barrier, %1, %2;\n"
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [place], {%3,%4,%5,%6}, "
        "[barrier]; }" ::"r"(shared_address(&place)),
        "r"(barrier.address()), "r"(block), "r"(data.x), "r"(data.y), "r"(data.z), "r"(data.w) : "memory");
  }

  Shared& shared_;
  int warps_;
  /// Bit b is the parity of the phase that batch b's barrier is in.
  unsigned batch_phases_ = 0;
};

}  // namespace gabbro::cuda
