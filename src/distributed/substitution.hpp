#pragma once

#include "core/tuning.hpp"
#include "distributed/mover.hpp"
#include "magmablas/refinement_operations.hpp"
#include "triangular/diagonal.hpp"
#include "triangular/factor_solves.hpp"
#include "triangular/solve.hpp"

namespace gabbro::distributed {

/// Solves with the triangles of some factors, on the critical queue. The factors stay where they are, and
/// every rank has a strip of the right-hand sides, so those may come from any layout.
template <Scalar T>
class Substitution {
 public:
  /// Takes the workspace, for up to so many right-hand sides.
  Substitution(Site site, const Matrix<T>& factors, Index columns)
      : factors_(factors),
        is_alone_(site.grid.size() == 1),
        block_(std::clamp<Index>(order(), 1, tuning<T>().grid_solve_block)),
        width_(std::clamp<Index>(columns, 1, tuning<T>().grid_solve_block)),
        mover_(site, site.context.critical(), std::max(order(), block_), std::max(block_, width_), sizeof(T)),
        strip_(site.context.matrix<T>(Memory::kDevice, order(), width_)),
        owed_(site.context.matrix<T>(Memory::kDevice, std::max(factors.local.rows(), factors.local.cols()),
                                     width_)),
        share_(site.context.matrix<T>(Memory::kDevice, block_, width_)),
        diagonal_(site.context.matrix<T>(Memory::kDevice, block_, block_)),
        pinned_(site.context.matrix<T>(Memory::kPinned, block_, 1)) {}

  /// Overwrites B. The orders are as RowMoves::from, for its rows before the solves and after them.
  void solve(std::span<const FactorSolve> solves, const Matrix<T>& B, std::span<const int> before = {},
             std::span<const int> after = {}) {
    if (is_alone_ && before.empty() && after.empty()) {
      for (const FactorSolve& one : solves) solve(one, B.local);
      return;
    }
    for (const Range cols : pieces(B.cols.all(), width_)) {
      const MatrixView<T> X = strip_.cols({0, cols.size()});
      mover_.move(B.some_cols(cols), whole(X), {before});
      for (const FactorSolve& one : solves) solve(one, X);
      mover_.move(whole(X), B.some_cols(cols), {after});
    }
  }

  /// For a strip that every rank has, of at most grid_solve_block columns.
  void solve(const FactorSolve& which, MatrixView<T> X) {
    if (X.empty()) return;
    Queue& queue = mover_.queue();
    if (is_alone_) return solve_triangular(queue, which.view<T>(factors_.local), X);
    const RefinementOperations<T>& ops = refinement_operations<T>();
    const Matrix<T> A = apply(which.op, factors_);
    const Triangle triangle = which.view<T>(factors_.local).triangle;
    const bool forward = triangle == Triangle::kLower;
    // What this rank's entries of A have still to add to its rows of X.
    const Matrix<T> owed = laid_in(owed_, A.rows, X.cols());
    ops.run(queue, steps::Fill{owed.local, 0}, X.cols());

    for (const Range block : (forward ? pieces : pieces_from_last)(X.all_rows(), block_)) {
      if (block.size() < order()) {
        const Matrix<T> due = owed.some_rows(block);
        const MatrixView<T> sum = share_({0, block.size()}, X.all_cols());
        ops.run(queue, steps::Embed{due.local, due.rows.held, sum}, X.cols());
        mover_.add_up(Over::kBoth, sum);
        ops.run(queue, steps::Restore{sum, X.rows(block), steps::Write::kAdd}, X.cols());
      }
      solve_triangular<T>(queue, {fetch_diagonal(A, block), triangle, which.diagonal}, X.rows(block));

      const Range rest = forward ? Range{block.end, order()} : Range{0, block.begin};
      const Matrix<T> solved = laid_in(share_, A.cols.part(block), X.cols());
      mover_.move(whole(X.rows(block)), solved);
      operations<T>().subtract_product(queue, A(rest, block).local, solved.local, owed.some_rows(rest).local);
    }
  }

  /// The place of the first zero on the diagonal, counted from 1, or 0.
  Index first_zero() {
    for (const Range block : pieces(factors_.rows.all(), block_)) {
      const Index zero = first_zero_on_diagonal<T>(mover_.queue(), fetch_diagonal(factors_, block),
                                                   pinned_.rows({0, block.size()}));
      if (zero != 0) return block.begin + zero;
    }
    return 0;
  }

 private:
  [[nodiscard]] Index order() const { return factors_.rows.size; }

  ConstView<T> fetch_diagonal(const Matrix<T>& A, Range block) {
    if (is_alone_) return A(block, block).local;
    const MatrixView<T> square = diagonal_({0, block.size()}, {0, block.size()});
    mover_.move(A(block, block), whole(square));
    return square;
  }

  Matrix<T> factors_;
  /// The only rank solves as one device does.
  bool is_alone_;
  Index block_;
  Index width_;
  Mover mover_;
  MatrixView<T> strip_;
  MatrixView<T> owed_;
  MatrixView<T> share_;
  MatrixView<T> diagonal_;
  MatrixView<T> pinned_;
};

}  // namespace gabbro::distributed
