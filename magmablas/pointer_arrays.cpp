#include "magmablas/pointer_arrays.hpp"

#include "magma_config.h"
#include "runtime/backend.hpp"
#include "runtime/host_queue.hpp"
#ifdef MAGMA_HAVE_CUDA
#include "magmablas/cuda/kernels.hpp"
#endif

namespace gabbro {
namespace {

/// out[b] = (in ? in[b] : base) + offset + b * stride.
void offset_pointers(Queue& queue, void** out, void* const* in, void* base, Index offset, Index stride,
                     Index count) {
  if (count <= 0) return;
#ifdef MAGMA_HAVE_CUDA
  if (backend().kind() == BackendKind::kCuda) {
    cuda::offset_pointers(cuda_queue(queue), out, in, base, offset, stride, count);
    return;
  }
#endif
  host_queue(queue).enqueue([=] {
    for (Index b = 0; b < count; ++b)
      out[b] = static_cast<char*>(in != nullptr ? in[b] : base) + offset + b * stride;
  });
}

}  // namespace

void set_pointers(Queue& queue, void** out, void* base, Index stride, Index count) {
  offset_pointers(queue, out, nullptr, base, 0, stride, count);
}

void displace_pointers(Queue& queue, void** out, void* const* in, Index offset, Index count) {
  offset_pointers(queue, out, in, nullptr, offset, 0, count);
}

}  // namespace gabbro
