#include "testing/matrices/parallel.hpp"

#include <algorithm>
#include <thread>
#include <vector>

namespace gabbro::testing {

void parallel_ranges(Index count, Index cost, const std::function<void(Index, Index)>& body) {
  constexpr Index kElementsPerThread = 1 << 18;
  static const Index cores = std::max(1U, std::thread::hardware_concurrency());
  const Index parts = std::clamp<Index>(std::min(count, count * cost / kElementsPerThread), 1, cores);
  std::vector<std::jthread> threads;
  for (Index part = 1; part < parts; ++part) {
    threads.emplace_back(std::cref(body), count * part / parts, count * (part + 1) / parts);
  }
  body(0, count / parts);
}

}  // namespace gabbro::testing
