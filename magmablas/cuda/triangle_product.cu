// L^H * L in place, in one launch, for a triangle so small that launches are most of its time.

#include <cooperative_groups.h>

#include "magmablas/cuda/kernels.hpp"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/strided.cuh"

namespace gabbro::cuda {
namespace {

constexpr int kTriangleTile = 16;
constexpr int kTriangleThreads = kTriangleTile * kTriangleTile;
constexpr int kBlocksPerMultiprocessor = 4;
template <class T>
constexpr int kTriangleDepth = sizeof(T) == 16 ? 64 : 128;

/// Rows from `top` on of one tile's columns, with zeros outside the triangle.
template <class T>
__device__ void load_strip(T (&strip)[kTriangleDepth<T>][kTriangleTile + 1], const Strided<T>& L, int top,
                           int left) {
#pragma unroll
  for (int item = 0; item < kTriangleDepth<T> * kTriangleTile; item += kTriangleThreads) {
    const int at = item + thread_index();
    const int row = L.is_column_major() ? at % kTriangleDepth<T> : at / kTriangleTile;
    const int col = L.is_column_major() ? at / kTriangleDepth<T> : at % kTriangleTile;
    strip[row][col] = top + row < L.rows && top + row >= left + col ? L(top + row, left + col) : T{};
  }
}

/// A thread for each entry of the result, which it stores once every block has read the triangle.
template <class T>
__global__ void __launch_bounds__(kTriangleThreads, kBlocksPerMultiprocessor)
    triangle_product_kernel(Strided<T> L) {
  __shared__ T left[kTriangleDepth<T>][kTriangleTile + 1];
  __shared__ T right[kTriangleDepth<T>][kTriangleTile + 1];
  int tile_row = 0;
  int tile_col = block_index();
  while (tile_col > tile_row) tile_col -= ++tile_row;
  const int i = thread_index() % kTriangleTile;
  const int j = thread_index() / kTriangleTile;

  T sum{};
  for (int top = tile_row * kTriangleTile; top < L.rows; top += kTriangleDepth<T>) {
    __syncthreads();
    load_strip(left, L, top, tile_row * kTriangleTile);
    load_strip(right, L, top, tile_col * kTriangleTile);
    __syncthreads();
#pragma unroll 16
    for (int k = 0; k < kTriangleDepth<T>; ++k)
      sum = multiply_add(conj_if(true, left[k][i]), right[k][j], sum);
  }
  cooperative_groups::this_grid().sync();
  const int row = tile_row * kTriangleTile + i;
  const int col = tile_col * kTriangleTile + j;
  if (row < L.rows && col <= row) L(row, col) = row == col ? from_real<T>(real(sum)) : sum;
}

}  // namespace

template <Scalar T>
bool multiply_small_triangle(CudaQueue& queue, MatrixView<T> L) {
  const Index tiles = ceil_div(L.rows(), kTriangleTile);
  const Index blocks = tiles * (tiles + 1) / 2;
  // Two blocks fit in the shared memory of any multiprocessor, and Hopper's holds four.
  const int resident =
      device_attribute(queue, cudaDevAttrComputeCapabilityMajor) == 9 ? kBlocksPerMultiprocessor : 2;
  if (blocks > Index{resident} * multiprocessors(queue)) return false;
  launch<triangle_product_kernel<DeviceScalar<T>>>(
      queue, {blocks, kTriangleThreads, 0, Residency::kCooperative}, strided(L));
  return true;
}

#define GABBRO_INSTANTIATE(T) template bool multiply_small_triangle<T>(CudaQueue&, MatrixView<T>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
