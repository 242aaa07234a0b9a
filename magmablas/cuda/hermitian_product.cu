// One kernel reads each tile of the triangle once, for its rows' sums and its columns'. Another adds those up
// in a fixed order, so every run gives the same bits.

#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/strided.cuh"
#include "magmablas/hermitian_product.hpp"

namespace gabbro::cuda {
namespace {

constexpr int kHermitianThreads = 256;
constexpr int kHermitianWarps = kHermitianThreads / kWarpSize;
constexpr int kColsPerWarp = kProductTileCols / kHermitianWarps;

template <class T>
struct Product {
  Strided<const T> A;
  Holding rows;
  Holding cols;
  bool is_lower;
  const T* x;
  /// A column for each column of tiles, and one for each row of tiles.
  T* row_sums;
  T* col_sums;
  int tile_rows;
};

template <class T>
__global__ void __launch_bounds__(kHermitianThreads, 2)
    hermitian_tile_kernel(const __grid_constant__ Product<T> task) {
  constexpr int kTileRows = kProductTileRows<T>;
  constexpr int kRows = kTileRows / kWarpSize;
  const Strided<const T>& A = task.A;
  const int tile_row = block_index() % task.tile_rows;
  const int tile_col = block_index() / task.tile_rows;
  const int top = tile_row * kTileRows;
  const int left = tile_col * kProductTileCols;
  const int height = min(kTileRows, A.rows - top);
  const int width = min(kProductTileCols, A.cols - left);
  if (task.is_lower ? task.rows[top + height - 1] < task.cols[left]
                    : task.rows[top] > task.cols[left + width - 1])
    return;

  // The rows of the tile that each column has strictly within the triangle, and the one on the diagonal.
  struct Column {
    T x;
    int begin;
    int end;
    int diagonal;
  };
  __shared__ Column columns[kProductTileCols];
  __shared__ T row_sums[kHermitianWarps][kTileRows];
  T* const x_of_row = row_sums[0];
  if (thread_index() < kProductTileCols) {
    Column column{T{}, 0, 0, -1};
    if (thread_index() < width) {
      const Index col = task.cols[left + thread_index()];
      const int before = static_cast<int>(task.rows.below(col)) - top;
      const bool on_diagonal = task.rows.holds(col);
      column = {task.x[col], task.is_lower ? before + on_diagonal : 0,
                task.is_lower ? height : min(before, height), on_diagonal && before < height ? before : -1};
    }
    columns[thread_index()] = column;
  }
  if (thread_index() < kTileRows)
    x_of_row[thread_index()] = thread_index() < height ? task.x[task.rows[top + thread_index()]] : T{};
  __syncthreads();
  T x[kRows];
  T sums[kRows] = {};
#pragma unroll
  for (int r = 0; r < kRows; ++r) x[r] = x_of_row[r * kWarpSize + lane_index()];
  __syncthreads();

  constexpr int kInFlight = 2;
  for (int first = warp_index() * kColsPerWarp; first < min(width, (warp_index() + 1) * kColsPerWarp);
       first += kInFlight) {
    T entries[kInFlight][kRows];
#pragma unroll
    for (int c = 0; c < kInFlight; ++c) {
      const Column column = columns[first + c];
      const T* const from = A.data + top + lane_index() + (left + first + c) * A.col_stride;
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
        const int row = r * kWarpSize + lane_index();
        entries[c][r] = T{};
        if (row >= column.begin && row < column.end) entries[c][r] = from[r * kWarpSize];
      }
    }
#pragma unroll
    for (int c = 0; c < kInFlight; ++c) {
      const int col = first + c;
      const T factor = columns[col].x;
      T sum{};
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
        sums[r] = multiply_add(entries[c][r], factor, sums[r]);
        sum = multiply_add(conj_if(true, entries[c][r]), x[r], sum);
      }
      sum = warp_sum(sum);
      if (lane_index() != 0 || col >= width) continue;
      if (const int diagonal = columns[col].diagonal; diagonal >= 0)
        sum = multiply_add(from_real<T>(real(A(top + diagonal, left + col))), factor, sum);
      task.col_sums[Index{tile_row} * A.cols + left + col] = sum;
    }
  }

#pragma unroll
  for (int r = 0; r < kRows; ++r) row_sums[warp_index()][r * kWarpSize + lane_index()] = sums[r];
  __syncthreads();
  if (thread_index() >= height) return;
  T sum{};
  for (const auto& of_warp : row_sums) sum = sum + of_warp[thread_index()];
  task.row_sums[Index{tile_col} * A.rows + top + thread_index()] = sum;
}

/// This warp's share of the sums for one place, from the tiles that hold the indices up to `index`, or those
/// from it on. The other tiles may not have run.
template <class T>
__device__ T add_tiles(const T* sums, Index pitch, const Holding& across, Index held, int tile, Index index,
                       bool up_to) {
  const Index begin = up_to ? 0 : across.below(index);
  const Index end = up_to ? across.below(index + 1) : held;
  T sum{};
  if (begin == end) return sum;
#pragma unroll 4
  for (Index k = begin / tile + warp_index(); k * tile < end; k += kHermitianWarps)
    sum = sum + sums[k * pitch];
  return sum;
}

template <class T>
__global__ void __launch_bounds__(kHermitianThreads)
    sum_kernel(const __grid_constant__ Product<T> task, T* y, Index order) {
  __shared__ T shares[kHermitianWarps][kWarpSize];
  const Index index = Index{block_index()} * kWarpSize + lane_index();
  T sum{};
  if (index < order && task.rows.holds(index)) {
    sum = add_tiles(task.row_sums + task.rows.below(index), task.A.rows, task.cols, task.A.cols,
                    kProductTileCols, index, task.is_lower);
  }
  if (index < order && task.cols.holds(index)) {
    sum = sum + add_tiles(task.col_sums + task.cols.below(index), task.A.cols, task.rows, task.A.rows,
                          kProductTileRows<T>, index, !task.is_lower);
  }
  shares[warp_index()][lane_index()] = sum;
  __syncthreads();
  if (warp_index() > 0 || index >= order) return;
  for (int warp = 1; warp < kHermitianWarps; ++warp) sum = sum + shares[warp][lane_index()];
  y[index] = sum;
}

}  // namespace

template <Scalar T>
void multiply_hermitian(Queue& queue, const HermitianPart<T>& A, const T* x, MatrixView<T> y, T* room) {
  using D = DeviceScalar<T>;
  const Index tile_rows = ceil_div(A.entries.rows(), kProductTileRows<T>);
  const Index tile_cols = ceil_div(A.entries.cols(), kProductTileCols);
  D* const sums = reinterpret_cast<D*>(room);
  const Product<D> task{strided(A.entries),
                        A.rows,
                        A.cols,
                        A.triangle == Triangle::kLower,
                        reinterpret_cast<const D*>(x),
                        sums,
                        sums + tile_cols * A.entries.rows(),
                        narrow(tile_rows)};
  if (!A.entries.empty())
    launch<hermitian_tile_kernel<D>>(cuda_queue(queue), {tile_rows * tile_cols, kHermitianThreads}, task);
  launch<sum_kernel<D>>(cuda_queue(queue), {ceil_div(y.rows(), kWarpSize), kHermitianThreads}, task,
                        strided(y).data, y.rows());
}

#define GABBRO_INSTANTIATE(T) \
  template void multiply_hermitian<T>(Queue&, const HermitianPart<T>&, const T*, MatrixView<T>, T*);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
