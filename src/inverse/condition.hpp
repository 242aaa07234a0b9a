#pragma once

// Estimates of the reciprocal of a condition number, from at most ten solves with one column. They are
// seldom more than three times too large and, but for rounding, never too small. A solve that does not stay
// finite gives 0.

#include <optional>
#include <span>

#include "magmablas/refinement_operations.hpp"
#include "runtime/context.hpp"

namespace gabbro {

/// In device memory.
template <Scalar T>
struct PackedFactors {
  MatrixView<const T> entries;
  /// The one that holds a Cholesky factor; none for LU.
  std::optional<Triangle> triangle{};
};

/// In the 1-norm, for op(A), whose norm is `norm`.
template <Scalar T>
double estimate_rcond(Context& context, PackedFactors<T> factors, Transposition op, double norm);

/// In the 1-norm, for A with its rows and then its columns scaled to a largest entry of 1. Only LU reads
/// `pivots`.
template <Scalar T>
double balanced_rcond(Context& context, SystemMatrix<T> A, PackedFactors<T> factors,
                      std::span<const magma_int_t> pivots);

}  // namespace gabbro
