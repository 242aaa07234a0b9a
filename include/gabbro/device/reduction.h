#pragma once

// Reflectors that take a dense matrix to tridiagonal or bidiagonal form, and their products.

#include "qr.h"
#include "qr_iteration.h"

namespace gabbro::device {

/// The entries of type T that hold so many real numbers.
template <class T>
GABBRO_INLINE constexpr int entries_for_reals(int count) {
  return kIsComplex<T> ? (count + 1) / 2 : count;
}

namespace detail {

/// Unlike abs1, it cannot overflow.
template <class T>
GABBRO_INLINE RealPart<T> largest_part(T x) {
  if constexpr (kIsComplex<T>) {
    return fmax(fabs(x.re), fabs(x.im));
  } else {
    return fabs(x);
  }
}

/// Brings the largest entry near 1, so that no sum overflows. `sizes` has room for a number for each thread
/// that has a row.
template <class Team, class T, class R>
GABBRO_INLINE UnitScale<R> scale_to_unit(Team team, Matrix<T> A, R* sizes) {
  R largest = 0;
  GABBRO_KEEP_ROLLED
  for (int i = team.rank(); i < A.rows; i += team.size()) {
    load_ahead(
        0, A.cols, [&](int j) { return A.get(i, j); },
        [&](int /*j*/, Number<T> x) { largest = fmax(largest, largest_part(x)); });
  }
  if (team.rank() < A.rows) sizes[team.rank()] = largest;
  team.sync();
  load_ahead(
      0, smaller(A.rows, team.size()), [&](int i) { return sizes[i]; },
      [&](int /*i*/, R size) { largest = fmax(largest, size); });
  const auto scale = UnitScale<R>::of(largest);
  GABBRO_KEEP_ROLLED
  for (int i = team.rank(); i < A.rows; i += team.size()) {
    load_ahead(
        0, A.cols, [&](int j) { return A.get(i, j); },
        [&](int j, Number<T> x) { A.set(i, j, scale.apply(x)); });
  }
  team.sync();
  return scale;
}

template <class Team, class R>
GABBRO_INLINE void scale_back(Team team, UnitScale<R> scale, R* values, int n) {
  GABBRO_KEEP_ROLLED
  for (int k = team.rank(); k < n; k += team.size()) values[k] = scale.undo(values[k]);
  team.sync();
}

/// Q^H * A * Q has the real diagonal d, and e beside it. A has both triangles, and gets Q's reflectors below
/// its subdiagonal. `product` has room for a column.
template <class Team, class T, class R>
GABBRO_INLINE void tridiagonalize(Team team, Matrix<T> A, R* d, R* e, T* tau, T* product) {
  using Value = Number<T>;
  struct Factors {
    Value first, second;
  };
  const int n = A.rows;
  const auto p = column(product, n);
  GABBRO_KEEP_ROLLED
  for (int k = 0; k + 1 < n; ++k) {
    const int length = n - k - 1;
    const auto v = A.block(k + 1, k, length, Fixed<1>{});
    const auto rest = A.block(k + 1, k + 1, length, length);
    const Value scalar = larfg(team, v);
    if (team.rank() == 0) {
      e[k] = real(v.get(0, 0));
      v.set(0, 0, from_real<Value>(1));
      column(tau, n).set(k, 0, scalar);
    }
    team.sync();
    GABBRO_KEEP_ROLLED
    for (int i = team.rank(); i < length; i += team.size()) {
      const auto row = along_row(rest, i);
      Value sum{};
      load_ahead(
          0, length, [&](int j) { return Factors{row.get(j), v.get(j, 0)}; },
          [&](int /*j*/, Factors x) { sum = multiply_add(x.first, x.second, sum); });
      p.set(i, 0, scalar * sum);
    }
    team.sync();
    // H^H * A * H = A - v * p^H - (p - weight * v) * v^H.
    const R weight =
        sum_of(team, length, [&](int i) { return real(scalar * conj_if(true, p.get(i, 0)) * v.get(i, 0)); });
    GABBRO_KEEP_ROLLED
    for (int i = team.rank(); i < length; i += team.size()) {
      const auto row = along_row(rest, i);
      const Factors own{-v.get(i, 0), v.get(i, 0) * weight - p.get(i, 0)};
      const auto updated = [&](int j) {
        return multiply_add(own.first, conj_if(true, p.get(j, 0)),
                            multiply_add(own.second, conj_if(true, v.get(j, 0)), row.get(j)));
      };
      load_ahead(0, length, updated, [&](int j, Value x) { row.set(j, x); });
    }
  }
  team.sync();
  GABBRO_KEEP_ROLLED
  for (int k = team.rank(); k < n; k += team.size()) d[k] = real(A.get(k, k));
}

/// Q^H * A * conj(P) has the real diagonal d, and e above it, for an A that is no wider than tall. Q's
/// reflectors go below A's diagonal, and P's below the subdiagonal of its transpose. `tau` gets Q's scalars,
/// then P's.
template <class Team, class T, class R>
GABBRO_INLINE void bidiagonalize(Team team, Matrix<T> A, R* d, R* e, T* tau) {
  const int n = A.cols;
  // The step for a row is that for a column of the transpose.
  Matrix<T> rest = A;
  GABBRO_KEEP_ROLLED
  for (int step = 0; step < 2 * n - 1; ++step) {
    const auto v = rest.block(0, 0, rest.rows, Fixed<1>{});
    const Number<T> scalar = larfg(team, v);
    if (team.rank() == 0) {
      R* const band = step % 2 == 0 ? d : e;
      band[step / 2] = real(v.get(0, 0));
      column(tau, 2 * n).set(step % 2 * n + step / 2, 0, scalar);
    }
    if (rest.cols == 1) break;
    rest = rest.block(0, 1, rest.rows, rest.cols - 1);
    larf(team, v, conj_if(true, scalar), rest);
    rest = transposed(rest);
  }
  team.sync();
}

/// Moves the reflectors below the subdiagonal of `from` one column on, where ungqr wants them, and gives `to`
/// the first row and column of the identity. The two may be one matrix.
template <class Team, class T>
GABBRO_INLINE void shift_reflectors(Team team, Matrix<T> from, Matrix<T> to) {
  GABBRO_KEEP_ROLLED
  for (int i = team.rank(); i < to.rows; i += team.size()) {
    load_ahead(
        1, i, [&](int step) { return from.get(i, i - 1 - step); },
        [&](int step, Number<T> x) { to.set(i, i - step, x); });
    to.set(i, 0, from_real<Number<T>>(i == 0 ? 1 : 0));
    if (i > 0) to.set(0, i, Number<T>{});
  }
}

}  // namespace detail
}  // namespace gabbro::device
