#pragma once

#include "distributed/qr.hpp"
#include "distributed/substitution.hpp"

namespace gabbro::distributed {

/// LAPACK's gels on a grid. A wide matrix is factored as its adjoint, of which each rank makes its own part.
template <Scalar T>
class GridLeastSquares {
 public:
  /// Takes the workspace. B has as many rows as the longer side of A.
  GridLeastSquares(Site site, const Matrix<T>& A, const Matrix<T>& B)
      : queue_(site.context.critical()),
        A_(A),
        B_(B),
        tall_(is_wide() ? Matrix<T>{A.cols, A.rows,
                                    site.context.matrix<T>(Memory::kDevice, A.local.cols(), A.local.rows())}
                        : A),
        tau_(static_cast<std::size_t>(tall_.cols.size)),
        qr_(site, tall_, tau_),
        Q_(site, tall_, Side::kLeft, B),
        R_(site, tall_.some_rows(tall_.cols.all()), B.cols.size) {}

  /// Returns the place of a zero on R's diagonal, which leaves B as it was; or 0.
  Index solve(bool adjoined) {
    if (is_wide()) operations<T>().copy(queue_, adjoint(A_.local), tall_.local, nullptr);
    qr_.run();
    if (is_wide()) operations<T>().copy(queue_, adjoint(tall_.local), A_.local, nullptr);
    if (const Index info = R_.first_zero(); info != 0) return info;

    const auto [top, rest] = B_.rows.all().split_after(tall_.cols.size);
    const bool least_norm = adjoined != is_wide();
    const FactorSolve with_r{Triangle::kUpper, Diagonal::kStored,
                             least_norm ? Transposition::kAdjoint : Transposition::kNone};
    if (!least_norm) Q_.apply(tau_.data(), true);
    R_.solve({&with_r, 1}, B_.some_rows(top));
    if (!least_norm) return 0;
    if (const MatrixView<T> zeros = B_.some_rows(rest).local; !zeros.empty())
      refinement_operations<T>().run(queue_, steps::Fill{zeros, 0}, zeros.cols());
    Q_.apply(tau_.data(), false);
    return 0;
  }

 private:
  [[nodiscard]] bool is_wide() const { return A_.rows.size < A_.cols.size; }

  Queue& queue_;
  Matrix<T> A_;
  Matrix<T> B_;
  Matrix<T> tall_;
  std::vector<T> tau_;
  GridQr<T> qr_;
  GridOrthogonal<T> Q_;
  Substitution<T> R_;
};

}  // namespace gabbro::distributed
