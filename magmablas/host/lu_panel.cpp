#include "magmablas/host/lu_panel.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "magmablas/host/blas.hpp"
#include "magmablas/host/panel_steps.hpp"
#include "magmablas/host/panel_tuning.hpp"
#include "magmablas/host/thread_team.hpp"

namespace gabbro::cpu {
namespace {

/// A row's entries in the columns of a leaf.
template <Scalar T>
using LeafRow = std::array<T, PanelTuning::kWidestLeaf>;

/// What a member tells the others at each step: all that they need to swap rows without meeting again.
template <Scalar T>
struct Candidate {
  Largest largest;
  LeafRow<T> row;
  /// Filled in by the owner of the diagonal entry's row.
  LeafRow<T> displaced;
  bool owns_diagonal;
};

/// One member's part in Toledo's recursion. It keeps the same rows throughout, so they stay in its caches;
/// swaps and triangular solves are shared out by columns.
template <Scalar T>
class LuMember {
 public:
  using Seat = typename Meeting<Candidate<T>>::Seat;

  LuMember(MatrixView<T> A, int* pivots, Index offset, Member member, Seat seat)
      : A_(A), pivots_(pivots), offset_(offset), member_(member), seat_(seat) {}

  /// Returns LAPACK's info.
  Index run() {
    factor(A_.all_cols());
    return info_;
  }

 private:
  /// On return the others may still be swapping rows in these columns, unless they are one leaf.
  void factor(Range columns) {
    if (columns.size() <= leaf_width_) {
      factor_leaf(columns);
      return;
    }
    const auto [left, right] = columns.halve(leaf_width_);
    factor(left);
    swap_rows(left, member_.share(right));
    if (left.size() > leaf_width_) seat_.meet();
    solve_unit_lower(left, member_.share(right));
    seat_.meet();
    const Range rows = own_rows_from(left.end);
    subtract_member_product<T>(A_(rows, left), A_(left, right), A_(rows, right));
    factor(right);
    swap_rows(right, member_.share(left));
  }

  /// Crout's order: a column is brought up to date only when its turn comes.
  void factor_leaf(Range leaf) {
    std::array<LeafRow<T>, PanelTuning::kWidestLeaf>
        u_columns;  // Every member works out the leaf's U for itself.
    for (Index k = leaf.begin; k < leaf.end; ++k) {
      const Index step = k - leaf.begin;
      const Range rows = own_rows_from(k);
      subtract_combination<T>(A_(rows, {leaf.begin, k}), u_columns[step].data(), A_(rows, {k, k + 1}));

      LeafRow<T> row = take_pivot_row(leaf, k);
      for (Index j = step + 1; j < leaf.size(); ++j) {
        u_columns[j][step] = row[j] -= dot(row.data(), 1, u_columns[j].data(), step);
      }
      if (owns(k)) write_row(k, leaf, row);
      if (row[step] != T{0}) {
        divide(A_(own_rows_from(k + 1), {k, k + 1}), row[step]);
      } else if (info_ == 0) {
        info_ = k + 1;
      }
    }
    seat_.meet();
  }

  /// Agrees on step k's pivot, puts row k in the pivot row's place, and returns the pivot row.
  LeafRow<T> take_pivot_row(Range leaf, Index k) {
    Candidate<T>& ours = seat_.outgoing();
    const Largest largest = own_best(k);
    ours.largest = largest;
    ours.owns_diagonal = owns(k);
    if (largest.size >= 0) read_row(largest.row, leaf, ours.row);
    if (owns(k)) read_row(k, leaf, ours.displaced);
    seat_.meet();

    const Candidate<T>* best = &seat_.from(0);
    for (int rank = 1; rank < member_.count; ++rank) {
      if (seat_.from(rank).largest.size > best->largest.size) best = &seat_.from(rank);
    }
    const Index pivot = best->largest.row;
    if (pivots_ != nullptr && member_.rank == 0) pivots_[k] = static_cast<int>(offset_ + pivot);
    if (owns(pivot)) {
      int rank = 0;
      while (!seat_.from(rank).owns_diagonal) ++rank;
      write_row(pivot, leaf, seat_.from(rank).displaced);
    }
    return best->row;
  }

  [[nodiscard]] Largest own_best(Index k) const {
    // In LAPACK's search nothing beats a NaN that comes first.
    if (owns(k) && (pivots_ == nullptr || find_largest<T>(A_({k, k + 1}, {k, k + 1})).size < 0)) {
      return {std::numeric_limits<double>::infinity(), k};
    }
    if (pivots_ == nullptr) return {};
    const Range rows = own_rows_from(k);
    const Largest found = find_largest<T>(A_(rows, {k, k + 1}));
    return {found.size, rows.begin + found.row};
  }

  void swap_rows(Range steps, Range columns) {
    if (pivots_ == nullptr) return;
    for (Index j = columns.begin; j < columns.end; ++j) {
      // The pivot rows are in other cores' caches, so the next column's are fetched meanwhile.
      T* const column = &A_(0, j);
      const T* const next = &A_(0, std::min(j + 1, columns.end - 1));
      for (Index k = steps.begin; k < steps.end; ++k) {
        const Index pivot = pivots_[k] - offset_;
        __builtin_prefetch(next + pivot, 1);
        std::swap(column[k], column[pivot]);
      }
    }
  }

  void solve_unit_lower(Range steps, Range columns) {
    if (steps.size() > leaf_width_) {
      const auto [first, second] = steps.halve(leaf_width_);
      solve_unit_lower(first, columns);
      subtract_member_product<T>(A_(second, first), A_(first, columns), A_(second, columns));
      solve_unit_lower(second, columns);
      return;
    }
    for (Index k = steps.begin + 1; k < steps.end; ++k) {
      for (Index j = columns.begin; j < columns.end; ++j) {
        A_(k, j) -= dot(&A_(k, steps.begin), A_.ld(), &A_(steps.begin, j), k - steps.begin);
      }
    }
  }

  static T dot(const T* x, Index x_stride, const T* y, Index count) {
    T sum = 0;
    for (Index i = 0; i < count; ++i) sum += x[i * x_stride] * y[i];
    return sum;
  }

  void read_row(Index i, Range leaf, LeafRow<T>& row) const {
    for (Index j = 0; j < leaf.size(); ++j) row[j] = A_(i, leaf.begin + j);
  }
  void write_row(Index i, Range leaf, const LeafRow<T>& row) {
    for (Index j = 0; j < leaf.size(); ++j) A_(i, leaf.begin + j) = row[j];
  }

  [[nodiscard]] bool owns(Index row) const { return own_rows_.begin <= row && row < own_rows_.end; }
  [[nodiscard]] Range own_rows_from(Index row) const {
    return {std::clamp(row, own_rows_.begin, own_rows_.end), own_rows_.end};
  }

  MatrixView<T> A_;
  int* pivots_;
  Index offset_;
  Member member_;
  Seat seat_;
  /// Whole cache lines, and whole tiles of BLAS's kernels.
  Range own_rows_ = member_.share(A_.all_rows(), 256 / sizeof(T));
  Index leaf_width_ = panel_tuning().lu_leaf;
  Index info_ = 0;
};

}  // namespace

template <Scalar T>
Index factor_lu_panel(MatrixView<T> A, int* pivots, Index offset) {
  constexpr Index kLeafWorkPerEntry =
      128;  // The leaves are bound by memory, not by their few multiplications.
  const int threads = panel_tuning().threads_for(A.rows() * A.cols() * (A.cols() + kLeafWorkPerEntry));
  return run_with_meeting<Candidate<T>>(
      threads, [&](Member member, auto seat) { return LuMember<T>(A, pivots, offset, member, seat).run(); });
}

template <Scalar T>
Index factor_lu(MatrixView<T> A, std::span<int> pivots) {
  const auto [steps, beyond] = A.all_cols().split_after(A.rows());
  const Index info = factor_lu_panel(A.cols(steps), pivots.empty() ? nullptr : pivots.data(), 0);
  if (!pivots.empty()) swap_rows(A.cols(beyond), pivots.data(), steps);
  substitute(lower(A(steps, steps), Diagonal::kUnit), A(steps, beyond));
  for (int& pivot : pivots) ++pivot;
  return info;
}

#define GABBRO_INSTANTIATE(T)                                    \
  template Index factor_lu_panel<T>(MatrixView<T>, int*, Index); \
  template Index factor_lu<T>(MatrixView<T>, std::span<int>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cpu
