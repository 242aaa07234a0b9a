#pragma once

// Views, turned into the arguments of BLAS calls. BLAS cannot transpose its output, so a transposed output
// transposes the whole equation.

#include "core/error.hpp"
#include "core/view.hpp"

namespace gabbro {

template <class T>
struct BlasOperand {
  Transposition op;
  T* data;
  int ld;

  explicit BlasOperand(MatrixView<T> view) : op(op_of(view)), data(view.data()), ld(narrow(view.ld())) {}

 private:
  static Transposition op_of(MatrixView<T> view) {
    if (view.is_transposed())
      return view.is_conjugated() ? Transposition::kAdjoint : Transposition::kTranspose;
    if (view.is_conjugated()) throw Error(MAGMA_ERR_UNEXPECTED, "BLAS cannot conjugate without transposing");
    return Transposition::kNone;
  }
};

template <class T>
struct GemmForm {
  int m, n, k;
  BlasOperand<const T> a, b;
  BlasOperand<T> c;
};

template <class T>
GemmForm<T> gemm_form(ConstView<T> A, ConstView<T> B, MatrixView<T> C) {
  if (C.is_transposed()) return gemm_form<T>(transposed(B), transposed(A), transposed(C));
  return {narrow(C.rows()), narrow(C.cols()), narrow(A.cols()),
          BlasOperand(A),   BlasOperand(B),   BlasOperand(C)};
}

template <class T>
struct HerkForm {
  Triangle triangle;
  int n, k;
  BlasOperand<const T> a;
  BlasOperand<T> c;
};

/// For the lower triangle of C and the product A * A^H.
template <class T>
HerkForm<T> herk_form(ConstView<T> A, MatrixView<T> C) {
  return {C.is_transposed() ? Triangle::kUpper : Triangle::kLower, narrow(C.rows()), narrow(A.cols()),
          BlasOperand(C.is_transposed() ? conjugated(A) : A), BlasOperand(stored(C))};
}

template <class T>
struct TrsmForm {
  bool from_right;
  Triangle triangle;
  Diagonal diagonal;
  int m, n;
  BlasOperand<const T> a;
  BlasOperand<T> b;
};

template <class T>
TrsmForm<T> trsm_form(TriangularView<T> A, MatrixView<T> B) {
  if (B.is_transposed()) A = transposed(A);
  return {B.is_transposed(),
          A.matrix.is_transposed() ? opposite(A.triangle) : A.triangle,
          A.diagonal,
          narrow(stored(B).rows()),
          narrow(stored(B).cols()),
          BlasOperand(A.matrix),
          BlasOperand(stored(B))};
}

/// Where a staged copy of A goes. That of a transposed view is conjugated, so that BLAS can take its
/// transpose.
template <class T>
MatrixView<T> staged_form(ConstView<T> A, MatrixView<T> buffer) {
  const MatrixView<T> corner = buffer(A.all_rows(), A.all_cols());
  return A.is_transposed() ? conjugated(corner) : corner;
}

}  // namespace gabbro
