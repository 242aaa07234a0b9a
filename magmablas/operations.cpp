#include "magmablas/operations.hpp"

#include "magma_config.h"
#include "runtime/backend.hpp"

namespace gabbro {

template <Scalar T>
const Operations<T>& operations() {
#ifdef MAGMA_HAVE_CUDA
  if (backend().kind() == BackendKind::kCuda) return cuda_operations<T>();
#endif
  return host_operations<T>();
}

#define GABBRO_INSTANTIATE(T) template const Operations<T>& operations<T>();
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
