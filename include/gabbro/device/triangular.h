#pragma once

// Substitution, which every solve comes down to.

#include "team.h"

namespace gabbro::device {

/// In place of the array of pivots.
inline constexpr int* kNoPivoting = nullptr;

/// Where a row is after rows `a` and `b` are swapped.
GABBRO_INLINE int after_swap(int row, int a, int b) { return row == a ? b : row == b ? a : row; }

template <class View>
GABBRO_INLINE void swap_in_column(View A, int a, int b, int col) {
  const auto entry = A(a, col);
  A(a, col) = A(b, col);
  A(b, col) = entry;
}

/// Applies getrf's swaps to the rows of B, one for each row, or undoes them.
template <class Team, class Sides, class Pivot>
GABBRO_INLINE void laswp(Team team, const Pivot* pivots, Sides B, bool undo = false) {
  team.sync();
  for (int j = team.rank(); j < B.cols; j += team.size()) {
    for (int step = 0; step < B.rows; ++step) {
      const int k = undo ? B.rows - 1 - step : step;
      swap_in_column(B, k, static_cast<int>(pivots[k]) - 1, j);
    }
  }
  team.sync();
}

namespace detail {

enum class Diagonal : unsigned char { kNoTriangle, kUnit, kStored };

/// A matrix as the lower triangle of L times the upper triangle of U, either of which may be missing.
template <class View, class Pivot = int>
struct Factored {
  View L;
  View U;
  Diagonal diagonal_of_L;
  Diagonal diagonal_of_U;
  /// Swaps that a solve applies first, or undoes last.
  const Pivot* pivots = nullptr;
  bool undoes_swaps = false;
};

template <class Team, class View, class Sides>
GABBRO_INLINE void substitute_in_memory(Team team, View L, Diagonal diagonal, Sides X) {
  const int n = diagonal == Diagonal::kNoTriangle ? 0 : int{L.rows};
  for (int k = 0; k < n; ++k) {
    if (diagonal == Diagonal::kStored) {
      const auto by_diagonal = Divisor<typename View::Value>::of(L.get(k, k));
      for (int j = team.rank(); j < X.cols; j += team.size()) X.set(k, j, by_diagonal(X.get(k, j)));
      team.sync();
    }
    for_each_entry(team, n - k - 1, X.cols, [&](int i, int j) {
      X.set(k + 1 + i, j, multiply_add(-L.get(k + 1 + i, k), X.get(k, j), X.get(k + 1 + i, j)));
    });
    team.sync();
  }
}

/// The factors in registers: each thread has `Rows` rows of both triangles.
template <int Rows, class Team, class View, class Pivot = int>
class FactorsInRegisters {
 public:
  using T = typename View::Value;

  GABBRO_INLINE explicit FactorsInRegisters(const Factored<View, Pivot>& A)
      : order_(A.L.rows),
        forward_steps_(steps_for(A.diagonal_of_L)),
        backward_steps_(steps_for(A.diagonal_of_U)) {
    const bool pivoting = Team::turns(A.pivots != nullptr) != 0;
    int swapped_with[Rows];
    T diagonals[Rows][2];
    GABBRO_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const int i = row(r);
      const bool exists = i < order_;
      load_row(A.L, i, entries_[r], 0, 0, exists && forward_steps_ > 0 ? i : 0);
      load_row(A.U, i, entries_[r], 0, i + 1, exists && backward_steps_ > 0 ? order_ : 0);
      diagonals[r][0] = exists && A.diagonal_of_L == Diagonal::kStored ? A.L.get(i, i) : from_real<T>(1);
      diagonals[r][1] = exists && A.diagonal_of_U == Diagonal::kStored ? A.U.get(i, i) : from_real<T>(1);
      swapped_with[r] = exists && pivoting ? static_cast<int>(A.pivots[i]) - 1 : i;
      origin_[r] = i;
    }
    GABBRO_UNROLL
    for (int r = 0; r < Rows; ++r) {
      by_L_[r] = Divisor<T>::of(diagonals[r][0]);
      by_U_[r] = Divisor<T>::of(diagonals[r][1]);
    }
    if (!pivoting) return;
    GABBRO_UNROLL
    for (int k = kOrder - 1; k >= 0; --k) {
      const int other = Team::from_rank(swapped_with[k / Team::kLanes], k % Team::kLanes);
      GABBRO_UNROLL
      for (int r = 0; r < Rows; ++r) origin_[r] = after_swap(origin_[r], k, other);
    }
  }

  /// The columns pass through one by one, from side(row, col) to X.
  template <class Sides, class Side>
  GABBRO_INLINE void solve(bool undoes_swaps, Side side, Sides X) const {
    T next[Rows] = {};
    const auto fetch = [&](int j) {
      GABBRO_UNROLL
      for (int r = 0; r < Rows; ++r) {
        if (row(r) < order_ && j < X.cols) next[r] = side(undoes_swaps ? row(r) : origin_[r], j);
      }
    };
    fetch(0);
    const int columns = Team::turns(X.cols);
    GABBRO_KEEP_ROLLED
    for (int j = 0; j < columns; ++j) {
      T x[Rows];
      GABBRO_UNROLL
      for (int r = 0; r < Rows; ++r) x[r] = next[r];
      fetch(j + 1);
      substitute<true>(x, by_L_, forward_steps_);
      substitute<false>(x, by_U_, backward_steps_);
      Team::sync();
      GABBRO_UNROLL
      for (int r = 0; r < Rows; ++r) {
        if (row(r) < order_ && j < X.cols) X.set(undoes_swaps ? origin_[r] : row(r), j, x[r]);
      }
    }
  }

 private:
  static constexpr int kOrder = kBound<typename View::RowCount>;

  GABBRO_INLINE static int row(int r) { return r * Team::kLanes + Team::rank(); }

  /// The condition must stay inside: ptxas 13.0 gives a conditional warp reduction the wrong predicate.
  [[nodiscard]] GABBRO_INLINE int steps_for(Diagonal diagonal) const {
    return Team::turns(diagonal == Diagonal::kNoTriangle ? 0 : order_);
  }

  template <bool Forward>
  GABBRO_INLINE void substitute(T (&x)[Rows], const Divisor<T> (&by_diagonal)[Rows], int steps) const {
    constexpr int kGroups = (kOrder + 3) / 4;
    GABBRO_UNROLL
    for (int turn = 0; turn < kGroups; ++turn) {
      const int first = 4 * (Forward ? turn : kGroups - 1 - turn);
      if (first >= steps) continue;
      GABBRO_UNROLL
      for (int step = 0; step < 4; ++step) {
        const int k = first + (Forward ? step : 3 - step);
        if (k >= kOrder || k == (Forward ? kOrder - 1 : 0)) continue;
        const int slot = k / Team::kLanes;
        const T solved = Team::from_rank(by_diagonal[slot](x[slot]), k % Team::kLanes);
        GABBRO_UNROLL
        for (int r = 0; r < Rows; ++r) {
          if (Forward ? r >= slot && row(r) > k : r <= slot && row(r) < k)
            x[r] = multiply_add(-entries_[r][k], solved, x[r]);
        }
      }
    }
    // The rows past the last stay zero, whatever came before them.
    GABBRO_UNROLL
    for (int r = 0; r < Rows; ++r) x[r] = select(row(r) < order_, by_diagonal[r](x[r]), T{});
  }

  int order_;
  int forward_steps_;
  int backward_steps_;
  T entries_[Rows][kOrder] = {};
  Divisor<T> by_L_[Rows];
  Divisor<T> by_U_[Rows];
  /// The row that the swaps bring to each of this thread's.
  int origin_[Rows];
};

template <class Team, class View, class Sides, class Pivot>
GABBRO_INLINE void solve(Team team, const Factored<View, Pivot>& A, Sides B) {
  static_assert(kCanBeEqual<typename View::RowCount, typename View::ColCount>,
                "Gabbro: the matrix must be square");
  static_assert(kCanBeEqual<typename View::RowCount, typename Sides::RowCount>,
                "Gabbro: the right-hand sides must have as many rows as the matrix");
  team.sync();
  if constexpr (constexpr int kRows = rows_in_registers<Team, View>(); kRows > 0) {
    FactorsInRegisters<kRows, Team, View, Pivot>(A).solve(
        A.undoes_swaps, [&](int i, int j) { return B.get(i, j); }, B);
    team.sync();
  } else {
    if (A.pivots != nullptr && !A.undoes_swaps) laswp(team, A.pivots, B);
    substitute_in_memory(team, A.L, A.diagonal_of_L, B);
    substitute_in_memory(team, reversed_if(true, A.U), A.diagonal_of_U, upside_down_if(true, B));
    if (A.pivots != nullptr && A.undoes_swaps) laswp(team, A.pivots, B, true);
  }
}

}  // namespace detail

/// Overwrites B with the X of A * X = B. For X * A = B, pass both transposed.
template <class Team, class View, class Sides>
GABBRO_INLINE void trsm(Team team, Triangular<View> A, Sides B) {
  using detail::Diagonal;
  const Diagonal diagonal = A.has_unit_diagonal ? Diagonal::kUnit : Diagonal::kStored;
  detail::solve(team,
                detail::Factored<View>{A.matrix, A.matrix, A.is_lower ? diagonal : Diagonal::kNoTriangle,
                                       A.is_lower ? Diagonal::kNoTriangle : diagonal},
                B);
}

}  // namespace gabbro::device
