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
    asm volatile("{ .reg .pred zero; setp.eq.s32 zero, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, zero; }" ::"r"(target),
                 "l"(source), "r"(static_cast<int>(exists)));
  } else {
    asm volatile("{ .reg .pred zero; setp.eq.s32 zero, %2, 0; cp.async.ca.shared.global [%0], [%1], %3, zero; }" ::"r"(target),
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

/// Copies the first Rows rows of a matrix, as stored, to shared memory slab by slab, with zeros beyond its edges.
/// A thread's copies of one slab lie at equal steps, so all but an addition for each is worked out once.
template <class T, int Rows, int Threads>
class SlabReader {
 public:
  using Slab = SharedTile<T, Rows, kSlab>;

  __device__ explicit SlabReader(const Strided<const T>& source) : slab_step_(kSlab * source.col_stride) {
    const auto column_starts = reinterpret_cast<std::uintptr_t>(source.data) | source.col_stride * sizeof(T);
    wide_ = kRun > 1 && source.row_stride == 1 && column_starts % 16 == 0 && source.rows >= Rows;
    int row = 0;
    int row_step = 0;
    if (source.is_column_major()) {
      const int run = wide_ ? kRun : 1;
      row = thread_index() * run % Rows;
      col_ = thread_index() * run / Rows;
      col_step_ = Threads * run / Rows;
    } else {
      // Half a warp copies 4 x 4 entries, which fills whole sectors and meets no bank twice.
      row = thread_index() / 4 % 4 + thread_index() / 64 * 4;
      col_ = thread_index() % 4 + thread_index() / 16 % 4 * 4;
      row_step = Threads / kSlab;
    }
    next_ = &source(row, col_);
    step_ = row_step * source.row_stride + col_step_ * source.col_stride;
    target_ = (row + col_ * Slab::kStride) * sizeof(T);
    target_step_ = (row_step + col_step_ * Slab::kStride) * sizeof(T);
    const int rows_left = min(Rows, source.rows) - row;
    copies_ = rows_left <= 0 ? 0 : row_step == 0 ? kCopies : (rows_left - 1) / (Threads / kSlab) + 1;
  }

  /// Starts to copy the next slab, of which `cols` columns exist.
  __device__ void start(Slab& slab, int cols = kSlab) {
    int copies = copies_;
    if (cols < kSlab) copies = cols <= col_ ? 0 : col_step_ == 0 ? copies : min(copies, (cols - col_ - 1) / col_step_ + 1);
    if (wide_) {
      start<kRun>(shared_address(&slab) + target_, copies);
    } else {
      start<1>(shared_address(&slab) + target_, copies);
    }
    next_ += slab_step_;
  }

 private:
  static constexpr int kRun = 16 / sizeof(T);
  static constexpr int kCopies = Rows * kSlab / Threads;

  template <int Run>
  __device__ void start(unsigned target, int copies) const {
    const T* source = next_;
#pragma unroll
    for (int copy = 0; copy < kCopies / Run; ++copy, source += step_, target += target_step_) {
      start_copy<Run * sizeof(T)>(target, source, copy < copies);
    }
  }

  const T* next_;
  Index step_;
  Index slab_step_;
  unsigned target_;
  unsigned target_step_;
  int copies_;
  int col_;
  int col_step_ = 0;
  bool wide_;
};

/// Starts to copy the top left corner of `source` into a square tile.
template <int Threads, class T, int Order>
__device__ void start_load(SharedTile<T, Order, Order>& tile, const Strided<const T>& source) {
  using Reader = SlabReader<T, Order, Threads>;
  Reader reader(source);
#pragma unroll 1
  for (int col = 0; col < Order; col += kSlab) {
    reader.start(reinterpret_cast<typename Reader::Slab&>(tile(0, col)), source.cols - col);
  }
  commit_copies();
}

/// Writes a square tile, or its lower triangle, to the top left corner of `target`.
template <int Threads, class T, int Order>
__device__ void store(const SharedTile<T, Order, Order>& tile, const Strided<T>& target, bool lower_only) {
  // A thread walks along one row of a column-major target, or down one column of a row-major one.
  constexpr int kStep = Threads / Order;
  constexpr int kBatch = 8;
  const bool along_row = target.is_column_major();
  const int line = thread_index() % Order;
  const int start = thread_index() / Order;
  const int begin = lower_only && !along_row ? line : 0;
  int end = along_row ? (line < target.rows ? target.cols : 0) : (line < target.cols ? target.rows : 0);
  if (lower_only && along_row) end = min(end, line + 1);

  const T* from = along_row ? &tile(line, start) : &tile(start, line);
  T* to = along_row ? &target(line, start) : &target(start, line);
  const int from_step = kStep * (along_row ? tile.kStride : 1);
  const Index to_step = kStep * (along_row ? target.col_stride : target.row_stride);
#pragma unroll 1
  for (int first = start; first < Order; first += kBatch * kStep) {
    T values[kBatch];
#pragma unroll
    for (int b = 0; b < kBatch; ++b, from += from_step) values[b] = *from;
#pragma unroll
    for (int b = 0; b < kBatch; ++b, to += to_step) {
      if (const int at = first + b * kStep; at >= begin && at < end) *to = values[b];
    }
  }
}

}  // namespace gabbro::cuda
