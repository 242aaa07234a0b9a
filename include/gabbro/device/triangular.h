#pragma once

// Triangular solves, by substitution.

#include "team.h"

namespace gabbro::device {
namespace detail {

template <class View>
GABBRO_INLINE Divisor<typename View::Value> diagonal_divisor(View L, bool unit, int k) {
  using T = typename View::Value;
  return unit ? Divisor<T>::one() : Divisor<T>::of(L.get(k, k));
}

template <class Team, class View, class Sides>
GABBRO_INLINE void substitute_in_memory(Team team, View L, bool unit, Sides X) {
  const int n = L.rows;
  for (int k = 0; k < n; ++k) {
    if (!unit) {
      const auto by_diagonal = diagonal_divisor(L, false, k);
      for (int j = team.rank(); j < X.cols; j += team.size()) X.set(k, j, by_diagonal(X.get(k, j)));
      team.sync();
    }
    for_each_entry(team, n - k - 1, X.cols, [&](int i, int j) {
      X.set(k + 1 + i, j, multiply_add(-L.get(k + 1 + i, k), X.get(k, j), X.get(k + 1 + i, j)));
    });
    team.sync();
  }
}

/// Each thread keeps `Rows` rows of L, and the columns of X pass through one by one.
template <int Rows, class Team, class View, class Sides>
GABBRO_INLINE void substitute_in_registers(Team team, View L, bool unit, Sides X) {
  using T = typename View::Value;
  constexpr int kOrder = kBound<typename View::RowCount>;
  constexpr int kLanes = Team::kLanes;
  const int n = L.rows;
  const auto row = [&](int r) { return r * kLanes + team.rank(); };
  const auto holds = [&](int r, int j) { return row(r) < n && j < X.cols; };

  T l[Rows][kOrder];
  T next[Rows];
  Divisor<T> by_diagonal[Rows];
  GABBRO_UNROLL
  for (int r = 0; r < Rows; ++r) {
    load_row(L, row(r), row(r) < n ? row(r) : 0, l[r], 0, (r + 1) * kLanes - 1);
    next[r] = holds(r, 0) ? X.get(row(r), 0) : T{};
  }
  GABBRO_UNROLL
  for (int r = 0; r < Rows; ++r) by_diagonal[r] = diagonal_divisor(L, unit || row(r) >= n, row(r));

  const int steps = team.turns(n) - 1;
  const int columns = team.turns(X.cols);
  GABBRO_KEEP_ROLLED
  for (int j = 0; j < columns; ++j) {
    T x[Rows];
    GABBRO_UNROLL
    for (int r = 0; r < Rows; ++r) {
      x[r] = next[r];
      if (holds(r, j + 1)) next[r] = X.get(row(r), j + 1);
    }
    GABBRO_UNROLL
    for (int k = 0; k < kOrder - 1; ++k) {
      if (k % 4 == 0 && k >= steps) break;
      const T solved = team.from_rank(by_diagonal[k / kLanes](x[k / kLanes]), k % kLanes);
      GABBRO_UNROLL
      for (int r = k / kLanes; r < Rows; ++r) {
        if (row(r) > k) x[r] = multiply_add(-l[r][k], solved, x[r]);
      }
    }
    GABBRO_UNROLL
    for (int r = 0; r < Rows; ++r) {
      if (holds(r, j)) X.set(row(r), j, by_diagonal[r](x[r]));
    }
  }
  team.sync();
}

}  // namespace detail

/// Overwrites B with the X of A * X = B. For X * A = B, pass both transposed.
template <class Team, class View, class Sides>
GABBRO_INLINE void trsm(Team team, Triangular<View> A, Sides B) {
  static_assert(kCanBeEqual<typename View::RowCount, typename Sides::RowCount>,
                "Gabbro: the right-hand sides must have as many rows as the matrix");
  const View L = reversed_if(!A.is_lower, A.matrix);
  const Sides X = upside_down_if(!A.is_lower, B);
  team.sync();
  if constexpr (constexpr int kRows = detail::rows_in_registers<Team, View>(); kRows > 0) {
    detail::substitute_in_registers<kRows>(team, L, A.has_unit_diagonal, X);
  } else {
    detail::substitute_in_memory(team, L, A.has_unit_diagonal, X);
  }
}

}  // namespace gabbro::device
