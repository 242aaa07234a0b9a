#pragma once

#include <optional>
#include <span>

#include "lu/row_permuter.hpp"
#include "runtime/timeline.hpp"
#include "triangular/solve.hpp"

namespace gabbro {

/// Solves with LU factors. It takes its workspace when it is made, so that a driver can have all of its
/// memory before it overwrites the matrix.
template <Scalar T>
class LuSolver {
 public:
  /// `pivots` is where factor_lu's will be by the time of solve; B is in device memory.
  LuSolver(Context& context, std::span<const magma_int_t> pivots, MatrixView<T> B)
      : queue_(context.critical()), pivots_(pivots), B_(B) {
    if (!pivots.empty()) permuter_.emplace(context, B.rows(), B.cols(), 1);
  }

  /// Queues B = inverse(op(A)) * B, given A's factors. Call it once.
  void solve(Transposition op, ConstView<T> factors) {
    const TriangularView<T> L = apply(op, lower(factors, Diagonal::kUnit));
    const TriangularView<T> U = apply(op, upper(factors));
    if (op == Transposition::kNone) {
      permute(/*inverse=*/false);
      solve_with(L);
      solve_with(U);
    } else {
      solve_with(U);
      solve_with(L);
      permute(/*inverse=*/true);
    }
  }

 private:
  void permute(bool inverse) {
    if (permuter_) permuter_->permute(B_, pivots_, 0, inverse);
  }

  void solve_with(TriangularView<T> factor) {
    const Span span(queue_, "triangular solve");
    solve_triangular(queue_, factor, B_);
  }

  Queue& queue_;
  std::span<const magma_int_t> pivots_;
  MatrixView<T> B_;
  std::optional<RowPermuter<T>> permuter_;
};

}  // namespace gabbro
