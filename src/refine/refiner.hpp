#pragma once

#include <optional>

#include "refine/gmres.hpp"

namespace gabbro {

enum class Iteration : std::uint8_t { kClassical, kGmres, kClassicalThenGmres };

struct IterationOptions {
  Iteration iteration = Iteration::kClassicalThenGmres;
  Index step_limit = 30;
  /// Whether each step's correction is itself improved by a cycle of GMRES.
  bool inner_gmres = false;
};

struct Refinement {
  bool converged = true;
  /// The solves with the factors after the first, for the columns that took the most.
  Index steps = 0;
  /// The largest componentwise backward error.
  double error = 0;
};

/// Turns approximate solves into solutions that meet Residuals' stopping rule.
template <Scalar T>
class Refiner {
 public:
  /// Takes all of its memory. `weights` are the row scales that equilibrate A.
  Refiner(Context& context, const LinearOperator<T>& A, steps::Scales weights, Index columns,
          const IterationOptions& options);

  /// Solves A * X = B, in device memory, and returns finished. It gives up at the first columns that stall.
  /// GMRES is preconditioned by `for_gmres`, which may be the same as `approximate` or a more careful solve.
  Refinement solve(const Correction<T>& approximate, const Correction<T>& for_gmres, ConstView<T> B,
                   MatrixView<T> X);

 private:
  /// Returns the error at which X is left.
  double iterate(const Correction<T>& correct, const Correction<T>& precondition, ConstView<T> B,
                 MatrixView<T> X);

  IterationOptions options_;
  Residuals<T> residuals_;
  std::optional<Gmres<T>> outer_;
  std::optional<Gmres<T>> inner_;
};

}  // namespace gabbro
