#pragma once

// Least squares and least norm, by QR.

#include "qr.h"

namespace gabbro::device {
namespace detail {

/// The leading bits of the largest of some entries, by which LAPACK's gels scales them.
template <class T>
struct Magnitude {
  using R = RealPart<T>;
  /// 0 only if all the entries are.
  unsigned bits = 0;

  template <class Team, class View>
  GABBRO_INLINE static Magnitude of(Team /*team*/, View A) {
    using Lanes = LanesOf<Team>;
    unsigned own = 0;
    GABBRO_KEEP_ROLLED
    for (int i = Lanes::rank(); i < A.rows; i += Lanes::size()) {
      for (int j = 0; j < A.cols; ++j) {
        const unsigned long long size = size_bits(A.get(i, j));
        const unsigned leading = static_cast<unsigned>(size >> 32) | (size != 0 ? 1 : 0);
        own = leading > own ? leading : own;
      }
    }
    return {Lanes::largest(own)};
  }

  /// A power of two that leaves room for a mantissa at each end of the range; nearly always 1.
  [[nodiscard]] GABBRO_INLINE R scale() const {
    constexpr unsigned kDigits = kIsDouble<T> ? 53 : 24;
    constexpr R kRoom = kIsDouble<T> ? 0x1p53 : 0x1p24;
    constexpr unsigned kMargin = kDigits << (kIsDouble<T> ? 21 : 24);
    return bits < kMargin ? kRoom * kRoom : bits > ~kMargin ? 1 / kRoom : 1;
  }
};

template <class Team, class View>
GABBRO_INLINE void scale_by(Team team, RealPart<typename View::Value> scale, View A) {
  if (scale == 1) return;
  for_each_entry(team, A.rows, A.cols, [&](int i, int j) { A.set(i, j, A.get(i, j) * scale); });
}

/// Brings A away from overflow and underflow before it is factored, and returns what it was.
template <class Team, class View>
GABBRO_INLINE auto bring_into_range(Team team, View A) {
  team.sync();
  const auto magnitude = Magnitude<typename View::Value>::of(team, A);
  team.sync();
  scale_by(team, magnitude.scale(), A);
  return magnitude;
}

/// B has the rows of the factors, which are no wider than tall. Solves A * X = B in the sense of least
/// squares, or A^H * X = B with the least norm, where the rows of B past the width must be zero.
template <class Team, class View, class Scalars, class Sides>
GABBRO_INLINE void solve_in_range(Team team, View factors, Scalars tau, bool least_norm, Sides B) {
  // Most problems have one right-hand side, and a whole warp for each column serves that best.
  using Shape = StripShapeOf<LanesOf<Team>, View, 1>;
  const int n = factors.cols;
  const auto R = upper(factors.block(0, 0, n, n));
  if constexpr (Shape::kFits) {
    using Strip = ColumnStrip<Team, typename View::Value, Shape::kHeight, Shape::kRows, 1>;
    GABBRO_KEEP_ROLLED
    for (int first = 0; first < B.cols; first += Strip::width()) {
      const auto part = columns_of(B, first, Strip::width());
      Strip strip = strip_of<Strip>(part);
      if (least_norm) strip.substitute(adjoint(R));
      strip.reflect(factors, tau, n, !least_norm);
      if (!least_norm) strip.substitute(R);
      strip.store(part);
    }
    team.sync();
  } else {
    if (least_norm) trsm(team, adjoint(R), B.block(0, 0, n, B.cols));
    reflect<Shape>(team, factors, tau, n, !least_norm, B);
    if (!least_norm) trsm(team, R, B.block(0, 0, n, B.cols));
  }
}

/// The same at any scale, for the factors of a matrix that bring_into_range found to have this magnitude.
/// Returns gels's info.
template <class Team, class View, class Entry, class Sides>
GABBRO_INLINE int solve_by_qr(Team team, View factors, const Entry* tau, Magnitude<typename View::Value> of_A,
                              bool least_norm, Sides B) {
  using T = typename View::Value;
  const int m = factors.rows;
  const int n = factors.cols;
  const auto rows_of_B = [&](int first, int end) { return B.block(first, 0, end - first, B.cols); };
  const auto clear_from = [&](int first) {
    for_each_entry(team, m - first, B.cols, [&](int i, int j) { B.set(first + i, j, T{}); });
  };
  const RealPart<T> scale_of_B = bring_into_range(team, rows_of_B(0, least_norm ? n : m)).scale();
  if (least_norm) clear_from(n);
  team.sync();
  solve_in_range(team, factors, column(tau, n), least_norm, rows_of_B(0, m));

  const int unknowns = least_norm ? m : n;
  if (of_A.bits == 0) {
    clear_from(0);
  } else {
    scale_by(team, of_A.scale() * quick_reciprocal(scale_of_B), rows_of_B(0, unknowns));
    scale_by(team, quick_reciprocal(scale_of_B), rows_of_B(unknowns, m));
  }
  unsigned from_end = 0;
  for (int k = n - 1 - LanesOf<Team>::rank(); k >= 0; k -= LanesOf<Team>::size()) {
    if (abs1(factors.get(k, k)) == 0 && of_A.bits != 0) from_end = n - k;
  }
  from_end = LanesOf<Team>::largest(from_end);
  team.sync();
  return from_end == 0 ? 0 : n - static_cast<int>(from_end) + 1;
}

template <class Team, class View, class Entry, class Sides>
GABBRO_INLINE int factor_and_solve_by_qr(Team team, View tall, Entry* tau, bool least_norm, Sides B) {
  const auto magnitude = bring_into_range(team, tall);
  geqrf(team, tall, tau);
  return solve_by_qr(team, tall, tau, magnitude, least_norm, B);
}

}  // namespace detail

/// Solves A * X = B in the sense of least squares, or with the least norm if A is wider than tall. B has
/// max(rows, cols) rows, of which X overwrites the first. A and `tau` get geqrf's factors, or gelqf's if A is
/// wide. Returns 0, or the number of the first zero on their diagonal, and then B is of no use.
template <class Team, class View, class Entry, class Sides>
GABBRO_INLINE int gels(Team team, View A, Entry* tau, Sides B) {
  using Rows = typename View::RowCount;
  using Cols = typename View::ColCount;
  if (B.cols == 0) return 0;
  const bool is_wide = A.rows < A.cols;
  if constexpr (kIsFixed<Rows> && kIsFixed<Cols>) {
    if constexpr (kBound<Rows> < kBound<Cols>) {
      return detail::factor_and_solve_by_qr(team, adjoint(A), tau, true, B);
    } else {
      return detail::factor_and_solve_by_qr(team, A, tau, false, B);
    }
  } else {
    // One view for both shapes, so that the code is there once.
    const int m = larger(A.rows, A.cols);
    const int n = smaller(A.rows, A.cols);
    const View turned = conjugated(transposed_if(is_wide, A), is_wide);
    if constexpr (kBound<Rows> != 0 && kBound<Cols> != 0) {
      const auto tall = turned.block(0, 0, AtMost<larger(kBound<Rows>, kBound<Cols>)>{m},
                                     AtMost<smaller(kBound<Rows>, kBound<Cols>)>{n});
      return detail::factor_and_solve_by_qr(team, tall, tau, is_wide, B);
    } else {
      return detail::factor_and_solve_by_qr(team, turned.block(0, 0, m, n), tau, is_wide, B);
    }
  }
}

}  // namespace gabbro::device
