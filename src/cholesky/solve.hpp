#pragma once

#include "core/view.hpp"
#include "runtime/timeline.hpp"
#include "triangular/factor_solves.hpp"
#include "triangular/solve.hpp"

namespace gabbro {

/// Queues B = inverse(A) * B, given A's Cholesky factor in one triangle.
template <Scalar T>
void solve_cholesky(Queue& queue, Triangle triangle, ConstView<T> factor, MatrixView<T> B) {
  const Span span(queue, "triangular solve");
  for (const FactorSolve& solve : cholesky_solves(triangle))
    solve_triangular(queue, solve.view<T>(factor), B);
}

}  // namespace gabbro
