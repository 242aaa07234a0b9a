#include <stdexcept>

#include "testing/batched/kernels.hpp"

namespace gabbro::testing::batched {
namespace {

constexpr int kThreads = 128;

template <class Body>
__global__ void for_each_row(Body body, Index rows, Index members) {
  const Index index = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (index < rows * members) body(index % rows, index / rows);
}

struct Launch {
  Index rows;
  Index members;

  template <class Body>
  void operator()(const Body& body) const {
    const auto blocks = static_cast<unsigned>((rows * members + kThreads - 1) / kThreads);
    for_each_row<<<blocks, kThreads>>>(body, rows, members);
  }
};

}  // namespace

void enqueue_on_gpu(const BatchKernel& kernel, Index rows, Index members) {
  std::visit(Launch{rows, members}, kernel);
  if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess)
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

}  // namespace gabbro::testing::batched
