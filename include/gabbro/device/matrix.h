#pragma once

// Views of matrices that someone else owns. A size is an int, or a type that tells the compiler more.

#include "scalar.h"

namespace gabbro::device {

/// A size that is fixed at compile time.
template <int N>
struct Fixed {
  static_assert(N > 0, "Gabbro: a fixed size must be at least 1");
  GABBRO_INLINE constexpr operator int() const { return N; }
};

/// A size that is given at run time, and does not exceed N.
template <int N>
struct AtMost {
  static_assert(N > 0, "Gabbro: the bound of a size must be at least 1");
  int value;
  GABBRO_INLINE constexpr operator int() const { return value; }
};

/// The most that a size of this type can be; 0 if nothing is known.
template <class Size>
inline constexpr int kBound = 0;
template <int N>
inline constexpr int kBound<Fixed<N>> = N;
template <int N>
inline constexpr int kBound<AtMost<N>> = N;

template <class Size>
inline constexpr bool kIsFixed = false;
template <int N>
inline constexpr bool kIsFixed<Fixed<N>> = true;

/// False if two sizes are known at compile time to differ.
template <class First, class Second>
inline constexpr bool kCanBeEqual = true;
template <int M, int N>
inline constexpr bool kCanBeEqual<Fixed<M>, Fixed<N>> = M == N;

/// Strides are int, which makes an address one instruction, but offsets have 64 bits.
using Offset = long long;

/// entry + count * stride, for a small constant count. Left to itself, nvcc spends ten instructions on this.
template <class T>
GABBRO_INLINE T* stepped(T* entry, int count, int stride) {
#ifdef __CUDA_ARCH__
  Offset bytes = 0;
  asm("mul.wide.s32 %0, %1, %2;" : "=l"(bytes) : "r"(stride), "r"(count * int{sizeof(T)}));
  return (T*)((const char*)entry + bytes);
#else
  return entry + Offset{count} * stride;
#endif
}

/// `Pointer` is T*, or anything else that can be moved by + and read by *.
template <class T, class Rows = int, class Cols = int, class Pointer = T*>
struct Matrix {
  using Value = Number<T>;
  using RowCount = Rows;
  using ColCount = Cols;

  Pointer data;
  Rows rows;
  Cols cols;
  int row_stride;
  int col_stride;
  bool is_conjugated = false;

  /// The stored entry: conjugation is not applied.
  GABBRO_INLINE T& operator()(int row, int col) const { return *at(row, col); }

  GABBRO_INLINE Value get(int row, int col) const {
    return conj_if(is_conjugated, same_bits<Value>(*at(row, col)));
  }
  GABBRO_INLINE void set(int row, int col, Value value) const {
    *at(row, col) = same_bits<T>(conj_if(is_conjugated, value));
  }

  /// The `height` x `width` entries from (row, col) on.
  template <class Height, class Width>
  GABBRO_INLINE Matrix<T, Height, Width, Pointer> block(int row, int col, Height height, Width width) const {
    return {at(row, col), height, width, row_stride, col_stride, is_conjugated};
  }

  GABBRO_INLINE Pointer at(int row, int col) const {
    return data + Offset{row} * row_stride + Offset{col} * col_stride;
  }
};

template <class T, class Rows, class Cols>
GABBRO_INLINE Matrix<T, Rows, Cols> column_major(T* data, Rows rows, Cols cols, int ld) {
  return {data, rows, cols, 1, ld};
}
template <class T, class Rows, class Cols>
GABBRO_INLINE Matrix<T, Rows, Cols> column_major(T* data, Rows rows, Cols cols) {
  return column_major(data, rows, cols, rows);
}

template <class T, class Rows, class Cols>
GABBRO_INLINE Matrix<T, Rows, Cols> row_major(T* data, Rows rows, Cols cols, int ld) {
  return {data, rows, cols, ld, 1};
}
template <class T, class Rows, class Cols>
GABBRO_INLINE Matrix<T, Rows, Cols> row_major(T* data, Rows rows, Cols cols) {
  return row_major(data, rows, cols, cols);
}

/// A vector, as a matrix of one column.
template <class T, class Rows>
GABBRO_INLINE Matrix<T, Rows, Fixed<1>> column(T* data, Rows rows, int step = 1) {
  return {data, rows, {}, step, 0};
}

template <class T, class Rows, class Cols, class Pointer>
GABBRO_INLINE Matrix<T, Cols, Rows, Pointer> transposed(Matrix<T, Rows, Cols, Pointer> A) {
  return {A.data, A.cols, A.rows, A.col_stride, A.row_stride, A.is_conjugated};
}

template <class T, class Rows, class Cols, class Pointer>
GABBRO_INLINE Matrix<T, Rows, Cols, Pointer> conjugated(Matrix<T, Rows, Cols, Pointer> A, bool apply = true) {
  A.is_conjugated = A.is_conjugated != apply;
  return A;
}

/// One triangle of a square matrix; the other is neither read nor written.
template <class View>
struct Triangular {
  static_assert(kCanBeEqual<typename View::RowCount, typename View::ColCount>,
                "Gabbro: the matrix must be square");
  View matrix;
  bool is_lower;
  /// The diagonal is taken as ones, and is not read.
  bool has_unit_diagonal = false;
};

template <class View>
GABBRO_INLINE Triangular<View> lower(View A) {
  return {A, true, false};
}
template <class View>
GABBRO_INLINE Triangular<View> upper(View A) {
  return {A, false, false};
}
template <class View>
GABBRO_INLINE Triangular<View> unit_lower(View A) {
  return {A, true, true};
}
template <class View>
GABBRO_INLINE Triangular<View> unit_upper(View A) {
  return {A, false, true};
}

/// The transpose of a square matrix if `apply` holds, with the type unchanged.
template <class View>
GABBRO_INLINE View transposed_if(bool apply, View A) {
  const int row_stride = A.row_stride;
  A.row_stride = apply ? A.col_stride : row_stride;
  A.col_stride = apply ? row_stride : A.col_stride;
  return A;
}

template <class View>
GABBRO_INLINE Triangular<View> transposed(Triangular<View> A) {
  return {transposed_if(true, A.matrix), !A.is_lower, A.has_unit_diagonal};
}
template <class View>
GABBRO_INLINE Triangular<View> conjugated(Triangular<View> A, bool apply = true) {
  return {conjugated(A.matrix, apply), A.is_lower, A.has_unit_diagonal};
}
template <class View>
GABBRO_INLINE auto adjoint(View A) {
  return conjugated(transposed(A));
}

/// The rows from last to first if `apply` holds.
template <class View>
GABBRO_INLINE View upside_down_if(bool apply, View A) {
  if (apply && A.rows > 0 && A.cols > 0) {
    A.data = A.at(A.rows - 1, 0);
    A.row_stride = -A.row_stride;
  }
  return A;
}

/// Rows and columns from last to first if `apply` holds, which makes an upper triangle a lower one.
template <class View>
GABBRO_INLINE View reversed_if(bool apply, View A) {
  return transposed(upside_down_if(apply, transposed(upside_down_if(apply, A))));
}

}  // namespace gabbro::device
