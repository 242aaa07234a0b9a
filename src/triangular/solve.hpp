#pragma once

#include "core/view.hpp"
#include "runtime/queue.hpp"

namespace gabbro {

/// B = inverse(A) * B, with most of the arithmetic in matrix products. The backward error is that of
/// substitution whatever A's condition.
template <Scalar T>
void solve_triangular(Queue& queue, TriangularView<T> A, MatrixView<T> B);

}  // namespace gabbro
