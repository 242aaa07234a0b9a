#pragma once

#include <span>

#include "runtime/context.hpp"

namespace gabbro {

/// Solves with LU factors. It takes its workspace when it is made, so that a driver can have all of its
/// memory before it overwrites the matrix.
template <Scalar T>
class LuSolver {
 public:
  /// `pivots` is where factor_lu's will be by the time of solve; B is in device memory.
  LuSolver(Context& context, std::span<const magma_int_t> pivots, MatrixView<T> B);

  /// Queues B = inverse(op(A)) * B, given A's factors. Call it once.
  void solve(Transposition op, ConstView<T> factors);

 private:
  /// B = P * B, or its inverse.
  void permute(bool inverse);

  Queue& queue_;
  std::span<const magma_int_t> pivots_;
  MatrixView<T> B_;
  Mirrored<int> source_rows_;
  MatrixView<T> permuted_;
};

}  // namespace gabbro
