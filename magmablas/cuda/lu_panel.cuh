#pragma once

// A whole LU panel in one launch, so that it waits for multiprocessors once when it runs beside an update.
//
// Each thread owns Rows whole rows and holds Width columns of them, a sub-panel, in registers. Rows do not
// move until the end; a thread tracks the position that LAPACK's swaps would have given each. Columns are
// eliminated in narrow batches, which keeps the message for each pivot short. A finished batch is applied to
// the rest of its sub-panel at once, and to each later sub-panel when that is loaded.

#include <cooperative_groups.h>

#include "magmablas/cuda/cluster_exchange.cuh"
#include "magmablas/cuda/grid_exchange.cuh"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/row_moves.cuh"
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
template <class T, int Rows, int Width, bool Cluster>
class LuPanel {
 public:
  static constexpr int kBatch = std::min(8, Width / 2);
  using InCluster = ClusterExchange<T, kBatch, Width>;
  using InGrid = GridExchange<T, kBatch, Width>;
  using Row = RowPart<T, Width>;

  struct Shared {
    typename InCluster::Shared cluster;
    typename InGrid::Shared grid;
    /// Each step has its own, since blocks may be several batches apart while they apply them.
    Row pivot_rows[kMostPanelCols];
    /// For each warp: the pivot rows that it sends, and then the rows of U that it applies.
    Row scratch[kPanelWarps][kBatch];
    /// The factored diagonal block of each batch.
    RowPart<T, kBatch> diagonal[kMostPanelCols];
    int pivot_positions[kMostPanelCols];
  };

  __device__ explicit LuPanel(const PanelProblem<T>& problem)
      : problem_(problem),
        A_(problem.A),
        shared_(shared_memory<Shared>()),
        cluster_(shared_.cluster, problem.row_warps),
        grid_(shared_.grid, problem.mailbox, problem.row_warps) {
    const int first_row =
        (block_index() * problem.row_warps + warp_index()) * Rows * kWarpSize + lane_index();
    own_ = A_.data + first_row;
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      const int row = first_row + r * kWarpSize;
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
  using Batch = T[Rows][kBatch];

  /// Visits this thread's entries, in memory, of Count columns from `first`, as far as they exist.
  template <int Count, class Visit>
  __device__ void for_each_entry(int first, Visit visit) const {
    T* column = own_ + first * A_.col_stride;
#pragma unroll
    for (int c = 0; c < Count; ++c, column += A_.col_stride) {
#pragma unroll
      for (int r = 0; r < Rows; ++r)
        visit(r, c, column + r * kWarpSize, pivot_steps_[r] != kNoRow && c < A_.cols - first);
    }
  }

  __device__ void factor_sub_panel(int first) {
    for_each_entry<Width>(
        first, [&](int r, int c, const T* entry, bool exists) { a_[r][c] = exists ? *entry : T{}; });
    int live = min(Width, (A_.cols - first + kBatch - 1) / kBatch * kBatch);
#pragma unroll 1
    for (int step = 0;; step += kBatch) {
      Batch lower;
      if (step < first) {
        for_each_entry<kBatch>(step, [&](int r, int c, const T* entry, bool) {
          lower[r][c] = step + c < pivot_steps_[r] ? *entry : T{};
        });
      } else {
        eliminate(step);
        for_each_entry<kBatch>(step, [&](int r, int c, T* entry, bool exists) {
          if (exists) *entry = a_[r][c];
          lower[r][c] = step + c < pivot_steps_[r] ? a_[r][c] : T{};
        });
        live -= kBatch;
        if (live == 0) return;
        shift_out_batch();
      }
      apply(step, first / Width, lower, live);
    }
  }

  /// Registers take constant indices only, so the next batch moves to the front.
  __device__ void shift_out_batch() {
#pragma unroll
    for (int c = kBatch; c < Width; ++c) {
#pragma unroll
      for (int r = 0; r < Rows; ++r) a_[r][c - kBatch] = a_[r][c];
    }
  }

  /// Factors the first kBatch columns in the registers.
  __device__ void eliminate(int first) {
#pragma unroll
    for (int k = 0; k < kBatch; ++k) {
      const int step = first + k;
      const typename InGrid::Candidate own = best_own_row(step, k);
      T entries[Rows];
#pragma unroll
      for (int r = 0; r < Rows; ++r) entries[r] = a_[r][k];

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
        a_[r][k] = select(open, l, a_[r][k]);
#pragma unroll
        for (int c = k + 1; c < kBatch; ++c) a_[r][c] = multiply_add(-l, pivot.row[c], a_[r][c]);
      }
      if (thread_index() < kBatch) shared_.diagonal[step][thread_index()] = diagonal_entry;
      if (thread_index() == 0) shared_.pivot_positions[step] = pivot.position;
    }
  }

  /// This thread's best row for register column k.
  __device__ typename InGrid::Candidate best_own_row(int step, int k) const {
    Bid best;
    RowPart<T, kBatch> row;
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      const bool runs =
          (pivot_steps_[r] == kNotYet) & ((problem_.output.pivots != nullptr) | (positions_[r] == step));
      const Bid bid{select<std::uint64_t>(runs, size_bits(a_[r][k]), 0),
                    select(runs, positions_[r], Bid::kNowhere), 0};
      const bool better = r == 0 || bid.beats(best);
      best = r == 0
                 ? bid
                 : Bid{select(better, bid.size, best.size), select(better, bid.position, best.position), 0};
#pragma unroll
      for (int c = 0; c < kBatch; ++c) row[c] = r == 0 ? a_[r][c] : select(better, a_[r][c], row[c]);
    }
    return {best, {best.leading_bits(), best.position, quick_reciprocal(row[k]), row}};
  }

  /// Applies the batch that starts at `step` to the first `live` columns in the registers. Its pivot rows
  /// become rows of U like any other, since `lower` is zero for them from their own step on.
  __device__ void apply(int step, int round, const Batch& lower, int live) {
    Row* const scratch = shared_.scratch[warp_index()];
    unsigned owned = 0;
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      const auto k = static_cast<unsigned>(pivot_steps_[r] - step);
      if (k >= kBatch) continue;
      owned |= 1U << k;
#pragma unroll
      for (int c = 0; c < Width; ++c) scratch[k][c] = a_[r][c];
    }
    __syncwarp();
    owned = __reduce_or_sync(kAllLanes, owned);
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
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (lane_index() < Width) scratch[i][lane_index()] = u[i];
    }
    __syncwarp();

    // Summed first and subtracted once, so that a large entry is not rounded for every term.
    constexpr int kGroup = Rows * sizeof(T) > 16 ? kBatch / 2 : kBatch;
#pragma unroll
    for (int first = 0; first < Width; first += kGroup) {
      if (first % kBatch == 0 && first >= live) break;
      T sums[Rows][kGroup];
#pragma unroll
      for (int k = 0; k < kBatch; ++k) {
#pragma unroll
        for (int e = 0; e < Rows * kGroup; ++e) {
          T& sum = sums[e % Rows][e / Rows];
          const T factor = scratch[k][first + e / Rows];
          sum = k == 0 ? lower[e % Rows][k] * factor : multiply_add(lower[e % Rows][k], factor, sum);
        }
      }
#pragma unroll
      for (int e = 0; e < Rows * kGroup; ++e) {
        T& entry = a_[e % Rows][first + e / Rows];
        entry = entry - sums[e % Rows][e / Rows];
      }
    }
    __syncwarp();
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
  /// This thread's first row; its others follow at steps of a warp.
  T* own_;
  int positions_[Rows];
  /// The step at which each row was the pivot.
  int pivot_steps_[Rows];
  T a_[Rows][Width];
};

}  // namespace gabbro::cuda
