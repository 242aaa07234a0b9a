#pragma once

// The shifted QR iteration on a tridiagonal or bidiagonal matrix (Francis 1961; Golub and Kahan 1965).
//
// The rotations of a sweep are a serial chain. One thread works them out and records them, and then each
// thread applies them all to its own rows of the vectors.

#include "load_ahead.h"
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

/// The real entries of workspace that htev and bdsvd take.
GABBRO_INLINE constexpr int htev_workspace(int n) { return 2 * n + 2; }
GABBRO_INLINE constexpr int bdsvd_workspace(int n) { return 4 * n + 2; }

namespace detail {

/// The same view with sizes that are given at run time, so that its type is that of its transpose.
template <class T, class Rows, class Cols>
GABBRO_INLINE Matrix<T> any_size(Matrix<T, Rows, Cols> A) {
  return A.block(0, 0, int{A.rows}, int{A.cols});
}

/// Brings numbers up to some size near 1, and back. It takes two steps, since the whole factor can overflow.
template <class R>
struct UnitScale {
  R down, up;

  GABBRO_INLINE static UnitScale of(R size) {
    const int half = size > 0 && isfinite(size) ? ilogb(size) / 2 : 0;
    return {scalbn(R{1}, -half), scalbn(R{1}, half)};
  }
  template <class T>
  [[nodiscard]] GABBRO_INLINE T apply(T x) const {
    return (x * down) * down;
  }
  [[nodiscard]] GABBRO_INLINE R undo(R x) const { return (x * up) * up; }
};

template <class R>
struct Rotation {
  R c, s;
  /// Of the vector that it turns onto the first axis.
  R length;

  /// For parts of a matrix whose norm is near 1. Those too small to square count as zero.
  GABBRO_INLINE static Rotation of(R x, R y) {
    const R square = multiply_add(x, x, y * y);
    const bool vanishes = square < (kIsDouble<R> ? R(0x1p-1000) : R(0x1p-120));
    const R scale = select(vanishes, R{1}, quick_rsqrt(square));
    return {select(vanishes, R{1}, x) * scale, y * scale, square * scale};
  }
  GABBRO_INLINE void record(R* log, int k) const {
    log[2 * k] = c;
    log[2 * k + 1] = s;
  }
};

/// How far Wilkinson's shift for [a b; b c] lies below c, given a - c and a b that is not zero.
template <class R>
GABBRO_INLINE R wilkinson_offset(R gap, R b) {
  const R half = gap / 2;
  return b * b * quick_reciprocal(half + copysign(Rotation<R>::of(half, b).length, half));
}

/// The rows and columns that a sweep works on.
struct Span {
  int first, last;
};

/// A symmetric matrix with the diagonal d, and e beside it.
template <class R>
struct Tridiagonal {
  static constexpr bool kIsSymmetric = true;
  /// An entry is dropped below so many roundings of the largest.
  static constexpr int kNoise = 2;

  R* d;
  R* e;

  /// The diagonal changes by small corrections, as in Martin and Wilkinson's implicit algorithm (1968).
  GABBRO_INLINE void sweep(Span span, R /*noise*/, R* log, R* /*right_log*/) const {
    const auto [first, last] = span;
    R x = (d[first] - d[last]) + wilkinson_offset(d[last - 1] - d[last], e[last - 1]);
    R diagonal = d[first];
    R beside = e[first];
    R bulge = beside;
    GABBRO_KEEP_ROLLED
    for (int k = first; k < last; ++k) {
      const R next_diagonal = d[k + 1];
      const R next_beside = e[smaller(k + 1, last - 1)];
      const auto turn = Rotation<R>::of(x, bulge);
      const R mixed = multiply_add(next_diagonal - diagonal, turn.s, turn.c * (2 * beside));
      x = multiply_add(turn.c, mixed, -beside);
      bulge = turn.s * next_beside;
      beside = turn.c * next_beside;
      if (k > first) e[k - 1] = turn.length;
      d[k] = multiply_add(turn.s, mixed, diagonal);
      diagonal = multiply_add(-turn.s, mixed, next_diagonal);
      turn.record(log, k);
    }
    d[last] = diagonal;
    e[last - 1] = x;
  }
};

/// A matrix with the diagonal d, and e above it.
template <class R>
struct Bidiagonal {
  static constexpr bool kIsSymmetric = false;
  static constexpr int kNoise = 4;

  R* d;
  R* e;

  GABBRO_INLINE void sweep(Span span, R noise, R* left_log, R* right_log) const {
    const auto [first, last] = span;
    bool is_singular = false;
    load_ahead(
        first, last + 1, [&](int k) { return d[k]; },
        [&](int /*k*/, R entry) { is_singular |= fabs(entry) <= noise; });
    if (is_singular) return sweep_out_zero(span, noise, left_log, right_log);

    // The shift is that of B^T B. Differences of squares are factored, to stay accurate within a cluster.
    const R corner = d[last];
    const R corner_above = e[last - 1];
    const auto beyond_corner = [&](R entry, R above) {
      return (entry - corner) * (entry + corner) + (above - corner_above) * (above + corner_above);
    };
    const R gap = beyond_corner(d[last - 1], last - 1 > first ? e[last - 2] : 0);
    R diagonal = d[first];
    R beside = e[first];
    R x = beyond_corner(diagonal, 0) + wilkinson_offset(gap, d[last - 1] * corner_above);
    R bulge = diagonal * beside;
    GABBRO_KEEP_ROLLED
    for (int k = first; k < last; ++k) {
      const R next_diagonal = d[k + 1];
      const R next_beside = e[smaller(k + 1, last - 1)];
      const auto right = Rotation<R>::of(x, bulge);
      const auto left = Rotation<R>::of(right.c * diagonal + right.s * beside, right.s * next_diagonal);
      const R upper_entry = right.c * beside - right.s * diagonal;
      const R lower_entry = right.c * next_diagonal;
      x = left.c * upper_entry + left.s * lower_entry;
      diagonal = left.c * lower_entry - left.s * upper_entry;
      bulge = left.s * next_beside;
      beside = left.c * next_beside;
      if (k > first) e[k - 1] = right.length;
      d[k] = left.length;
      left.record(left_log, k);
      right.record(right_log, k);
    }
    d[last] = diagonal;
    e[last - 1] = x;
  }

  /// A zero on the diagonal would stop the bulge. Demmel and Kahan's sweep without a shift (1990) takes it to
  /// the corner.
  GABBRO_INLINE void sweep_out_zero(Span span, R noise, R* left_log, R* right_log) const {
    const auto [first, last] = span;
    const auto diagonal = [&](int k) { return fabs(d[k]) <= noise ? R{0} : d[k]; };
    Rotation<R> left{1, 0, 0};
    Rotation<R> right{1, 0, 0};
    GABBRO_KEEP_ROLLED
    for (int k = first; k < last; ++k) {
      right = Rotation<R>::of(right.c * diagonal(k), e[k]);
      if (k > first) e[k - 1] = left.s * right.length;
      left = Rotation<R>::of(left.c * right.length, right.s * diagonal(k + 1));
      d[k] = left.length;
      left.record(left_log, k);
      right.record(right_log, k);
    }
    const R corner = right.c * diagonal(last);
    d[last] = left.c * corner;
    e[last - 1] = left.s * corner;
  }
};

/// One thread's part of the iteration.
template <template <class> class Form, class R>
class Chase {
 public:
  /// Scales the matrix. If an entry is not finite, all values become NaN.
  GABBRO_INLINE Chase(Form<R> matrix, int n) : matrix_(matrix), order_(n), sweeps_left_(kSweepsEach * n) {
    const auto [d, e] = matrix;
    R largest = 0;
    R poison = 0;
    GABBRO_KEEP_ROLLED
    for (int k = 0; k < n; ++k) {
      const R beside = k + 1 < n ? e[k] : 0;
      largest = fmax(largest, fmax(fabs(d[k]), fabs(beside)));
      poison += 0 * d[k] + 0 * beside;
    }
    scale_ = UnitScale<R>::of(largest);
    noise_ = scale_.apply(largest) * (Form<R>::kNoise * (kIsDouble<R> ? R(0x1p-53) : R(0x1p-24)));
    GABBRO_KEEP_ROLLED
    for (int k = 0; k < n; ++k) {
      d[k] = scale_.apply(d[k]) + poison;
      if (k + 1 < n) e[k] = scale_.apply(e[k]);
    }
    info_ = poison == 0 ? 0 : n;
    last_ = poison == 0 ? n - 1 : 0;
  }

  /// Makes a sweep, unless the iteration is over: then the span is empty.
  GABBRO_INLINE Span advance(R* left_log, R* right_log) {
    while (last_ > 0 && fabs(matrix_.e[last_ - 1]) <= noise_) --last_;
    if (last_ > 0 && sweeps_left_-- == 0) {
      info_ = last_;
      last_ = 0;
    }
    if (last_ <= 0) return {0, 0};
    Span span{0, last_};
    load_ahead(
        0, last_ - 1, [&](int k) { return matrix_.e[k]; },
        [&](int k, R entry) { span.first = fabs(entry) <= noise_ ? k + 1 : span.first; });
    matrix_.sweep(span, noise_, left_log, right_log);
    return span;
  }

  /// Scales the values back, and returns the status.
  GABBRO_INLINE int finish() const {
    GABBRO_KEEP_ROLLED
    for (int k = 0; k < order_; ++k) matrix_.d[k] = scale_.undo(matrix_.d[k]);
    return info_;
  }

 private:
  /// LAPACK's limit. A value takes two on average.
  static constexpr int kSweepsEach = 30;

  Form<R> matrix_;
  int order_;
  int sweeps_left_;
  UnitScale<R> scale_;
  R noise_;
  int last_;
  int info_;
};

/// Calls f(row, is_right) for each row of two matrices, in one thread of the team. The row comes as a column.
template <class Team, class T, class F>
GABBRO_INLINE void for_each_row(Team team, Matrix<T> left, Matrix<T> right, F f) {
  GABBRO_KEEP_ROLLED
  for (int i = team.rank(); i < left.rows + right.rows; i += team.size()) {
    const bool is_right = i >= left.rows;
    f(is_right ? column(right.at(i - left.rows, 0), right.cols, right.col_stride)
               : column(left.at(i, 0), left.cols, left.col_stride),
      is_right);
  }
}

template <class View, class R>
GABBRO_INLINE void replay(const R* log, Span span, View x) {
  using T = typename View::Value;
  struct Step {
    R c, s;
    T entry;
  };
  T carried = x.get(span.first, 0);
  load_ahead(
      span.first, span.last,
      [&](int k) {
        return Step{log[2 * k], log[2 * k + 1], x.get(k + 1, 0)};
      },
      [&](int k, Step step) {
        x.set(k, 0, carried * step.c + step.entry * step.s);
        carried = step.entry * step.c - carried * step.s;
      });
  x.set(span.last, 0, carried);
}

/// Eigenvalues ascend. Singular values descend, and leave their signs to the right vectors. `work` has 2 n
/// entries, in which places are kept as real numbers.
template <bool AreEigenvalues, class Team, class R, class T>
GABBRO_INLINE void sort_values(Team team, int n, R* d, Matrix<T> left, Matrix<T> right, R* work) {
  R* const origin = work;
  R* const unsorted = work + n;
  const auto key = [&](int k) { return AreEigenvalues ? d[k] : -fabs(d[k]); };
  GABBRO_KEEP_ROLLED
  for (int k = team.rank(); k < n; k += team.size()) {
    // The values are all NaN or none is, so these places are distinct.
    const R own = key(k);
    int place = 0;
    load_ahead(0, n, key, [&](int j, R other) { place += j < k ? !(other > own) : other < own; });
    origin[place] = static_cast<R>(k);
    unsorted[k] = d[k];
  }
  team.sync();
  for_each_row(team, left, right, [&](auto x, bool is_right) {
    GABBRO_KEEP_ROLLED
    for (int k = 0; k < n; ++k) {
      // The swaps so far have moved the entry along its cycle.
      int from = static_cast<int>(origin[k]);
      const bool flips = is_right && unsorted[from] < 0;
      while (from < k) from = static_cast<int>(origin[from]);
      const auto entry = x.get(from, 0);
      x.set(from, 0, x.get(k, 0));
      x.set(k, 0, select(flips, -entry, entry));
    }
  });
  GABBRO_KEEP_ROLLED
  for (int k = team.rank(); k < n; k += team.size()) {
    const R value = unsorted[static_cast<int>(origin[k])];
    d[k] = AreEigenvalues ? value : fabs(value);
  }
}

/// Leaves the sorted values in d, and multiplies `left` and `right`, which may have no rows, by the vectors.
template <class Team, template <class> class Form, class R, class T>
GABBRO_INLINE int diagonalize(Team team, int n, Form<R> matrix, Matrix<T> left, Matrix<T> right, R* work) {
  R* const news = work;
  R* const left_log = work + 2;
  R* const right_log = left_log + 2 * n;
  const bool leads = team.rank() == 0;
  team.sync();
  Chase<Form, R> chase(matrix, leads ? n : 0);
  for (bool goes_on = true; goes_on;) {
    if (leads) {
      const Span span = chase.advance(left_log, right_log);
      news[0] = static_cast<R>(span.first);
      news[1] = static_cast<R>(span.last);
    }
    team.sync();
    const Span span{static_cast<int>(news[0]), static_cast<int>(news[1])};
    goes_on = team.turns(span.last) != 0;
    if (span.last != 0)
      for_each_row(team, left, right,
                   [&](auto x, bool is_right) { replay(is_right ? right_log : left_log, span, x); });
    team.sync();
  }
  if (leads) news[0] = static_cast<R>(chase.finish());
  team.sync();
  const int info = static_cast<int>(news[0]);
  sort_values<Form<R>::kIsSymmetric>(team, n, matrix.d, left, right, left_log);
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

/// The eigenvalues, ascending, of the symmetric matrix of order V.cols with the diagonal d and with e beside it.
/// They overwrite d, and e is lost. V gets the eigenvectors Z if the job is kAll, or V * Z if it is kMultiply.
/// Returns 0, or up to n if the iteration failed or an entry is not finite.
template <class Team, class R, class View>
GABBRO_INLINE int htev(Team team, Vectors job, R* d, R* e, View V, R* work) {
  team.sync();
  const auto Z = detail::starting_vectors(team, job, detail::any_size(V));
  return detail::diagonalize(team, Z.cols, detail::Tridiagonal<R>{d, e}, Z, decltype(Z){}, work);
}

/// The eigenvalues alone.
template <class Team, class R>
GABBRO_INLINE int htev(Team team, int n, R* d, R* e, R* work) {
  return htev(team, Vectors::kNone, d, e, column_major(d, 0, n), work);
}

/// B = Q * S * P^T, for the matrix of order U.cols with the diagonal d and with e above it. The singular values
/// overwrite d, descending, and e is lost. U gets Q if its job is kAll, or U * Q if it is kMultiply; VT gets
/// P^T or P^T * VT. Returns as htev does.
template <class Team, class R, class Left, class Right>
GABBRO_INLINE int bdsvd(Team team, Vectors left_job, Vectors right_job, R* d, R* e, Left U, Right VT, R* work) {
  team.sync();
  const auto Q = detail::starting_vectors(team, left_job, detail::any_size(U));
  const auto P = detail::starting_vectors(team, right_job, detail::any_size(transposed(VT)));
  return detail::diagonalize(team, Q.cols, detail::Bidiagonal<R>{d, e}, Q, P, work);
}

/// The singular values alone.
template <class Team, class R>
GABBRO_INLINE int bdsvd(Team team, int n, R* d, R* e, R* work) {
  return bdsvd(team, Vectors::kNone, Vectors::kNone, d, e, column_major(d, 0, n), column_major(d, n, 0), work);
}

}  // namespace gabbro::device
