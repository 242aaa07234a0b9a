#pragma once

#include <span>

#include "runtime/context.hpp"

namespace gabbro {

/// Applies a long run of row swaps by moving each row once. The swaps depend on each other, so the CPU
/// composes them.
template <Scalar T>
class RowPermuter {
 public:
  /// For matrices of up to this many rows, of which it moves `cols` columns at once. After every `uses` calls
  /// of permute it waits for the queue.
  RowPermuter(Context& context, Index rows, Index cols, Index uses, bool transposed_matrices = false);

  /// Queues on the critical queue the swaps of LAPACK's `pivots` from index `first` on, or their inverse.
  /// The result goes to `target`, which is A or does not overlap it.
  void permute(ConstView<T> A, MatrixView<T> target, std::span<const magma_int_t> pivots, Index first,
               bool inverse);

 private:
  Queue& queue_;
  /// A column for each use, since the device reads them later.
  MatrixView<int> composed_;
  MatrixView<int> source_rows_;
  MatrixView<T> permuted_;
  Index uses_ = 0;
};

}  // namespace gabbro
