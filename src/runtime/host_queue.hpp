#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <random>
#include <thread>

#include "runtime/host_backend.hpp"

namespace gabbro {

/// The host back end's event: the moment at which its latest recording was reached.
class HostEvent {
 public:
  using Moment = std::shared_future<std::chrono::steady_clock::time_point>;

  explicit HostEvent(int device) : device_(device) {}

  [[nodiscard]] int device() const { return device_; }
  [[nodiscard]] Moment latest() const {
    const std::scoped_lock lock(mutex_);
    return latest_;
  }
  void set(Moment moment) {
    const std::scoped_lock lock(mutex_);
    latest_ = std::move(moment);
  }

 private:
  int device_;
  mutable std::mutex mutex_;
  Moment latest_;
};

/// A queue whose work is C++ functions.
class HostQueue : public Queue {
 public:
  using Queue::copy;
  using Queue::Queue;
  using Queue::record;
  using Queue::wait;

  virtual void enqueue(std::function<void()> task) = 0;

  void record(EventHandle event) override;
  void wait(EventHandle event) override;
  void copy(const Transfer& transfer) override;
  void fill(void* target, int byte, std::size_t bytes) override;
};

/// Runs its work on a thread of its own, so that a missing wait is a real race. With
/// GABBRO_QUEUE_DELAYS it pauses at random, so that the race is also lost.
class WorkerQueue : public HostQueue {
 public:
  explicit WorkerQueue(int device);
  ~WorkerQueue() override;

  void enqueue(std::function<void()> task) override;
  void sync() override;
  /// Blocks until the work so far has ended. Any thread may call it.
  void drain();

 private:
  struct Task {
    std::chrono::microseconds delay;
    std::function<void()> body;
  };
  void work();
  [[nodiscard]] std::chrono::microseconds next_delay();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  std::optional<Index> seed_;
  std::mt19937 random_;
  std::size_t submitted_ = 0;
  std::size_t finished_ = 0;
  std::exception_ptr failure_;
  bool closing_ = false;
  std::thread worker_;
};

/// The queue must be one of the host back end's.
inline HostQueue& host_queue(Queue& queue) { return static_cast<HostQueue&>(queue); }

/// The same for an operation on these operands, which must be within the queue's reach.
inline HostQueue& host_queue(Queue& queue, std::initializer_list<const void*> operands) {
  require_own(queue.device(), operands);
  return host_queue(queue);
}

}  // namespace gabbro
