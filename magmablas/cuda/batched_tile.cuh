#pragma once

// One warp's work on a tile of 32 rows and one panel's columns, for the blocked kernels.

#include "magmablas/cuda/batched_members.cuh"
#include "magmablas/cuda/tile_copy.cuh"

namespace gabbro::cuda {

constexpr int kTileRows = kWarpSize;

/// A block has at most this many warps, which leaves each thread 128 registers.
constexpr int kMostBatchWarps = 16;

template <class T>
using BatchTile = SharedTile<T, kTileRows, kBatchPanel<T>>;

template <class T>
__device__ auto view_of(BatchTile<T>& tile, int rows, int cols) {
  return device::column_major(tile.data, rows, cols, BatchTile<T>::kStride);
}

template <class T>
__device__ void fetch_entry(const T& from, T& to) {
  start_copy<sizeof(T)>(static_cast<unsigned>(__cvta_generic_to_shared(&to)), &from, true);
}

__device__ inline void finish_copies() {
  commit_copies();
  wait_for_copies<0>();
}

template <class View>
__device__ bool runs_down(const View& A) {
  return A.row_stride == 1 || A.row_stride == -1;
}

enum class TilePart : std::uint8_t { kWhole, kLower, kBelowDiagonal };

/// Calls f(entry of A, entry of the tile) for a part of A, which is no larger than the tile. The lanes follow
/// A's storage, and this warp takes every `warps`th line from line `warp`.
template <class View, class T, class F>
__device__ void pair_entries(const View& A, BatchTile<T>& tile, TilePart part, int warp, int warps, F f) {
  const bool down = runs_down(A);
  const int lane = lane_index();
  const int skipped = part == TilePart::kBelowDiagonal ? 1 : 0;
  const int lines = lane >= (down ? A.rows : A.cols) ? 0 : down ? A.cols : A.rows;
  const int begin = part == TilePart::kWhole || down ? 0 : lane + skipped;
  const int end = part == TilePart::kWhole || !down ? lines : min(lines, lane + 1 - skipped);
  auto* entry = down ? A.at(lane, warp) : A.at(warp, lane);
  T* slot = down ? &tile(lane, warp) : &tile(warp, lane);
  const Index step = Index{down ? A.col_stride : A.row_stride} * warps;
  const int tile_step = (down ? BatchTile<T>::kStride : 1) * warps;
  const int all_lines = down ? A.cols : A.rows;
#pragma unroll 4
  for (int line = warp; line < all_lines; line += warps, entry += step, slot += tile_step) {
    if (line >= begin && line < end) f(*entry, *slot);
  }
}

/// Asks for a tile of global memory ahead of its use.
template <class View>
__device__ void prefetch(const View& A) {
  constexpr int kPerLine = 128 / sizeof(typename View::Value);
  const auto stored = runs_down(A) ? A : transposed(A);
  if (lane_index() >= stored.cols) return;
#pragma unroll
  for (int row = 0; row <= kTileRows; row += kPerLine) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(stored.at(min(row, stored.rows - 1), lane_index())));
  }
}

/// A * transposed(B) for up to 32 rows of A and a panel's width of rows of B. Operands go straight from
/// wherever they are to registers, in the layout of the FP64 tensor cores; other precisions and GPUs do the
/// same products with shuffles.
template <class T>
class TileProduct {
 public:
  /// A and B have the same columns, a multiple of the panel's width.
  template <class ViewA, class ViewB>
  __device__ TileProduct(const ViewA& A, const ViewB& B) : rows_(A.rows), cols_(B.rows) {
    const T* a = A.at(group(), place());
    const T* b = B.at(group(), place());
#pragma unroll 1
    for (int k = 0; k < A.cols; k += 4 * kSteps) {
      T a_parts[kSteps][kRows];
      T b_parts[kSteps][kCols / 2];
#pragma unroll
      for (int step = 0; step < kSteps; ++step) {
        read(a_parts[step], A, a);
        read(b_parts[step], B, b);
        a = device::stepped(a, 4, A.col_stride);
        b = device::stepped(b, 4, B.col_stride);
      }
#pragma unroll
      for (int step = 0; step < kSteps; ++step) {
        if (cols_ <= 8) {
          multiply<1>(a_parts[step], b_parts[step]);
        } else {
          multiply<kCols / 2>(a_parts[step], b_parts[step]);
        }
      }
    }
  }

  template <class View>
  __device__ void subtract_from(const View& C) const {
    T* const corner = C.at(group(), place() * 2);
#pragma unroll
    for (int j = 0; j < kCols; ++j) {
      const int col = j / 2 * 8 + place() * 2 + j % 2;
      T* const entries = device::stepped(corner, j / 2 * 8 + j % 2, C.col_stride);
      T values[kRows];
      const auto exists = [&](int i) { return col < cols_ && group() + 8 * i < rows_; };
#pragma unroll
      for (int i = 0; i < kRows; ++i)
        values[i] = exists(i) ? *device::stepped(entries, 8 * i, C.row_stride) : T{};
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        if (exists(i)) *device::stepped(entries, 8 * i, C.row_stride) = values[i] - sums_[j][i];
      }
    }
  }

 private:
  static constexpr int kRows = kTileRows / 8;
  static constexpr int kCols = kBatchPanel<T> / 4;
  /// Steps of four columns whose loads are in flight together.
  static constexpr int kSteps = kIsComplex<T> ? 1 : 2;
#if __CUDA_ARCH__ == 900
  static constexpr bool kTensorCores = kIsDouble<T>;
#else
  static constexpr bool kTensorCores = false;
#endif

  __device__ static int group() { return lane_index() / 4; }
  __device__ static int place() { return lane_index() % 4; }

  template <int Count, class View>
  __device__ static void read(T (&parts)[Count], const View& A, const T* entry) {
#pragma unroll
    for (int i = 0; i < Count; ++i)
      parts[i] = conj_if(A.is_conjugated,
                         group() + 8 * i < A.rows ? *device::stepped(entry, 8 * i, A.row_stride) : T{});
  }

  __device__ static void mma(double a0, double a1, double b, double& c0, double& c1, double& c2, double& c3) {
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
        : "d"(a0), "d"(a1), "d"(b));
  }

  /// Four terms of the sums in the first 8 * Groups columns.
  template <int Groups>
  __device__ void multiply(const T (&a)[kRows], const T (&b)[kCols / 2]) {
    if constexpr (kTensorCores) {
#pragma unroll
      for (int j = 0; j < Groups; ++j) {
        T(&even)[kRows] = sums_[2 * j];
        T(&odd)[kRows] = sums_[2 * j + 1];
#pragma unroll
        for (int i = 0; i < kRows; i += 2) {
          if constexpr (kIsComplex<T>) {
            mma(a[i].re, a[i + 1].re, b[j].re, even[i].re, odd[i].re, even[i + 1].re, odd[i + 1].re);
            mma(a[i].re, a[i + 1].re, b[j].im, even[i].im, odd[i].im, even[i + 1].im, odd[i + 1].im);
            mma(a[i].im, a[i + 1].im, -b[j].im, even[i].re, odd[i].re, even[i + 1].re, odd[i + 1].re);
            mma(a[i].im, a[i + 1].im, b[j].re, even[i].im, odd[i].im, even[i + 1].im, odd[i + 1].im);
          } else {
            mma(a[i], a[i + 1], b[j], even[i], odd[i], even[i + 1], odd[i + 1]);
          }
        }
      }
    } else {
#pragma unroll 1
      for (int k = 0; k < 4; ++k) {
        T left[kRows];
#pragma unroll
        for (int i = 0; i < kRows; ++i) left[i] = from_lane(a[i], 4 * group() + k);
#pragma unroll
        for (int j = 0; j < 2 * Groups; ++j) {
          const T right = from_lane(b[j / 2], 8 * place() + j % 2 * 4 + k);
#pragma unroll
          for (int i = 0; i < kRows; ++i) sums_[j][i] = multiply_add(left[i], right, sums_[j][i]);
        }
      }
    }
  }

  int rows_;
  int cols_;
  T sums_[kCols][kRows] = {};
};

/// A lower triangle of up to a panel's order in shared memory, with which each thread solves for a vector of
/// its own.
template <class T>
struct DiagonalTile {
  BatchTile<T> L;
  Divisor<T> by_diagonal[kBatchPanel<T>];

  /// Solves L * x = b, or the same with L conjugated, for the `order` entries from `x` on.
  __device__ void substitute(T* x, int step, int order, bool conjugated) const {
    constexpr int kOrder = kBatchPanel<T>;
    T values[kOrder];
#pragma unroll
    for (int k = 0; k < kOrder; ++k)
      values[k] = conj_if(conjugated, k < order ? *device::stepped(x, k, step) : T{});
#pragma unroll
    for (int k = 0; k < kOrder; ++k) {
      if (k % 4 == 0 && k >= order) break;
      const T solved = by_diagonal[k](values[k]);
      if (k < order) *device::stepped(x, k, step) = conj_if(conjugated, solved);
#pragma unroll
      for (int i = k + 1; i < kOrder; ++i) values[i] = multiply_add(-solved, L(i, k), values[i]);
    }
  }
};

}  // namespace gabbro::cuda
