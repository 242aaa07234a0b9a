#include "runtime/memory_pool.hpp"

#include <algorithm>
#include <optional>

#include "core/error.hpp"
#include "core/settings.hpp"

namespace gabbro {
namespace {

// NOLINTNEXTLINE(bugprone-exception-escape): only the first call of backend() can throw.
void release_block(Memory memory, void* block) noexcept { backend().release(memory, block); }

}  // namespace

constexpr std::size_t kGranule = 512;
/// Measured: 270 MB for the queues, their cuBLAS handles and the kernels.
constexpr std::size_t kReserve = std::size_t{384} << 20;

MemoryPool::Block MemoryPool::take(std::size_t bytes) {
  bytes = round_up(std::max<std::size_t>(bytes, 1), kGranule);
  const std::scoped_lock lock(mutex_);
  spares_.reserve(spares_.size() + blocks_in_use_ + 1);  // Giving back must not allocate.

  if (const std::optional<std::size_t> limit = settings().memory_limit; limit && memory_ == Memory::kDevice) {
    if (bytes_in_use_ + bytes > *limit) {
      throw Error(MAGMA_ERR_DEVICE_ALLOC, "the call needs at least " + std::to_string(bytes_in_use_ + bytes) +
                                              " bytes of device memory, more than GABBRO_MEMORY_LIMIT");
    }
    trim_to(*limit - bytes_in_use_ - bytes);
  }

  // The latest fit: a repeated call finds its own blocks again, and those of other calls age out.
  const auto fit = std::find_if(spares_.rbegin(), spares_.rend(), [bytes](const Spare& spare) {
    return spare.bytes >= bytes && spare.bytes - bytes <= bytes / 2;
  });
  Spare taken{nullptr, bytes};
  if (fit != spares_.rend()) {
    taken = *fit;
    spares_.erase(std::next(fit).base());
    spare_bytes_ -= taken.bytes;
  } else {
    taken.block = allocate(bytes);
  }
  ++blocks_in_use_;
  bytes_in_use_ += taken.bytes;
  return {taken.block, GiveBack{this, taken.bytes}};
}

std::size_t MemoryPool::available_bytes() {
  const std::scoped_lock lock(mutex_);
  std::size_t bytes = backend().memory_info().free_bytes + spare_bytes_;
  if (const std::optional<std::size_t> limit = settings().memory_limit)
    bytes = std::min(bytes, *limit - std::min(*limit, bytes_in_use_));
  return (bytes - std::min(bytes / 2, std::max(kReserve, bytes / 128))) / kGranule * kGranule;
}

void MemoryPool::clear() noexcept {
  const std::scoped_lock lock(mutex_);
  trim_to(0);
}

void* MemoryPool::allocate(std::size_t bytes) {
  // Spares count as available, and must not be left in the reserve's place.
  if (memory_ == Memory::kDevice && bytes + kReserve > backend().memory_info().free_bytes) trim_to(0);
  try {
    return backend().allocate(memory_, bytes);
  } catch (const Error&) {
    if (spares_.empty()) throw;
    trim_to(0);
    return backend().allocate(memory_, bytes);
  }
}

void MemoryPool::give_back(void* block, std::size_t bytes) noexcept {
  const std::scoped_lock lock(mutex_);
  --blocks_in_use_;
  bytes_in_use_ -= bytes;
  if (bytes > most_spare_bytes_) {
    release_block(memory_, block);
    return;
  }
  spares_.push_back({block, bytes});
  spare_bytes_ += bytes;
  trim_to(most_spare_bytes_);
}

void MemoryPool::trim_to(std::size_t spare_bytes) noexcept {
  while (spare_bytes_ > spare_bytes) {
    release_block(memory_, spares_.front().block);
    spare_bytes_ -= spares_.front().bytes;
    spares_.erase(spares_.begin());
  }
}

}  // namespace gabbro
