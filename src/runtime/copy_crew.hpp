#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/context.hpp"

namespace gabbro {

enum class Urgency : std::uint8_t { kAwaited, kBackground };

/// As much of a transfer between the host and a device as one thread moves at once.
struct Parcel {
  Transfer transfer;
  /// The CPU touches only the bytes of run r from `first + r * first_step` up to `end + r * end_step`.
  Index first, first_step, end, end_step;
};

struct Shipment {
  Queue* queue;
  Direction direction;
  /// Whether the parcels go through pinned buffers, each of which they must fit. If not, they go whole.
  bool staged;
  std::vector<Parcel> parcels;
};

/// Threads that copy pageable memory through a ring of pinned buffers. One thread's memcpy has a fifth of the
/// bus's speed, and the driver's own staging uses one.
class CopyCrew {
 public:
  static constexpr std::size_t kBufferBytes = std::size_t{2} << 20;

  /// The process's crew, which lasts until release_pools and its last user let go of it.
  static std::shared_ptr<CopyCrew> shared();

  CopyCrew();
  CopyCrew(const CopyCrew&) = delete;
  CopyCrew& operator=(const CopyCrew&) = delete;
  ~CopyCrew();

  [[nodiscard]] Index size() const { return std::ssize(threads_); }

  /// Shipments of one urgency start in order; none may be empty. The result is ready once the data has
  /// arrived.
  [[nodiscard]] std::shared_future<void> send(Shipment shipment, Urgency urgency);

 private:
  struct Job;
  /// A pinned buffer, and the parcel that is on its way into or out of it.
  struct Slot {
    std::byte* buffer;
    std::map<int, OwnedEvent> copied_by_device{};
    std::shared_ptr<Job> job{};
    const Parcel* parcel = nullptr;
    std::exception_ptr failure{};
  };

  void work(std::byte* buffers);
  bool claim(Slot& slot, bool may_sleep);
  static void start(Slot& slot);
  static void finish(Slot& slot);
  void settle(Slot& slot);

  std::unique_ptr<void, void (*)(void*)> ring_;
  std::mutex mutex_;
  std::condition_variable woken_;
  /// By urgency.
  std::array<std::deque<std::shared_ptr<Job>>, 2> waiting_;
  bool ending_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace gabbro
