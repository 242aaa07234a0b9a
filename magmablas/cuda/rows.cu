// Moves data: row swaps, permutations and copies.

#include "core/tuning.hpp"
#include "magmablas/cuda/kernels.hpp"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/row_moves.cuh"

namespace gabbro::cuda {
namespace {

/// Small groups take so few registers that a block fits on a multiprocessor beside those of an update, which
/// leave memory idle.
template <class T, int Group>
__global__ void __launch_bounds__(2 * Group, Group == kSwapGroup ? 5 : 1)
    swap_kernel(const __grid_constant__ Strided<T> A, const int* pivots, int begin, int end,
                int cols_per_block) {
  __shared__ int group[Group];
  const int first_col = block_index() * cols_per_block;
  for (int first = begin; first < end; first += Group) {
    const int count = min(Group, end - first);
    if (thread_index() < count) group[thread_index()] = pivots[first + thread_index()];
    __syncthreads();
    move_rows<64 / sizeof(T)>(A, first_col, first_col + min(cols_per_block, A.cols - first_col),
                              trace_swaps<Group>(group, first, count));
  }
}

constexpr int kGatherThreads = 256;
constexpr int kGatherCols = 8;

template <class T>
__global__ void __launch_bounds__(kGatherThreads)
    gather_kernel(Strided<const T> source, const int* rows, Strided<T> target, int row_blocks) {
  const int row = block_index() % row_blocks * kGatherThreads + thread_index();
  const int first_col = block_index() / row_blocks * kGatherCols;
  if (row >= target.rows) return;
  const int source_row = rows[row];
  T values[kGatherCols];
#pragma unroll
  for (int c = 0; c < kGatherCols; ++c) {
    if (c < target.cols - first_col) values[c] = source(source_row, first_col + c);
  }
#pragma unroll
  for (int c = 0; c < kGatherCols; ++c) {
    if (c < target.cols - first_col) target(row, first_col + c) = values[c];
  }
}

constexpr int kCopyTile = kWarpSize;
constexpr int kCopyThreads = 256;

/// Reads and writes along memory whichever way the source lies.
template <class T>
__global__ void __launch_bounds__(kCopyThreads, 5)
    copy_kernel(Strided<const T> source, Strided<T> target, int row_blocks, const int* info) {
  if (info != nullptr && *info != 0) return;
  __shared__ T tile[kCopyTile][kCopyTile + 1];
  constexpr int kStep = kCopyThreads / kCopyTile;
  const int top = block_index() % row_blocks * kCopyTile;
  const int left = block_index() / row_blocks * kCopyTile;
  source = source.from(top, left);
  target = target.from(top, left);
#pragma unroll
  for (int step = 0; step < kCopyTile; step += kStep) {
    const int row = source.is_column_major() ? lane_index() : warp_index() + step;
    const int col = source.is_column_major() ? warp_index() + step : lane_index();
    if (source.contains(row, col)) tile[col][row] = conj_if(source.conjugated, source(row, col));
  }
  __syncthreads();
#pragma unroll
  for (int step = 0; step < kCopyTile; step += kStep) {
    const int col = warp_index() + step;
    if (target.contains(lane_index(), col)) target(lane_index(), col) = tile[col][lane_index()];
  }
}

}  // namespace

template <Scalar T>
void copy(CudaQueue& queue, ConstView<T> source, MatrixView<T> target, const int* info) {
  const Index row_blocks = ceil_div(target.rows(), kCopyTile);
  launch<copy_kernel<DeviceScalar<T>>>(queue, {row_blocks * ceil_div(target.cols(), kCopyTile), kCopyThreads},
                                       strided(source), strided(target), narrow(row_blocks), info);
}

template <Scalar T>
void swap_rows(CudaQueue& queue, MatrixView<T> A, const int* pivots, Range steps) {
  const auto launch_swaps = [&]<int Group>(Index blocks) {
    const Index cols_per_block = ceil_div(A.cols(), blocks);
    launch<swap_kernel<DeviceScalar<T>, Group>>(queue, {ceil_div(A.cols(), cols_per_block), 2 * Group},
                                                strided(A), pivots, narrow(steps.begin), narrow(steps.end),
                                                narrow(cols_per_block));
  };
  constexpr int kLargeGroup = 4 * kSwapGroup;
  const Index multiprocessors = cuda::multiprocessors(queue);
  const Index rows = A.rows() - steps.begin;
  if (steps.size() > kSwapGroup && rows <= 2 * kLargeGroup && A.cols() > 64 * multiprocessors) {
    // Each group would pass over most of a short, wide matrix.
    launch_swaps.template operator()<kLargeGroup>(multiprocessors);
  } else {
    // A few blocks keep the memory busy with scattered rows. More would only delay everyone else's accesses.
    const bool scattered = rows > 4096 && A.cols() > 1024;
    launch_swaps.template operator()<kSwapGroup>(scattered ? tuning<T>().scattered_swap_blocks
                                                           : 4 * multiprocessors);
  }
}

template <Scalar T>
void gather_rows(CudaQueue& queue, ConstView<T> source, const int* rows, MatrixView<T> target) {
  const Index row_blocks = ceil_div(target.rows(), kGatherThreads);
  launch<gather_kernel<DeviceScalar<T>>>(queue,
                                         {row_blocks * ceil_div(target.cols(), kGatherCols), kGatherThreads},
                                         strided(source), rows, strided(target), narrow(row_blocks));
}

#define GABBRO_INSTANTIATE(T)                                                 \
  template void swap_rows<T>(CudaQueue&, MatrixView<T>, const int*, Range);   \
  template void copy<T>(CudaQueue&, ConstView<T>, MatrixView<T>, const int*); \
  template void gather_rows<T>(CudaQueue&, ConstView<T>, const int*, MatrixView<T>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
