#pragma once

#include <magma_v2.h>

#include <functional>

#include "checks.hpp"

#ifdef MAGMA_HAVE_CUDA
#include "testing/harness/cuda/status.hpp"

namespace gabbro::testing::unit {

/// Captures what `enqueue` puts on the queue, and then launches it.
inline void capture_and_launch(magma_queue_t queue, const std::function<void()>& enqueue,
                               const std::function<void()>& between) {
  cudaStream_t stream = magma_queue_get_cuda_stream(queue);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  require_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  enqueue();
  require_cuda(cudaStreamEndCapture(stream, &graph));
  require_cuda(cudaGraphInstantiate(&ready, graph));
  between();
  require_cuda(cudaGraphLaunch(ready, stream));
  require_cuda(cudaStreamSynchronize(stream));
  require_cuda(cudaGraphExecDestroy(ready));
  require_cuda(cudaGraphDestroy(graph));
}

}  // namespace gabbro::testing::unit
#endif
