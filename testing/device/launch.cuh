#pragma once

#include <cuda_runtime.h>

#include "testing/harness/cuda/status.hpp"

namespace gabbro::testing::in_kernel {

/// Waits for a launch.
inline void finish() {
  require_cuda(cudaGetLastError());
  require_cuda(cudaDeviceSynchronize());
}

}  // namespace gabbro::testing::in_kernel
