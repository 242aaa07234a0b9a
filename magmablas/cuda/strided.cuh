#pragma once

#include "core/error.hpp"
#include "core/view.hpp"
#include "magmablas/cuda/arithmetic.cuh"

namespace gabbro::cuda {

/// A kernel's view of a matrix. One stride is 1 or -1; negative strides turn an upper triangle into a lower
/// one.
template <class T>
struct Strided {
  T* data;
  Index row_stride;
  Index col_stride;
  int rows;
  int cols;
  bool conjugated;

  __device__ T& operator()(int row, int col) const { return data[row * row_stride + col * col_stride]; }
  __device__ bool contains(int row, int col) const { return row < rows && col < cols; }
  __device__ bool is_column_major() const { return row_stride == 1 || row_stride == -1; }

  /// All that lies below and to the right of an element.
  __host__ __device__ Strided from(int row, int col) const {
    return {data + row * row_stride + col * col_stride,
            row_stride,
            col_stride,
            rows - row,
            cols - col,
            conjugated};
  }
  __host__ __device__ Strided<const T> read_only() const {
    return {data, row_stride, col_stride, rows, cols, conjugated};
  }

  __host__ __device__ void reverse_rows() {
    data += (rows - 1) * row_stride;
    row_stride = -row_stride;
  }
  __host__ __device__ void reverse_cols() {
    data += (cols - 1) * col_stride;
    col_stride = -col_stride;
  }
};

template <class T>
Strided<DeviceScalar<T>> strided(MatrixView<T> view) {
  return {reinterpret_cast<DeviceScalar<T>*>(view.data()),
          view.row_stride(),
          view.col_stride(),
          narrow(view.rows()),
          narrow(view.cols()),
          view.is_conjugated()};
}

/// X * transposed(L) = B for a lower triangular L, with X overwriting B: each row is one right-hand side.
template <class T>
struct LowerSystem {
  Strided<const T> L;
  Strided<T> X;
  bool unit_diagonal;

  /// For an L that is in fact an upper triangle.
  __host__ __device__ void reverse() {
    L.reverse_rows();
    L.reverse_cols();
    X.reverse_cols();
  }
};

/// The system A * X = B in that form.
template <class T>
LowerSystem<DeviceScalar<T>> lower_system(TriangularView<T> A, MatrixView<T> B) {
  LowerSystem<DeviceScalar<T>> system{strided(A.matrix), strided(transposed(B)),
                                      A.diagonal == Diagonal::kUnit};
  if (A.triangle == Triangle::kUpper) system.reverse();
  return system;
}

}  // namespace gabbro::cuda
