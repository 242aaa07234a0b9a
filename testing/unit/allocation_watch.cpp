// The linker's --wrap sends the library's calls of the allocators here.

#include "allocation_watch.hpp"

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <memory_resource>
#include <mutex>
#include <new>
#include <set>

#include "magma_config.h"

#ifdef MAGMA_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

namespace gabbro::testing::unit {
namespace {

struct Ledger {
  std::mutex mutex;
  std::optional<int> grants;
  bool has_refused = false;
  /// Its allocator is inside the standard library, where nothing is refused.
  std::pmr::set<void*> live;
} ledger;
constinit std::atomic<bool> watching = false;
constinit std::atomic<std::int64_t> objects_granted = INT64_MAX;

/// `allocate(refuse)` returns 0 for success.
auto allocating(void** block, const auto& allocate) {
  if (!watching) return allocate(false);
  const std::scoped_lock lock(ledger.mutex);
  const bool refuses = ledger.grants && --*ledger.grants < 0;
  ledger.has_refused |= refuses;
  const auto status = allocate(refuses);
  if (status == 0) ledger.live.insert(*block);
  return status;
}

void freeing(void* block) {
  if (!watching) return;
  const std::scoped_lock lock(ledger.mutex);
  ledger.live.erase(block);
}

}  // namespace

AllocationWatch::AllocationWatch() {
  grant(std::nullopt);
  ledger.live.clear();
  watching = true;
}

AllocationWatch::~AllocationWatch() { watching = false; }

void AllocationWatch::grant(std::optional<int> count) {
  const std::scoped_lock lock(ledger.mutex);
  ledger.grants = count;
  ledger.has_refused = false;
}

void AllocationWatch::grant_objects(std::optional<int> count) {
  objects_granted = count ? *count : INT64_MAX;
}

bool AllocationWatch::has_refused() {
  const std::scoped_lock lock(ledger.mutex);
  return ledger.has_refused;
}

std::size_t AllocationWatch::live_blocks() {
  const std::scoped_lock lock(ledger.mutex);
  return ledger.live.size();
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
extern "C" {

int __real_posix_memalign(void** block, std::size_t alignment, std::size_t bytes);
int __wrap_posix_memalign(void** block, std::size_t alignment, std::size_t bytes) {
  return allocating(
      block, [&](bool refuses) { return refuses ? ENOMEM : __real_posix_memalign(block, alignment, bytes); });
}

// operator new(std::size_t). Relaxed, so that it hides no race from ThreadSanitizer.
void* __real__Znwm(std::size_t bytes);
void* __wrap__Znwm(std::size_t bytes) {
  if (objects_granted.fetch_sub(1, std::memory_order_relaxed) <= 0) throw std::bad_alloc();
  return __real__Znwm(bytes);
}

void __real_free(void* block);
void __wrap_free(void* block) {
  freeing(block);
  __real_free(block);
}

#ifdef MAGMA_HAVE_CUDA

/// CUDA itself refuses this, and so leaves its error behind as it would when memory runs out.
constexpr std::size_t kTooMuch = std::size_t{1} << 50;

cudaError_t __real_cudaMalloc(void** block, std::size_t bytes);
cudaError_t __wrap_cudaMalloc(void** block, std::size_t bytes) {
  return allocating(block,
                    [&](bool refuses) { return __real_cudaMalloc(block, refuses ? kTooMuch : bytes); });
}

cudaError_t __real_cudaHostAlloc(void** block, std::size_t bytes, unsigned flags);
cudaError_t __wrap_cudaHostAlloc(void** block, std::size_t bytes, unsigned flags) {
  return allocating(block, [&](bool refuses) {
    return refuses ? cudaErrorMemoryAllocation : __real_cudaHostAlloc(block, bytes, flags);
  });
}

cudaError_t __real_cudaFree(void* block);
cudaError_t __wrap_cudaFree(void* block) {
  freeing(block);
  return __real_cudaFree(block);
}

cudaError_t __real_cudaFreeHost(void* block);
cudaError_t __wrap_cudaFreeHost(void* block) {
  freeing(block);
  return __real_cudaFreeHost(block);
}

#endif
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace gabbro::testing::unit
