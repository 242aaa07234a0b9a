#pragma once

// Householder reflectors H = I - tau * v * v^H, in LAPACK's form: v starts with a 1 that is not stored.

#include "load_ahead.h"
#include "reflector.h"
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
