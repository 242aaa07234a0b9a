#pragma once

#include "qr/orthogonal.hpp"
#include "triangular/diagonal.hpp"
#include "triangular/solve.hpp"

namespace gabbro {

/// Solves with the QR factors of a matrix with at least as many rows as columns, on the critical queue. It
/// takes its workspace when it is made.
template <Scalar T>
class LeastSquaresSolver {
 public:
  /// `factors` and B are in device memory, and have the same rows.
  LeastSquaresSolver(Context& context, ConstView<T> factors, MatrixView<T> B)
      : queue_(context.critical()),
        R_(upper(factors.rows(factors.all_cols()))),
        B_(B),
        Q_(context, factors, B.cols()),
        diagonal_(context.matrix<T>(Memory::kPinned, R_.order(), 1)) {}

  /// Overwrites B's first rows with the X that minimises |A * X - B|; or, if `adjoined`, all of B with the
  /// least X for which A^H * X is its first rows. Returns LAPACK's info: the place of a zero on R's diagonal,
  /// which leaves B as it was.
  Index solve(const T* tau, bool adjoined) {
    const auto [top, rest] = B_.all_rows().split_after(R_.order());
    if (const Index info = first_zero_on_diagonal<T>(queue_, R_.matrix, diagonal_); info != 0) return info;

    Q_.take_scalars(tau);
    if (adjoined) {
      solve_triangular(queue_, adjoint(R_), B_.rows(top));
      if (!rest.empty()) refinement_operations<T>().run(queue_, steps::Fill{B_.rows(rest), 0}, B_.cols());
      Q_.apply(Side::kLeft, false, B_);
    } else {
      Q_.apply(Side::kLeft, true, B_);
      solve_triangular(queue_, R_, B_.rows(top));
    }
    return 0;
  }

 private:
  Queue& queue_;
  TriangularView<T> R_;
  MatrixView<T> B_;
  Orthogonal<T> Q_;
  MatrixView<T> diagonal_;
};

}  // namespace gabbro
