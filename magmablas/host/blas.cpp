#include "magmablas/host/blas.hpp"

#include <cblas.h>

#include <cmath>
#include <limits>
#include <mutex>

#include "magmablas/blas_forms.hpp"
#include "magmablas/host/openblas_turn.hpp"

namespace gabbro::cpu {
namespace {

CBLAS_TRANSPOSE cblas(Transposition op) {
  if (op == Transposition::kNone) return CblasNoTrans;
  return op == Transposition::kTranspose ? CblasTrans : CblasConjTrans;
}
CBLAS_UPLO cblas(Triangle triangle) { return triangle == Triangle::kLower ? CblasLower : CblasUpper; }
CBLAS_DIAG cblas(Diagonal diagonal) { return diagonal == Diagonal::kUnit ? CblasUnit : CblasNonUnit; }

/// CBLAS takes real scalars by value and complex ones by address.
template <Scalar T>
auto cblas(const T& scalar) {
  if constexpr (ComplexScalar<T>) {
    return &scalar;
  } else {
    return scalar;
  }
}

template <Scalar T>
void substitute_by_division(TriangularView<T> A, MatrixView<T> B) {
  const bool conjugates = A.matrix.is_conjugated();
  const auto seen = [=](T entry) { return conjugates ? conjugate(entry) : entry; };
  const bool forward = A.triangle == Triangle::kLower;
  const Index n = A.order(), down_a = A.matrix.row_stride(), down_b = B.row_stride();
  for (Index j = 0; j < B.cols(); ++j) {
    T* const b = &B(0, j);
    // The next unknown stays in a register, where the step need not wait for its own stores.
    T next = b[forward ? 0 : (n - 1) * down_b];
    for (Index step = 0; step < n; ++step) {
      const Index k = forward ? step : n - 1 - step;
      const T* const a = &A.matrix(0, k);
      const T x = b[k * down_b] = A.diagonal == Diagonal::kUnit ? next : next / seen(a[k * down_a]);
      if (step + 1 == n) break;
      const Index following = forward ? k + 1 : k - 1;
      next = b[following * down_b] - seen(a[following * down_a]) * x;
      const Range open = forward ? Range{k + 2, n} : Range{0, k - 1};
      for (Index i = open.begin; i < open.end; ++i) b[i * down_b] -= seen(a[i * down_a]) * x;
    }
  }
}

template <Scalar T>
void gemm(T alpha, ConstView<T> A, ConstView<T> B, T beta, MatrixView<T> C) {
  if (C.empty() || A.empty()) return;
  const auto [m, n, k, a, b, c] = gemm_form<T>(A, B, C);
  const auto turn = openblas_turn();
  by_precision<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
      CblasColMajor, cblas(a.op), cblas(b.op), m, n, k, cblas(alpha), a.data, a.ld, b.data, b.ld, cblas(beta),
      c.data, c.ld);
}

struct {
  std::mutex mutex;
  int holders = 0;
  int callers_threads = 1;
} serial_blas;

}  // namespace

SerialBlas::SerialBlas() {
  const std::scoped_lock lock(serial_blas.mutex);
  if (serial_blas.holders++ > 0) return;
  serial_blas.callers_threads = openblas_get_num_threads();
  openblas_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  const std::scoped_lock lock(serial_blas.mutex);
  // Any other count is one that the caller has chosen since.
  if (--serial_blas.holders == 0 && openblas_get_num_threads() == 1)
    openblas_set_num_threads(serial_blas.callers_threads);
}

template <Scalar T>
void subtract_product(ConstView<T> A, ConstView<T> B, MatrixView<T> C) {
  gemm<T>(-1, A, B, 1, C);
}

template <Scalar T>
void multiply(ConstView<T> A, ConstView<T> B, MatrixView<T> C) {
  gemm<T>(1, A, B, 0, C);
}

template <Scalar T>
void subtract_hermitian_product(ConstView<T> A, MatrixView<T> C) {
  if (C.empty() || A.empty()) return;
  const auto [square, below] = C.all_rows().split_after(C.cols());
  subtract_product<T>(A.rows(below), adjoint(A.rows(square)), C.rows(below));
  const auto [triangle, n, k, a, c] = herk_form<T>(A.rows(square), C.rows(square));
  const auto turn = openblas_turn();
  by_precision<T>(cblas_ssyrk, cblas_dsyrk, cblas_cherk, cblas_zherk)(
      CblasColMajor, cblas(triangle), cblas(a.op), n, k, -1, a.data, a.ld, 1, c.data, c.ld);
}

template <Scalar T>
bool reciprocals_are_safe(TriangularView<T> A) {
  if (A.diagonal == Diagonal::kUnit) return true;
  constexpr Real<T> kLeast = std::numeric_limits<Real<T>>::min();
  for (Index k = 0; k < A.order(); ++k) {
    const Real<T> size = std::abs(std::real(A.matrix(k, k))) + std::abs(std::imag(A.matrix(k, k)));
    if (!(size >= 2 * kLeast && size <= 1 / kLeast)) return false;
  }
  return true;
}

template <Scalar T>
void substitute(TriangularView<T> A, MatrixView<T> B) {
  if (B.empty()) return;
  // OpenBLAS takes as long to find its buffer as these few products take.
  constexpr Index kFewProducts = ComplexScalar<T> ? 0 : 48 * 48;
  if (A.order() * A.order() * B.cols() <= kFewProducts || !reciprocals_are_safe(A))
    return substitute_by_division(A, B);
  const auto [from_right, triangle, diagonal, m, n, a, b] = trsm_form(A, B);
  const auto turn = openblas_turn();
  if (n == 1 && !from_right) {  // trsm would first pack the triangle.
    return by_precision<T>(cblas_strsv, cblas_dtrsv, cblas_ctrsv, cblas_ztrsv)(
        CblasColMajor, cblas(triangle), cblas(a.op), cblas(diagonal), m, a.data, a.ld, b.data, 1);
  }
  by_precision<T>(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm)(
      CblasColMajor, from_right ? CblasRight : CblasLeft, cblas(triangle), cblas(a.op), cblas(diagonal), m, n,
      cblas(T{1}), a.data, a.ld, b.data, b.ld);
}

template <Scalar T>
void swap_rows(MatrixView<T> A, const int* pivots, Range steps) {
  for (Index j = 0; j < A.cols(); ++j) {
    for (Index k = steps.begin; k < steps.end; ++k) std::swap(A(k, j), A(pivots[k], j));
  }
}

#define GABBRO_INSTANTIATE(T)                                                   \
  template void subtract_product<T>(ConstView<T>, ConstView<T>, MatrixView<T>); \
  template void multiply<T>(ConstView<T>, ConstView<T>, MatrixView<T>);         \
  template void subtract_hermitian_product<T>(ConstView<T>, MatrixView<T>);     \
  template bool reciprocals_are_safe<T>(TriangularView<T>);                     \
  template void substitute<T>(TriangularView<T>, MatrixView<T>);                \
  template void swap_rows<T>(MatrixView<T>, const int*, Range);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cpu
