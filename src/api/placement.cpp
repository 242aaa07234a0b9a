#include "api/placement.hpp"

#include <cblas.h>

#include <atomic>

#include "core/settings.hpp"
#include "core/starting_effort.hpp"
#include "runtime/backend.hpp"
#include "runtime/dormancy.hpp"

namespace gabbro {
namespace {

constinit std::atomic<double> effort_spent = 0;

}  // namespace

template <Scalar T>
bool is_early(const Workload& work) {
  // A caller that sets the order, and a test that sets it to 0, mean it from the first call.
  if (!is_dormant() || settings().min_size || min_size<T>(work.least_order) == 0) return false;
  const Tuning& tuned = tuning_table<T>();
  const auto threads = static_cast<double>(tuned.counted(openblas_get_num_threads()));
  const double slowness =
      std::max(static_cast<double>(tuned.cpu_threads) / threads, work.extent.least_slowness);
  const double effort = work.extent.volume * work.effort * slowness * by_precision<T>(0.5, 1.0, 2.0, 4.0);
  return effort_spent.fetch_add(effort) + effort < static_cast<double>(kStartingEffort);
}

bool cpu_may_touch(std::initializer_list<const void*> arrays) {
  if (is_dormant()) return true;
  bool is_pinned = false;
  for (const void* array : arrays) {
    const std::optional<Memory> memory = array == nullptr ? std::nullopt : backend().memory_at(array);
    if (memory == Memory::kDevice) return false;
    is_pinned = is_pinned || memory;
  }
  // Only pageable memory is sure to have no transfer still on its way into it.
  if (is_pinned) backend().default_queue().sync();
  return true;
}

#define GABBRO_INSTANTIATE(T) template bool is_early<T>(const Workload&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
