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
template <int Group = kSwapGroup>
__device__ RowMove trace_swaps(const int* pivots, int first, int count) {
  const int step = thread_index() % Group;
  if (step >= count) return {0, 0};
  const bool on_top = thread_index() < Group;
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

/// Carries out the block's moves in the columns from `begin` up to `end`, Batch at a time.
template <int Batch, class T>
__device__ void move_rows(const Strided<T>& A, int begin, int end, RowMove move) {
  const T* from = A.data + move.source * A.row_stride + begin * A.col_stride;
  T* to = A.data + move.target * A.row_stride + begin * A.col_stride;
#pragma unroll 1
  for (; begin < end; begin += Batch) {
    const int count = move.source == move.target ? 0 : end - begin;
    T values[Batch];
#pragma unroll
    for (int c = 0; c < Batch; ++c, from += A.col_stride) {
      if (c < count) values[c] = *from;
    }
    __syncthreads();
#pragma unroll
    for (int c = 0; c < Batch; ++c, to += A.col_stride) {
      if (c < count) *to = values[c];
    }
  }
}

}  // namespace gabbro::cuda
