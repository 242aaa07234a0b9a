#pragma once

// Hermitian eigenproblems, standard and generalised.

#include "cholesky.h"
#include "reduction.h"

namespace gabbro::device {

/// The entries of workspace, of the matrix's type, that heev and hegv take.
template <class T>
GABBRO_INLINE constexpr int heev_workspace(int n) {
  return larger(entries_for_reals<T>(n) + 2 * n, entries_for_reals<T>(htev_workspace(n)));
}
GABBRO_INLINE constexpr int hegst_workspace(int n) { return n * n; }

namespace detail {

template <class View>
GABBRO_INLINE auto any_size(Triangular<View> A) {
  return Triangular<decltype(any_size(A.matrix))>{any_size(A.matrix), A.is_lower};
}

/// Fills in the other triangle, and makes the diagonal real.
template <class Team, class T>
GABBRO_INLINE void mirror(Team team, Triangular<Matrix<T>> A) {
  const Matrix<T> L = transposed_if(!A.is_lower, A.matrix);
  team.sync();
  GABBRO_KEEP_ROLLED
  for (int i = team.rank(); i < L.rows; i += team.size()) {
    const auto row = along_row(L, i);
    const auto col = along_column(conjugated(L), i);
    load_ahead(0, i, [&](int j) { return row.get(j); }, [&](int j, Number<T> x) { col.set(j, x); });
    L.set(i, i, from_real<Number<T>>(real(L.get(i, i))));
  }
  team.sync();
}

/// X = A * X, or inverse(A) * X. A thread has whole columns, so they need no barriers.
template <class Team, class Factor, class T>
GABBRO_INLINE void apply_triangle(Team team, Triangular<Factor> A, bool inverts, Matrix<T> X) {
  if (inverts) return trsm(team, A, X);
  const Factor U = reversed_if(A.is_lower, A.matrix);
  X = upside_down_if(A.is_lower, X);
  team.sync();
  GABBRO_KEEP_ROLLED
  for (int j = team.rank(); j < X.cols; j += team.size()) {
    GABBRO_KEEP_ROLLED
    for (int i = 0; i < X.rows; ++i) {
      Number<T> sum{};
      for (int k = i; k < X.rows; ++k) sum = multiply_add(U.get(i, k), X.get(k, j), sum);
      X.set(i, j, sum);
    }
  }
  team.sync();
}

/// The L of B = L * L^H, from either of potrf's factors, or its adjoint.
template <class Factor>
GABBRO_INLINE Triangular<Factor> factor_as(bool wants_lower, Triangular<Factor> factor) {
  const bool flips = wants_lower != factor.is_lower;
  return {conjugated(transposed_if(flips, factor.matrix), flips), wants_lower};
}

/// hegst on both triangles of A.
template <class Team, class T, class Factor>
GABBRO_INLINE void to_standard_form(Team team, int type, Matrix<T> A, Triangular<Factor> factor) {
  GABBRO_KEEP_ROLLED
  for (int side = 0; side < 2; ++side) {
    // A product with the adjoint from the right is one with the conjugate on the transpose.
    apply_triangle(team, conjugated(factor_as(type == 1, factor), side == 1), type == 1,
                   transposed_if(side == 1, A));
  }
}

/// heev, given both triangles.
template <class Team, class T, class R>
GABBRO_INLINE int solve_standard_form(Team team, Vectors job, Matrix<T> A, R* values, T* work) {
  const int n = A.rows;
  R* const e = reinterpret_cast<R*>(work);
  T* const tau = work + entries_for_reals<T>(n);
  const auto scale = scale_to_unit(team, A, values);
  tridiagonalize(team, A, values, e, tau, tau + n);
  team.sync();
  const Matrix<T> Q = A.block(0, 0, job == Vectors::kNone ? 0 : n, n);
  shift_reflectors(team, A, Q);
  if (Q.rows > 1) ungqr(team, Q.block(1, 1, n - 1, n - 1), tau, n - 1);
  const int info = diagonalize<TridiagonalForm>(team, n, values, e, Q, Q.block(0, 0, 0, n), e);
  scale_back(team, scale, values, n);
  return info;
}

/// hegv, or heev for the type 0.
template <class Team, class T, class R>
GABBRO_INLINE int solve_eigenproblem(Team team, int type, Vectors job, Triangular<Matrix<T>> A,
                                     Triangular<Matrix<T>> B, R* values, T* work) {
  int bad_minor = 0;
  mirror(team, A);
  if (type != 0) {
    bad_minor = potrf(team, B);
    to_standard_form(team, type, A.matrix, B);
    mirror(team, A);  // Rounding has made the triangles differ.
  }
  const int info = solve_standard_form(team, job, A.matrix, values, work);
  if (type != 0 && job != Vectors::kNone) apply_triangle(team, factor_as(type == 3, B), type != 3, A.matrix);
  return bad_minor != 0 ? A.matrix.rows + bad_minor : info;
}

}  // namespace detail

/// `values` gets the eigenvalues, ascending, of the Hermitian matrix with this triangle. Both triangles are
/// overwritten: with the eigenvectors, unless the job is kNone. Returns as htev does.
template <class Team, class View, class Entry>
GABBRO_INLINE int heev(Team team, Vectors job, Triangular<View> A, RealPart<Entry>* values, Entry* work) {
  detail::mirror(team, detail::any_size(A));
  return detail::solve_standard_form(team, job, detail::any_size(A.matrix), values, work);
}

/// Overwrites the triangle of A with that of inverse(L) * A * inverse(L^H) for the type 1, or of L^H * A * L
/// for the types 2 and 3. `factor` is potrf's, of B = L * L^H.
template <class Team, class View, class Factor, class Entry>
GABBRO_INLINE void hegst(Team team, int type, Triangular<View> A, Triangular<Factor> factor, Entry* work) {
  const int n = A.matrix.rows;
  const Triangular<Matrix<Entry>> whole{column_major(work, n, n), A.is_lower};
  copy(team, A, whole.matrix);
  detail::mirror(team, whole);
  detail::to_standard_form(team, type, whole.matrix, detail::any_size(factor));
  copy(team, whole, A.matrix);
}

/// heev for A x = w B x, A B x = w x or B A x = w x, which are the types 1 to 3. B gets potrf's factor.
/// Returns n + i if its minor i is not positive definite, and then the results are of no use.
template <class Team, class View, class Other, class Entry>
GABBRO_INLINE int hegv(Team team, int type, Vectors job, Triangular<View> A, Triangular<Other> B,
                       RealPart<Entry>* values, Entry* work) {
  return detail::solve_eigenproblem(team, type, job, detail::any_size(A), detail::any_size(B), values, work);
}

}  // namespace gabbro::device
