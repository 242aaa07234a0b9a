#include "runtime/context.hpp"

#include <exception>
#include <limits>
#include <map>
#include <mutex>

namespace gabbro {

struct DevicePools {
  MemoryPool device_memory{Memory::kDevice};
  MemoryPool pinned_memory{Memory::kPinned};
  /// As many as calls have run at once.
  std::vector<Context::Queues> idle_queues;
};

namespace {

struct Pools {
  std::mutex mutex;
  std::map<int, DevicePools> by_device;
  std::vector<void (*)() noexcept> releases;
};

Pools& pools() {
  static auto* const all = new Pools;  // Never destroyed: clients call the library from static destructors.
  return *all;
}

DevicePools& current_pools() {
  const int device = backend().current_device();
  const std::scoped_lock lock(pools().mutex);
  return pools().by_device[device];
}

Context::Queues take_queues(DevicePools& from) {
  {
    const std::scoped_lock lock(pools().mutex);
    if (!from.idle_queues.empty()) {
      Context::Queues queues = std::move(from.idle_queues.back());
      from.idle_queues.pop_back();
      return queues;
    }
  }
  return {backend().create_queue(QueueRole::kCritical), backend().create_queue(QueueRole::kSupply),
          backend().create_queue(QueueRole::kBulk)};
}

bool drained(Queue& queue) noexcept {
  try {
    queue.sync();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

Context::Context() : pools_(current_pools()), queues_(take_queues(pools_)) {
  critical().follow(backend().default_queue());
}

Context::~Context() {
  if (!drain()) return;
  try {
    const std::scoped_lock lock(pools().mutex);
    pools_.idle_queues.push_back(std::move(queues_));
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the queues are destroyed instead of kept
  }
}

void Context::finish() {
  critical().sync();
  if (!only_critical_) {
    supply().sync();
    bulk().sync();
  }
  finished_ = true;
}

bool Context::drain() noexcept {
  if (finished_) return true;
  for (Queue* queue : {&critical(), &supply(), &bulk()}) sound_ = drained(*queue) && sound_;
  return sound_;
}

Queue& Context::transfers(Direction direction) {
  std::unique_ptr<Queue>& queue = queues_.transfers.at(static_cast<std::size_t>(direction));
  const DeviceScope scope(device());
  if (!queue) queue = backend().create_queue(QueueRole::kTransfer);
  return *queue;
}

Index Context::available_bytes() const {
  const DeviceScope scope(device());
  return static_cast<Index>(pools_.device_memory.available_bytes());
}

void* Context::take(Memory memory, Index count, std::size_t element_bytes) {
  const bool on_device = memory == Memory::kDevice;
  if (count > std::numeric_limits<Index>::max() / static_cast<Index>(element_bytes)) {
    throw Error(on_device ? MAGMA_ERR_DEVICE_ALLOC : MAGMA_ERR_HOST_ALLOC,
                "the workspace exceeds 2^63 bytes");
  }
  taken_.at(static_cast<std::size_t>(memory)) += count * static_cast<Index>(element_bytes);
  alignas(16) static constinit std::byte placeholder{};
  if (rehearses_) return &placeholder;
  const DeviceScope scope(device());
  MemoryPool& pool = on_device ? pools_.device_memory : pools_.pinned_memory;
  return blocks_.emplace_back(pool.take(static_cast<std::size_t>(count) * element_bytes)).get();
}

ContextGroup::ContextGroup(std::optional<int> count) {
  // The contexts follow only their own devices' default streams.
  if (count && backend().current_device() >= *count) backend().default_queue().sync();
  for (int owner = 0; owner < count.value_or(1); ++owner) {
    const DeviceScope scope(count ? owner : backend().current_device());
    for (int peer = 0; peer < count.value_or(0); ++peer) backend().connect_to(peer);
    contexts_.push_back(owned_.emplace_back(std::make_unique<Context>()).get());
  }
}

ContextGroup::~ContextGroup() {
  // One device may still be reading another's workspace.
  if (contexts_.size() == 1) return;
  for (Context* context : contexts_) context->drain();
}

void release_pools() noexcept {
  const std::scoped_lock lock(pools().mutex);
  for (auto& [device, device_pools] : pools().by_device) {
    try {
      const DeviceScope scope(device);  // cuBLAS wants the device that made its handles.
      device_pools.idle_queues.clear();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a lost device took its queues along
    }
    device_pools.device_memory.clear();
    device_pools.pinned_memory.clear();
  }
  for (const auto release : pools().releases) release();
}

void on_release_pools(void (*release)() noexcept) {
  const std::scoped_lock lock(pools().mutex);
  pools().releases.push_back(release);
}

}  // namespace gabbro
