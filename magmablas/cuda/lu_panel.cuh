#pragma once

// A whole LU panel in one launch, so that it waits for multiprocessors once when it runs beside an update.
//
// Each thread owns Rows whole rows, and its warp holds Width columns of them, a sub-panel, in registers. Rows
// do not move until the end; a thread tracks the position that LAPACK's swaps would have given each. Columns
// are eliminated in narrow batches, which keeps the message for each pivot short. A finished batch is applied
// to the rest of its sub-panel at once, and to each later sub-panel when that is loaded.

#include <cooperative_groups.h>

#include "magmablas/cuda/cluster_exchange.cuh"
#include "magmablas/cuda/grid_exchange.cuh"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/row_moves.cuh"
#include "magmablas/cuda/sub_panel.cuh"
#include "magmablas/operations.hpp"

namespace gabbro::cuda {

static_assert(kPanelThreads == kSwapThreads && kMostPanelCols <= kSwapGroup);

template <class T>
struct PanelProblem {
  Strided<T> A;
  PanelOutput output;
  /// The warps of each block that own rows. The others only help to swap at the end.
  int row_warps;
  Mailbox mailbox;
};

/// The blocks are one cluster, or else a cooperative grid.
template <class T, int Rows, int Width, bool Cluster, bool Tensor>
class LuPanel {
 public:
  static constexpr int kBatch = std::min(8, Width / 2);
  using InCluster = ClusterExchange<T, kBatch, Width>;
  using InGrid = GridExchange<T, kBatch, Width>;
  using SubPanel = std::conditional_t<Tensor, TensorSubPanel<T, Rows, Width, kBatch>,
                                      ScalarSubPanel<T, Rows, Width, kBatch>>;
  using Row = RowPart<T, Width>;

  struct Shared {
    typename InCluster::Shared cluster;
    typename InGrid::Shared grid;
    /// Each step has its own, since blocks may be several batches apart while they apply them.
    Row pivot_rows[kMostPanelCols];
    /// For each warp: the pivot rows that it sends, and then what its sub-panel needs.
    Row scratch[kPanelWarps][kBatch];
    typename SubPanel::Shared sub_panels[kPanelWarps];
    /// The factored diagonal block of each batch.
    RowPart<T, kBatch> diagonal[kMostPanelCols];
    int pivot_positions[kMostPanelCols];
  };

  __device__ explicit LuPanel(const PanelProblem<T>& problem)
      : problem_(problem),
        A_(problem.A),
        shared_(shared_memory<Shared>()),
        cluster_(shared_.cluster, problem.row_warps),
        grid_(shared_.grid, problem.mailbox, problem.row_warps),
        sub_panel_(shared_.sub_panels[warp_index()]) {
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      const int row = warp_top() + lane_index() + r * kWarpSize;
      positions_[r] = row < A_.rows ? row : Bid::kNowhere;
      pivot_steps_[r] = row < A_.rows ? kNotYet : kNoRow;
    }
  }

  __device__ void factor() {
    if constexpr (Cluster) cluster_.start();
    if (uniform_warp_index() < problem_.row_warps) {
#pragma unroll 1
      for (int first = 0; first < A_.cols; first += Width) factor_sub_panel(first);
    }
    if constexpr (Cluster) {
      sync_cluster();
    } else {
      cooperative_groups::this_grid().sync();
    }
    if (block_index() == 0 && warp_index() == 0) report_zero_pivot();
    if (problem_.output.pivots != nullptr) swap_rows();
  }

 private:
  static constexpr int kNotYet = INT_MAX;
  static constexpr int kNoRow = -1;

  [[nodiscard]] __device__ int warp_top() const {
    return (block_index() * problem_.row_warps + warp_index()) * Rows * kWarpSize;
  }

  /// Visits the place in memory of each entry of the batch that starts at `step`.
  template <class Visit>
  __device__ void for_each_entry(int step, Visit visit) const {
    T* column = A_.data + warp_top() + lane_index() + step * A_.col_stride;
#pragma unroll
    for (int c = 0; c < kBatch; ++c, column += A_.col_stride) {
#pragma unroll
      for (int r = 0; r < Rows; ++r) visit(r, c, column + r * kWarpSize);
    }
  }

  __device__ void factor_sub_panel(int first) {
    sub_panel_.load(A_.from(warp_top(), first));
    int live = min(Width, (A_.cols - first + kBatch - 1) / kBatch * kBatch);
#pragma unroll 1
    for (int step = 0;; step += kBatch) {
      if (step < first) {
        for_each_entry(step, [&](int r, int c, const T* entry) {
          batch_[r][c] = step + c < pivot_steps_[r] ? *entry : T{};
        });
      } else {
        sub_panel_.take_batch(batch_);
        eliminate(step);
        for_each_entry(step, [&](int r, int c, T* entry) {
          if (pivot_steps_[r] != kNoRow && step + c < A_.cols) *entry = batch_[r][c];
          batch_[r][c] = select(step + c < pivot_steps_[r], batch_[r][c], T{});
        });
        live -= kBatch;
        if (live == 0) return;
      }
      apply(step, first / Width, live);
    }
  }

  /// Factors the batch, which starts at column `first`.
  __device__ void eliminate(int first) {
#pragma unroll
    for (int k = 0; k < kBatch; ++k) {
      const int step = first + k;
      const typename InGrid::Candidate own = best_own_row(step, k);
      T entries[Rows];
#pragma unroll
      for (int r = 0; r < Rows; ++r) entries[r] = batch_[r][k];

      Pivot<T, kBatch> pivot;
      T diagonal_entry;
      const auto adopt = [&](const Pivot<T, kBatch>& winner) {
        pivot = winner;
        diagonal_entry = winner.row[lane_index() % kBatch];
      };
      bool doubtful = true;
      if constexpr (Cluster) {
        const auto result =
            cluster_.elect(step, k % 2, own.pivot, !in_quick_range<T>(abs1(own.pivot.row[k])));
        adopt(result.winner);
        doubtful = __any_sync(kAllLanes, result.doubtful);
      }
      if (doubtful) {
        if (step >= A_.cols) return;  // The columns past the end are zeros, which are always in doubt.
        adopt(grid_.elect(step, own));
        if (!in_quick_range<T>(abs1(pivot.row[k]))) {
#pragma unroll
          for (T& entry : entries) entry = careful_multiplier(entry, pivot.row[k]);
          pivot.reciprocal = from_real<T>(1);
        }
      }

#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        const bool elected = positions_[r] == pivot.position;
        pivot_steps_[r] = elected ? step : pivot_steps_[r];
        positions_[r] = elected ? Bid::kNowhere : positions_[r] == step ? pivot.position : positions_[r];
        const bool open = pivot_steps_[r] == kNotYet;
        const T l = select(open, entries[r] * pivot.reciprocal, T{});
        batch_[r][k] = select(open, l, batch_[r][k]);
#pragma unroll
        for (int c = k + 1; c < kBatch; ++c) batch_[r][c] = multiply_add(-l, pivot.row[c], batch_[r][c]);
      }
      if (thread_index() < kBatch) shared_.diagonal[step][thread_index()] = diagonal_entry;
      if (thread_index() == 0) shared_.pivot_positions[step] = pivot.position;
    }
  }

  /// This thread's best row for column k of the batch.
  __device__ typename InGrid::Candidate best_own_row(int step, int k) const {
    Bid best;
    RowPart<T, kBatch> row;
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      const bool runs =
          (pivot_steps_[r] == kNotYet) & ((problem_.output.pivots != nullptr) | (positions_[r] == step));
      const Bid bid{select<std::uint64_t>(runs, size_bits(batch_[r][k]), 0),
                    select(runs, positions_[r], Bid::kNowhere), 0};
      const bool better = r == 0 || bid.beats(best);
      best = r == 0
                 ? bid
                 : Bid{select(better, bid.size, best.size), select(better, bid.position, best.position), 0};
#pragma unroll
      for (int c = 0; c < kBatch; ++c) row[c] = r == 0 ? batch_[r][c] : select(better, batch_[r][c], row[c]);
    }
    return {best, {best.leading_bits(), best.position, quick_reciprocal(row[k]), row}};
  }

  /// Applies the batch that starts at `step` to the sub-panel's first `live` columns. Its pivot rows become
  /// rows of U like any other, since the batch holds zeros for them from their own step on.
  __device__ void apply(int step, int round, int live) {
    Row* const scratch = shared_.scratch[warp_index()];
    unsigned places[Rows];
    unsigned owned = 0;
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      places[r] = static_cast<unsigned>(pivot_steps_[r] - step);
      owned |= places[r] < kBatch ? 1U << places[r] : 0;
    }
    owned = __reduce_or_sync(kAllLanes, owned);
    if (owned != 0) sub_panel_.copy_rows(places, scratch);
    __syncwarp();
    Row* const pivot_rows = shared_.pivot_rows + step;
    const int chunks = live / kBatch * kChunksIn<RowPart<T, kBatch>>;
    if constexpr (Cluster) {
      cluster_.share(pivot_rows, step, scratch, owned, chunks);
    } else {
      grid_.share(pivot_rows, step, round, scratch, owned, chunks);
    }

    // Every warp solves for the rows of U, a column to a lane, which spares a barrier.
    T u[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      u[i] = pivot_rows[i][min(lane_index(), live - 1)];
#pragma unroll
      for (int k = 0; k < i; ++k) u[i] = multiply_add(-shared_.diagonal[step + i][k], u[k], u[i]);
    }
    sub_panel_.subtract(batch_, u, live, scratch);
  }

  __device__ void report_zero_pivot() const {
    int first = INT_MAX;
    for (int step = lane_index(); step < A_.cols; step += kWarpSize) {
      if (abs1(shared_.diagonal[step][step % kBatch]) == 0) first = min(first, step);
    }
    first = __reduce_min_sync(kAllLanes, first);
    if (first != INT_MAX && lane_index() == 0) {
      atomicCAS(problem_.output.info, 0, static_cast<int>(problem_.output.offset) + first + 1);
    }
  }

  __device__ void swap_rows() const {
    const auto [offset, info, pivots] = problem_.output;
    if (block_index() == 0 && thread_index() < A_.cols) {
      pivots[offset + thread_index()] = static_cast<int>(offset) + shared_.pivot_positions[thread_index()];
    }
    const int share = (A_.cols + block_count() - 1) / block_count();
    const int begin = block_index() * share;
    move_rows<256 / sizeof(T)>(A_, begin, min(A_.cols, begin + share),
                               trace_swaps(shared_.pivot_positions, 0, A_.cols));
  }

  const PanelProblem<T>& problem_;
  const Strided<T>& A_;
  Shared& shared_;
  InCluster cluster_;
  InGrid grid_;
  SubPanel sub_panel_;
  int positions_[Rows];
  /// The step at which each row was the pivot.
  int pivot_steps_[Rows];
  /// This thread's rows of the batch in hand.
  T batch_[Rows][kBatch] = {};
};

}  // namespace gabbro::cuda
