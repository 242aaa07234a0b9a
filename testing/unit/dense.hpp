#pragma once

// The tests hold the matrices of every precision as complex doubles, so that they are compiled once.

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "testing/matrices/generate.hpp"

namespace gabbro::testing::unit {

using Value = std::complex<double>;
using Dense = Matrix<Value>;
/// LAPACK's row swaps, counted from 1.
using Pivots = std::vector<int>;

enum class Part : std::uint8_t { kAll, kLower, kUpper, kBelowDiagonal, kAboveDiagonal };
bool holds(Part part, Index row, Index col);

/// Calls `body(T{})`, where T is the precision's scalar.
template <class Body>
auto with_scalar(Precision precision, Body body) {
  if (precision == Precision::s) return body(float{});
  if (precision == Precision::d) return body(double{});
  if (precision == Precision::c) return body(std::complex<float>{});
  return body(Value{});
}

template <class T>
Dense widened(const Matrix<T>& a) {
  Dense result(a.rows(), a.cols());
  std::copy(a.begin(), a.end(), result.begin());
  return result;
}

using gabbro::testing::narrowed;

template <class T>
Matrix<T> narrowed(const Dense& a) {
  Matrix<T> result(a.rows(), a.cols());
  std::transform(a.begin(), a.end(), result.begin(), [](Value value) { return narrowed<T>(value); });
  return result;
}

/// The matrix whose entries are `entry(row, col)`.
Dense tabulate(Index rows, Index cols, auto entry) {
  Dense result(rows, cols);
  for (Index col = 0; col < cols; ++col) {
    for (Index row = 0; row < rows; ++row) result(row, col) = entry(row, col);
  }
  return result;
}

Dense from_rows(const std::vector<std::vector<double>>& rows);
Dense filled(Index rows, Index cols, Value value);
Dense leading_block(const Dense& a, Index rows, Index cols);
/// Zeros outside the part.
Dense only(Part part, const Dense& a);
Dense with_diagonal(Dense a, Value value);
Dense identity(Index n);
/// As in BLAS, a factor of 0 gives zeros whatever `a` holds.
Dense times(Value factor, const Dense& a);
/// Multiplies each row and each column by its factor.
Dense scaled(const std::vector<double>& rows, const Dense& a, const std::vector<double>& cols);
Dense transpose(const Dense& a);
Dense conjugate_transpose(const Dense& a);
Dense with_rows_swapped(Dense a, std::span<const int> pivots);

Dense operator*(const Dense& a, const Dense& b);
Dense operator+(const Dense& a, const Dense& b);
Dense operator-(const Dense& a, const Dense& b);
/// c - a * b in about 70 bits. A plain product would add errors as large as a factorisation's own, or repeat
/// LAPACK's and so hide them.
Dense precise_residual(const Dense& c, const Dense& a, const Dense& b);
/// |re| + |im| of each entry.
Dense magnitudes(const Dense& a);
double frobenius_norm(const Dense& a);

/// A matrix as the product of two triangular ones, with its rows swapped.
struct Factors {
  Dense left;
  Dense right;
  Pivots pivots;
};

Factors lu_factors(const Dense& packed, Pivots pivots);
/// `packed` is zero outside its triangle.
Factors cholesky_factors(const Dense& packed, Part triangle);

}  // namespace gabbro::testing::unit
