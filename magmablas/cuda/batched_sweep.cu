// Solves with the larger members, and LU's updates, which are solves with the part of L that is known. A
// block takes a strip of columns into shared memory and sweeps the panels over it.

#include "magmablas/cuda/batched_strip.cuh"

namespace gabbro::cuda {
namespace {

struct Strips {
  int first_step;
  int last_step;
  int first_col;
  int last_col;
  bool later_panels_only;
  int width;
  int count;
  /// The leading dimension of a strip in shared memory.
  int staged_ld;
};

/// What a group of swaps, one panel's, does to the lane's row of the group. Swaps only reach down, so a row
/// below the group can only receive one of the group's.
struct LaneMove {
  int source;
  int target;
};

/// The moves of as many groups as there are warps, and then the strip, follow this in shared memory.
template <class T>
__device__ DiagonalTile<T>& shared_diagonal() {
  return shared_memory<DiagonalTile<T>>();
}
template <class T>
__device__ LaneMove* shared_moves(int group) {
  return reinterpret_cast<LaneMove*>(&shared_diagonal<T>() + 1) + group * kWarpSize;
}

/// Up to this many columns are taken one by one.
constexpr int kFewColumns = 2;

/// The swaps of a strip, whose first row is row `top` of the matrix.
struct StripSwaps {
  const magma_int_t* pivots;
  int top;
  int steps;
};

/// Applies or undoes the swaps of the `turn`th panel, counted from the last if undoing. The turns must come
/// in order, after a barrier. Each warp keeps to its own columns.
template <class T>
__device__ __forceinline__ void swap_rows(const device::Matrix<T>& X, StripSwaps swaps, int turn, bool undo) {
  const auto first_of = [&](int t) {
    return (undo ? (swaps.steps - 1) / kBatchPanel<T> - t : t) * kBatchPanel<T>;
  };
  const auto count_from = [&](int first) { return first < 0 ? 0 : min(kBatchPanel<T>, swaps.steps - first); };
  const int lane = lane_index();
  const int warp = uniform_warp_index();
  const int slot = turn % warps_in_block();
  if (slot == 0) {
    // Each warp traces one of the coming groups.
    const int first = first_of(turn + warp);
    const int count = count_from(first);
    const int other_row = lane < count ? swaps.pivots[swaps.top + first + lane] - 1 - swaps.top : 0;
    LaneMove move{first + lane, first + lane};
#pragma unroll 4
    for (int k = 0; k < count; ++k) {
      const int back = count - 1 - k;
      move = {device::after_swap(move.source, first + back, from_lane(other_row, back)),
              device::after_swap(move.target, first + k, from_lane(other_row, k))};
    }
    if (turn > 0) __syncthreads();
    shared_moves<T>(warp)[lane] = move;
    __syncthreads();
  }

  const int first = first_of(turn);
  const int count = count_from(first);
  const int own = first + lane;
  const auto [source, target] = shared_moves<T>(slot)[lane];
  const bool moves[] = {lane < count && source != own, lane < count && target >= first + count};
  T* const from[] = {X.at(undo ? own : source, 0), X.at(undo ? target : own, 0)};
  T* const to[] = {X.at(undo ? source : own, 0), X.at(undo ? own : target, 0)};
  constexpr int kAtOnce = 2;
#pragma unroll 1
  for (int col = warp * kAtOnce; col < X.cols; col += warps_in_block() * kAtOnce) {
    T values[2 * kAtOnce];
    const auto is_moved = [&](int e) { return moves[e % 2] && col + e / 2 < X.cols; };
#pragma unroll
    for (int e = 0; e < 2 * kAtOnce; ++e) {
      if (is_moved(e)) values[e] = *device::stepped(from[e % 2], col + e / 2, X.col_stride);
    }
    __syncwarp();
#pragma unroll
    for (int e = 0; e < 2 * kAtOnce; ++e) {
      if (is_moved(e)) *device::stepped(to[e % 2], col + e / 2, X.col_stride) = values[e];
    }
  }
  __syncwarp();
}

template <class T>
__device__ __forceinline__ void swap_all_rows(const device::Matrix<T>& X, StripSwaps swaps, bool undo) {
#pragma unroll 1
  for (int turn = 0; turn * kBatchPanel<T> < swaps.steps; ++turn) swap_rows(X, swaps, turn, undo);
  __syncthreads();
}

/// Asks for a tile ahead of its use.
template <class View>
__device__ void prefetch_lines(const View& A) {
  const auto stored = runs_down(A) ? A : transposed(A);
  if (lane_index() >= stored.cols) return;
#pragma unroll
  for (int row = 0; row <= kTileRows; row += 64 / sizeof(typename View::Value))
    prefetch(stored.at(min(row, stored.rows - 1), lane_index()));
}

/// A tile of L in a warp's registers. All of it is in flight at once, while another warp solves for the rows
/// of X that it multiplies.
template <class T>
class HeldTile {
 public:
  __device__ void load(const device::Matrix<const T>& L) {
    rows_ = L.rows;
    conjugated_ = L.is_conjugated;
#pragma unroll
    for (int i = 0; i < kRowsPerGroup; ++i) {
      const T* const row = L.at(min(lane_group() + 8 * i, rows_ - 1), lane_place());
#pragma unroll
      for (int k = 0; k < kSteps; ++k) entries_[k][i] = *device::stepped(row, 4 * k, L.col_stride);
    }
  }

  /// Subtracts L times the rows of X from `first` on from those from `top` on.
  __device__ void eliminate(const device::Matrix<T>& X, int first, int top) const {
    if constexpr (kHasTensorCores<T>) {
#pragma unroll 1
      for (int col = 0; col < X.cols; col += 8) eliminate_eight(X, first, top, col);
    } else {
      const T* solved = X.at(first + lane_place(), 0);
      const int row = lane_group() + 8 * lane_place();
      T* entry = X.at(top + row, 0);
#pragma unroll 1
      for (int col = 0; col < X.cols; ++col, solved += X.col_stride, entry += X.col_stride) {
        const T old = row < rows_ ? *entry : T{};
        const T product = rows_ <= 8 ? times_vector<1>(solved, X.row_stride)
                                     : times_vector<kRowsPerGroup>(solved, X.row_stride);
        if (row < rows_) *entry = old - product;
      }
    }
  }

 private:
  static constexpr int kSteps = kBatchPanel<T> / 4;

  /// Each of a group's four lanes ends with the total of one of its four rows.
  template <int Rows>
  __device__ T times_vector(const T* x, int step) const {
    T sums[kRowsPerGroup] = {};
#pragma unroll
    for (int k = 0; k < kSteps; ++k) {
      const T factor = conj_if(conjugated_, *device::stepped(x, 4 * k, step));
#pragma unroll
      for (int i = 0; i < Rows; ++i) sums[i] = multiply_add(entries_[k][i], factor, sums[i]);
    }
    const auto trade = [](T low, T high, int bit) {
      const bool keeps_high = (lane_index() & bit) != 0;
      return select(keeps_high, high, low) + from_lane(select(keeps_high, low, high), lane_index() ^ bit);
    };
    return conj_if(conjugated_, trade(trade(sums[0], sums[1], 1), trade(sums[2], sums[3], 1), 2));
  }

  __device__ void eliminate_eight(const device::Matrix<T>& X, int first, int top, int col) const {
    const T* const solved = X.at(first + lane_place(), min(col + lane_group(), X.cols - 1));
    T sums[2][kRowsPerGroup] = {};
#pragma unroll
    for (int k = 0; k < kSteps; ++k)
      tensor_step(entries_[k], conj_if(conjugated_, *device::stepped(solved, 4 * k, X.row_stride)), sums[0],
                  sums[1]);

    col += 2 * lane_place();
    T* const corners[] = {X.at(top + lane_group(), col), X.at(top + lane_group(), col + 1)};
    const auto for_each_sum = [&](auto f) {
#pragma unroll
      for (int e = 0; e < 2 * kRowsPerGroup; ++e) {
        T* const entry = device::stepped(corners[e % 2], e / 2 * 8, X.row_stride);
        if (lane_group() + e / 2 * 8 < rows_ && col + e % 2 < X.cols) f(*entry, sums[e % 2][e / 2]);
      }
    };
    for_each_sum([&](const T& entry, T& sum) { sum = entry - conj_if(conjugated_, sum); });
    for_each_sum([](T& entry, const T& result) { entry = result; });
  }

  int rows_;
  bool conjugated_;
  T entries_[kSteps][kRowsPerGroup];
};

/// Eliminates with the columns of L, a lower trapezoid as tall as X.
template <class T>
__device__ __forceinline__ void substitute_strip(const device::Matrix<const T>& L, bool unit,
                                                 const device::Matrix<T>& X, StripSwaps swaps) {
  constexpr int kWidth = kBatchPanel<T>;
  DiagonalTile<T>& diagonal = shared_diagonal<T>();
  const int warp = uniform_warp_index();
  const int lane = lane_index();
  // The last warp is the first to run out of tiles below.
  const bool solves = warp == warps_in_block() - 1;
  const auto fetch_diagonal = [&](int first) {
    const int order = min(kWidth, L.cols - first);
    TileMover(L.block(first, first, order, order), diagonal.L,
              unit ? TilePart::kBelowDiagonal : TilePart::kLower)
        .start_fetch();
  };
  if (solves) fetch_diagonal(0);

#pragma unroll 1
  for (int first = 0; first < L.cols; first += kWidth) {
    const int order = min(kWidth, L.cols - first);
    const int first_top = first + order + warp * kTileRows;
    const auto tile_of_L = [&](int top) { return L.block(top, first, min(kTileRows, L.rows - top), kWidth); };
    if (swaps.pivots != nullptr) {
      swap_rows(X, swaps, first / kWidth, false);
      __syncthreads();
    }

    if (solves) {
      if (first_top < L.rows) prefetch_lines(tile_of_L(first_top));
      finish_copies();
      __syncwarp();
      if (lane < order)
        diagonal.by_diagonal[lane] = unit ? Divisor<T>::one() : Divisor<T>::of(diagonal.L(lane, lane));
      __syncwarp();
      if (X.cols > kFewColumns) {
        if (lane < X.cols) diagonal.substitute(X.at(first, lane), X.row_stride, order, L.is_conjugated);
      } else {
#pragma unroll 1
        for (int col = 0; col < X.cols; ++col)
          diagonal.substitute_together(X.at(first, col), X.row_stride, order, L.is_conjugated);
      }
    }

    const int step = warps_in_block() * kTileRows;
#pragma unroll 1
    for (int top = first_top; top < L.rows || top == first_top; top += step) {
      HeldTile<T> tile{};
      if (top < L.rows) tile.load(tile_of_L(top));
      if (top + step < L.rows) prefetch_lines(tile_of_L(top + step));
      if (top == first_top) {
        __syncthreads();
        if (solves && first + kWidth < L.cols) fetch_diagonal(first + kWidth);
      }
      if (top < L.rows) tile.eliminate(X, first, top);
    }
    __syncthreads();
  }
}

/// An upper triangle is a lower one with the rows in reverse. In shared memory they are moved, so that the
/// compiler knows the stride.
template <bool Staged, class T>
__device__ device::Matrix<T> turn_over_if(bool apply, const device::Matrix<T>& X) {
  if constexpr (Staged) {
    if (!apply) return X;
#pragma unroll 1
    for (int row = thread_index(); row < X.rows / 2; row += device::Block::size()) {
#pragma unroll 2
      for (int col = 0; col < X.cols; ++col) device::swap_in_column(X, row, X.rows - 1 - row, col);
    }
    __syncthreads();
    return X;
  } else {
    return upside_down_if(apply, X);
  }
}

/// A strip that is too tall to be `Staged` in shared memory stays where it is.
template <class T, bool Staged>
__global__ void __launch_bounds__(kMostBatchWarps* kWarpSize)
    sweep_kernel(const __grid_constant__ BatchedSolve<T> solve, SizeClass sizes,
                 const __grid_constant__ Strips strips) {
  for_each_member(solve.A, sizes, strips.count, [&](int member, int strip) {
    const auto A = member_of(solve.A, member);
    const auto sides = sides_of(solve, member);
    if (strip == 0) report_singular(solve, member);

    const int col = strips.first_col + strip * strips.width;
    const int top =
        strips.later_panels_only ? (col / kBatchPanel<T> + 1) * kBatchPanel<T> : strips.first_step;
    const int steps = min(strips.last_step, min(A.rows, A.cols)) - top;
    const int width = min(strips.width, min(strips.last_col, sides.cols) - col);
    if (steps <= 0 || width <= 0) return;

    const auto B = sides.block(top, col, A.rows - top, width);

    const auto X = Staged ? device::column_major(reinterpret_cast<T*>(shared_moves<T>(warps_in_block())),
                                                 B.rows, width, strips.staged_ld)
                          : B;
    start_strip(solve, B, X, col, !Staged);
    finish_copies();
    __syncthreads();

    const StripSwaps swaps{pivots_of(solve.pivots, member), top, steps};
    if (solve.swaps == RowSwaps::kFirst) swap_all_rows(X, swaps, false);
#pragma unroll 1
    for (int turn = 0; turn < 2; ++turn) {
      const bool upper = turn == 1;
      const TrianglePass pass = upper ? solve.upper : solve.lower;
      if (!pass.exists) continue;
      substitute_strip(reversed_if(upper, seen_in(pass, A.block(top, top, B.rows, steps))),
                       pass.unit_diagonal, turn_over_if<Staged>(upper, X),
                       {solve.swaps == RowSwaps::kByPanel ? swaps.pivots : nullptr, top, steps});
    }
    turn_over_if<Staged>(solve.upper.exists, X);
    if (solve.swaps == RowSwaps::kUndoneLast) swap_all_rows(X, swaps, true);
    if (Staged) store_strip(B, X);
  });
}

}  // namespace

template <Scalar T>
void sweep(CudaQueue& queue, SizeClass sizes, const BatchedSolve<T>& solve, const SweepPart& part) {
  using D = DeviceScalar<T>;
  const BatchTuning tuned = tuning<T>().batch;
  const Index rows = std::min(sizes.up_to, solve.A.rows.largest) - part.steps.begin;
  const Index cols = part.cols.size();
  if (rows <= 0 || cols <= 0 || part.steps.empty()) return;

  // This spreads the entries that the products read together over the banks.
  const Index ld = round_up(rows, 16) + 2;
  const auto bytes_for = [&](Index width, Index warps = kMostBatchWarps) {
    return static_cast<Index>(sizeof(DiagonalTile<D>) + warps * kWarpSize * sizeof(LaneMove) +
                              ld * std::min(width, cols) * sizeof(D));
  };
  const Index room = std::min(shared_bytes_per_block(queue), tuned.strip_bytes);
  const auto blocks_for = [&](Index width) { return solve.A.count * ceil_div(cols, width); };
  constexpr Index kTensorColumns = 8;
  const bool staged = bytes_for(kTensorColumns) <= room;
  Index width = kBatchPanel<T>;
  while (width > 1 &&
         ((staged && bytes_for(width) > room) || blocks_for(width / 2) <= multiprocessors(queue)))
    width /= 2;

  const Strips strips{
      narrow(part.steps.begin), narrow(part.steps.end), narrow(part.cols.begin),       narrow(part.cols.end),
      part.later_panels_only,   narrow(width),          narrow(ceil_div(cols, width)), narrow(ld)};
  const Index staged_width = staged ? width : 0;
  // As many warps as it takes to fill a multiprocessor with the blocks that it will hold.
  const Index resident = std::min(shared_bytes_per_block(queue) / bytes_for(staged_width, 1),
                                  ceil_div(blocks_for(width), multiprocessors(queue)));
  const auto warps = narrow(std::clamp<Index>(
      std::min(tuned.sweep_warps / resident, ceil_div(rows, kTileRows)), 1, kMostBatchWarps));
  const Grid grid = member_grid(queue, solve.A, strips.count, warps, bytes_for(staged_width, warps));
  if (staged) return launch<sweep_kernel<D, true>>(queue, grid, for_kernel(solve), sizes, strips);
  launch<sweep_kernel<D, false>>(queue, grid, for_kernel(solve), sizes, strips);
}

#define GABBRO_INSTANTIATE(T) \
  template void sweep(CudaQueue&, SizeClass, const BatchedSolve<T>&, const SweepPart&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
