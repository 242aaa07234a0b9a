#pragma once

// The singular value decomposition. A wide matrix is reached as its transpose.

#include "reduction.h"

namespace gabbro::device {

/// The entries of workspace, of the matrix's type, that gesvd takes.
template <class T>
GABBRO_INLINE constexpr int gesvd_workspace(int rows, int cols) {
  const int n = smaller(rows, cols);
  return larger(entries_for_reals<T>(n) + 2 * n, entries_for_reals<T>(bdsvd_workspace(n)));
}

namespace detail {

/// A = U * S * VT, for an A that is no wider than tall. U and VT have as many vectors as are wanted, and one
/// of them may start where A does, with its strides.
template <class Team, class T, class R>
GABBRO_INLINE int decompose_tall(Team team, Matrix<T> A, R* values, Matrix<T> U, Matrix<T> VT, T* work) {
  const int n = A.cols;
  R* const e = reinterpret_cast<R*>(work);
  T* const tau = work + entries_for_reals<T>(n);
  const Matrix<T> Q = U.block(0, 0, U.cols == 0 ? 0 : A.rows, U.cols);
  const Matrix<T> P = transposed(VT).block(0, 0, VT.rows, VT.rows);
  team.sync();
  const auto scale = scale_to_unit(team, transposed(A), values);
  bidiagonalize(team, A, values, e, tau);

  // Both sets of reflectors leave A before either product overwrites it.
  if (Q.rows > 0 && Q.data != A.data) copy(team, A, Q.block(0, 0, A.rows, n));
  shift_reflectors(team, transposed(A), P);
  GABBRO_KEEP_ROLLED
  for (int side = 0; side < 2; ++side) {
    if (side == 0 ? Q.rows > 0 : P.rows > 1)
      ungqr(team,
            either(side == 0, Q, P).block(side, side, side == 0 ? Q.rows : n - 1, side == 0 ? Q.cols : n - 1),
            tau + side * n, n - side);
  }
  const int info = diagonalize<BidiagonalForm>(team, n, values, e, Q, P, e);
  scale_back(team, scale, values, n);
  return info;
}

/// The columns that a job fills with A's left vectors.
template <class T>
GABBRO_INLINE Matrix<T> place_of_vectors(Vectors job, Matrix<T> A, Matrix<T> U) {
  const int count = job == Vectors::kNone ? 0 : job == Vectors::kAll ? A.rows : smaller(A.rows, A.cols);
  return either(job == Vectors::kOverwrite, A, U).block(0, 0, A.rows, count);
}

}  // namespace detail

/// A = U * S * VT, where `values` gets the min(rows, cols) entries of S, descending. A is overwritten. Each
/// job is kNone, kSome, kAll or, for one of them, kOverwrite; U or VT is used only for kSome and kAll.
/// Returns as bdsvd does.
template <class Team, class View, class Left, class Right, class Entry>
GABBRO_INLINE int gesvd(Team team, Vectors left_job, Vectors right_job, View A, RealPart<Entry>* values,
                        Left U, Right VT, Entry* work) {
  const auto matrix = detail::any_size(A);
  const auto left = detail::place_of_vectors(left_job, matrix, detail::any_size(U));
  const auto right =
      detail::place_of_vectors(right_job, transposed(matrix), detail::any_size(transposed(VT)));
  const bool is_wide = A.rows < A.cols;
  return detail::decompose_tall(team, detail::either(is_wide, transposed(matrix), matrix), values,
                                detail::either(is_wide, right, left),
                                transposed(detail::either(is_wide, left, right)), work);
}

/// The singular values alone.
template <class Team, class View, class Entry>
GABBRO_INLINE int gesvd(Team team, View A, RealPart<Entry>* values, Entry* work) {
  return gesvd(team, Vectors::kNone, Vectors::kNone, A, values, A, A, work);
}

}  // namespace gabbro::device
