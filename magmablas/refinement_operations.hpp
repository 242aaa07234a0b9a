#pragma once

#include "magmablas/step_list.hpp"
#include "runtime/queue.hpp"

namespace gabbro {

/// A matrix, as seen; or the Hermitian one that its lower triangle stands for.
template <class T>
struct SystemMatrix {
  MatrixView<const T> entries;
  bool hermitian = false;
};

/// What refinement asks of a queue, beside the Operations. No view is empty unless it says so.
template <Scalar T>
class RefinementOperations {
 public:
  RefinementOperations() = default;
  RefinementOperations(const RefinementOperations&) = delete;
  RefinementOperations& operator=(const RefinementOperations&) = delete;
  virtual ~RefinementOperations() = default;

  /// R = B - A * X, where an empty B stands for zeros, and from the same pass over A, bounds = |A| * |X|.
  /// A complex bound may be up to 15% too small.
  virtual void residual(Queue& queue, SystemMatrix<T> A, ConstView<T> X, ConstView<T> B, MatrixView<T> R,
                        MatrixView<Real<T>> bounds) const = 0;

  /// Runs a cast, a norm or some other vector work for each of the first `columns` columns.
  virtual void run(Queue& queue, const steps::Step& step, Index columns) const = 0;
};

/// The operations of the back end in use.
template <Scalar T>
const RefinementOperations<T>& refinement_operations();

template <Scalar T>
const RefinementOperations<T>& host_refinement_operations();
template <Scalar T>
const RefinementOperations<T>& cuda_refinement_operations();

}  // namespace gabbro
