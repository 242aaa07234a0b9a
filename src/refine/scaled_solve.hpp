#pragma once

#include "magmablas/refinement_operations.hpp"
#include "runtime/timeline.hpp"
#include "triangular/factor_solves.hpp"
#include "triangular/solve.hpp"

namespace gabbro {

/// What happens to the rows of the right-hand sides before the triangular solves, or of the solutions after.
struct RowChange {
  steps::Scales scales{};
  steps::RowOrder order{};
};

/// A solve with factors in one precision, for right-hand sides of any precision and size.
struct ScaledSolve {
  RowChange before;
  std::array<FactorSolve, 2> solves;
  RowChange after;

  /// For op(A), where P * R * A * C = L * U. `order` is permutation_of's for `op`.
  static ScaledSolve of_lu(Transposition op, const int* order, steps::Scales R = {}, steps::Scales C = {}) {
    if (op == Transposition::kNone) return {{R, {order}}, lu_solves(op), {C}};
    return {{C}, lu_solves(op), {R, {order}}};
  }

  /// For A, where D * A * D has a Cholesky factor in this triangle.
  static ScaledSolve of_cholesky(Triangle triangle, steps::Scales D) {
    return {{D}, cholesky_solves(triangle), {D}};
  }

  /// `work` has B's shape, and `gains` room for a number for each column. `substitute` does one of the solves
  /// in `work`.
  template <Scalar S>
  void run_with(Queue& queue, const auto& substitute, steps::Columns B, steps::Columns X, steps::Write write,
                MatrixView<S> work, double* gains) const {
    const RefinementOperations<S>& ops = refinement_operations<S>();
    ops.run(queue, steps::Normalize{B, before.scales, before.order, work, gains}, work.cols());
    for (const FactorSolve& solve : solves) substitute(solve);
    ops.run(queue, steps::Restore{work, X, write, after.order, after.scales, {gains}}, work.cols());
  }

  /// The same with factors on the queue's device.
  template <Scalar S>
  void run(Queue& queue, ConstView<S> factors, steps::Columns B, steps::Columns X, steps::Write write,
           MatrixView<S> work, double* gains) const {
    const Span span(queue, "triangular solve");
    const auto substitute = [&](const FactorSolve& solve) {
      solve_triangular(queue, solve.view<S>(factors), work);
    };
    run_with(queue, substitute, B, X, write, work, gains);
  }
};

}  // namespace gabbro
