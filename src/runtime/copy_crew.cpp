#include "runtime/copy_crew.hpp"

#include <unistd.h>

#include <cstring>

#include "runtime/cpu.hpp"

namespace gabbro {
namespace {

/// With two, a thread fills one while the other is on the bus.
constexpr std::size_t kBuffersPerThread = 2;

/// One core is left to the caller, who feeds the device. Sixteen threads fill the bus.
std::size_t thread_count() { return static_cast<std::size_t>(std::clamp(usable_cores() - 1, 1, 16)); }

void copy_runs(const Parcel& parcel, const void* source, std::size_t source_pitch, void* target,
               std::size_t target_pitch) {
  for (std::size_t run = 0; run < parcel.transfer.count; ++run) {
    const auto edge = [&](Index start, Index step) {
      const auto last = static_cast<Index>(parcel.transfer.bytes);
      return static_cast<std::size_t>(std::clamp<Index>(start + static_cast<Index>(run) * step, 0, last));
    };
    const std::size_t first = edge(parcel.first, parcel.first_step);
    std::memcpy(static_cast<std::byte*>(target) + run * target_pitch + first,
                static_cast<const std::byte*>(source) + run * source_pitch + first,
                edge(parcel.end, parcel.end_step) - first);
  }
}

}  // namespace

struct CopyCrew::Job : Shipment {
  std::size_t claimed = 0;
  std::size_t settled = 0;
  std::exception_ptr failure{};
  std::promise<void> arrival{};
};

std::shared_ptr<CopyCrew> CopyCrew::shared() {
  struct Holder {
    std::mutex mutex;
    std::shared_ptr<CopyCrew> crew;
    pid_t process = getpid();
  };
  // Never destroyed: clients call the library from static destructors.
  static auto* const holder = new Holder;
  static std::once_flag registered;
  std::call_once(registered, on_release_pools, []() noexcept {
    // A forked child has none of the threads, and would wait for them for ever.
    if (getpid() != holder->process) return;
    const std::scoped_lock lock(holder->mutex);
    holder->crew.reset();
  });
  const std::scoped_lock lock(holder->mutex);
  if (!holder->crew) holder->crew = std::make_shared<CopyCrew>();
  return holder->crew;
}

CopyCrew::CopyCrew() : ring_(nullptr, [](void* ring) { backend().release(Memory::kPinned, ring); }) {
  constexpr std::size_t kBytesPerThread = kBuffersPerThread * kBufferBytes;
  const std::size_t count = thread_count();
  ring_.reset(backend().allocate(Memory::kPinned, count * kBytesPerThread));
  try {
    while (threads_.size() < count) {
      std::byte* const buffers = static_cast<std::byte*>(ring_.get()) + threads_.size() * kBytesPerThread;
      threads_.emplace_back([this, buffers] { work(buffers); });
    }
  } catch (...) {
    if (threads_.empty()) throw;  // A smaller crew does the same work.
  }
}

CopyCrew::~CopyCrew() {
  {
    const std::scoped_lock lock(mutex_);
    ending_ = true;
  }
  woken_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

std::shared_future<void> CopyCrew::send(Shipment shipment, Urgency urgency) {
  const auto job = std::make_shared<Job>(Job{std::move(shipment)});
  const std::shared_future<void> arrival = job->arrival.get_future();
  {
    const std::scoped_lock lock(mutex_);
    waiting_.at(static_cast<std::size_t>(urgency)).push_back(job);
  }
  for (std::size_t k = 0; k < std::min(job->parcels.size(), threads_.size()); ++k) woken_.notify_one();
  return arrival;
}

void CopyCrew::work(std::byte* buffers) {
  std::array<Slot, kBuffersPerThread> slots{{{buffers}, {buffers + kBufferBytes}}};
  const auto attempt = [](void (*step)(Slot&), Slot& slot) {
    try {
      if (!slot.failure) step(slot);
    } catch (...) {
      slot.failure = std::current_exception();
    }
  };
  for (auto& [slot, other] = slots;; std::swap(slot, other)) {
    if (slot.job) {
      attempt(finish, slot);
      settle(slot);
    }
    if (claim(slot, !other.job)) {
      attempt(start, slot);
    } else if (!other.job) {
      return;
    }
  }
}

bool CopyCrew::claim(Slot& slot, bool may_sleep) {
  std::unique_lock lock(mutex_);
  if (may_sleep) woken_.wait(lock, [&] { return ending_ || !waiting_[0].empty() || !waiting_[1].empty(); });
  auto& jobs = waiting_[0].empty() ? waiting_[1] : waiting_[0];
  if (jobs.empty()) return false;
  slot.job = jobs.front();
  slot.parcel = &slot.job->parcels[slot.job->claimed++];
  if (slot.job->claimed == slot.job->parcels.size()) jobs.pop_front();
  return true;
}

void CopyCrew::start(Slot& slot) {
  Queue& queue = *slot.job->queue;
  backend().set_device(queue.device());
  OwnedEvent& copied = slot.copied_by_device[queue.device()];
  if (!copied) copied.reset(backend().create_event(Timing::kUntimed));

  Transfer on_bus = slot.parcel->transfer;
  if (slot.job->staged && slot.job->direction == Direction::kToDevice) {
    copy_runs(*slot.parcel, on_bus.source, on_bus.source_pitch, slot.buffer, on_bus.bytes);
    on_bus.source = slot.buffer;
    on_bus.source_pitch = on_bus.bytes;
  } else if (slot.job->staged) {
    on_bus.target = slot.buffer;
    on_bus.target_pitch = on_bus.bytes;
  }
  queue.copy(on_bus);
  try {
    queue.record(copied.get());
  } catch (...) {
    queue.sync();  // Nothing else could wait for the copy, which must not outlive its memory.
    throw;
  }
}

void CopyCrew::finish(Slot& slot) {
  backend().sync_event(slot.copied_by_device.at(slot.job->queue->device()).get());
  const Transfer& transfer = slot.parcel->transfer;
  if (slot.job->staged && slot.job->direction == Direction::kToHost)
    copy_runs(*slot.parcel, slot.buffer, transfer.bytes, transfer.target, transfer.target_pitch);
}

void CopyCrew::settle(Slot& slot) {
  const std::shared_ptr<Job> job = std::move(slot.job);
  const std::scoped_lock lock(mutex_);
  if (slot.failure) job->failure = std::exchange(slot.failure, nullptr);
  if (++job->settled < job->parcels.size()) return;
  job->failure ? job->arrival.set_exception(job->failure) : job->arrival.set_value();
}

}  // namespace gabbro
