#pragma once

#include "magmablas/cuda/mailbox.cuh"
#include "magmablas/cuda/panel_team.cuh"

namespace gabbro::cuda {

constexpr int kMostGridBlocks = 256;

/// The exchange of pivots through the mailbox, between any blocks that are resident together. Its elections
/// are exact. They alternate between two sets of slots: no block gets two ahead, since each needs a bid from
/// all.
template <class T, int Batch, int Width>
class GridExchange {
 public:
  using Row = RowPart<T, Width>;

  struct Candidate {
    Bid bid;
    Pivot<T, Batch> pivot;
  };
  struct Shared {
    Candidate from_warps[2][kPanelWarps];
    Bid from_blocks[kMostGridBlocks];
    Candidate winner;
  };

  __device__ GridExchange(Shared& shared, const Mailbox& mailbox, int warps)
      : shared_(shared), mailbox_(mailbox), warps_(warps) {}

  /// The best of all threads' candidates. It lasts until the next election.
  __device__ const Pivot<T, Batch>& elect(int step, const Candidate& own) const {
    Candidate* const from_warps = shared_.from_warps[step & 1];
    if (lane_index() == best_lane(own.bid)) from_warps[warp_index()] = own;
    return elect_among_warps(shared_, from_warps, slots(mailbox_) + (step & 1) * kElectionSlots,
                             mailbox_.epoch + step, warps_);
  }

  /// Fills the first `chunks` chunks of `rows` with the pivot rows of the batch that starts at `step`. This
  /// warp has row k in own[k] if bit k of `owned` is set. `round` grows from one sharing of a batch to the
  /// next, with an election between them.
  __device__ void share(Row* rows, int step, int round, const Row* own, unsigned owned, int chunks) const {
    Slot* const first = slots(mailbox_) + 2 * kElectionSlots + step * kSlotsFor<Row>;
    const auto slot_of = [first](int k, int part) {
      return first + k * kSlotsFor<Row> + part * kSlotsFor<Chunk>;
    };
    const std::uint32_t epoch = mailbox_.epoch + round;
    for_each_bit(owned, [&](int k) {
      if (lane_index() < chunks) post(slot_of(k, lane_index()), epoch, chunk(own[k], lane_index()));
    });
    for (int item = thread_index(); item < Batch * kChunksIn<Row>; item += warps_ * kWarpSize) {
      const int k = item / kChunksIn<Row>;
      if (const int part = item % kChunksIn<Row>; part < chunks)
        chunk(rows[k], part) = receive<Chunk>(slot_of(k, part), epoch);
    }
    sync_owners(warps_);
  }

 private:
  using Word = std::uint32_t;
  static constexpr int kElectionSlots = kMostGridBlocks * kSlotsFor<Candidate>;

  /// Each block posts its best candidate, reads all bids, and then the best row. Kept out of the unrolled
  /// steps.
  __device__ __noinline__ static const Pivot<T, Batch>& elect_among_warps(Shared& shared,
                                                                          const Candidate* from_warps,
                                                                          Slot* first, std::uint32_t epoch,
                                                                          int warps) {
    __builtin_assume(__isShared(&shared) && __isShared(from_warps));
    sync_owners(warps);
    const Candidate& ours =
        from_warps[best_lane(lane_index() < warps ? from_warps[lane_index()].bid : Bid::none())];
    if (block_count() == 1) return ours.pivot;

    const auto slot_of = [first](int block) { return first + block * kSlotsFor<Candidate>; };
    const int w = thread_index();
    if (w < kSlotsFor<Candidate>)
      post(slot_of(block_index()) + w, epoch, reinterpret_cast<const Word*>(&ours)[w]);
    for (int block = thread_index(); block < block_count(); block += warps * kWarpSize) {
      shared.from_blocks[block] = receive<Bid>(slot_of(block), epoch);
    }
    sync_owners(warps);
    const int best = best_of_many(block_count(), [&](int block) { return shared.from_blocks[block]; });
    if (w < kSlotsFor<Candidate>)
      reinterpret_cast<Word*>(&shared.winner)[w] = receive<Word>(slot_of(best) + w, epoch);
    sync_owners(warps);
    return shared.winner.pivot;
  }

  Shared& shared_;
  const Mailbox& mailbox_;
  int warps_;
};

}  // namespace gabbro::cuda
