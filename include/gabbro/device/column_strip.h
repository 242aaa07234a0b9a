#pragma once

// A strip of columns in a team's registers, and what QR does to it.

#include "householder.h"

namespace gabbro::device::detail {

/// `Height` neighbouring lanes make a group, which shares the rows of its columns. Rows and columns are dealt
/// in turn, and a thread holds `Rows` x `Cols` entries. Those outside the matrix are zero.
template <class Team, class T, int Height, int Rows, int Cols>
class ColumnStrip {
 public:
  /// The most columns that it holds.
  GABBRO_INLINE static int width() { return groups() * Cols; }

  /// Starts as entry(row, col). The `padding` rows and columns that come first stay empty.
  template <class Entry>
  GABBRO_INLINE ColumnStrip(int rows, int cols, Entry entry, int padding = 0)
      : rows_(rows), cols_(cols), padding_(padding) {
    each([&](int r, int c) { a_[r][c] = contains(r, c) ? entry(row(r), col(c)) : T{}; });
  }

  /// Calls f(row, col, value) for this thread's entries.
  template <class F>
  GABBRO_INLINE void read(F f) const {
    each([&](int r, int c) {
      if (contains(r, c)) f(row(r), col(c), a_[r][c]);
    });
  }
  template <class View>
  GABBRO_INLINE void store(View A) const {
    read([&](int i, int j, T value) { A.set(i, j, value); });
  }

  /// Multiplies by H(0) ... H(count - 1), which are the columns of V, or by the adjoint of that.
  template <class View, class Scalars>
  GABBRO_INLINE void reflect(View V, Scalars tau, int count, bool by_adjoint) {
    if (is_idle()) return;
    GABBRO_KEEP_ROLLED
    for (int step = 0; step < count; ++step) {
      const int k = by_adjoint ? step : count - 1 - step;
      T v[Rows];
      GABBRO_UNROLL
      for (int r = 0; r < Rows; ++r)
        v[r] = row(r) > k && row(r) < rows_ ? V.get(row(r), k) : from_real<T>(row(r) == k ? 1 : 0);
      update(v, conj_if(by_adjoint, tau.get(k, 0)), 0, 0, true);
    }
  }

  /// Solves with a triangle for the leading rows.
  template <class View>
  GABBRO_INLINE void substitute(Triangular<View> A) {
    if (is_idle()) return;
    const int n = A.matrix.rows;
    Divisor<T> by_diagonal[Rows];
    GABBRO_UNROLL
    for (int r = 0; r < Rows; ++r)
      by_diagonal[r] = Divisor<T>::of(row(r) < n ? A.matrix.get(row(r), row(r)) : from_real<T>(1));
    GABBRO_UNROLL
    for (int turn = 0; turn < Rows; ++turn) {
      const int slot = A.is_lower ? turn : Rows - 1 - turn;
      const int count = smaller(Height, n - slot * Height);
      GABBRO_KEEP_ROLLED
      for (int step = 0; step < count; ++step) {
        const int lane = A.is_lower ? step : count - 1 - step;
        const int k = slot * Height + lane;
        GABBRO_UNROLL
        for (int c = 0; c < Cols; ++c) {
          const T solved = from_group(by_diagonal[slot](a_[slot][c]), lane);
          GABBRO_UNROLL
          for (int r = 0; r < Rows; ++r) {
            if (A.is_lower ? r >= slot && row(r) > k && row(r) < n : r <= slot && row(r) < k)
              a_[r][c] = multiply_add(-A.matrix.get(row(r), k), solved, a_[r][c]);
          }
          if (lane == own_lane()) a_[slot][c] = solved;
        }
      }
    }
  }

  /// Householder QR of a matrix that fits. It ends in the last registers, so that a smaller one skips the
  /// longest steps.
  template <class View, class Scalars>
  GABBRO_INLINE static void factor(View A, Scalars tau) {
    ColumnStrip strip(
        A.rows, A.cols, [&](int i, int j) { return A.get(i, j); },
        smaller(Height * Rows - A.rows, width() - A.cols));
    // The last row needs a reflector only to make it real.
    const int steps = smaller(kIsComplex<T> ? A.rows : A.rows - 1, A.cols);
    GABBRO_UNROLL
    for (int c = 0; c < Cols; ++c) {
      const int first = c * groups() - strip.padding_;
      GABBRO_KEEP_ROLLED
      for (int k = larger(first, 0); k < smaller(first + groups(), steps); ++k)
        strip.eliminate(A, tau, k, c, k - first);
    }
    if (Team::rank() == 0 && steps < smaller(A.rows, A.cols)) tau.set(steps, 0, T{});
    Team::sync();
    strip.store(A);
  }

 private:
  using Lanes = LanesOf<Team>;
  using R = RealPart<T>;
  static constexpr int kGroups = Team::kThreads / Height;
  static constexpr int kGroupsInWarp = Lanes::kLanes / Height;

  GABBRO_INLINE static int groups() { return Team::size() / Height; }
  GABBRO_INLINE static int group() { return static_cast<int>(static_cast<unsigned>(Team::rank()) / Height); }
  GABBRO_INLINE static int own_lane() { return Lanes::rank() % Height; }
  GABBRO_INLINE static int first_group_of_warp() { return group() / kGroupsInWarp * kGroupsInWarp; }
  GABBRO_INLINE static T from_group(T x, int lane) {
    return Height == 1 ? x : Lanes::from_rank(x, Lanes::rank() - own_lane() + lane);
  }
  [[nodiscard]] GABBRO_INLINE int row(int r) const { return r * Height + own_lane() - padding_; }
  [[nodiscard]] GABBRO_INLINE int col(int c) const { return c * groups() + group() - padding_; }
  [[nodiscard]] GABBRO_INLINE bool contains(int r, int c) const {
    return static_cast<unsigned>(row(r)) < static_cast<unsigned>(rows_) &&
           static_cast<unsigned>(col(c)) < static_cast<unsigned>(cols_);
  }
  /// Whether this warp has no column, in a strip without padding.
  [[nodiscard]] GABBRO_INLINE bool is_idle() const {
    return Team::kLanes == 0 && first_group_of_warp() >= cols_;
  }

  template <class F>
  GABBRO_INLINE static void each(F f) {
    GABBRO_UNROLL
    for (int c = 0; c < Cols; ++c) {
      GABBRO_UNROLL
      for (int r = 0; r < Rows; ++r) f(r, c);
    }
  }

  /// Applies I - tau * v * v^H to the registers from (top, left) on; to column `left` only if `takes_left`.
  GABBRO_INLINE void update(const T (&v)[Rows], T tau, int top, int left, bool takes_left) {
    T weights[Cols] = {};
    each([&](int r, int c) {
      if (r >= top && c >= left) weights[c] = multiply_add(conj_if(true, v[r]), a_[r][c], weights[c]);
    });
    GABBRO_UNROLL
    for (int c = 0; c < Cols; ++c) {
      if (c >= left)
        weights[c] = select(c > left || takes_left, -tau * sum_across(Team{}, Height, weights[c]), T{});
    }
    each([&](int r, int c) {
      if (r >= top && c >= left) a_[r][c] = multiply_add(v[r], weights[c], a_[r][c]);
    });
  }

  /// The diagonal of register column c passes through the register rows from top(c) to bottom(c).
  GABBRO_INLINE static constexpr int top(int c) { return c * kGroups / Height; }
  GABBRO_INLINE static constexpr int bottom(int c) {
    return kGroups == 0 ? Rows : ((c + 1) * kGroups - 1) / Height;
  }
  [[nodiscard]] GABBRO_INLINE bool is_in_tail(int r, int c, int k) const {
    return r > bottom(c) || row(r) > k;
  }
  [[nodiscard]] GABBRO_INLINE bool is_head(int r, int c, int k) const {
    return r <= bottom(c) && row(r) == k;
  }

  /// Calls f(r, entry, is_in_tail) for the part of register column c that step k may reach.
  template <class F>
  GABBRO_INLINE void each_row(int k, int c, F f) {
    GABBRO_UNROLL
    for (int r = 0; r < Rows; ++r) {
      if (r >= top(c)) f(r, a_[r][c], is_in_tail(r, c, k));
    }
  }

  /// Turns the owners' register column c, which is column k, into beta and v. They get tau.
  GABBRO_INLINE T make_reflector(int k, int c, bool owns) {
    T head{};
    R squares = 0;
    each_row(k, c, [&](int r, T x, bool in_tail) {
      head = select(is_head(r, c, k), x, head);
      squares = add_square(select(in_tail, x, T{}), squares);
    });
    head = from_group(head, (k + padding_) & (Height - 1));
    squares = sum_across(Team{}, Height, squares);
    R scale = 1;
    if (Lanes::any(owns & Reflector<T>::needs_care(head, squares, k < rows_ - 1))) {
      scale = owns ? Reflector<T>::scale_for(head, squares) : 1;
      squares = 0;
      each_row(k, c, [&](int /*r*/, T& x, bool in_tail) {
        squares += in_tail ? Reflector<T>::careful_square(x, scale) : 0;
        x = select(in_tail, x * scale, x);
      });
      squares = sum_across(Team{}, Height, squares);
    }
    const auto H = Reflector<T>::of(head, squares, scale);
    const T factor = select(owns, H.to_vector, from_real<T>(1));
    each_row(k, c, [&](int r, T& x, bool in_tail) {
      x = select(in_tail, x * factor, select(owns && is_head(r, c, k), from_real<T>(H.beta), x));
    });
    return H.tau;
  }

  /// Step k, whose column is register column c of group `owner`.
  template <class View, class Scalars>
  GABBRO_INLINE void eliminate(View A, Scalars scalars, int k, int c, int owner) {
    const bool owns = group() == owner;
    T tau{};
    if (Team::kLanes > 0 || static_cast<unsigned>(owner - first_group_of_warp()) < kGroupsInWarp) {
      tau = make_reflector(k, c, owns);
      if (owns && own_lane() == 0) scalars.set(k, 0, tau);
      // Other warps get the reflector through the matrix itself.
      GABBRO_UNROLL
      for (int r = 0; r < Rows; ++r) {
        if (Team::kLanes == 0 && r >= top(c) && owns && is_in_tail(r, c, k) && row(r) < rows_)
          A.set(row(r), k, a_[r][c]);
      }
    }
    const auto from_owner = [&](T x) {
      return kGroups == 1 ? x : Lanes::from_rank(x, owner * Height + own_lane());
    };
    if constexpr (Team::kLanes == 0) Team::sync();
    T v[Rows] = {};
    GABBRO_UNROLL
    for (int r = 0; r < Rows; ++r) {
      if (r < top(c)) continue;
      const T fixed = from_real<T>(is_head(r, c, k) ? 1 : 0);
      if constexpr (Team::kLanes > 0) {
        v[r] = select(is_in_tail(r, c, k), from_owner(a_[r][c]), fixed);
      } else {
        v[r] = is_in_tail(r, c, k) && row(r) < rows_ ? A.get(row(r), k) : fixed;
      }
    }
    tau = Team::kLanes > 0 ? from_owner(tau) : scalars.get(k, 0);
    update(v, conj_if(true, tau), top(c), kGroups == 1 ? c + 1 : c, kGroups == 1 || group() > owner);
  }

  T a_[Rows][Cols];
  int rows_;
  int cols_;
  int padding_;
};

/// How a team holds a strip of a matrix with these bounds, of which the columns' may be 0 for none.
template <class Team, class T, int MostRows, int MostCols>
struct StripShape {
  /// The least that the team can have.
  static constexpr int kThreads = larger(Team::kThreads, LanesOf<Team>::kLanes);

  /// Groups grow until a thread has at most 8 rows, and while that leaves one for each column.
  GABBRO_INLINE static constexpr int height() {
    const int most = smaller(LanesOf<Team>::kLanes, 2 * MostRows - 1);
    const int spare = MostCols == 0 ? 0 : kThreads / larger(MostCols, 1);
    int lanes = 1;
    while (2 * lanes <= most && (8 * lanes < MostRows || 2 * lanes <= spare)) lanes *= 2;
    return lanes;
  }
  static constexpr int kHeight = height();
  static constexpr int kRows = larger(1, (MostRows + kHeight - 1) / kHeight);
  static constexpr int kGroups = kThreads / kHeight;
  static constexpr int kMostCols =
      kRows <= 8 ? smaller(36 / kRows, 6) : larger(1, 256 / kRows / int{sizeof(T)});
  static constexpr int kCols =
      MostCols == 0 ? kMostCols : smaller(kMostCols, (MostCols + kGroups - 1) / kGroups);

  static constexpr bool kFits = MostRows != 0 && kRows <= 16;
  static constexpr bool kHoldsAllColumns = MostCols != 0 && MostCols <= kGroups * kCols;
  using Strip = ColumnStrip<Team, T, kHeight, kRows, kCols>;
};

template <class Team, class View, int MostCols = kBound<typename View::ColCount>>
using StripShapeOf = StripShape<Team, typename View::Value, kBound<typename View::RowCount>, MostCols>;

}  // namespace gabbro::device::detail
