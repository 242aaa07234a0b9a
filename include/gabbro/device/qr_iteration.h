#pragma once

// Eigenvalues of a tridiagonal matrix and singular values of a bidiagonal one. One thread works out the
// rotations of a sweep and logs them, and then each thread applies them all to its own rows of the vectors.

#include "load_ahead.h"
#include "qr_sweeps.h"
#include "team.h"

namespace gabbro::device {

/// What becomes of eigenvectors or singular vectors.
enum class Vectors : unsigned char {
  kNone,
  kAll,
  /// Only those that belong to a singular value.
  kSome,
  /// The same, in place of the matrix.
  kOverwrite,
  /// They multiply what their place holds.
  kMultiply
};

namespace detail {

/// The iteration's workspace, in pairs of real numbers: logs that each start with their span, and the band.
template <class Form>
struct SweepRoom {
  int order;

  /// With a second log, other warps apply one sweep while the first warp makes the next.
  [[nodiscard]] GABBRO_INLINE constexpr int logs() const { return order > kWarpSize ? 2 : 1; }
  [[nodiscard]] GABBRO_INLINE constexpr int log_length() const { return 1 + Form::kSides * order; }
  [[nodiscard]] GABBRO_INLINE constexpr int band() const { return logs() * log_length(); }
  /// With one to spare, by which to align the pairs.
  [[nodiscard]] GABBRO_INLINE constexpr int reals() const { return 2 * (band() + order + 1) + 1; }
};

/// The same view with sizes that are given at run time, so that its type is that of its transpose.
template <class T, class Rows, class Cols>
GABBRO_INLINE Matrix<T> any_size(Matrix<T, Rows, Cols> A) {
  return A.block(0, 0, int{A.rows}, int{A.cols});
}

/// Field by field: after a choice between whole views, nvcc no longer knows that they are in shared memory.
template <class T>
GABBRO_INLINE Matrix<T> either(bool first, Matrix<T> A, Matrix<T> B) {
  return {select(first, A.data, B.data),
          select(first, A.rows, B.rows),
          select(first, A.cols, B.cols),
          select(first, A.row_stride, B.row_stride),
          select(first, A.col_stride, B.col_stride),
          select(first, A.is_conjugated, B.is_conjugated)};
}

/// Calls f(row, side) for the rows of two matrices from `first` on, `step` apart.
template <class T, class F>
GABBRO_INLINE void for_rows(int first, int step, Matrix<T> left, Matrix<T> right, F f) {
  GABBRO_KEEP_ROLLED
  for (int i = first; i < left.rows + right.rows; i += step) {
    const bool is_right = i >= left.rows;
    f(along_row(either(is_right, right, left), is_right ? i - left.rows : i), int{is_right});
  }
}

template <int Sides, class R, class T>
GABBRO_INLINE void replay(const Rotation<R>* log, Span span, Line<T> x) {
  struct Step {
    Rotation<R> rotation;
    Number<T> entry;
  };
  Number<T> carried = x.get(span.first);
  load_ahead(
      span.first, span.last, [&](int k) { return Step{log[Sides * k], x.get(k + 1)}; },
      [&](int k, Step step) {
        const auto [c, s] = step.rotation;
        x.set(k, carried * c + step.entry * s);
        carried = step.entry * c - carried * s;
      });
  x.set(span.last, carried);
}

struct GABBRO_MAY_ALIAS SortedPlace {
  int origin;
  /// The column to swap with, once the earlier swaps are done.
  int partner;
};

/// Eigenvalues ascend. Singular values descend, and leave their signs to the right vectors.
template <bool AreEigenvalues, class Team, class R, class T>
GABBRO_INLINE void sort_values(Team team, int n, const BandColumn<R>* band, SortedPlace* places, R* values,
                               Matrix<T> left, Matrix<T> right) {
  const auto key = [&](int k) { return AreEigenvalues ? band[k].diagonal : -fabs(band[k].diagonal); };
  GABBRO_KEEP_ROLLED
  for (int k = team.rank(); k < n; k += team.size()) {
    // The values are all NaN or none is, so these places are distinct.
    const R own = key(k);
    int place = 0;
    load_ahead(0, k, key, [&](int /*j*/, R other) { place += !(other > own); });
    load_ahead(k + 1, n, key, [&](int /*j*/, R other) { place += other < own; });
    places[place].origin = k;
    values[place] = AreEigenvalues ? own : -own;
  }
  team.sync();
  GABBRO_KEEP_ROLLED
  for (int k = team.rank(); k < n; k += team.size()) {
    int from = places[k].origin;
    const bool flips = !AreEigenvalues && band[from].diagonal < 0;
    while (from < k) from = places[from].origin;
    places[k].partner = 2 * from + flips;
  }
  team.sync();
  for_rows(team.rank(), team.size(), left, right, [&](Line<T> x, int side) {
    load_ahead(
        0, n, [&](int k) { return places[k].partner; },
        [&](int k, int partner) {
          const auto entry = x.get(partner >> 1);
          x.set(partner >> 1, x.get(k));
          x.set(k, select((partner & side) != 0, -entry, entry));
        });
  });
}

/// Leaves the sorted values in d, and multiplies `left` and `right`, which may have no rows, by the vectors.
/// `e` may be the start of the workspace.
template <class Form, class Team, class R, class T>
GABBRO_INLINE int diagonalize(Team team, int n, R* d, const R* e, Matrix<T> left, Matrix<T> right, R* work) {
  const SweepRoom<Form> room{n};
  auto* const pairs =
      reinterpret_cast<Rotation<R>*>(work + (reinterpret_cast<unsigned long long>(work) / sizeof(R) & 1));
  auto* const band = reinterpret_cast<BandColumn<R>*>(pairs + room.band());
  const bool leads = team.rank() == 0;
  const int spared = room.logs() > 1 && team.size() > kWarpSize ? kWarpSize : 0;
  team.sync();
  Chase<Form, R> chase(leads ? n : 0, d, e, band);
  int turn = 0;
  for (bool goes_on = true; goes_on;) {
    Rotation<R>* const log = pairs + turn + 1;
    Span* const news = reinterpret_cast<Span*>(pairs + turn);
    if (leads) *news = chase.advance(log);
    team.sync();
    const Span span = *news;
    goes_on = team.turns(span.last) != 0;
    if (span.last != 0 && team.rank() >= spared) {
      for_rows(team.rank() - spared, team.size() - spared, left, right,
               [&](Line<T> x, int side) { replay<Form::kSides>(log + side, span, x); });
    }
    if (spared == 0 || !goes_on) team.sync();
    if (spared != 0) turn = room.log_length() - turn;
  }
  Span* const status = reinterpret_cast<Span*>(pairs);
  if (leads) status->first = chase.finish();
  team.sync();
  const int info = status->first;
  sort_values<Form::kSides == 1>(team, n, band, reinterpret_cast<SortedPlace*>(pairs + 1), d, left, right);
  team.sync();
  return info;
}

/// What the rotations start from.
template <class Team, class T>
GABBRO_INLINE Matrix<T> starting_vectors(Team team, Vectors job, Matrix<T> V) {
  if (job == Vectors::kNone) V.rows = 0;
  for_each_entry(team, job == Vectors::kMultiply ? 0 : V.rows, V.cols,
                 [&](int i, int j) { V.set(i, j, from_real<Number<T>>(i == j ? 1 : 0)); });
  return V;
}

}  // namespace detail

/// The real entries of workspace that htev and bdsvd take.
GABBRO_INLINE constexpr int htev_workspace(int n) {
  return detail::SweepRoom<detail::TridiagonalForm>{n}.reals();
}
GABBRO_INLINE constexpr int bdsvd_workspace(int n) {
  return detail::SweepRoom<detail::BidiagonalForm>{n}.reals();
}

/// The eigenvalues, ascending, of the symmetric matrix of order V.cols with the diagonal d and with e beside
/// it. They overwrite d. V gets the eigenvectors Z if the job is kAll, or V * Z if it is kMultiply. Returns
/// 0, or up to n if the iteration failed or an entry is not finite.
template <class Team, class R, class View>
GABBRO_INLINE int htev(Team team, Vectors job, R* d, const R* e, View V, R* work) {
  team.sync();
  const auto Z = detail::starting_vectors(team, job, detail::any_size(V));
  return detail::diagonalize<detail::TridiagonalForm>(team, Z.cols, d, e, Z, Z.block(0, 0, 0, Z.cols), work);
}

/// The eigenvalues alone.
template <class Team, class R>
GABBRO_INLINE int htev(Team team, int n, R* d, const R* e, R* work) {
  return htev(team, Vectors::kNone, d, e, column_major(d, 0, n), work);
}

/// B = Q * S * P^T, for the matrix of order U.cols with the diagonal d and with e above it. The singular
/// values overwrite d, descending. U gets Q if its job is kAll, or U * Q if it is kMultiply; VT gets P^T or
/// P^T * VT. Returns as htev does.
template <class Team, class R, class Left, class Right>
GABBRO_INLINE int bdsvd(Team team, Vectors left_job, Vectors right_job, R* d, const R* e, Left U, Right VT,
                        R* work) {
  team.sync();
  const auto Q = detail::starting_vectors(team, left_job, detail::any_size(U));
  const auto P = detail::starting_vectors(team, right_job, detail::any_size(transposed(VT)));
  return detail::diagonalize<detail::BidiagonalForm>(team, Q.cols, d, e, Q, P, work);
}

/// The singular values alone.
template <class Team, class R>
GABBRO_INLINE int bdsvd(Team team, int n, R* d, const R* e, R* work) {
  return bdsvd(team, Vectors::kNone, Vectors::kNone, d, e, column_major(d, 0, n), column_major(d, n, 0),
               work);
}

}  // namespace gabbro::device
