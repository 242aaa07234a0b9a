#pragma once

// Moves tiles between global and shared memory, for any orientation and alignment.

#include "magmablas/cuda/strided.cuh"
#include "magmablas/cuda/warp_product.cuh"

namespace gabbro::cuda {

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// Starts to copy `valid` bytes, and fills the rest of Bytes with zeros.
template <int Bytes>
__device__ void start_copy(void* target, const void* source, int valid) {
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(target)), "l"(source),
                 "r"(valid));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared_address(target)), "l"(source),
                 "n"(Bytes), "r"(valid));
  }
}

__device__ inline void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Waits until at most Pending of this thread's committed groups are in flight.
template <int Pending>
__device__ void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

/// Each thread copies runs of Run adjacent rows.
template <int Threads, int Run, class T, int Rows, int Cols>
__device__ void start_load_by_columns(SharedTile<T, Rows, Cols>& tile, const Strided<const T>& source) {
  constexpr int kColsAtOnce = Threads * Run / Rows;
  static_assert(Cols % kColsAtOnce == 0);
  const int row = thread_index() * Run % Rows;
  const int first_col = thread_index() * Run / Rows;
  const int valid = max(0, min(Run, source.rows - row)) * static_cast<int>(sizeof(T));
  const T* from = &source(row, first_col);
#pragma unroll
  for (int col = 0; col < Cols; col += kColsAtOnce, from += kColsAtOnce * source.col_stride) {
    start_copy<Run * sizeof(T)>(&tile(row, first_col + col), from, col < source.cols - first_col ? valid : 0);
  }
}

/// Half a warp copies 4 x 4 entries, which fills whole sectors and meets no bank twice.
template <int Threads, class T, int Rows, int Cols>
__device__ void start_load_by_rows(SharedTile<T, Rows, Cols>& tile, const Strided<const T>& source) {
  constexpr int kRowsAtOnce = Threads / 16;
  const int first_row = thread_index() / 4 % 4 + thread_index() / 64 * 4;
#pragma unroll
  for (int slab = 0; slab < Cols; slab += 16) {
    const int col = slab + thread_index() % 4 + thread_index() / 16 % 4 * 4;
    const int valid = col < source.cols ? sizeof(T) : 0;
    const T* from = &source(first_row, col);
#pragma unroll
    for (int row = 0; row < Rows; row += kRowsAtOnce, from += kRowsAtOnce * source.row_stride) {
      start_copy<sizeof(T)>(&tile(first_row + row, col), from, row < source.rows - first_row ? valid : 0);
    }
  }
}

/// Starts to copy the top left corner of `source`, as stored, with zeros beyond its edges.
template <int Threads, class T, int Rows, int Cols>
__device__ void start_load(SharedTile<T, Rows, Cols>& tile, const Strided<const T>& source) {
  constexpr int kWideRun = 16 / sizeof(T);
  const auto column_starts = reinterpret_cast<std::uintptr_t>(source.data) | source.col_stride * sizeof(T);
  if (!source.is_column_major()) {
    start_load_by_rows<Threads>(tile, source);
  } else if (kWideRun > 1 && source.row_stride == 1 && column_starts % 16 == 0) {
    start_load_by_columns<Threads, kWideRun>(tile, source);
  } else {
    start_load_by_columns<Threads, 1>(tile, source);
  }
}

/// Writes a square tile, or its lower triangle, to the top left corner of `target`.
template <int Threads, class T, int Order>
__device__ void store(const SharedTile<T, Order, Order>& tile, const Strided<T>& target, bool lower_only) {
  const bool by_columns = target.is_column_major();
  const int along = thread_index() % Order;
#pragma unroll 8
  for (int across = thread_index() / Order; across < Order; across += Threads / Order) {
    const int row = by_columns ? along : across;
    const int col = by_columns ? across : along;
    if (target.contains(row, col) && (!lower_only || row >= col)) target(row, col) = tile(row, col);
  }
}

}  // namespace gabbro::cuda
