#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/backend.hpp"

namespace gabbro {

/// Keeps a bounded amount of one device's memory, or of pinned memory, from call to call.
class MemoryPool {
 public:
  struct GiveBack {
    MemoryPool* pool;
    std::size_t bytes;
    void operator()(void* block) const noexcept { pool->give_back(block, bytes); }
  };
  /// No queue may still use a block when it goes back.
  using Block = std::unique_ptr<void, GiveBack>;

  /// For the current device. Allocating costs milliseconds, so it keeps up to a sixteenth of the device's
  /// memory, and enough pinned memory for the widest CPU panel.
  explicit MemoryPool(Memory memory)
      : memory_(memory),
        most_spare_bytes_(memory == Memory::kDevice ? backend().memory_info().total_bytes / 16
                                                    : std::size_t{512} << 20) {}

  /// Device memory counts against GABBRO_MEMORY_LIMIT.
  [[nodiscard]] Block take(std::size_t bytes);
  /// How much more device memory may be taken. It leaves room for the queues, cuBLAS and the kernels' code.
  [[nodiscard]] std::size_t available_bytes();
  /// Frees the blocks that are not in use.
  void clear() noexcept;

 private:
  struct Spare {
    void* block;
    std::size_t bytes;
  };

  void* allocate(std::size_t bytes);
  void give_back(void* block, std::size_t bytes) noexcept;
  void trim_to(std::size_t spare_bytes) noexcept;

  Memory memory_;
  std::size_t most_spare_bytes_;
  std::mutex mutex_;
  /// Oldest first.
  std::vector<Spare> spares_;
  std::size_t blocks_in_use_ = 0;
  std::size_t bytes_in_use_ = 0;
  std::size_t spare_bytes_ = 0;
};

}  // namespace gabbro
