#pragma once

// Cholesky factorisation and solves. The upper triangle is reached as the lower one of the transpose.

#include "triangular.h"

namespace gabbro::device {
namespace detail {

/// A pivot that is not positive stays on the diagonal.
template <class T>
GABBRO_INLINE T cholesky_diagonal(RealPart<T> pivot) {
  return from_real<T>(pivot > 0 ? sqrt(pivot) : pivot);
}

/// Left-looking. A thread keeps the same rows throughout, which in a cluster lie in its own block.
template <class Team, class View>
GABBRO_INLINE int cholesky_in_memory(Team team, View A) {
  using T = typename View::Value;
  const int n = A.rows;
  int info = 0;
  int top = team.rank();
  for (int k = 0; k < n; ++k) {
    if (top < k) top += team.size();
    for (int i = top; i < n; i += team.size()) {
      T sum{};
      for (int j = 0; j < k; ++j) sum = multiply_add(A.get(i, j), conj_if(true, A.get(k, j)), sum);
      A.set(i, k, A.get(i, k) - sum);
    }
    team.sync();
    const RealPart<T> pivot = real(A.get(k, k));
    const RealPart<T> scale = pivot_scale(pivot);
    if (info == 0 && !(pivot > 0)) info = k + 1;
    for (int i = top; i < n; i += team.size()) {
      if (i > k) A.set(i, k, A.get(i, k) * scale);
    }
    team.sync();
    if (top == k) A.set(k, k, cholesky_diagonal<T>(pivot));
  }
  return info;
}

/// Right-looking. The matrix fills the last rows and columns of the registers, so that a smaller one skips
/// the longest steps.
template <int Rows, class Team, class View>
GABBRO_INLINE int cholesky_in_registers(Team team, View A) {
  using T = typename View::Value;
  constexpr int kOrder = kBound<typename View::RowCount>;
  constexpr int kLanes = Team::kLanes;
  const int first = kOrder - A.rows;
  const auto place = [&](int r) { return r * kLanes + team.rank(); };
  const auto is_row = [&](int r) { return place(r) >= first && place(r) < kOrder; };
  const auto row = [&](int r) { return place(r) - first; };

  T a[Rows][kOrder] = {};
  RealPart<T> own_pivot[Rows] = {};
  GABBRO_UNROLL
  for (int r = 0; r < Rows; ++r) {
    load_row(A, row(r), a[r], first, first, is_row(r) ? place(r) + 1 : 0, (r + 1) * kLanes);
  }

  // Steps on the padding do no harm, and without a branch between them neighbours overlap.
  const int begin = kOrder - team.turns(A.rows);
  GABBRO_UNROLL
  for (int c = 0; c < kOrder; ++c) {
    if (c / 4 * 4 + 3 < begin) continue;
    const RealPart<T> pivot = team.from_rank(real(a[c / kLanes][c]), c % kLanes);
    const RealPart<T> scale = pivot_scale(pivot);
    if (place(c / kLanes) == c) own_pivot[c / kLanes] = pivot;
    GABBRO_UNROLL
    for (int r = 0; r < Rows; ++r) {
      if (r >= c / kLanes) a[r][c] = a[r][c] * scale;
    }
    GABBRO_UNROLL
    for (int j = c + 1; j < kOrder; ++j) {
      const T above = conj_if(true, team.from_rank(a[j / kLanes][c], j % kLanes));
      GABBRO_UNROLL
      for (int r = 0; r < Rows; ++r) {
        if (r >= j / kLanes) a[r][j] = multiply_add(-a[r][c], above, a[r][j]);
      }
    }
  }

  int rows_from_failure = 0;
  GABBRO_UNROLL
  for (int r = 0; r < Rows; ++r) {
    if (!is_row(r)) continue;
    store_row(A, row(r), a[r], first, place(r), (r + 1) * kLanes - 1);
    A.set(row(r), row(r), cholesky_diagonal<T>(own_pivot[r]));
    if (!(own_pivot[r] > 0)) rows_from_failure = larger(rows_from_failure, kOrder - place(r));
  }
  rows_from_failure = static_cast<int>(team.largest(static_cast<unsigned>(rows_from_failure)));
  return rows_from_failure == 0 ? 0 : A.rows - rows_from_failure + 1;
}

}  // namespace detail

/// Overwrites lower(A) with the L of A = L * L^H, or upper(A) with the U of A = U^H * U. Returns 0, or the
/// order of the first leading minor that is not positive definite.
template <class Team, class View>
GABBRO_INLINE int potrf(Team team, Triangular<View> A) {
  const View L = transposed_if(!A.is_lower, A.matrix);
  int info = 0;
  team.sync();
  if constexpr (constexpr int kRows = detail::rows_in_registers<Team, View>(); kRows > 0) {
    info = detail::cholesky_in_registers<kRows>(team, L);
  } else {
    info = detail::cholesky_in_memory(team, L);
  }
  team.sync();
  return info;
}

/// Overwrites B with the X of A * X = B, given potrf's factor.
template <class Team, class View, class Sides>
GABBRO_INLINE void potrs(Team team, Triangular<View> factor, Sides B) {
  const View L = conjugated(transposed_if(!factor.is_lower, factor.matrix), !factor.is_lower);
  detail::solve(team,
                detail::Factored<View>{L, conjugated(transposed_if(true, L)), detail::Diagonal::kStored,
                                       detail::Diagonal::kStored},
                B);
}

/// potrf, then potrs. B is of no use unless this returns 0.
template <class Team, class View, class Sides>
GABBRO_INLINE int posv(Team team, Triangular<View> A, Sides B) {
  const int info = potrf(team, A);
  potrs(team, A, B);
  return info;
}

}  // namespace gabbro::device
