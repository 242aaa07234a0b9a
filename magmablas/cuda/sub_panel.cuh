#pragma once

// The columns of an LU panel that one warp keeps in registers until their turn comes: Rows x 32 rows of Width
// columns. There are two layouts with one interface. Outside it, lane l has rows l, l + 32 and so on.

#include "magmablas/cuda/panel_team.cuh"
#include "magmablas/cuda/strided.cuh"
#include "magmablas/cuda/warp_product.cuh"

namespace gabbro::cuda {

/// Each lane keeps its own rows.
template <class T, int Rows, int Width, int Batch>
class ScalarSubPanel {
 public:
  using Row = RowPart<T, Width>;
  struct Shared {};

  __device__ explicit ScalarSubPanel(Shared& /*shared*/) {}

  /// The top left corner of a column-major matrix, with zeros beyond its edges.
  __device__ void load(const Strided<T>& A) {
    const T* column = A.data + lane_index();
#pragma unroll
    for (int c = 0; c < Width; ++c, column += A.col_stride) {
#pragma unroll
      for (int r = 0; r < Rows; ++r)
        a_[r][c] = A.contains(r * kWarpSize + lane_index(), c) ? column[r * kWarpSize] : T{};
    }
  }

  /// Removes the first Batch columns. Registers take constant indices only, so the others move to the front.
  __device__ void take_batch(T (&batch)[Rows][Batch]) {
#pragma unroll
    for (int c = 0; c < Width; ++c) {
#pragma unroll
      for (int r = 0; r < Rows; ++r)
        (c < Batch ? batch[r][c % Batch] : a_[r][(c + Width - Batch) % Width]) = a_[r][c];
    }
  }

  /// Copies this lane's row r to rows[places[r]], where that is below Batch.
  __device__ void copy_rows(const unsigned (&places)[Rows], Row* rows) const {
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (places[r] >= Batch) continue;
#pragma unroll
      for (int c = 0; c < Width; ++c) rows[places[r]][c] = a_[r][c];
    }
  }

  /// Subtracts L * U from the first `live` columns. Lane c brings column c of U; `scratch` has Batch rows.
  /// The terms are summed first, so that a large entry is not rounded for each.
  __device__ void subtract(const T (&L)[Rows][Batch], const T (&u)[Batch], int live, Row* scratch) {
#pragma unroll
    for (int k = 0; k < Batch; ++k) {
      if (lane_index() < Width) scratch[k][lane_index()] = u[k];
    }
    __syncwarp();
    constexpr int kGroup = Rows * sizeof(T) > 16 ? Batch / 2 : Batch;
#pragma unroll
    for (int first = 0; first < Width; first += kGroup) {
      if (first % Batch == 0 && first >= live) break;
      T sums[Rows][kGroup];
#pragma unroll
      for (int k = 0; k < Batch; ++k) {
#pragma unroll
        for (int e = 0; e < Rows * kGroup; ++e) {
          T& sum = sums[e % Rows][e / Rows];
          const T factor = scratch[k][first + e / Rows];
          sum = k == 0 ? L[e % Rows][k] * factor : multiply_add(L[e % Rows][k], factor, sum);
        }
      }
#pragma unroll
      for (int e = 0; e < Rows * kGroup; ++e) {
        T& entry = a_[e % Rows][first + e / Rows];
        entry = entry - sums[e % Rows][e / Rows];
      }
    }
    __syncwarp();
  }

 private:
  T a_[Rows][Width] = {};
};

/// The entries lie as Hopper's FP64 tensor cores have them, and change layout through shared memory.
template <class T, int Rows, int Width, int Batch>
class TensorSubPanel {
 public:
  static_assert(Batch == kProductStep);
  using Row = RowPart<T, Width>;
  struct Shared {
    SharedTile<T, Rows * kWarpSize, Batch> columns;
    SharedTile<T, Width, Batch> transposed_upper;
  };

  __device__ explicit TensorSubPanel(Shared& shared) : shared_(shared) {}

  __device__ void load(const Strided<T>& A) {
#pragma unroll
    for (int j = 0; j < kCols; ++j) {
      const T* const column = A.data + Layout::col(j) * A.col_stride + Layout::row(0);
#pragma unroll
      for (int i = 0; i < kRows; ++i)
        a_[i][j] = A.contains(Layout::row(i), Layout::col(j)) ? column[Layout::row(i) - Layout::row(0)] : T{};
    }
  }

  __device__ void take_batch(T (&batch)[Rows][Batch]) {
#pragma unroll
    for (int j = 0; j < kCols; ++j) {
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        (j < Block::kCols ? shared_.columns(Layout::row(i), Layout::col(j))
                          : a_[i][(j + kCols - Block::kCols) % kCols]) = a_[i][j];
      }
    }
    __syncwarp();
    for_each_own([&](int r, int c, const T& entry) { batch[r][c] = entry; });
    __syncwarp();
  }

  __device__ void copy_rows(const unsigned (&places)[Rows], Row* rows) const {
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      const unsigned place = from_lane(places[i * Rows / kRows], Layout::row(i));
      if (place >= Batch) continue;
#pragma unroll
      for (int j = 0; j < kCols; ++j) rows[place][Layout::col(j)] = a_[i][j];
    }
  }

  __device__ void subtract(const T (&L)[Rows][Batch], const T (&u)[Batch], int live, Row* /*scratch*/) {
    for_each_own([&](int r, int k, T& entry) { entry = L[r][k]; });
#pragma unroll
    for (int k = 0; k < Batch; ++k) {
      if (lane_index() < Width) shared_.transposed_upper(lane_index(), k) = u[k];
    }
    __syncwarp();
    const WarpRows<decltype(Shared::columns)> left{shared_.columns, 0, false};
#pragma unroll
    for (int first = 0; first < kCols; first += Block::kCols) {
      if (first / Block::kCols * Batch >= live) break;
      const WarpRows<decltype(Shared::transposed_upper)> right{shared_.transposed_upper,
                                                               first / Block::kCols * Batch, false};
      Block sums;
      sums.add(Block::read(left, right, 0));
#pragma unroll
      for (int e = 0; e < kRows * Block::kCols; ++e) {
        T& entry = a_[e % kRows][first + e / kRows];
        entry = entry - sums(e % kRows, e / kRows);
      }
    }
    __syncwarp();
  }

 private:
  using Layout = TensorWarpProduct<T, Rows * kWarpSize, Width>;
  using Block = TensorWarpProduct<T, Rows * kWarpSize, Batch>;
  static constexpr int kRows = Layout::kRows;
  static constexpr int kCols = Layout::kCols;

  /// Visits this lane's own rows of the columns in shared memory.
  template <class Visit>
  __device__ void for_each_own(Visit visit) const {
#pragma unroll
    for (int e = 0; e < Rows * Batch; ++e)
      visit(e % Rows, e / Rows, shared_.columns(e % Rows * kWarpSize + lane_index(), e / Rows));
  }

  Shared& shared_;
  T a_[kRows][kCols] = {};
};

}  // namespace gabbro::cuda
