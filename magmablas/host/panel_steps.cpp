#include "magmablas/host/panel_steps.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "magmablas/host/blas.hpp"
#include "magmablas/host/panel_tuning.hpp"
#include "magmablas/host/vectorised.hpp"

namespace gabbro::cpu {
namespace {

/// The real numbers in a scalar.
template <Scalar T>
constexpr Index kParts = ComplexScalar<T> ? 2 : 1;

/// The scalars in four of the widest vector registers.
template <Scalar T>
constexpr Index kLanes = 256 / sizeof(T);

/// Calls `body(first, count)` on runs of kLanes rows and then on the rest. A full run's count is a constant,
/// so that the compiler keeps it in registers.
template <Scalar T>
void for_each_run(Index rows, auto body) {
  Index first = 0;
  for (; first + kLanes<T> <= rows; first += kLanes<T>)
    body(first, std::integral_constant<Index, kLanes<T>>());
  if (first < rows) body(first, rows - first);
}

/// A column-major view's real and imaginary parts, as alternate rows.
template <class T>
auto as_real(MatrixView<T> A) {
  using Element = std::remove_const_t<T>;
  using R = std::conditional_t<std::is_const_v<T>, const Real<Element>, Real<Element>>;
  if constexpr (ComplexScalar<Element>) {
    return MatrixView<R>(reinterpret_cast<R*>(A.data()), 2 * A.rows(), A.cols(), 2 * A.ld());
  } else {
    return A;
  }
}

template <Scalar T>
Real<T> size_of(T x) {
  if constexpr (ComplexScalar<T>) return std::abs(x.real()) + std::abs(x.imag());
  return std::abs(x);
}

}  // namespace

template <Scalar T>
void subtract_member_product(ConstView<T> A, ConstView<T> B, MatrixView<T> C) {
  // On most CPUs every OpenBLAS call takes a lock, which a team's many shallow products would queue for.
  if (A.cols() > panel_tuning().shallow_product || A.is_transposed() || B.is_transposed()) {
    subtract_product<T>(A, B, C);
    return;
  }
  for (Range open = C.all_rows(); !open.empty();) {
    const auto [strip, rest] = open.split_after(2 * kLanes<T>);  // It stays in the first-level cache.
    for (Index j = 0; j < C.cols(); ++j)
      subtract_combination<T>(A.rows(strip), &B(0, j), C(strip, {j, j + 1}));
    open = rest;
  }
}

template <Scalar T>
GABBRO_VECTORISED void subtract_combination(ConstView<T> A, const T* weights, MatrixView<T> column) {
  using R = Real<T>;
  if (A.empty()) return;
  const ConstView<R> a = as_real(A);
  R* const target = as_real(column).data();
  for_each_run<R>(a.rows(), [&](Index first, auto count) {
    std::array<R, kLanes<R>> by_real{};
    std::array<R, kLanes<R>> by_imaginary{};
    for (Index j = 0; j < a.cols(); ++j) {
      const R* const source = a.data() + first + j * a.ld();
      for (Index i = 0; i < count; ++i) {
        by_real[i] += source[i] * std::real(weights[j]);
        if constexpr (ComplexScalar<T>) by_imaginary[i] += source[i] * weights[j].imag();
      }
    }
    for (Index i = 0; ComplexScalar<T> && i < count; i += 2) {
      by_real[i] -= by_imaginary[i + 1];
      by_real[i + 1] += by_imaginary[i];
    }
    for (Index i = 0; i < count; ++i) target[first + i] -= by_real[i];
  });
}

template <Scalar T>
GABBRO_VECTORISED void divide(MatrixView<T> column, T divisor) {
  constexpr Real<T> kLeast = std::numeric_limits<Real<T>>::min();
  T* const x = column.data();
  if (const Real<T> size = std::abs(divisor); size < kLeast || size > 1 / kLeast) {
    for (Index i = 0; i < column.rows(); ++i) x[i] /= divisor;
    return;
  }
  const T r = T{1} / divisor;
  for (Index i = 0; i < column.rows(); ++i) {
    if constexpr (ComplexScalar<T>) {  // operator* checks each product for NaN, which no vector can.
      x[i] = {x[i].real() * r.real() - x[i].imag() * r.imag(),
              x[i].real() * r.imag() + x[i].imag() * r.real()};
    } else {
      x[i] *= r;
    }
  }
}

template <Scalar T>
GABBRO_VECTORISED Largest find_largest(ConstView<T> column) {
  const T* const x = column.data();
  std::array<Real<T>, kLanes<T>> most;
  most.fill(-1);
  for_each_run<T>(column.rows(), [&](Index first, Index count) {
    for (Index i = 0; i < count; ++i) most[i] = std::max(most[i], size_of(x[first + i]));
  });
  const Real<T> size = std::ranges::max(most);
  if (size < 0) return {};

  // Only the lanes that saw the largest size are searched for its place.
  Index row = column.rows();
  for (Index lane = 0; lane < kLanes<T>; ++lane) {
    for (Index i = lane; most[lane] == size && i < row; i += kLanes<T>) {
      if (size_of(x[i]) == size) row = i;
    }
  }
  return {size, row};
}

#define GABBRO_INSTANTIATE(T)                                                          \
  template void subtract_member_product<T>(ConstView<T>, ConstView<T>, MatrixView<T>); \
  template void subtract_combination<T>(ConstView<T>, const T*, MatrixView<T>);        \
  template void divide<T>(MatrixView<T>, T);                                           \
  template Largest find_largest<T>(ConstView<T>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cpu
