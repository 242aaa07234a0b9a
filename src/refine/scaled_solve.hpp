#pragma once

#include "cholesky/solve.hpp"
#include "magmablas/refinement_operations.hpp"
#include "runtime/timeline.hpp"
#include "triangular/solve.hpp"

namespace gabbro {

template <Scalar T>
using Single = std::conditional_t<ComplexScalar<T>, std::complex<float>, float>;

/// What happens to the rows of the right-hand sides before the triangular solves, or of the solutions after.
struct RowChange {
  steps::Scales scales{};
  steps::RowOrder order{};
};

/// A solve with factors of precision S, for right-hand sides of any precision and size.
template <Scalar S>
struct ScaledSolve {
  RowChange before;
  TriangularView<S> first;
  TriangularView<S> second;
  RowChange after;

  /// For op(A), where P * R * A * C = L * U. `order` is permutation_of's for `op`.
  static ScaledSolve of_lu(Transposition op, ConstView<S> factors, const int* order, steps::Scales R = {},
                           steps::Scales C = {}) {
    const TriangularView<S> L = apply(op, lower(factors, Diagonal::kUnit));
    const TriangularView<S> U = apply(op, upper(factors));
    if (op == Transposition::kNone) return {{R, {order}}, L, U, {C}};
    return {{C}, U, L, {R, {order}}};
  }

  /// For A, where D * A * D has this Cholesky factor.
  static ScaledSolve of_cholesky(Triangle triangle, ConstView<S> factor, steps::Scales D) {
    const TriangularView<S> L = lower_factor<S>(triangle, factor);
    return {{D}, L, adjoint(L), {D}};
  }

  /// `work` has B's shape, and `gains` room for a number for each column.
  void run(Queue& queue, steps::Columns B, steps::Columns X, steps::Write write, MatrixView<S> work,
           double* gains) const {
    const RefinementOperations<S>& ops = refinement_operations<S>();
    const Span span(queue, "triangular solve");
    ops.run(queue, steps::Normalize{B, before.scales, before.order, work, gains}, work.cols());
    solve_triangular(queue, first, work);
    solve_triangular(queue, second, work);
    ops.run(queue, steps::Restore{work, X, write, after.order, after.scales, {gains}}, work.cols());
  }
};

}  // namespace gabbro
