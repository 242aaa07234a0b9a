#pragma once

// Batches of eigenproblems and singular value problems, under the rules of BatchedOperations.

#include "core/batch.hpp"
#include "gabbro/device/scalar.h"
#include "runtime/queue.hpp"

namespace gabbro {

/// heev, or hegv if there is a type.
template <class T>
struct EigenBatch {
  Batch<T> A = {};
  Batch<T> B = {};
  Addresses<device::RealPart<T>> values = {};
  magma_int_t* info = nullptr;
  int type = 0;
  bool is_lower = true;
  bool has_vectors = false;
};

/// U and VT have as many vectors as are wanted, and may lie where A does.
template <class T>
struct SvdBatch {
  Batch<T> A = {};
  Batch<T> U = {};
  Batch<T> VT = {};
  Addresses<device::RealPart<T>> values = {};
  magma_int_t* info = nullptr;
};

template <template <class> class Problems, Scalar T>
void solve_members(Queue& queue, const Problems<T>& problems);

namespace cpu {
/// On the calling thread.
template <template <class> class Problems, Scalar T>
void solve_members(const Problems<T>& problems);
}  // namespace cpu

namespace cuda {
template <template <class> class Problems, Scalar T>
void launch_members(Queue& queue, const Problems<T>& problems);
}

}  // namespace gabbro
