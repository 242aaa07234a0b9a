#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace gabbro::testing {

inline void require_cuda(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

}  // namespace gabbro::testing
