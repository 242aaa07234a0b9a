/// The device memory that a call takes, as the driver sees it.
#pragma once

#include <magma_v2.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <thread>

namespace gabbro::testing::benchmark {

/// The largest drop in free memory during `run`, sampled every millisecond. The library's pools are emptied
/// first, so that its queues and handles count too. Exactly one magma_init must be in force.
inline double peak_bytes(const std::function<void()>& run) {
  magma_finalize();
  magma_init();
  const auto free_bytes = [] {
    std::size_t free = 0;
    std::size_t total = 0;
    magma_mem_info(&free, &total);
    return free;
  };
  const std::size_t before = free_bytes();
  std::size_t least = before;
  {
    const std::jthread sampler([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        least = std::min(least, free_bytes());
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    });
    run();
  }
  return static_cast<double>(before - least);
}

}  // namespace gabbro::testing::benchmark
