// C -= A * B for the narrow, shallow products between the panels of a small matrix. A block loads all that
// its tile needs at once, so it waits for memory only once. cuBLAS would first take 0.1 s to load its
// kernels.

#include "core/tuning.hpp"
#include "magmablas/cuda/kernels.hpp"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/strided.cuh"

namespace gabbro::cuda {
namespace {

constexpr int kSmallTile = 32;
constexpr int kMostDepth = 128;
/// A thread sums a square of entries over one of the slices of the depth.
constexpr int kOwned = 4;
constexpr int kSmallSide = kSmallTile / kOwned;
constexpr int kSlices = 4;
constexpr int kSlicedThreads = kSmallSide * kSmallSide * kSlices;

struct alignas(16) Run {
  float entries[kOwned];
};

/// A tile's rows of an operand, for each term. The last run is padding.
using Terms = Run[kMostDepth][kSmallSide + 1];

struct Loaded {
  float entries[kSmallTile * kMostDepth / kSlicedThreads];

  /// Calls f(entry, row, term) so that the threads follow the storage.
  __device__ void each(const Strided<const float>& A, auto f) {
#pragma unroll
    for (int item = 0; item < kSmallTile * kMostDepth; item += kSlicedThreads) {
      const int at = item + thread_index();
      f(entries[item / kSlicedThreads], A.is_column_major() ? at % kSmallTile : at / kMostDepth,
        A.is_column_major() ? at / kSmallTile : at % kMostDepth);
    }
  }
  __device__ explicit Loaded(const Strided<const float>& A) {
    each(A, [&](float& entry, int row, int term) { entry = A.contains(row, term) ? A(row, term) : 0; });
  }
  __device__ void store(const Strided<const float>& A, Terms& terms) {
    each(A, [&](float entry, int row, int term) { terms[term][row / kOwned].entries[row % kOwned] = entry; });
  }
};

union Shared {
  Terms operands[2];
  Run sums[kSlices][kSmallTile][kSmallSide];
};

/// B is given transposed.
__global__ void __launch_bounds__(kSlicedThreads, 2)
    small_product_kernel(Strided<const float> A, Strided<const float> B, Strided<float> C, int tiles_down) {
  auto& shared = shared_memory<Shared>();
  const int top = block_index() % tiles_down * kSmallTile;
  const int left = block_index() / tiles_down * kSmallTile;
  A = A.from(top, 0);
  B = B.from(left, 0);
  C = C.from(top, left);
  const int row = thread_index() % kSmallTile;
  const int first_col = thread_index() / kSmallTile * kOwned;
  float old[kOwned];
#pragma unroll
  for (int j = 0; j < kOwned; ++j) old[j] = C.contains(row, first_col + j) ? C(row, first_col + j) : 0;
  Loaded from_a(A);
  Loaded from_b(B);
  from_a.store(A, shared.operands[0]);
  from_b.store(B, shared.operands[1]);
  __syncthreads();

  const int down = thread_index() % kSmallSide;
  const int across = thread_index() / kSmallSide % kSmallSide;
  const int slice = thread_index() / (kSmallSide * kSmallSide);
  Run sums[kOwned] = {};
#pragma unroll 4
  for (int term = slice; term < A.cols; term += kSlices) {
    const Run a = shared.operands[0][term][down];
    const Run b = shared.operands[1][term][across];
#pragma unroll
    for (int owned = 0; owned < kOwned * kOwned; ++owned) {
      float& sum = sums[owned / kOwned].entries[owned % kOwned];
      sum = multiply_add(a.entries[owned % kOwned], b.entries[owned / kOwned], sum);
    }
  }
  __syncthreads();
#pragma unroll
  for (int j = 0; j < kOwned; ++j) shared.sums[slice][across * kOwned + j][down] = sums[j];
  __syncthreads();
#pragma unroll
  for (int j = 0; j < kOwned; ++j) {
    float sum = 0;
    for (const auto& of_slice : shared.sums)
      sum += of_slice[first_col + j][row / kOwned].entries[row % kOwned];
    if (C.contains(row, first_col + j)) C(row, first_col + j) = old[j] - sum;
  }
}

}  // namespace

bool subtract_small_product(CudaQueue& queue, ConstView<float> A, ConstView<float> B, MatrixView<float> C) {
  if (C.is_transposed()) return subtract_small_product(queue, transposed(B), transposed(A), transposed(C));
  if (std::max(A.cols(), C.cols()) > kMostDepth || C.rows() > tuning_table<float>().small_product_rows)
    return false;
  const Index down = ceil_div(C.rows(), kSmallTile);
  launch<small_product_kernel>(queue, {down * ceil_div(C.cols(), kSmallTile), kSlicedThreads, sizeof(Shared)},
                               strided(A), strided(transposed(B)), strided(C), narrow(down));
  return true;
}

}  // namespace gabbro::cuda
