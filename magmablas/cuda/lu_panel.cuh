#pragma once

// A whole LU panel in one launch, so that it waits for multiprocessors once when it runs beside an update.
//
// Each thread owns Rows whole rows, and holds Width columns of them in registers at a time: a sub-panel. Rows
// do not move until the end; a thread tracks the position that LAPACK's swaps would have given each of them.
// The sub-panels are left-looking, and every block works out their rows of U for itself.

#include "magmablas/cuda/pivot_exchange.cuh"
#include "magmablas/cuda/row_moves.cuh"
#include "magmablas/operations.hpp"

namespace gabbro::cuda {

static_assert(kPanelThreads == kSwapThreads);

/// Bounded by the shared memory that holds L's leading triangle.
template <class T>
constexpr int kMostPanelCols = sizeof(T) == 16 ? kSwapGroup / 2 : kSwapGroup;

template <class T>
struct PanelProblem {
  Strided<T> A;
  PanelOutput output;
  Residency residency;
  /// The warps of each block that own rows. The others only help between sub-panels.
  int row_warps;
  Mailbox mailbox;
};

template <class T, int Rows, int Width>
class LuPanel {
 public:
  using Exchange = PivotExchange<T, Width>;
  static constexpr int kMostCols = kMostPanelCols<T>;
  static constexpr int kMostDone = kMostCols - Width;

  struct alignas(16) RowOfU {
    T values[Width];
  };

  struct Shared {
    typename Exchange::Shared exchange;
    /// The sub-panel's columns of U.
    RowOfU upper[kMostCols];
    /// The strict lower triangle of the pivot rows, packed by columns.
    T packed_lower[kMostDone * (kMostDone - 1) / 2];
    int pivot_positions[kMostCols];
    int pivot_rows[kMostCols];

    __device__ T& lower(int row, int col) {
      return packed_lower[col * (2 * kMostDone - 3 - col) / 2 + row - 1];
    }
  };

  __device__ explicit LuPanel(const PanelProblem<T>& problem)
      : problem_(problem),
        A_(problem.A),
        shared_(shared_memory<Shared>()),
        exchange_(shared_.exchange, problem.residency, problem.mailbox, problem.row_warps),
        first_row_((block_index() * problem.row_warps + warp_index()) * Rows * kWarpSize + lane_index()) {
#pragma unroll
    for (int r = 0; r < Rows; ++r) positions_[r] = owns_rows() && row(r) < A_.rows ? row(r) : Bid::kNowhere;
  }

  __device__ void factor() {
#pragma unroll 1
    for (int done = 0; done < A_.cols; done += Width) {
      if (done > 0) solve_for_upper(done);
      if (owns_rows()) {
        load_and_update(done);
        // Finished columns shift out of the registers, so later steps have fewer to work on.
        eliminate<Width>(done);
        eliminate<Width * 3 / 4>(done);
        eliminate<Width / 2>(done);
        eliminate<Width / 4>(done);
      }
      __syncthreads();
      store_upper(done);
      exchange_.sync_all();
    }
    if (problem_.output.pivots != nullptr) swap_rows();
  }

 private:
  [[nodiscard]] __device__ bool owns_rows() const { return warp_index() < problem_.row_warps; }
  [[nodiscard]] __device__ int row(int r) const { return first_row_ + r * kWarpSize; }
  /// False once a row has been a pivot, and for rows past the end.
  [[nodiscard]] __device__ bool is_open(int r) const { return positions_[r] != Bid::kNowhere; }
  [[nodiscard]] __device__ T& at(int i, int j) const { return A_.data[i + j * A_.col_stride]; }

  /// U's rows above the sub-panel, by substitution in the pivot rows so far.
  __device__ void solve_for_upper(int done) {
    for (int e = thread_index(); e < Width * done; e += kPanelThreads) {
      const int new_row = done - Width + e % Width;
      if (const int col = e / Width; col < new_row) {
        start_copy<sizeof(T)>(&shared_.lower(new_row, col), &at(shared_.pivot_rows[new_row], col), sizeof(T));
      }
    }
    commit_copies();

    // A warp takes some of the columns, with the rows dealt out to its lanes.
    constexpr int kCols = Width / kPanelWarps;
    constexpr int kTurns = (kMostDone + kWarpSize - 1) / kWarpSize;
    const int first_col = warp_index() * kCols;
    T x[kTurns][kCols];
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      const int i = turn * kWarpSize + lane_index();
#pragma unroll
      for (int c = 0; c < kCols; ++c) {
        x[turn][c] = i < done && done + first_col + c < A_.cols
                         ? at(shared_.pivot_rows[i], done + first_col + c)
                         : T{};
      }
    }
    wait_for_copies<0>();
    __syncthreads();

#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
#pragma unroll 4
      for (int lane = 0; lane < min(kWarpSize, done - turn * kWarpSize); ++lane) {
        const int k = turn * kWarpSize + lane;
        T solved[kCols];
#pragma unroll
        for (int c = 0; c < kCols; ++c) solved[c] = from_lane(x[turn][c], lane);
#pragma unroll
        for (int later = turn; later < kTurns; ++later) {
          const int i = later * kWarpSize + lane_index();
          const bool below = i > k && i < done;
          const T factor = below ? -shared_.lower(i, k) : T{};
#pragma unroll
          for (int c = 0; c < kCols; ++c)
            x[later][c] = below ? multiply_add(factor, solved[c], x[later][c]) : x[later][c];
        }
      }
      if (const int i = turn * kWarpSize + lane_index(); i < done) {
#pragma unroll
        for (int c = 0; c < kCols; ++c) shared_.upper[i].values[first_col + c] = x[turn][c];
      }
    }
    __syncthreads();
  }

  __device__ void load_and_update(int done) {
#pragma unroll
    for (int c = 0; c < Width; ++c) {
#pragma unroll
      for (int r = 0; r < Rows; ++r) a_[r][c] = is_open(r) && done + c < A_.cols ? at(row(r), done + c) : T{};
    }

    // The next few columns of L are on their way while these are used.
    constexpr int kAhead = Rows * sizeof(T) > 32 ? 2 : Rows * sizeof(T) > 16 ? 4 : 8;
    T l[kAhead][Rows];
    const auto fetch = [&](int slot, int k) {
#pragma unroll
      for (int r = 0; r < Rows; ++r) l[slot][r] = is_open(r) && k < done ? at(row(r), k) : T{};
    };
#pragma unroll
    for (int slot = 0; slot < kAhead; ++slot) fetch(slot, slot);
#pragma unroll 1
    for (int k = 0; k < done; k += kAhead) {
#pragma unroll
      for (int slot = 0; slot < kAhead; ++slot) {
#pragma unroll
        for (int c = 0; c < Width; ++c) {
          const T u = shared_.upper[k + slot].values[c];
#pragma unroll
          for (int r = 0; r < Rows; ++r) a_[r][c] = multiply_add(-l[slot][r], u, a_[r][c]);
        }
        fetch(slot, k + kAhead + slot);
      }
    }
  }

  /// The quarter of the sub-panel's steps that start with Live columns in the registers.
  template <int Live>
  __device__ void eliminate(int done) {
    const int first = done + Width - Live;
    const int end = min(A_.cols, first + Width / 4);
#pragma unroll 1
    for (int step = first; step < end; ++step) {
      propose<Live>(step);
      const auto& pivot = exchange_.template elect<Live>(step);
      const int pivot_position = pivot.bid.position;
      T l[Rows];
#pragma unroll
      for (int r = 0; r < Rows; ++r) l[r] = multiplier(a_[r][0], pivot.values[0], pivot.reciprocal);
#pragma unroll
      for (int c = 1; c < Live; ++c) {
        const T u = pivot.values[c];
#pragma unroll
        for (int r = 0; r < Rows; ++r) a_[r][c - 1] = multiply_add(-l[r], u, a_[r][c]);
      }
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        const int swapped = positions_[r] == step ? pivot_position : positions_[r];
        positions_[r] = positions_[r] == pivot_position ? Bid::kNowhere : swapped;
        if (is_open(r)) at(row(r), step) = l[r];
      }
      if (warp_index() == problem_.row_warps - 1) remember(pivot, step, step - done);
    }
  }

  /// The warp's best row becomes its candidate.
  template <int Live>
  __device__ void propose(int step) const {
    Bid best = Bid::none();
    T leading{};
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      const std::uint64_t size = problem_.output.pivots != nullptr ? size_bits(a_[r][0])
                                 : positions_[r] == step           ? ~std::uint64_t{0}
                                                                   : 0;
      const Bid bid{is_open(r) ? size : 0, positions_[r], row(r)};
      if (r == 0 || bid.beats(best)) {
        best = bid;
        leading = a_[r][0];
      }
    }
    const T reciprocal = quick_reciprocal(leading);
    if (lane_index() == best_lane(best)) {
      auto& candidate = exchange_.warp_candidate(step);
      candidate.bid = best;
      candidate.reciprocal = reciprocal;
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        if (Rows > 1 && best.row != row(r)) continue;
#pragma unroll
        for (int c = 0; c < Live; ++c) candidate.values[c] = a_[r][c];
        // Keeps the rows' branches apart: merged, they would select every value or index the registers.
        asm volatile("// row %0" ::"r"(r) : "memory");
      }
    }
    __syncwarp();
  }

  __device__ void remember(const typename Exchange::Message& pivot, int step, int local_col) const {
    if (local_col + lane_index() < Width)
      shared_.upper[step].values[local_col + lane_index()] = pivot.values[lane_index()];
    if (lane_index() == 0) {
      shared_.pivot_positions[step] = pivot.bid.position;
      shared_.pivot_rows[step] = pivot.bid.row;
    }
  }

  /// Every block has read what this overwrites, since each has since taken part in an election.
  __device__ void store_upper(int done) const {
    const int end = min(A_.cols, done + Width);
    for (int e = block_index() * kPanelThreads + thread_index(); e < end * Width;
         e += block_count() * kPanelThreads) {
      const int i = e / Width;
      if (const int j = done + e % Width; j >= i && j < end)
        at(shared_.pivot_rows[i], j) = shared_.upper[i].values[e % Width];
    }
    if (block_index() > 0 || warp_index() > 0) return;
    const int step = done + lane_index();
    const unsigned zeros =
        __ballot_sync(kAllLanes, step < end && abs1(shared_.upper[step].values[lane_index()]) == 0);
    if (zeros != 0 && lane_index() == 0) {
      atomicCAS(problem_.output.info, 0,
                static_cast<int>(problem_.output.offset) + done + __ffs(static_cast<int>(zeros)));
    }
  }

  __device__ void swap_rows() const {
    const auto [offset, info, pivots] = problem_.output;
    if (block_index() == 0 && thread_index() < A_.cols) {
      pivots[offset + thread_index()] = static_cast<int>(offset) + shared_.pivot_positions[thread_index()];
    }
    const int share = (A_.cols + block_count() - 1) / block_count();
    const int begin = block_index() * share;
    move_rows(A_, begin, min(A_.cols, begin + share), trace_swaps(shared_.pivot_positions, 0, A_.cols));
  }

  const PanelProblem<T>& problem_;
  const Strided<T>& A_;
  Shared& shared_;
  Exchange exchange_;
  int first_row_;
  int positions_[Rows];
  T a_[Rows][Width];
};

}  // namespace gabbro::cuda
