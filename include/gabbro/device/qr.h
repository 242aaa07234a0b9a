#pragma once

// QR and LQ factorisations, and their Q. LQ is reached as the QR of the adjoint.

#include "column_strip.h"
#include "lu.h"

namespace gabbro::device {
namespace detail {

template <class View>
GABBRO_INLINE auto columns_of(View A, int first, int most) {
  return A.block(0, first, int{A.rows}, smaller(most, A.cols - first));
}

template <class Strip, class View>
GABBRO_INLINE Strip strip_of(View A) {
  return Strip(A.rows, A.cols, [&](int i, int j) { return A.get(i, j); });
}

/// Reflector k of a factorisation, as a column.
template <class View>
GABBRO_INLINE auto reflector_in(View A, int k) {
  return A.block(k, k, A.rows - k, Fixed<1>{});
}

/// C = H(0) ... H(count - 1) * C, or the same with that product's adjoint.
template <class Shape, class Team, class View, class Scalars, class Other>
GABBRO_INLINE void reflect(Team team, View V, Scalars tau, int count, bool by_adjoint, Other C) {
  if constexpr (Shape::kFits) {
    using Strip = typename Shape::Strip;
    GABBRO_KEEP_ROLLED
    for (int first = 0; first < C.cols; first += Strip::width()) {
      const auto part = columns_of(C, first, Strip::width());
      Strip strip = strip_of<Strip>(part);
      strip.reflect(V, tau, count, by_adjoint);
      strip.store(part);
    }
    team.sync();
  } else {
    for (int step = 0; step < count; ++step) {
      const int k = by_adjoint ? step : count - 1 - step;
      larf(team, reflector_in(V, k), conj_if(by_adjoint, tau.get(k, 0)), C.block(k, 0, C.rows - k, C.cols));
    }
  }
}

}  // namespace detail

/// Overwrites A, of any shape, with R and the reflectors of A = Q * R. `tau` gets their min(rows, cols)
/// scalars.
template <class Team, class View, class Entry>
GABBRO_INLINE void geqrf(Team team, View A, Entry* tau) {
  using Shape = detail::StripShapeOf<Team, View>;
  using Strip = typename Shape::Strip;
  const int steps = smaller(A.rows, A.cols);
  const auto scalars = column(tau, steps);
  team.sync();
  if (steps == 0) return;
  if constexpr (Shape::kFits && Shape::kHoldsAllColumns) {
    Strip::factor(A, scalars);
  } else if constexpr (Shape::kFits) {
    GABBRO_KEEP_ROLLED
    for (int first = 0; first < A.cols; first += Strip::width()) {
      const auto part = detail::columns_of(A, first, Strip::width());
      if (first > 0) {
        team.sync();
        detail::reflect<Shape>(team, A, scalars, smaller(first, steps), true, part);
      }
      if (first < steps)
        Strip::factor(part.block(first, 0, A.rows - first, part.cols), column(tau + first, steps - first));
    }
  } else {
    for (int k = 0; k < steps; ++k) {
      const auto v = detail::reflector_in(A, k);
      const auto scalar = larfg(team, v);
      if (team.rank() == 0) scalars.set(k, 0, scalar);
      if (k + 1 < A.cols) larf(team, v, conj_if(true, scalar), A.block(k, k + 1, v.rows, A.cols - k - 1));
    }
  }
  team.sync();
}

/// C = op(Q) * C, for the Q of the min(rows, cols) reflectors that geqrf left in A.
template <class Team, class View, class Entry, class Other>
GABBRO_INLINE void unmqr(Team team, View A, const Entry* tau, Other C, Op op = Op::kNone) {
  static_assert(kCanBeEqual<typename View::RowCount, typename Other::RowCount>,
                "Gabbro: the matrix must have as many rows as Q");
  const int count = smaller(A.rows, A.cols);
  team.sync();
  if (count == 0 || C.cols == 0) return;
  detail::reflect<detail::StripShapeOf<Team, View, kBound<typename Other::ColCount>>>(
      team, A, column(tau, count), count, op != Op::kNone, conjugated(C, op == Op::kTranspose));
}

/// Overwrites A, which is no wider than tall, with the leading columns of the Q of its first `count`
/// reflectors.
template <class Team, class View, class Entry>
GABBRO_INLINE void ungqr(Team team, View A, const Entry* tau, int count) {
  using T = typename View::Value;
  using Shape = detail::StripShapeOf<Team, View>;
  const auto scalars = column(tau, count);
  team.sync();
  if constexpr (Shape::kFits) {
    using Strip = typename Shape::Strip;
    // From right to left, since a column needs the reflectors up to its own.
    GABBRO_KEEP_ROLLED
    for (int end = A.cols; end > 0; end -= Strip::width()) {
      const int first = larger(0, end - Strip::width());
      Strip strip(A.rows, end - first, [&](int i, int j) { return from_real<T>(i == first + j ? 1 : 0); });
      strip.reflect(A, scalars, smaller(count, end), false);
      team.sync();
      strip.store(detail::columns_of(A, first, end - first));
    }
  } else {
    for (int k = A.cols - 1; k >= 0; --k) {
      const T scalar = k < count ? scalars.get(k, 0) : T{};
      if (k < count && k + 1 < A.cols)
        larf(team, detail::reflector_in(A, k), scalar, A.block(k, k + 1, A.rows - k, A.cols - k - 1));
      for (int i = team.rank(); i < A.rows; i += team.size())
        A.set(i, k, i == k ? from_real<T>(1) - scalar : i > k && k < count ? -scalar * A.get(i, k) : T{});
    }
  }
  team.sync();
}

/// Overwrites A, of any shape, with L and the reflectors of A = L * Q.
template <class Team, class View, class Entry>
GABBRO_INLINE void gelqf(Team team, View A, Entry* tau) {
  geqrf(team, adjoint(A), tau);
}

/// C = op(Q) * C, for the Q of the min(rows, cols) reflectors that gelqf left in A.
template <class Team, class View, class Entry, class Other>
GABBRO_INLINE void unmlq(Team team, View A, const Entry* tau, Other C, Op op = Op::kNone) {
  unmqr(team, adjoint(A), tau, conjugated(C, op == Op::kTranspose),
        op == Op::kNone ? Op::kAdjoint : Op::kNone);
}

/// Overwrites A, which is no taller than wide, with the leading rows of the Q of its first `count`
/// reflectors.
template <class Team, class View, class Entry>
GABBRO_INLINE void unglq(Team team, View A, const Entry* tau, int count) {
  ungqr(team, adjoint(A), tau, count);
}

/// Overwrites Q, whose columns are orthonormal, with the L and U of Q - S = L * U. The diagonal S, whose
/// min(rows, cols) entries go to `signs`, keeps every pivot at 1 or more in size. L is the V of the
/// reflectors whose product is Q * S, and tau(k) = -U(k, k) * S(k) (Ballard and others, IPDPS 2014).
template <class Team, class View, class Entry>
GABBRO_INLINE void modified_lu(Team team, View Q, Entry* signs) {
  using T = typename View::Value;
  const int steps = smaller(Q.rows, Q.cols);
  team.sync();
  for (int k = 0; k < steps; ++k) {
    if (team.rank() == 0) {
      const T sign = from_real<T>(-copysign(RealPart<T>{1}, real(Q.get(k, k))));
      column(signs, steps).set(k, 0, sign);
      Q.set(k, k, Q.get(k, k) - sign);
    }
    getrf(team, Q.block(k, k, Q.rows - k, 1), kNoPivoting);
    for_each_entry(team, Q.rows - k - 1, Q.cols - k - 1, [&](int i, int j) {
      const auto rest = Q.block(k, k, Q.rows - k, Q.cols - k);
      rest.set(1 + i, 1 + j, multiply_add(-rest.get(1 + i, 0), rest.get(0, 1 + j), rest.get(1 + i, 1 + j)));
    });
    team.sync();
  }
}

}  // namespace gabbro::device
