#pragma once

// Householder reflectors H = I - tau * v * v^H, in LAPACK's form: v starts with a 1 that is not stored.

#include "load_ahead.h"
#include "team.h"

namespace gabbro::device {
namespace detail {

/// The threads of a team that can read this one's registers: all of them, or its warp.
template <class Team>
using LanesOf = typename Team::OwnLanes;

/// Adds up x over each run of `width` lanes, a power of two. All of a run get the same bits.
template <class Team, class T>
GABBRO_INLINE T sum_across(Team /*team*/, int width, T x) {
  using Lanes = LanesOf<Team>;
  GABBRO_UNROLL
  for (int step = Lanes::kLanes / 2; step > 0; step /= 2) {
    if (step < width) x = x + Lanes::from_rank(x, Lanes::rank() ^ step);
  }
  return x;
}

/// Gives every thread the sum of term(i) for i < count. Each warp forms all of it, so there is no barrier.
template <class Team, class Term>
GABBRO_INLINE auto sum_of(Team team, int count, Term term) {
  const int lanes = smaller(team.size(), LanesOf<Team>::kLanes);
  decltype(term(0)) sum{};
  GABBRO_KEEP_ROLLED
  for (int i = team.rank() & (lanes - 1); i < count; i += lanes) sum = sum + term(i);
  return sum_across(team, lanes, sum);
}

/// sum + |x|^2.
template <class T>
GABBRO_INLINE RealPart<T> add_square(T x, RealPart<T> sum) {
  if constexpr (kIsComplex<T>) {
    return add_square(x.im, add_square(x.re, sum));
  } else {
    return multiply_add(x, x, sum);
  }
}

/// The reflector whose adjoint turns a vector, a head and a tail, into (beta, 0, ..., 0). Squares that would
/// overflow or underflow are summed again with a fixed scale, after Blue (ACM TOMS 4, 1978).
template <class T>
struct Reflector {
  using R = RealPart<T>;

  T tau;
  R beta;
  /// Turns an entry of the scaled tail into v's.
  T to_vector;

  /// Whether the plain sum of the tail's squares will not do. If it is 0, it may have underflowed.
  GABBRO_INLINE static bool needs_care(T head, R tail_squares, bool has_tail) {
    const R squares = add_square(head, tail_squares);
    return (squares < kFewestSquares) | (squares > kMostSquares) | (has_tail & (tail_squares == 0));
  }
  GABBRO_INLINE static R scale_for(T head, R tail_squares) {
    const R squares = add_square(head, tail_squares);
    return squares < kFewestSquares ? kScale : squares > kMostSquares ? 1 / kScale : 1;
  }
  /// |x * scale|^2, which is 0 only if x is.
  GABBRO_INLINE static R careful_square(T x, R scale) {
    const R square = add_square(x * scale, R{0});
    return square < kLeastNormal && abs1(x) != 0 ? kLeastNormal : square;
  }

  /// `tail_squares` are those of the scaled tail.
  GABBRO_INLINE static Reflector of(T head, R tail_squares, R scale = 1) {
    const T scaled = head * scale;
    const R squares = add_square(scaled, tail_squares);
    const R by_norm = quick_rsqrt(squares);
    const R rough = squares * by_norm;
    const R norm =
        copysign(multiply_add(multiply_add(-rough, rough, squares), by_norm / 2, rough), real(head));
    const T pivot = scaled + from_real<T>(norm);
    const bool reflects = tail_squares != 0 || (kIsComplex<T> && abs1(head - from_real<T>(real(head))) != 0);
    const R unscale = scale == 1 ? 1 : scale > 1 ? 1 / kScale : kScale;
    return {select(reflects, from_real<T>(1) + scaled * copysign(by_norm, real(head)), T{}),
            reflects ? -norm * unscale : real(head), select(reflects, quick_reciprocal(pivot), T{})};
  }

 private:
  static constexpr R kFewestSquares = kIsDouble<T> ? 0x1p-800 : 0x1p-80;
  static constexpr R kMostSquares = kIsDouble<T> ? 0x1p800 : 0x1p100;
  static constexpr R kScale = kIsDouble<T> ? 0x1p600 : 0x1p90;
  static constexpr R kLeastNormal = kIsDouble<T> ? 0x1p-1022 : 0x1p-126;
};

}  // namespace detail

/// Makes the H for which H^H * x = (beta, 0, ..., 0), where x is a column of at least one entry and beta is
/// real. Overwrites x with beta and the rest of v, and gives every thread tau.
template <class Team, class Column>
GABBRO_INLINE typename Column::Value larfg(Team team, Column x) {
  using T = typename Column::Value;
  using R = RealPart<T>;
  using Reflector = detail::Reflector<T>;
  const int tail = x.rows - 1;
  team.sync();
  const T head = x.get(0, 0);
  R squares = detail::sum_of(team, tail, [&](int i) { return detail::add_square(x.get(1 + i, 0), R{0}); });
  R scale = 1;
  if (detail::LanesOf<Team>::any(Reflector::needs_care(head, squares, tail > 0))) {
    scale = Reflector::scale_for(head, squares);
    squares =
        detail::sum_of(team, tail, [&](int i) { return Reflector::careful_square(x.get(1 + i, 0), scale); });
  }
  const Reflector H = Reflector::of(head, squares, scale);
  team.sync();
  for (int i = team.rank(); i <= tail; i += team.size())
    x.set(i, 0, select(i == 0, from_real<T>(H.beta), x.get(i, 0) * scale * H.to_vector));
  team.sync();
  return H.tau;
}

/// C = H * C. The column v has C's rows, and its first entry is not read. For H^H pass the conjugate of tau;
/// for C * H pass that and adjoint(C).
template <class Team, class Column, class View>
GABBRO_INLINE void larf(Team team, Column v, typename View::Value tau, View C) {
  using T = typename View::Value;
  const int rows = C.rows;
  const int cols = rows == 0 ? 0 : int{C.cols};
  // Lanes share a column only as far as there are too few columns for all.
  int shift = 0;
  while (2 << shift <= smaller(detail::LanesOf<Team>::kLanes, rows) && cols <= team.size() >> (shift + 1))
    ++shift;
  const int width = 1 << shift;
  const int own = team.rank() & (width - 1);
  team.sync();
  GABBRO_KEEP_ROLLED
  for (int first = 0; first < cols; first += team.size() >> shift) {
    const int j = first + (team.rank() >> shift);
    const int turns = j < cols ? (rows - 2 - own + width) >> shift : 0;
    const auto tail = detail::along_column(v, 0, 1 + own, width);
    const auto x = detail::along_column(C, j, 1 + own, width);
    const bool has_head = own == 0 && j < cols;
    T weight = has_head ? C.get(0, j) : T{};
    detail::load_ahead(
        0, turns, [&](int i) { return x.get(i); },
        [&](int i, T entry) { weight = multiply_add(conj_if(true, tail.get(i)), entry, weight); });
    weight = -tau * detail::sum_across(team, width, weight);
    if (has_head) C.set(0, j, C.get(0, j) + weight);
    detail::load_ahead(
        0, turns, [&](int i) { return multiply_add(tail.get(i), weight, x.get(i)); },
        [&](int i, T entry) { x.set(i, entry); });
  }
  team.sync();
}

}  // namespace gabbro::device
