#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "runtime/queue.hpp"

namespace gabbro {

enum class BackendKind : std::uint8_t { kCuda, kHost };
enum class Memory : std::uint8_t { kDevice, kPinned };
enum class Timing : std::uint8_t { kTimed, kUntimed };

/// A user's queue is ordered with the default stream. The library's own are not; they are listed by priority,
/// and the last only copies.
enum class QueueRole : std::uint8_t { kUser, kCritical, kSupply, kBulk, kTransfer };

struct DeviceInfo {
  std::string name;
  /// 100 * major + 10 * minor of the compute capability; 0 on the host.
  int architecture = 0;
  int multiprocessors = 0;
  std::size_t total_bytes = 0;
};

struct MemoryInfo {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
};

/// Devices, memory, queues and events: CUDA's, or their twins on the CPU. Failures throw Error.
/// Devices are logical: GABBRO_DEVICES deals them out over the GPUs, or makes that many of the host.
/// Whatever takes no device acts on the calling thread's current one.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual BackendKind kind() const = 0;
  [[nodiscard]] const char* name() const { return kind() == BackendKind::kCuda ? "cuda" : "host"; }

  [[nodiscard]] virtual int device_count() const = 0;
  [[nodiscard]] virtual int current_device() const = 0;
  virtual void set_device(int device) = 0;
  [[nodiscard]] virtual DeviceInfo device_info(int device) const = 0;
  /// Devices that share memory get equal parts of what is free.
  [[nodiscard]] virtual MemoryInfo memory_info() const = 0;
  /// Lets the current device copy straight from another, if the hardware can. Copies work either way.
  virtual void connect_to(int peer) = 0;

  /// Zero bytes gives a valid block.
  [[nodiscard]] virtual void* allocate(Memory memory, std::size_t bytes) = 0;
  /// Waits for the users' queues first. False if the block is not one of that memory.
  virtual bool release(Memory memory, void* block) noexcept = 0;
  /// None for pageable memory. Managed memory counts as pinned: the CPU and the copy engines reach both.
  [[nodiscard]] virtual std::optional<Memory> memory_at(const void* pointer) const = 0;
  [[nodiscard]] bool is_device_memory(const void* pointer) const {
    return memory_at(pointer) == Memory::kDevice;
  }

  [[nodiscard]] virtual std::unique_ptr<Queue> create_queue(QueueRole role) = 0;
  /// The default stream: it follows the users' queues, and they follow it. Any thread may use it.
  [[nodiscard]] virtual Queue& default_queue() = 0;

  /// Only the current device's queues may record it; any may wait for it.
  [[nodiscard]] virtual EventHandle create_event(Timing timing) = 0;
  virtual void destroy_event(EventHandle event) noexcept = 0;
  virtual void sync_event(EventHandle event) = 0;
  /// Both events must be timed and complete.
  [[nodiscard]] virtual double seconds_between(EventHandle earlier, EventHandle later) = 0;
};

/// The back end that GABBRO_BACKEND selects, started at the first call and never destroyed.
Backend& backend();

struct DestroyEvent {
  // NOLINTNEXTLINE(bugprone-exception-escape): only the first call of backend() can throw.
  void operator()(EventHandle event) const noexcept { backend().destroy_event(event); }
};
using OwnedEvent = std::unique_ptr<void, DestroyEvent>;

/// Makes a device current until the end of a scope.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  int previous_;
};

}  // namespace gabbro
