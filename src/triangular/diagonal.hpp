#pragma once

#include <algorithm>

#include "magmablas/operations.hpp"

namespace gabbro {

/// LAPACK's info for a square matrix in device memory: the first zero on its diagonal, counted from 1, or 0.
/// It waits for the queue. `room` is a pinned column as long as the diagonal.
template <Scalar T>
Index first_zero_on_diagonal(Queue& queue, ConstView<T> A, MatrixView<T> room) {
  const Index n = A.rows();
  operations<T>().copy(queue, transposed(ConstView<T>(A.data(), 1, n, A.ld() + 1)), room, nullptr);
  queue.sync();
  const Index zero = std::find(room.data(), room.data() + n, T{0}) - room.data();
  return zero == n ? 0 : zero + 1;
}

}  // namespace gabbro
