#pragma once

// Moves tiles between global and shared memory, for any orientation and alignment.

#include "magmablas/cuda/barrier.cuh"
#include "magmablas/cuda/strided.cuh"
#include "magmablas/cuda/warp_product.cuh"

namespace gabbro::cuda {

/// Starts to copy Bytes bytes, or to write zeros if the source does not exist.
template <int Bytes>
__device__ void start_copy(unsigned target, const void* source, bool exists) {
  if constexpr (Bytes == 16) {
    asm volatile(
        "{ .reg .pred zero; setp.eq.s32 zero, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, zero; }" ::"r"(
            target),
        "l"(source), "r"(static_cast<int>(exists)));
  } else {
    asm volatile(
        "{ .reg .pred zero; setp.eq.s32 zero, %2, 0; cp.async.ca.shared.global [%0], [%1], %3, zero; }" ::"r"(
            target),
        "l"(source), "r"(static_cast<int>(exists)), "n"(Bytes));
  }
}

__device__ inline void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Waits until at most Pending of this thread's committed groups are in flight.
template <int Pending>
__device__ void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

/// The columns that a SlabReader copies at once.
constexpr int kSlab = 16;

/// Copies the first Rows rows of a matrix, as stored, to shared memory slab by slab, with zeros below its
/// last row. A slab keeps the matrix's orientation, since scattered copies are several times slower.
template <class T, int Rows, int Threads, bool RowMajor>
class SlabReader {
 public:
  using Slab = std::conditional_t<RowMajor, RowMajorTile<T, Rows, kSlab>, SharedTile<T, Rows, kSlab>>;

  __device__ explicit SlabReader(const Strided<const T>& source) : slab_step_(kSlab * source.col_stride) {
    const Index along = RowMajor ? source.col_stride : source.row_stride;
    const Index across = RowMajor ? source.row_stride : source.col_stride;
    const auto line_starts = reinterpret_cast<std::uintptr_t>(source.data) | across * sizeof(T);
    wide_ = kRun > 1 && along == 1 && line_starts % 16 == 0 && source.rows >= Rows;
    const int run = wide_ ? kRun : 1;
    const int place = thread_index() * run % kLineLength;
    const int line = thread_index() * run / kLineLength;
    next_ = source.data + place * along + line * across;
    step_ = run * kLinesAtOnce * across;
    target_ = (place + line * Slab::kStride) * sizeof(T);
    lines_ = RowMajor ? source.rows - line : place < source.rows ? kSlab : 0;
  }

  __device__ void start_next(Slab& slab) {
    if (wide_) {
      start<kRun>(shared_address(&slab) + target_);
    } else {
      start<1>(shared_address(&slab) + target_);
    }
    next_ += slab_step_;
  }

 private:
  static constexpr int kRun = 16 / sizeof(T);
  /// A line is a row or column that is contiguous in memory.
  static constexpr int kLineLength = RowMajor ? kSlab : Rows;
  static constexpr int kLinesAtOnce = Threads / kLineLength;

  template <int Run>
  __device__ void start(unsigned target) const {
    const T* source = next_;
#pragma unroll
    for (int line = 0; line < Rows * kSlab / kLineLength; line += Run * kLinesAtOnce, source += step_) {
      start_copy<Run * sizeof(T)>(target + line * Slab::kStride * sizeof(T), source,
                                  Run > 1 || line < lines_);
    }
  }

  const T* next_;
  Index step_;
  Index slab_step_;
  unsigned target_;
  /// How many lines exist, from this thread's first.
  int lines_;
  bool wide_;
};

/// A thread's share of a square tile: it walks along one row of a column-major matrix, or down one column of
/// a row-major one, so that a warp's accesses are adjacent in global memory.
template <int Threads, class T, int Order>
class TileWalk {
 public:
  static constexpr int kStep = Threads / Order;
  static constexpr int kCount = Order / kStep;

  __device__ TileWalk(const Strided<T>& matrix, bool lower_only) {
    constexpr int kStride = SharedTile<std::remove_const_t<T>, Order, Order>::kStride;
    const bool along_row = matrix.is_column_major();
    // Across the tile's columns a warp would meet the same banks, so it takes eight of them at a time.
    const int line =
        along_row ? thread_index() % Order : thread_index() % 8 + thread_index() / (8 * kStep) * 8;
    const int start = along_row ? thread_index() / Order : thread_index() / 8 % kStep;
    begin_ = (lower_only && !along_row ? line : 0) - start;
    end_ = along_row ? (line < matrix.rows ? matrix.cols : 0) : (line < matrix.cols ? matrix.rows : 0);
    end_ = (lower_only && along_row ? min(end_, line + 1) : end_) - start;
    in_matrix_ = along_row ? &matrix(line, start) : &matrix(start, line);
    matrix_step_ = kStep * (along_row ? matrix.col_stride : matrix.row_stride);
    in_tile_ = along_row ? line + start * kStride : start + line * kStride;
    tile_step_ = kStep * (along_row ? kStride : 1);
  }

  /// Calls visit(number, index in the tile, address in the matrix, whether that exists) for each entry.
  template <class Visit>
  __device__ void for_each(Visit visit) const {
    T* address = in_matrix_;
#pragma unroll
    for (int e = 0; e < kCount; ++e, address += matrix_step_) {
      visit(e, in_tile_ + e * tile_step_, address, e * kStep >= begin_ && e * kStep < end_);
    }
  }

 private:
  T* in_matrix_;
  Index matrix_step_;
  int in_tile_, tile_step_, begin_, end_;
};

/// Copies the top left corner of `source`, or its lower triangle, to a square tile, with zeros for the rest.
template <int Threads, class T, int Order>
__device__ void load(SharedTile<T, Order, Order>& tile, const Strided<const T>& source, bool lower_only) {
  const TileWalk<Threads, const T, Order> walk(source, lower_only);
  T values[Order * Order / Threads];
  walk.for_each([&](int e, int, const T* entry, bool exists) { values[e] = exists ? *entry : T{}; });
  walk.for_each([&](int e, int index, const T*, bool) { tile.data[index] = values[e]; });
}

template <int Threads, class T, int Order>
__device__ void store(const SharedTile<T, Order, Order>& tile, const Strided<T>& target, bool lower_only) {
  const TileWalk<Threads, T, Order> walk(target, lower_only);
  T values[Order * Order / Threads];
  walk.for_each([&](int e, int index, T*, bool) { values[e] = tile.data[index]; });
  walk.for_each([&](int e, int, T* entry, bool exists) {
    if (exists) *entry = values[e];
  });
}

}  // namespace gabbro::cuda
