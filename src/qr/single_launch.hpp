#pragma once

// A small matrix is a batch of one: that takes one launch, where a panel would take one for each column.

#include "core/stack.hpp"
#include "core/tuning.hpp"
#include "magmablas/batched_qr.hpp"

namespace gabbro {

/// Up to half a panel's width, the batched kernels keep the matrix in shared memory.
template <Scalar T>
bool fits_one_launch(MatrixView<T> A) {
  return !A.empty() && !A.is_transposed() && 2 * std::max(A.rows(), A.cols()) <= tuning<T>().qr_panel_width;
}

template <Scalar T>
void run_in_one_launch(Queue& queue, QrTask task, MatrixView<T> A, MatrixView<T> tau,
                       magma_int_t* info = nullptr) {
  run_qr_batch<T>(queue,
                  {task, Pile<T>{A, 0, 1}.batch(), {nullptr, tau.data(), 0}, narrow(tau.rows()), {}, info});
}

}  // namespace gabbro
