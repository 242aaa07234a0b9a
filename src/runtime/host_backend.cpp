#include "runtime/host_backend.hpp"

#include <unistd.h>

#include <cstdlib>
#include <map>
#include <optional>
#include <set>

#include "core/error.hpp"
#include "runtime/cpu.hpp"
#include "runtime/host_queue.hpp"

namespace gabbro {
namespace {

class Allocations {
 public:
  void add(const void* block, std::size_t bytes, Memory memory) {
    const std::scoped_lock lock(mutex_);
    blocks_[address(block)] = {bytes, memory};
  }

  bool remove(const void* block, Memory memory) {
    const std::scoped_lock lock(mutex_);
    const auto found = blocks_.find(address(block));
    if (found == blocks_.end() || found->second.memory != memory) return false;
    blocks_.erase(found);
    return true;
  }

  std::optional<Memory> memory_at(const void* pointer) {
    const std::scoped_lock lock(mutex_);
    const auto found = blocks_.lower_bound(address(pointer));
    if (found == blocks_.end() || address(pointer) - found->first >= found->second.bytes) return std::nullopt;
    return found->second.memory;
  }

 private:
  struct Block {
    std::size_t bytes;
    Memory memory;
  };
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

  void drain() {
    const std::scoped_lock lock(mutex);
    for (WorkerQueue* queue : queues) queue->drain();
  }
};

class UserQueue final : public WorkerQueue {
 public:
  explicit UserQueue(UserQueues& all) : WorkerQueue(0), all_(all) {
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
  explicit DefaultQueue(UserQueues& users) : HostQueue(0), users_(users) {}
  void sync() override { users_.drain(); }
  void enqueue(std::function<void()> task) override {
    sync();
    task();
  }

 private:
  UserQueues& users_;
};

class HostBackend final : public Backend {
 public:
  [[nodiscard]] BackendKind kind() const override { return BackendKind::kHost; }
  [[nodiscard]] int device_count() const override { return 1; }
  [[nodiscard]] int current_device() const override { return 0; }

  void set_device(int device) override {
    if (device != 0) throw Error(MAGMA_ERR_ILLEGAL_VALUE, "there is no device " + std::to_string(device));
  }

  [[nodiscard]] DeviceInfo device_info(int /*device*/) const override {
    return {"CPU", 0, usable_cores(), memory_info().total_bytes};
  }

  [[nodiscard]] MemoryInfo memory_info() const override {
    const auto bytes = [](int pages) {
      return static_cast<std::size_t>(sysconf(pages) * sysconf(_SC_PAGESIZE));
    };
    return {bytes(_SC_AVPHYS_PAGES), bytes(_SC_PHYS_PAGES)};
  }

  void* allocate(Memory memory, std::size_t bytes) override {
    constexpr std::size_t kAlignment = 256;
    bytes = std::max<std::size_t>(bytes, 1);
    void* block = nullptr;
    // Linux would grant more than exists, and kill the process on use.
    if (bytes > memory_info().total_bytes || posix_memalign(&block, kAlignment, bytes) != 0) {
      throw Error(memory == Memory::kDevice ? MAGMA_ERR_DEVICE_ALLOC : MAGMA_ERR_HOST_ALLOC,
                  "cannot allocate " + std::to_string(bytes) + " bytes");
    }
    allocations().add(block, bytes, memory);
    return block;
  }

  bool release(Memory memory, void* block) noexcept override {
    if (block == nullptr) return true;
    users_.drain();
    if (!allocations().remove(block, memory)) return false;
    std::free(block);
    return true;
  }

  [[nodiscard]] bool is_device_memory(const void* pointer) const override {
    return allocations().memory_at(pointer) == Memory::kDevice;
  }

  std::unique_ptr<Queue> create_queue(QueueRole role) override {
    if (role == QueueRole::kUser) return std::make_unique<UserQueue>(users_);
    return std::make_unique<WorkerQueue>(0);
  }

  Queue& default_queue() override { return default_queue_; }

  EventHandle create_event(Timing /*timing*/) override { return new HostEvent; }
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
  DefaultQueue default_queue_{users_};
};

}  // namespace

std::unique_ptr<Backend> make_host_backend() { return std::make_unique<HostBackend>(); }

bool is_pageable(const void* pointer) { return !allocations().memory_at(pointer); }

}  // namespace gabbro
