#pragma once

// Batches of QR factorisations, under the rules of BatchedOperations. Their members have one size.

#include <cstdint>

#include "core/batch.hpp"
#include "gabbro/families/batched_qr.h"
#include "runtime/queue.hpp"

namespace gabbro {

constexpr int kLargestBatchedQr = GABBRO_QR_BATCHED_MAX_SIZE;

enum class QrTask : std::uint8_t {
  kFactor,
  kFormQ,
  /// These two factor A, or its adjoint if it is wide, and solve with that or with its adjoint.
  kLeastSquares,
  kLeastNorm
};

template <class T>
struct QrBatch {
  QrTask task;
  Batch<T> A;
  /// The solves keep their own.
  Addresses<T> tau = {};
  int reflectors = 0;
  Batch<T> B = {};
  /// Null for kFormQ.
  magma_int_t* info = nullptr;

  [[nodiscard]] GABBRO_HOST_DEVICE bool solves() const { return task >= QrTask::kLeastSquares; }
  /// Whether the work is on the transpose of A, and so on the conjugate of B.
  [[nodiscard]] GABBRO_HOST_DEVICE bool is_turned() const {
    return solves() && A.rows.largest < A.cols.largest;
  }
  [[nodiscard]] GABBRO_HOST_DEVICE int rows() const { return (is_turned() ? A.cols : A.rows).largest; }
  [[nodiscard]] GABBRO_HOST_DEVICE int cols() const { return (is_turned() ? A.rows : A.cols).largest; }
};

/// A is empty only in a solve, which then has the solution 0.
template <Scalar T>
void run_qr_batch(Queue& queue, const QrBatch<T>& batch);
template <Scalar T>
void run_qr_batch_on_cuda(Queue& queue, const QrBatch<T>& batch);

}  // namespace gabbro
