#include "magmablas/refinement_operations.hpp"

#include "magma_config.h"
#include "runtime/backend.hpp"

namespace gabbro {

template <Scalar T>
const RefinementOperations<T>& refinement_operations() {
#ifdef MAGMA_HAVE_CUDA
  if (backend().kind() == BackendKind::kCuda) return cuda_refinement_operations<T>();
#endif
  return host_refinement_operations<T>();
}

#define GABBRO_INSTANTIATE(T) template const RefinementOperations<T>& refinement_operations<T>();
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
