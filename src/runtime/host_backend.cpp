#include "runtime/host_backend.hpp"

#include <unistd.h>

#include <cstdlib>
#include <deque>
#include <fstream>
#include <map>
#include <optional>
#include <set>

#include "core/error.hpp"
#include "core/settings.hpp"
#include "runtime/cpu.hpp"
#include "runtime/host_queue.hpp"

namespace gabbro {
namespace {

thread_local int chosen_host_device = 0;

std::size_t total_bytes() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

class Allocations {
 public:
  struct Block {
    std::size_t bytes;
    Memory memory;
    int device;
  };

  void add(const void* block, std::size_t bytes, Memory memory) {
    const std::scoped_lock lock(mutex_);
    blocks_[address(block)] = {bytes, memory, chosen_host_device};
  }

  bool remove(const void* block, Memory memory) {
    const std::scoped_lock lock(mutex_);
    const auto found = blocks_.find(address(block));
    if (found == blocks_.end() || found->second.memory != memory) return false;
    blocks_.erase(found);
    return true;
  }

  std::optional<Block> block_at(const void* pointer) {
    const std::scoped_lock lock(mutex_);
    const auto found = blocks_.lower_bound(address(pointer));
    if (found == blocks_.end() || address(pointer) - found->first >= found->second.bytes) return std::nullopt;
    return found->second;
  }

 private:
  static std::uintptr_t address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

  std::mutex mutex_;
  std::map<std::uintptr_t, Block, std::greater<>> blocks_;
};

Allocations& allocations() {
  static auto* const all = new Allocations;
  return *all;
}

/// The queues that the default stream is ordered with.
struct UserQueues {
  std::mutex mutex;
  std::set<WorkerQueue*> queues;

  void drain(std::optional<int> device = {}) {
    const std::scoped_lock lock(mutex);
    for (WorkerQueue* queue : queues) {
      if (!device || queue->device() == device) queue->drain();
    }
  }
};

class UserQueue final : public WorkerQueue {
 public:
  explicit UserQueue(UserQueues& all) : WorkerQueue(chosen_host_device), all_(all) {
    const std::scoped_lock lock(all_.mutex);
    all_.queues.insert(this);
  }
  ~UserQueue() override {
    drain();
    const std::scoped_lock lock(all_.mutex);
    all_.queues.erase(this);
  }

 private:
  UserQueues& all_;
};

/// Runs its work in the caller once the users' queues have drained, which orders it with them both ways.
class DefaultQueue final : public HostQueue {
 public:
  DefaultQueue(int device, UserQueues& users) : HostQueue(device), users_(users) {}
  void sync() override { users_.drain(device()); }
  void enqueue(std::function<void()> task) override {
    sync();
    task();
  }

 private:
  UserQueues& users_;
};

class HostBackend final : public Backend {
 public:
  HostBackend() {
    for (int device = 0; device < MagmaMaxGPUs; ++device) default_queues_.emplace_back(device, users_);
  }

  [[nodiscard]] BackendKind kind() const override { return BackendKind::kHost; }
  [[nodiscard]] int device_count() const override { return static_cast<int>(settings().devices.value_or(1)); }
  [[nodiscard]] int current_device() const override { return chosen_host_device; }
  void set_device(int device) override { chosen_host_device = device; }
  void connect_to(int /*peer*/) override {}

  [[nodiscard]] DeviceInfo device_info(int /*device*/) const override {
    return {"CPU", 0, usable_cores(), memory_info().total_bytes};
  }

  [[nodiscard]] MemoryInfo memory_info() const override {
    // Unlike the count of free pages, this includes the page cache.
    std::ifstream file("/proc/meminfo");
    std::string word;
    while (file >> word && word != "MemAvailable:") {
    }
    std::size_t kibibytes = 0;
    file >> kibibytes;
    return {(kibibytes << 10) / static_cast<std::size_t>(device_count()), total_bytes()};
  }

  void* allocate(Memory memory, std::size_t bytes) override {
    constexpr std::size_t kAlignment = 256;
    bytes = std::max<std::size_t>(bytes, 1);
    void* block = nullptr;
    // Linux would grant more than exists, and kill the process on use.
    if (bytes > total_bytes() || posix_memalign(&block, kAlignment, bytes) != 0) {
      throw Error(memory == Memory::kDevice ? MAGMA_ERR_DEVICE_ALLOC : MAGMA_ERR_HOST_ALLOC,
                  "cannot allocate " + std::to_string(bytes) + " bytes");
    }
    std::unique_ptr<void, decltype(&std::free)> owned(block, std::free);
    allocations().add(block, bytes, memory);
    return owned.release();
  }

  bool release(Memory memory, void* block) noexcept override {
    if (block == nullptr) return true;
    users_.drain();
    if (!allocations().remove(block, memory)) return false;
    std::free(block);
    return true;
  }

  [[nodiscard]] std::optional<Memory> memory_at(const void* pointer) const override {
    const auto block = allocations().block_at(pointer);
    return block ? std::optional(block->memory) : std::nullopt;
  }

  std::unique_ptr<Queue> create_queue(QueueRole role) override {
    if (role == QueueRole::kUser) return std::make_unique<UserQueue>(users_);
    return std::make_unique<WorkerQueue>(chosen_host_device);
  }

  Queue& default_queue() override { return default_queues_.at(static_cast<std::size_t>(chosen_host_device)); }

  EventHandle create_event(Timing /*timing*/) override { return new HostEvent(chosen_host_device); }
  void destroy_event(EventHandle event) noexcept override { delete static_cast<HostEvent*>(event); }

  void sync_event(EventHandle event) override {
    if (const HostEvent::Moment moment = latest(event); moment.valid()) moment.wait();
  }

  double seconds_between(EventHandle earlier, EventHandle later) override {
    return std::chrono::duration<double>(latest(later).get() - latest(earlier).get()).count();
  }

 private:
  static HostEvent::Moment latest(EventHandle event) { return static_cast<HostEvent*>(event)->latest(); }

  UserQueues users_;
  std::deque<DefaultQueue> default_queues_;
};

}  // namespace

std::unique_ptr<Backend> make_host_backend() { return std::make_unique<HostBackend>(); }

bool is_pageable(const void* pointer) { return !allocations().block_at(pointer); }

void require_own(int device, std::initializer_list<const void*> operands) {
  const auto reject = [device](const std::string& fault, int other) {
    throw Error(MAGMA_ERR_INVALID_PTR,
                "an operation on device " + std::to_string(device) + fault + std::to_string(other));
  };
  if (device != chosen_host_device) reject(" was queued from device ", chosen_host_device);
  for (const void* operand : operands) {
    const auto block = allocations().block_at(operand);
    if (block && block->memory == Memory::kDevice && block->device != device)
      reject(" got memory of device ", block->device);
  }
}

}  // namespace gabbro
