#include "magmablas/cuda/kernels.hpp"
#include "magmablas/cuda/launch.cuh"

namespace gabbro::cuda {
namespace {

constexpr int kOffsetThreads = 256;

__global__ void offset_kernel(void** out, void* const* in, void* base, Index offset, Index stride,
                              Index count) {
  const Index b = Index{blockIdx.x} * kOffsetThreads + threadIdx.x;
  if (b < count) out[b] = static_cast<char*>(in != nullptr ? in[b] : base) + offset + b * stride;
}

}  // namespace

void offset_pointers(CudaQueue& queue, void** out, void* const* in, void* base, Index offset, Index stride,
                     Index count) {
  const DeviceScope scope(queue.device());
  launch<offset_kernel>(queue, {ceil_div(count, kOffsetThreads), kOffsetThreads}, out, in, base, offset,
                        stride, count);
}

}  // namespace gabbro::cuda
