#pragma once

// A group of row swaps done in parallel: each thread works out which row ends up in one of the places that
// the swaps touch, and moves it there.

#include "magmablas/cuda/strided.cuh"

namespace gabbro::cuda {

constexpr int kSwapGroup = 128;
constexpr int kSwapThreads = 2 * kSwapGroup;

struct RowMove {
  int source;
  int target;
};

/// This thread's move for the swaps of rows first + k and pivots[k], k < count; `pivots` is in shared memory.
__device__ inline RowMove trace_swaps(const int* pivots, int first, int count) {
  const int step = thread_index() % kSwapGroup;
  if (step >= count) return {0, 0};
  const bool on_top = thread_index() < kSwapGroup;
  const int target = on_top ? first + step : pivots[step];
  int source = target;
#pragma unroll 8
  for (int k = count - 1; k >= 0; --k) {
    const int pivot = pivots[k];
    source = source == pivot ? first + k : source == first + k ? pivot : source;
  }
  const bool has_own_thread = !on_top && target >= first && target < first + count;
  return {has_own_thread ? target : source, target};
}

/// Carries out the block's moves in the columns from `begin` up to `end` of a column-major matrix.
template <class T>
__device__ void move_rows(const Strided<T>& A, int begin, int end, RowMove move) {
  constexpr int kBatch = sizeof(T) == 16 ? 8 : 16;
  for (; begin < end; begin += kBatch) {
    const int count = move.source == move.target ? 0 : end - begin;
    T* const columns = A.data + begin * A.col_stride;
    T values[kBatch];
#pragma unroll
    for (int c = 0; c < kBatch; ++c) {
      if (c < count) values[c] = columns[move.source + c * A.col_stride];
    }
    __syncthreads();
#pragma unroll
    for (int c = 0; c < kBatch; ++c) {
      if (c < count) columns[move.target + c * A.col_stride] = values[c];
    }
  }
}

}  // namespace gabbro::cuda
