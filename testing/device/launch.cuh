#pragma once

#include <cuda_runtime.h>

#include <stdexcept>

namespace gabbro::testing::in_kernel {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// Waits for a launch.
inline void finish() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

}  // namespace gabbro::testing::in_kernel
