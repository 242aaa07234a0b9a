#include <algorithm>

#include "testing/harness/cuda/status.hpp"
#include "testing/harness/gpu.hpp"

namespace gabbro::testing {
namespace {

constexpr int kThreads = 128;

template <class Body>
__global__ void for_each_entry(Body body, Index rows, Index cols) {
  const Index row = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (row >= rows) return;
  for (Index col = blockIdx.y; col < cols; col += gridDim.y) body(row, col);
}

struct Launch {
  Index rows;
  Index cols;

  template <class Body>
  void operator()(const Body& body) const {
    const dim3 grid(static_cast<unsigned>((rows + kThreads - 1) / kThreads),
                    static_cast<unsigned>(std::min<Index>(cols, 512)));
    for_each_entry<<<grid, kThreads>>>(body, rows, cols);
  }
};

}  // namespace

void synchronize_gpu() { require_cuda(cudaDeviceSynchronize()); }

void run_on_gpu(const Kernel& kernel, Index rows, Index cols) {
  cudaGetLastError();  // Forgets an earlier refusal, such as a failed allocation, that was dealt with.
  std::visit(Launch{rows, cols}, kernel);
  require_cuda(cudaGetLastError());
  synchronize_gpu();
}

void copy_on_gpu(const void* from, void* to, std::size_t bytes) {
  require_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice));
}

}  // namespace gabbro::testing
