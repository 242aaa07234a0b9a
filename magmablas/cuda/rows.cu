// Row swaps and permutations.

#include "magmablas/cuda/kernels.hpp"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/row_moves.cuh"

namespace gabbro::cuda {
namespace {

template <class T>
__global__ void __launch_bounds__(kSwapThreads)
    swap_kernel(const __grid_constant__ Strided<T> A, const int* pivots, int begin, int end,
                int cols_per_block) {
  __shared__ int group[kSwapGroup];
  const int first_col = block_index() * cols_per_block;
  for (int first = begin; first < end; first += kSwapGroup) {
    const int count = min(kSwapGroup, end - first);
    if (thread_index() < count) group[thread_index()] = pivots[first + thread_index()];
    __syncthreads();
    move_rows(A, first_col, first_col + min(cols_per_block, A.cols - first_col),
              trace_swaps(group, first, count));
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

}  // namespace

template <Scalar T>
void swap_rows(CudaQueue& queue, MatrixView<T> A, const int* pivots, Range steps) {
  // Few columns are spread out for latency; many share the cost of tracing the swaps.
  const Index cols_per_block = std::clamp<Index>(A.cols() / 256, 2, 16);
  launch<swap_kernel<DeviceScalar<T>>>(queue, {ceil_div(A.cols(), cols_per_block), kSwapThreads}, strided(A),
                                       pivots, narrow(steps.begin), narrow(steps.end),
                                       narrow(cols_per_block));
}

template <Scalar T>
void gather_rows(CudaQueue& queue, ConstView<T> source, const int* rows, MatrixView<T> target) {
  const Index row_blocks = ceil_div(target.rows(), kGatherThreads);
  launch<gather_kernel<DeviceScalar<T>>>(queue,
                                         {row_blocks * ceil_div(target.cols(), kGatherCols), kGatherThreads},
                                         strided(source), rows, strided(target), narrow(row_blocks));
}

#define GABBRO_INSTANTIATE(T)                                               \
  template void swap_rows<T>(CudaQueue&, MatrixView<T>, const int*, Range); \
  template void gather_rows<T>(CudaQueue&, ConstView<T>, const int*, MatrixView<T>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
