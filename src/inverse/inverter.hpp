#pragma once

#include <span>

#include "magmablas/update.hpp"

namespace gabbro {

/// Inverts a square matrix in device memory in place, on the context's critical queue. Its workspace, two
/// block columns, is all taken before A is written.
///
/// An inverse X comes from substitution in X * A = I, so as in LAPACK the left residual is small whatever A's
/// condition (Du Croz and Higham, "Stability of methods for matrix inversion", 1992).
template <Scalar T>
class Inverter {
 public:
  Inverter(Context& context, MatrixView<T> A);

  // These return LAPACK's info: 0, or the first zero on the diagonal, counted from 1. A is then unchanged.
  [[nodiscard]] Index invert_triangle(Triangle triangle, Diagonal diagonal);
  [[nodiscard]] Index invert_from_cholesky(Triangle triangle);
  [[nodiscard]] Index invert_from_lu(std::span<const magma_int_t> pivots);

  /// Overwrites a triangle with that of L^H * L or U * U^H.
  void multiply_by_adjoint(Triangle triangle);

 private:
  /// A block column that a product reads.
  struct Panel {
    MatrixView<T> values;
    StagingBuffer<T> staging;
  };

  Panel take_panel();
  void solve_with_unit_lower();

  Context& context_;
  Queue& queue_;
  MatrixView<T> A_;
  Index block_;
  Index product_block_;
  Panel left_;
  Panel right_;
};

}  // namespace gabbro
