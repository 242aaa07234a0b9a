#include "magmablas/batched_operations.hpp"

#include "core/error.hpp"

namespace gabbro {

template <Scalar T>
const BatchedOperations<T>& cuda_batched_operations() {
  throw Error(MAGMA_ERR_NOT_IMPLEMENTED, "the CUDA back end has no batched solvers");
}

#define GABBRO_INSTANTIATE(T) template const BatchedOperations<T>& cuda_batched_operations<T>();
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
