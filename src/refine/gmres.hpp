#pragma once

#include <functional>

#include "refine/residuals.hpp"

namespace gabbro {

/// Queues X = inverse(A) * B, or X += that, approximately.
template <class T>
using Correction = std::function<void(ConstView<T> B, MatrixView<T> X, steps::Write write)>;

/// Flexible GMRES, preconditioned from the right, for a few independent columns in step. Solves in a low
/// precision are not one linear map, so the preconditioned vectors are kept too.
template <Scalar T>
class Gmres {
 public:
  /// `weights` scale the rows in the norm that is minimised.
  Gmres(Context& context, const Residuals<T>& residuals, steps::Scales weights, Index rows,
        Index most_columns, Index most_steps);

  /// One cycle for A * X = B, until each column's residual has shrunk by its factor in `reductions`. After
  /// each step, `goes_on` hears how many times too large the worst one still is. The host waits once a step.
  void solve(const Correction<T>& precondition, ConstView<T> B, MatrixView<T> X, steps::Write write,
             std::span<const double> reductions, const std::function<bool(double)>& goes_on);

 private:
  using Coefficients = MatrixView<std::complex<double>>;

  const RefinementOperations<T>& ops_ = refinement_operations<T>();
  Queue& queue_;
  const Residuals<T>& residuals_;
  steps::Scales weights_;
  Index most_steps_;
  MatrixView<T> basis_;
  MatrixView<T> directions_;
  /// For each column, the length of B and then the latest column of H; in the end, the directions' shares.
  Coefficients on_device_;
  Coefficients on_host_;
};

}  // namespace gabbro
