#pragma once

// A small system's scaling, single-precision factors and classical refinement, all in one launch.

#include <optional>

#include "runtime/queue.hpp"

namespace gabbro {

inline constexpr int kSmallRefinementOrder = 64;
inline constexpr int kSmallRefinementColumns = 8;

struct SmallRefinementOutcome {
  /// The most of any column. The error is componentwise, and NaN if the factorisation failed.
  int steps;
  double error;
  /// LU's, if the refinement converged.
  int pivots[kSmallRefinementOrder];
};

/// op(A) * X = B in double precision. No view is transposed or conjugated.
template <class T>
struct SmallRefinement {
  MatrixView<const T> A;
  /// The triangle that holds a positive definite A.
  std::optional<Triangle> triangle;
  Transposition op;
  MatrixView<const T> B;
  /// These two are written only if every column reaches the tolerance. X may be B, and `factors` null.
  MatrixView<T> X;
  Single<T>* factors;
  double tolerance;
  /// A column also stops at the first step that does not lessen its error.
  int step_limit;
  /// It may be pinned.
  SmallRefinementOutcome* outcome;
};

template <Scalar T>
void refine_in_one_launch(Queue& queue, const SmallRefinement<T>& system);

namespace cuda {
template <Scalar T>
void refine_in_one_launch(Queue& queue, const SmallRefinement<T>& system);
}  // namespace cuda

}  // namespace gabbro
