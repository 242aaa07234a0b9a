#include "magmablas/batched_operations.hpp"

#include "magma_config.h"
#include "runtime/backend.hpp"

namespace gabbro {

template <Scalar T>
const BatchedOperations<T>& batched_operations() {
#ifdef MAGMA_HAVE_CUDA
  if (backend().kind() == BackendKind::kCuda) return cuda_batched_operations<T>();
#endif
  return host_batched_operations<T>();
}

#define GABBRO_INSTANTIATE(T) template const BatchedOperations<T>& batched_operations<T>();
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
