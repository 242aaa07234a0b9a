#pragma once

#include <optional>
#include <span>

#include "lu/row_permuter.hpp"
#include "runtime/timeline.hpp"
#include "triangular/factor_solves.hpp"
#include "triangular/solve.hpp"

namespace gabbro {

/// Solves with LU factors. It takes its workspace when it is made, so that a driver can have all of its
/// memory before it overwrites the matrix.
template <Scalar T>
class LuSolver {
 public:
  /// `pivots` is where factor_lu's will be by the time of solve; X is in device memory.
  LuSolver(Context& context, std::span<const magma_int_t> pivots, MatrixView<T> X)
      : queue_(context.critical()), pivots_(pivots), X_(X) {
    if (!pivots.empty()) permuter_.emplace(context, X.rows(), X.cols(), 1);
  }

  /// Queues X = inverse(op(A)) * B, given A's factors. B is X or does not overlap it. Call it once.
  void solve(Transposition op, ConstView<T> factors, ConstView<T> B) {
    const bool transposes = op != Transposition::kNone;
    if (permuter_ && !transposes) {
      permuter_->permute(B, X_, pivots_, 0, /*inverse=*/false);
    } else if (B.data() != X_.data()) {
      queue_.copy<T>(B, X_);
    }
    for (const FactorSolve& factor : lu_solves(op)) {
      const Span span(queue_, "triangular solve");
      solve_triangular(queue_, factor.view<T>(factors), X_);
    }
    if (permuter_ && transposes) permuter_->permute(X_, X_, pivots_, 0, /*inverse=*/true);
  }
  void solve(Transposition op, ConstView<T> factors) { solve(op, factors, X_); }

 private:
  Queue& queue_;
  std::span<const magma_int_t> pivots_;
  MatrixView<T> X_;
  std::optional<RowPermuter<T>> permuter_;
};

}  // namespace gabbro
