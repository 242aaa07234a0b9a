#pragma once

#include <cblas.h>

#include <mutex>

namespace gabbro::cpu {

/// To be held during a call of OpenBLAS. A build without threads of its own may have no locks either, and
/// then gives wrong results to callers that overlap, as the queues and a panel's threads do.
[[nodiscard]] inline std::unique_lock<std::mutex> openblas_turn() {
  static constinit std::mutex mutex;
  if (openblas_get_parallel() != OPENBLAS_SEQUENTIAL) return {};
  return std::unique_lock(mutex);
}

}  // namespace gabbro::cpu
