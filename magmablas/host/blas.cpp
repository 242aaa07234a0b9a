#include "magmablas/host/blas.hpp"

#include <cblas.h>

#include <array>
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

/// A few rows at a time, whose sums stay in registers. An upper triangle is seen from its far corner, so the
/// strides `down_a` and `down_b` are then negative.
template <Scalar T, class Stride>
void substitute_in_loops(TriangularView<T> A, MatrixView<T> B, bool by_reciprocals, Stride down_a,
                         Stride down_b) {
  const Index n = A.order();
  const Index start = down_a > 0 ? 0 : n - 1;
  const auto a = [=, corner = &A.matrix(start, start),
                  across = (down_a > 0 ? 1 : -1) * A.matrix.col_stride()](Index i, Index j) {
    const T entry = corner[i * down_a + j * across];
    return A.matrix.is_conjugated() ? conjugate(entry) : entry;
  };
  for (Index col = 0; col < B.cols(); ++col) {
    const auto x = [=, first = &B(start, col)](Index i) -> T& { return first[i * down_b]; };
    const auto solve_rows = [&]<std::size_t kRows>(Index top, std::array<T, kRows> sums) {
      for (Index j = 0; j < top; ++j) {
        for (Index i = 0; i < std::ssize(sums); ++i) sums[i] += a(top + i, j) * x(j);
      }
      for (Index k = 0; k < std::ssize(sums); ++k) {
        const T rest = x(top + k) - sums[k];
        // A reciprocal need not wait for the rows before it.
        const auto divided = [&](T pivot) { return by_reciprocals ? rest * (T{1} / pivot) : rest / pivot; };
        const T solved = x(top + k) = A.diagonal == Diagonal::kUnit ? rest : divided(a(top + k, top + k));
        for (Index i = k + 1; i < std::ssize(sums); ++i) sums[i] += a(top + i, top + k) * solved;
      }
    };
    for (Index top = 0; top < n % 4; ++top) solve_rows(top, std::array<T, 1>{});
    for (Index top = n % 4; top < n; top += 4) solve_rows(top, std::array<T, 4>{});
  }
}

template <Scalar T>
void substitute_in_loops(TriangularView<T> A, MatrixView<T> B, bool by_reciprocals) {
  const auto with = [&](auto down_a, auto down_b) {
    substitute_in_loops(A, B, by_reciprocals, down_a, down_b);
  };
  const Index way = A.triangle == Triangle::kLower ? 1 : -1;
  if constexpr (!ComplexScalar<T>) {
    // Strides that the compiler knows let it use vectors.
    constexpr std::integral_constant<Index, 1> kOn;
    constexpr std::integral_constant<Index, -1> kBack;
    if (!A.matrix.is_transposed() && !B.is_transposed()) return way > 0 ? with(kOn, kOn) : with(kBack, kBack);
  }
  with(way * A.matrix.row_stride(), way * B.row_stride());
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
  constexpr Index kFewProducts = ComplexScalar<T> ? 0 : 64 * 64;
  if (const bool is_safe = reciprocals_are_safe(A);
      !is_safe || A.order() * A.order() * B.cols() <= kFewProducts)
    return substitute_in_loops(A, B, is_safe);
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
