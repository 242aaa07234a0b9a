#include "testing/matrices/parallel.hpp"

#include <algorithm>
#include <thread>
#include <vector>

namespace gabbro::testing {

void parallel_ranges(Index n, Index elements_each, const std::function<void(Index, Index)>& body) {
  constexpr Index kElementsPerThread = 1 << 18;
  static const Index cores = std::max(1U, std::thread::hardware_concurrency());
  const Index parts = std::clamp<Index>(std::min(n, n * elements_each / kElementsPerThread), 1, cores);
  std::vector<std::jthread> threads;
  for (Index part = 1; part < parts; ++part) {
    threads.emplace_back(std::cref(body), n * part / parts, n * (part + 1) / parts);
  }
  body(0, n / parts);
}

}  // namespace gabbro::testing
