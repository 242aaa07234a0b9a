#pragma once

#include <optional>
#include <span>

#include "core/factorization.hpp"
#include "magmablas/refinement_operations.hpp"
#include "runtime/context.hpp"

namespace gabbro {

/// op(A) * X = B, in device memory.
template <Scalar T>
struct LinearSystem {
  MatrixView<const T> A;
  MatrixView<const T> B;
  /// The triangle that holds a positive definite A; none for a general one.
  std::optional<Triangle> triangle{};
  Transposition op = Transposition::kNone;

  [[nodiscard]] Index order() const { return A.rows(); }
  [[nodiscard]] SystemMatrix<T> matrix() const {
    return {triangle == Triangle::kUpper ? adjoint(A) : apply(op, A), triangle.has_value()};
  }
};

/// Solves by LU or Cholesky in T's own precision. `factors` holds A, and gets the factors; a general A needs
/// `pivots`. X, in device memory, may be B, and is written only if the result's info is 0.
template <Scalar T>
FactorResult solve_directly(Context& context, const LinearSystem<T>& system, MatrixView<T> factors,
                            std::span<magma_int_t> pivots, MatrixView<T> X);

/// The same on a copy of A, which may be in host memory. Also gives the factors.
template <Scalar T>
std::pair<FactorResult, MatrixView<T>> solve_in_copy(Context& context, const LinearSystem<T>& system,
                                                     std::span<magma_int_t> pivots, MatrixView<T> X);

/// The largest componentwise backward error of a solution.
template <Scalar T>
double backward_error(Context& context, const LinearSystem<T>& system, ConstView<T> X);

}  // namespace gabbro
