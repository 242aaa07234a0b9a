#pragma once

// LU factorisation and solves, with LAPACK's pivots or with none.

#include "triangular.h"

namespace gabbro::device {

/// What a solve applies to its matrix.
enum class Op : unsigned char { kNone, kTranspose, kAdjoint };

namespace detail {

template <class Team, class View, class Pivot>
GABBRO_INLINE int lu_in_memory(Team team, View A, Pivot* pivots) {
  const int m = A.rows;
  const int n = A.cols;
  int info = 0;
  for (int k = 0; k < smaller(m, n); ++k) {
    if (pivots != nullptr) {
      Bid own = Bid::none();
      for (int i = k + team.rank(); i < m; i += team.size()) {
        if (const Bid bid{size_bits(A.get(i, k)), i, team.rank()}; bid.beats(own)) own = bid;
      }
      const int chosen = team.best(own).position;
      if constexpr (Team::kLanes > 0) team.sync();
      if (team.rank() == 0) pivots[k] = chosen + 1;
      for (int j = team.rank(); j < n; j += team.size()) swap_in_column(A, k, chosen, j);
      team.sync();
    }
    const auto pivot = A.get(k, k);
    if (info == 0 && abs1(pivot) == 0) info = k + 1;
    for (int i = k + 1 + team.rank(); i < m; i += team.size()) A.set(i, k, multiplier(A.get(i, k), pivot));
    team.sync();
    for_each_entry(team, m - k - 1, n - k - 1, [&](int below, int right) {
      const int i = k + 1 + below;
      const int j = k + 1 + right;
      A.set(i, j, multiply_add(-A.get(i, k), A.get(k, j), A.get(i, j)));
    });
    team.sync();
  }
  return info;
}

/// Whether the team is a whole block, and each thread has registers for a row of a matrix of this type.
template <class Team, class View>
inline constexpr bool kBlockHoldsRows = false;

/// Gives the team columns `first` and up of the row that thread `owner` holds at `own(j)`.
template <class T, int Cols, class Team, class Own>
GABBRO_INLINE auto share_row(Team team, int owner, [[maybe_unused]] int first, Own own) {
  if constexpr (Team::kLanes > 0) {
    return [=](int j) { return team.from_rank(own(j), owner); };
  } else {
#ifdef __CUDA_ARCH__
    // Two buffers in turn, so that one barrier is enough.
    __shared__ __align__(16) T rows[2][Cols];
    T* const row = rows[first % 2];
#else
    T* const row = nullptr;
#endif
    if (team.rank() == owner) {
      GABBRO_UNROLL
      for (int j = 0; j < Cols; ++j) {
        if (j >= first) row[j] = own(j);
      }
    }
    team.sync();
    return [=](int j) { return row[j]; };
  }
}

#ifdef __CUDACC__
template <class View>
inline constexpr bool kBlockHoldsRows<Block, View> =
    kBound<typename View::ColCount> != 0 &&
    sizeof(typename View::Value) * kBound<typename View::ColCount> / 4 <= kRegistersForEntries / 2;
#endif

/// Each thread keeps `Rows` rows, which move only when they are stored. The matrix fills the last columns of
/// the registers, so that a narrower one skips the longest steps.
template <int Rows, class Team, class View, class Pivot>
GABBRO_INLINE int lu_in_registers(Team team, View A, Pivot* pivots) {
  using T = typename View::Value;
  constexpr int kCols = kBound<typename View::ColCount>;
  const int first = kCols - A.cols;
  const int steps = smaller(A.rows, A.cols);
  const auto row = [&](int r) { return r * team.size() + team.rank(); };

  // Positions and steps count from `first`, as the columns in the registers do.
  T a[Rows][kCols] = {};
  int position[Rows];
  int chosen_at[Rows] = {};
  GABBRO_UNROLL
  for (int r = 0; r < Rows; ++r) {
    position[r] = row(r) < A.rows ? first + row(r) : -1;
    load_row(A, row(r), a[r], first, first, row(r) < A.rows ? kCols : 0);
  }

  int info = 0;
  const int begin = kCols - team.turns(A.cols);
  // The rows from a step's own down may bid for it; without pivoting, only its own.
  const unsigned reach = pivots != nullptr ? Bid::kNowhere / 2 : 0;
  GABBRO_UNROLL
  for (int c = 0; c < kCols; ++c) {
    if (c < begin) continue;
    // A team that only keeps step with others acts as if it were past its last row.
    const int k = c >= first || !Team::kInStep ? c : Bid::kNowhere;
    Bid own = Bid::none();
    GABBRO_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const Bid bid{size_bits(a[r][c]), position[r], team.rank()};
      if (static_cast<unsigned>(position[r]) - k <= reach && (r == 0 || bid.beats(own))) own = bid;
    }
    const Bid chosen = team.best(own);
    bool is_chosen[Rows];
    GABBRO_UNROLL
    for (int r = 0; r < Rows; ++r) {
      is_chosen[r] = position[r] == chosen.position;
      if (is_chosen[r]) chosen_at[r] = position[r];
      position[r] = after_swap(position[r], k, chosen.position);
    }
    const auto pivot_row = share_row<T, kCols>(team, chosen.rank, c, [&](int j) {
      T entry = a[0][j];
      GABBRO_UNROLL
      for (int r = 1; r < Rows; ++r) entry = select(is_chosen[r], a[r][j], entry);
      return entry;
    });

    const T pivot = pivot_row(c);
    T l[Rows];
    GABBRO_UNROLL
    for (int r = 0; r < Rows; ++r) l[r] = a[r][c] * quick_reciprocal(pivot);
    if (!in_quick_range<T>(abs1(pivot)) && k < first + steps) {
      if (info == 0 && abs1(pivot) == 0) info = c - first + 1;
      GABBRO_UNROLL
      for (int r = 0; r < Rows; ++r) l[r] = careful_multiplier(a[r][c], pivot);
    }
    GABBRO_UNROLL
    for (int r = 0; r < Rows; ++r) {
      a[r][c] = select(position[r] > k, l[r], a[r][c]);
      l[r] = select(position[r] > k, l[r], T{});
    }
    GABBRO_UNROLL
    for (int j = c + 1; j < kCols; ++j) {
      const T u = pivot_row(j);
      GABBRO_UNROLL
      for (int r = 0; r < Rows; ++r) a[r][j] = multiply_add(-l[r], u, a[r][j]);
    }
  }

  team.sync();
  GABBRO_UNROLL
  for (int r = 0; r < Rows; ++r) {
    if (row(r) >= A.rows) continue;
    const int last_place = position[r] - first;
    store_row(A, last_place, a[r], first, kCols);
    if (pivots != nullptr && last_place < steps) pivots[last_place] = chosen_at[r] - first + 1;
  }
  team.sync();
  return info;
}

}  // namespace detail

/// Overwrites A, of any shape, with the L and U of P * A = L * U. `pivots` gets min(rows, cols) entries that
/// count from 1, as LAPACK's do. Returns 0, or the number of the first pivot that is exactly zero.
template <class Team, class View, class Pivot>
GABBRO_INLINE int getrf(Team team, View A, Pivot* pivots) {
  team.sync();
  if constexpr (constexpr int kRows = detail::rows_in_registers<Team, View>(); kRows > 0) {
    return detail::lu_in_registers<kRows>(team, A, pivots);
  } else {
    if constexpr (detail::kBlockHoldsRows<Team, View>) {
      if (A.rows <= team.size()) return detail::lu_in_registers<1>(team, A, pivots);
    }
    return detail::lu_in_memory(team, A, pivots);
  }
}

/// Overwrites B with the X of op(A) * X = B, given getrf's factors.
template <class Team, class View, class Sides, class Pivot>
GABBRO_INLINE void getrs(Team team, View factors, const Pivot* pivots, Sides B, Op op = Op::kNone) {
  using detail::Diagonal;
  const bool transpose = op != Op::kNone;
  const View A = conjugated(transposed_if(transpose, factors), op == Op::kAdjoint);
  detail::solve(
      team,
      detail::Factored<View, Pivot>{A, A, transpose ? Diagonal::kStored : Diagonal::kUnit,
                                    transpose ? Diagonal::kUnit : Diagonal::kStored, pivots, transpose},
      B);
}

/// getrf, then getrs. B is of no use unless this returns 0.
template <class Team, class View, class Sides, class Pivot>
GABBRO_INLINE int gesv(Team team, View A, Pivot* pivots, Sides B) {
  const int info = getrf(team, A, pivots);
  getrs(team, A, pivots, B);
  return info;
}

}  // namespace gabbro::device
