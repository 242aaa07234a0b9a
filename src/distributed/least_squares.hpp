#pragma once

#include <limits>

#include "distributed/qr.hpp"
#include "distributed/substitution.hpp"
#include "magmablas/entry_map.hpp"

namespace gabbro::distributed {

/// LAPACK's gels on a grid. A wide matrix is factored as its adjoint, of which each rank makes its own part.
template <Scalar T>
class GridLeastSquares {
 public:
  /// Takes the workspace. B has as many rows as the longer side of A.
  GridLeastSquares(Site site, const Matrix<T>& A, const Matrix<T>& B)
      : queue_(site.context.critical()),
        grid_(site.grid),
        sizes_(site.context.mirrored<double>(std::max(A.local.cols(), B.local.cols()))),
        A_(A),
        B_(B),
        tall_(is_wide() ? Matrix<T>{A.cols, A.rows,
                                    site.context.matrix<T>(Memory::kDevice, A.local.cols(), A.local.rows())}
                        : A),
        tau_(static_cast<std::size_t>(tall_.cols.size)),
        qr_(site, tall_, tau_),
        Q_(site, tall_, Side::kLeft, B),
        R_(site, tall_.some_rows(tall_.cols.all()), B.cols.size) {}

  /// Returns the place of a zero on R's diagonal, which leaves B as it was; or 0. As in LAPACK, an A near
  /// overflow or underflow is scaled, and its factors stay so.
  Index solve(bool adjoined) {
    const int a_exponent = exponent_to_safety(A_);
    scale(A_, a_exponent);
    if (is_wide()) operations<T>().copy(queue_, adjoint(A_.local), tall_.local, nullptr);
    qr_.run();
    if (is_wide()) operations<T>().copy(queue_, adjoint(tall_.local), A_.local, nullptr);
    if (const Index info = R_.first_zero(); info != 0) return info;

    const auto [top_rows, other_rows] = B_.rows.all().split_after(tall_.cols.size);
    const Matrix<T> top = B_.some_rows(top_rows);
    const Matrix<T> rest = B_.some_rows(other_rows);
    const bool least_norm = adjoined != is_wide();
    const int b_exponent = exponent_to_safety(least_norm ? top : B_);
    scale(B_, b_exponent);
    const FactorSolve with_r{Triangle::kUpper, Diagonal::kStored,
                             least_norm ? Transposition::kAdjoint : Transposition::kNone};
    if (!least_norm) Q_.apply(tau_.data(), true);
    R_.solve({&with_r, 1}, top);
    if (least_norm) {
      map_entries(queue_, {.matrices = {rest.local, rest.local}, .read = Band::none()});
      Q_.apply(tau_.data(), false);
    }
    scale(top, a_exponent - b_exponent);
    scale(rest, (least_norm ? a_exponent : 0) - b_exponent);
    return 0;
  }

 private:
  /// The power of two that brings the largest entry near 1, or 0 if it is far enough from the ends of the
  /// range.
  int exponent_to_safety(const Matrix<T>& A) {
    const Range cols{0, A.local.empty() ? 0 : A.local.cols()};
    if (!cols.empty())
      refinement_operations<T>().run(queue_, steps::Measure{A.local, steps::Gauge::kLargest, sizes_.device},
                                     cols.size());
    queue_.copy<double>(sizes_.device.rows(cols), sizes_.host.rows(cols));
    queue_.sync();
    Index negated = INT64_MAX;
    for (Index col = 0; col < cols.size(); ++col) {
      if (const double size = sizes_.host(col, 0); size > 0)
        negated = std::min<Index>(negated, -std::ilogb(std::min(size, DBL_MAX)));
    }
    grid_.communicator->take_least({&negated, 1});
    using Limits = std::numeric_limits<Real<T>>;
    const bool is_safe =
        negated == INT64_MAX || std::abs(negated) < Limits::max_exponent - 2 * Limits::digits;
    return is_safe ? 0 : static_cast<int>(negated);
  }

  /// In three steps, since the whole factor can overflow.
  void scale(const Matrix<T>& A, int exponent) {
    for (int left = 3; exponent != 0; exponent -= exponent / left--)
      map_entries(queue_, {.matrices = {A.local, A.local}, .alpha = {std::ldexp(1.0, exponent / left), 0}});
  }

  [[nodiscard]] bool is_wide() const { return A_.rows.size < A_.cols.size; }

  Queue& queue_;
  const Grid& grid_;
  Mirrored<double> sizes_;
  Matrix<T> A_;
  Matrix<T> B_;
  Matrix<T> tall_;
  std::vector<T> tau_;
  GridQr<T> qr_;
  GridOrthogonal<T> Q_;
  Substitution<T> R_;
};

}  // namespace gabbro::distributed
