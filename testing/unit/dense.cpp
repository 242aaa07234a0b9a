#include "dense.hpp"

#include <cblas.h>
#include <lapacke.h>

#include <cmath>
#include <utility>

namespace gabbro::testing::unit {
namespace {

bool is_real(const Dense& a) {
  return std::all_of(a.begin(), a.end(), [](Value value) { return value.imag() == 0; });
}

/// Each column rounded to 20 bits of its largest entry, so that sums of thousands of products are exact.
Dense leading_bits(const Dense& a) {
  Dense result = magnitudes(a);
  for (Index j = 0; j < a.cols(); ++j) {
    double largest = 0;
    for (Index i = 0; i < a.rows(); ++i) largest = std::max(largest, result(i, j).real());
    const double shift = largest == 0 ? 0 : std::ldexp(1.5, std::ilogb(largest) + 33);
    for (Index i = 0; i < a.rows(); ++i) result(i, j) = (a(i, j) + Value(shift, shift)) - Value(shift, shift);
  }
  return result;
}

}  // namespace

bool holds(Part part, Index row, Index col) {
  if (row == col) return part != Part::kBelowDiagonal && part != Part::kAboveDiagonal;
  const bool lower = part == Part::kLower || part == Part::kBelowDiagonal;
  return part == Part::kAll || lower == (row > col);
}

Dense from_rows(const std::vector<std::vector<double>>& rows) {
  return tabulate(std::ssize(rows), std::ssize(rows[0]), [&](Index i, Index j) { return rows[i][j]; });
}

Dense filled(Index rows, Index cols, Value value) {
  return tabulate(rows, cols, [=](Index, Index) { return value; });
}

Dense leading_block(const Dense& a, Index rows, Index cols) {
  return tabulate(rows, cols, [&](Index i, Index j) { return a(i, j); });
}

Dense only(Part part, const Dense& a) {
  return tabulate(a.rows(), a.cols(), [&](Index i, Index j) { return holds(part, i, j) ? a(i, j) : 0; });
}

Dense with_diagonal(Dense a, Value value) {
  for (Index k = 0; k < std::min(a.rows(), a.cols()); ++k) a(k, k) = value;
  return a;
}

Dense identity(Index n) { return with_diagonal(Dense(n, n), 1); }

Dense times(Value factor, const Dense& a) {
  return tabulate(a.rows(), a.cols(), [&](Index i, Index j) { return factor == 0.0 ? 0 : factor * a(i, j); });
}

Dense scaled(const std::vector<double>& rows, const Dense& a, const std::vector<double>& cols) {
  return tabulate(a.rows(), a.cols(), [&](Index i, Index j) { return a(i, j) * (rows[i] * cols[j]); });
}

Dense transpose(const Dense& a) {
  return tabulate(a.cols(), a.rows(), [&](Index i, Index j) { return a(j, i); });
}

Dense conjugate_transpose(const Dense& a) {
  return tabulate(a.cols(), a.rows(), [&](Index i, Index j) { return std::conj(a(j, i)); });
}

Dense with_rows_swapped(Dense a, std::span<const int> pivots) {
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index k = 0; k < std::ssize(pivots); ++k) std::swap(a(k, j), a(pivots[k] - 1, j));
  }
  return a;
}

Dense operator*(const Dense& a, const Dense& b) {
  const auto multiply = []<class T>(auto gemm, auto one, auto zero, const Matrix<T>& x, const Matrix<T>& y) {
    Matrix<T> z(x.rows(), y.cols());
    const auto size = [](Index value) { return static_cast<blasint>(value); };
    gemm(CblasColMajor, CblasNoTrans, CblasNoTrans, size(z.rows()), size(z.cols()), size(x.cols()), one,
         x.data(), size(x.ld()), y.data(), size(y.ld()), zero, z.data(), size(z.ld()));
    return z;
  };
  if (is_real(a) && is_real(b)) {
    return widened(multiply(cblas_dgemm, 1.0, 0.0, narrowed<double>(a), narrowed<double>(b)));
  }
  const Value one = 1;
  const Value zero = 0;
  return multiply(cblas_zgemm, &one, &zero, a, b);
}

Dense operator+(const Dense& a, const Dense& b) {
  return tabulate(a.rows(), a.cols(), [&](Index i, Index j) { return a(i, j) + b(i, j); });
}

Dense operator-(const Dense& a, const Dense& b) {
  return tabulate(a.rows(), a.cols(), [&](Index i, Index j) { return a(i, j) - b(i, j); });
}

Dense precise_residual(const Dense& c, const Dense& a, const Dense& b) {
  const Dense a_high = transpose(leading_bits(transpose(a)));
  const Dense b_high = leading_bits(b);
  return (c - a_high * b_high) - (a_high * (b - b_high) + (a - a_high) * b);
}

Dense magnitudes(const Dense& a) {
  return tabulate(a.rows(), a.cols(),
                  [&](Index i, Index j) { return std::abs(a(i, j).real()) + std::abs(a(i, j).imag()); });
}

double frobenius_norm(const Dense& a) {
  return LAPACKE_zlange_work(LAPACK_COL_MAJOR, 'F', static_cast<int>(a.rows()), static_cast<int>(a.cols()),
                             reinterpret_cast<const lapack_complex_double*>(a.data()),
                             static_cast<int>(a.ld()), nullptr);
}

Factors lu_factors(const Dense& packed, Pivots pivots) {
  const Index steps = std::min(packed.rows(), packed.cols());
  return {with_diagonal(only(Part::kLower, leading_block(packed, packed.rows(), steps)), 1),
          only(Part::kUpper, leading_block(packed, steps, packed.cols())), std::move(pivots)};
}

Factors cholesky_factors(const Dense& packed, Part triangle) {
  const Dense left = triangle == Part::kLower ? packed : conjugate_transpose(packed);
  return {left, conjugate_transpose(leading_block(left, left.cols(), left.cols())), {}};
}

}  // namespace gabbro::testing::unit
