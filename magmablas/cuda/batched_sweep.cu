// Solves with the larger members, and LU's updates, which are solves with the part of L that is known. A
// block takes a strip of columns into shared memory and sweeps the panels over it.

#include "magmablas/cuda/batched_tile.cuh"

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
  /// The leading dimension of a strip in shared memory; 0 if it is too tall, and stays where it is.
  int staged_ld;
};

template <class T>
struct SweepTiles {
  DiagonalTile<T> diagonal;
  /// As long as the launch needs.
  T strip[1];
};

__device__ int warps_in_block() { return device::Block::size() / kWarpSize; }

/// Calls f(entry of B, entry of X, row, col), with neighbouring threads along B's storage.
template <class T, class F>
__device__ void pair_strip_entries(const device::Matrix<T>& B, const device::Matrix<T>& X, F f) {
  const bool down = runs_down(B);
  const int row_step = down ? device::Block::size() : warps_in_block();
  const int first_col = down ? 0 : lane_index();
  const int last_col = down ? B.cols : min(B.cols, first_col + 1);
#pragma unroll 1
  for (int row = down ? thread_index() : warp_index(); row < B.rows; row += row_step) {
    T* side = B.at(row, first_col);
    T* entry = X.at(row, first_col);
#pragma unroll 4
    for (int col = first_col; col < last_col; ++col, side += B.col_stride, entry += X.col_stride)
      f(*side, *entry, row, col);
  }
}

/// Applies or undoes the `count` swaps from row `first` on. Lane k has the other row of the kth. Each warp
/// keeps to its own columns.
template <class T>
__device__ void swap_rows(const device::Matrix<T>& X, int first, int count, int other_row, bool undo) {
  // Swaps only reach down, so a row below the group can only receive one of the group's.
  const int own = first + lane_index();
  int source = own;
  int target = own;
#pragma unroll 4
  for (int k = 0; k < count; ++k) {
    const int back = count - 1 - k;
    source = device::after_swap(source, first + back, from_lane(other_row, back));
    target = device::after_swap(target, first + k, from_lane(other_row, k));
  }
  const bool moves[] = {lane_index() < count && source != own,
                        lane_index() < count && target >= first + count};
  const int from[] = {undo ? own : source, undo ? target : own};
  const int to[] = {undo ? source : own, undo ? own : target};

  constexpr int kAtOnce = 2;
#pragma unroll 1
  for (int col = uniform_warp_index() * kAtOnce; col < X.cols; col += warps_in_block() * kAtOnce) {
    T values[2 * kAtOnce];
    const auto is_moved = [&](int e) { return moves[e % 2] && col + e / 2 < X.cols; };
#pragma unroll
    for (int e = 0; e < 2 * kAtOnce; ++e) values[e] = is_moved(e) ? X(from[e % 2], col + e / 2) : T{};
    __syncwarp();
#pragma unroll
    for (int e = 0; e < 2 * kAtOnce; ++e) {
      if (is_moved(e)) X(to[e % 2], col + e / 2) = values[e];
    }
  }
  __syncwarp();
}

/// The swaps of a strip, whose first row is row `top` of the matrix.
struct StripSwaps {
  const int* pivots;
  int top;
  int steps;

  /// For this lane, in the group from row `first` of the strip on.
  [[nodiscard]] __device__ int other_row(int first) const {
    const int row = first + lane_index();
    return pivots != nullptr && row >= 0 && row < steps ? pivots[top + row] - 1 - top : 0;
  }
};

template <class T>
__device__ void swap_all_rows(const device::Matrix<T>& X, StripSwaps swaps, bool undo) {
  const int step = undo ? -kWarpSize : kWarpSize;
  int first = undo ? (swaps.steps - 1) / kWarpSize * kWarpSize : 0;
  int other_row = swaps.other_row(first);
#pragma unroll 1
  for (; first >= 0 && first < swaps.steps; first += step) {
    const int next = swaps.other_row(first + step);
    if (uniform_warp_index() < X.cols)
      swap_rows(X, first, min(kWarpSize, swaps.steps - first), other_row, undo);
    other_row = next;
  }
  __syncthreads();
}

/// Eliminates with the columns of L, a lower trapezoid as tall as X.
template <class T>
__device__ void substitute_strip(const device::Matrix<const T>& L, bool unit, const device::Matrix<T>& X,
                                 StripSwaps swaps) {
  constexpr int kWidth = kBatchPanel<T>;
  DiagonalTile<T>& diagonal = shared_memory<SweepTiles<T>>().diagonal;
  const int warp = uniform_warp_index();
  const auto fetch_diagonal = [&](int first) {
    const int order = min(kWidth, L.cols - first);
    pair_entries(L.block(first, first, order, order), diagonal.L,
                 unit ? TilePart::kBelowDiagonal : TilePart::kLower, warp, warps_in_block(), fetch_entry<T>);
  };
  fetch_diagonal(0);
  int other_row = swaps.other_row(0);

#pragma unroll 1
  for (int first = 0; first < L.cols; first += kWidth) {
    const int order = min(kWidth, L.cols - first);
    const int first_top = first + order + warp * kTileRows;
    const auto tile_of_L = [&](int top) { return L.block(top, first, min(kTileRows, L.rows - top), kWidth); };
    if (first_top < L.rows) prefetch(tile_of_L(first_top));
    if (swaps.pivots != nullptr) swap_rows(X, first, order, other_row, false);
    other_row = swaps.other_row(first + kWidth);
    finish_copies();
    __syncthreads();

    // The last warp is the first to run out of tiles below.
    if (warp == warps_in_block() - 1) {
      const int lane = lane_index();
      if (lane < order)
        diagonal.by_diagonal[lane] = unit ? Divisor<T>::one() : Divisor<T>::of(diagonal.L(lane, lane));
      __syncwarp();
      if (lane < X.cols) diagonal.substitute(X.at(first, lane), X.row_stride, order, L.is_conjugated);
    }
    __syncthreads();

    if (first + kWidth < L.cols) fetch_diagonal(first + kWidth);
    const int step = warps_in_block() * kTileRows;
#pragma unroll 1
    for (int top = first_top; top < L.rows; top += step) {
      if (top + step < L.rows) prefetch(tile_of_L(top + step));
      const TileProduct<T> product(tile_of_L(top), transposed(X.block(first, 0, kWidth, X.cols)));
      product.subtract_from(X.block(top, 0, kTileRows, X.cols));
    }
    __syncthreads();
  }
}

template <class T>
__global__ void __launch_bounds__(kMostBatchWarps* kWarpSize)
    sweep_kernel(const __grid_constant__ BatchedSolve<T> solve, SizeClass sizes,
                 const __grid_constant__ Strips strips) {
  for_each_member(solve.A, sizes, strips.count, [&](int member, int strip) {
    const auto A = member_of(solve.A, member);
    const auto sides = sides_of(solve, member);
    if (solve.singular != nullptr && strip == 0 && uniform_warp_index() == 0) {
      const int zero = first_zero_on_diagonal(device::Warp{}, A);
      if (lane_index() == 0) solve.singular[member] = zero;
    }

    const int col = strips.first_col + strip * strips.width;
    const int top =
        strips.later_panels_only ? (col / kBatchPanel<T> + 1) * kBatchPanel<T> : strips.first_step;
    const int steps = min(strips.last_step, min(A.rows, A.cols)) - top;
    const int width = min(strips.width, min(strips.last_col, sides.cols) - col);
    if (steps <= 0 || width <= 0) return;

    const auto B = sides.block(top, col, A.rows - top, width);
    const bool staged = strips.staged_ld > 0;
    const auto X =
        staged ? device::column_major(shared_memory<SweepTiles<T>>().strip, B.rows, width, strips.staged_ld)
               : B;
    if (solve.start != Start::kSides) {
      pair_strip_entries(B, X, [&](const T& side, T& entry, int i, int j) {
        entry = starting_value(solve, side, i, col + j);
      });
    } else if (staged) {
      pair_strip_entries(B, X,
                         [](const T& side, T& entry, int /*row*/, int /*col*/) { fetch_entry(side, entry); });
      finish_copies();
    }
    __syncthreads();

    const StripSwaps swaps{pivots_of(solve.pivots, member), top, steps};
    if (solve.swaps == RowSwaps::kFirst) swap_all_rows(X, swaps, false);
#pragma unroll 1
    for (int pass = 0; pass < solve.pass_count; ++pass) {
      const auto triangle = triangle_of(A.block(top, top, B.rows, steps), solve.passes[pass]);
      substitute_strip(reversed_if(!triangle.is_lower, triangle.matrix), triangle.has_unit_diagonal,
                       upside_down_if(!triangle.is_lower, X),
                       {solve.swaps == RowSwaps::kByPanel ? swaps.pivots : nullptr, top, steps});
    }
    if (solve.swaps == RowSwaps::kUndoneLast) swap_all_rows(X, swaps, true);
    if (staged)
      pair_strip_entries(B, X, [](T& side, const T& entry, int /*row*/, int /*col*/) { side = entry; });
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
  const auto bytes_for = [&](Index width) {
    return static_cast<Index>(sizeof(SweepTiles<D>) + ld * std::min(width, cols) * sizeof(D));
  };
  const Index room = std::min(shared_bytes_per_block(queue), tuned.strip_bytes);
  constexpr Index kNarrowest = 8;
  const bool staged = bytes_for(kNarrowest) <= room;
  Index width = kBatchPanel<T>;
  while (width > kNarrowest && ((staged && bytes_for(width) > room) ||
                                solve.A.count * ceil_div(cols, width) * 2 <= multiprocessors(queue))) {
    width /= 2;
  }

  const Strips strips{narrow(part.steps.begin),      narrow(part.steps.end), narrow(part.cols.begin),
                      narrow(part.cols.end),         part.later_panels_only, narrow(width),
                      narrow(ceil_div(cols, width)), staged ? narrow(ld) : 0};
  const Index bytes = bytes_for(staged ? width : 0);
  // As many warps as it takes to fill a multiprocessor with the blocks that it will hold.
  const Index resident = std::min(shared_bytes_per_block(queue) / bytes,
                                  ceil_div(Index{solve.A.count} * strips.count, multiprocessors(queue)));
  const Index useful = ceil_div(rows, kTileRows);
  const auto warps =
      narrow(std::clamp<Index>(std::min(tuned.sweep_warps / resident, useful), 1, kMostBatchWarps));
  launch<sweep_kernel<D>>(queue, member_grid(queue, solve.B, strips.count, warps, bytes), for_kernel(solve),
                          sizes, strips);
}

#define GABBRO_INSTANTIATE(T) \
  template void sweep(CudaQueue&, SizeClass, const BatchedSolve<T>&, const SweepPart&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
