#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/view.hpp"

namespace gabbro {

/// A back end's event: a cudaEvent_t, or the host back end's twin of one.
using EventHandle = void*;

/// `count` runs of `bytes` bytes each. Either side may be host or device memory.
struct Transfer {
  const void* source;
  std::size_t source_pitch;
  void* target;
  std::size_t target_pitch;
  std::size_t bytes;
  std::size_t count;
};

class Queue;

/// A point in a queue's work that other queues can wait for. It must not outlive its queue.
class Event {
 public:
  Event(Queue& queue, EventHandle handle) : handle_(handle, Recycle{&queue}) {}
  [[nodiscard]] EventHandle handle() const { return handle_.get(); }

 private:
  struct Recycle {
    Queue* queue;
    void operator()(EventHandle handle) const noexcept;
  };
  std::unique_ptr<void, Recycle> handle_;
};

/// Work that runs in order on one device. A queue belongs to one thread at a time, except that any may copy
/// and record its own events. Destroying it lets its work complete.
class Queue {
 public:
  explicit Queue(int device) : device_(device) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue();

  [[nodiscard]] int device() const { return device_; }

  /// Blocks until the work so far has ended, and throws if any of it failed.
  virtual void sync() = 0;
  virtual void record(EventHandle event) = 0;
  /// Later work waits for the event's latest recording at the time of this call.
  virtual void wait(EventHandle event) = 0;
  /// Pageable host memory may be reused once this returns, and holds the data by then if it is the target.
  virtual void copy(const Transfer& transfer) = 0;
  virtual void fill(void* target, int byte, std::size_t bytes) = 0;
  /// Whether its work is being recorded in a CUDA graph, so that nobody may wait for it.
  [[nodiscard]] virtual bool is_captured() const { return false; }

  [[nodiscard]] Event record();
  void wait(const Event& event) { wait(event.handle()); }
  /// Later work waits for all that `other` holds now. It may be shared if it is on our device.
  void follow(Queue& other);

  /// Both views must have the same shape and orientation.
  template <class T>
  void copy(ConstView<T> source, MatrixView<T> target) {
    const auto from = stored(source);
    const auto bytes = [](Index count) { return static_cast<std::size_t>(count) * sizeof(T); };
    copy({from.data(), bytes(from.ld()), target.data(), bytes(target.ld()), bytes(from.rows()),
          static_cast<std::size_t>(from.cols())});
  }

 private:
  friend class Event;
  Event take_event();

  int device_;
  std::vector<EventHandle> spare_events_;
  std::size_t events_made_ = 0;
};

}  // namespace gabbro
