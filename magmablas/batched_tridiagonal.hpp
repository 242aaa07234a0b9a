#pragma once

// Batches of tridiagonal systems of one order, under the rules of BatchedOperations.

#include "core/batch.hpp"
#include "runtime/queue.hpp"

namespace gabbro {

template <class T>
struct TridiagonalBatch {
  Addresses<T> below;
  Addresses<T> diagonal;
  Addresses<T> above;
  Batch<T> B;
  magma_int_t* info;
};

template <Scalar T>
void solve_tridiagonal_batch(Queue& queue, const TridiagonalBatch<T>& batch);
template <Scalar T>
void solve_tridiagonal_batch_on_cuda(Queue& queue, const TridiagonalBatch<T>& batch);

}  // namespace gabbro
