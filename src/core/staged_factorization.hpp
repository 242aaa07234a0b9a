#pragma once

#include <functional>

#include "core/cyclic.hpp"
#include "core/factorization.hpp"

namespace gabbro {

/// A factorisation that has taken its workspace. Calling it factors the matrix, and returns finished.
using PreparedFactorization = std::move_only_function<FactorResult()>;

/// A factorisation that can start before all of its columns are there. It takes its workspace when it is
/// made, and serves one matrix after another. Cholesky's matrix is a lower trapezoid.
template <Scalar T>
class StagedFactorization {
 public:
  StagedFactorization() = default;
  StagedFactorization(const StagedFactorization&) = delete;
  StagedFactorization& operator=(const StagedFactorization&) = delete;
  virtual ~StagedFactorization() = default;

  /// Turns to a matrix on the first owners' devices, which is what remains after `offset` steps. Its pivots
  /// or reflectors' scalars go that far into the array, and the pivots count from its own first row.
  virtual void start(const CyclicMatrix<T>& A, Index offset) = 0;

  /// Factors the columns up to `end`, which have caught up. Returns finished, with the result since `start`.
  virtual FactorResult factor_through(Index end, const StepObserver& observer) = 0;

  /// Queues all the steps so far for some later columns. `factors` is an owner's copy of the steps' columns,
  /// in the rows of `columns`. The work ends on that owner's bulk queue.
  virtual void catch_up(int owner, ConstView<T> factors, MatrixView<T> columns) = 0;
};

}  // namespace gabbro
