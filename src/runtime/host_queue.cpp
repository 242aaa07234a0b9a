#include "runtime/host_queue.hpp"

#include <cstring>
#include <memory>
#include <utility>

#include "core/error.hpp"
#include "core/settings.hpp"

namespace gabbro {

void HostQueue::record(EventHandle event) {
  if (static_cast<HostEvent*>(event)->device() != device())
    throw Error(MAGMA_ERR_ILLEGAL_VALUE, "an event was recorded on another device's queue");
  auto reached = std::make_shared<std::promise<std::chrono::steady_clock::time_point>>();
  enqueue([reached] { reached->set_value(std::chrono::steady_clock::now()); });
  // Only now: if the heap had no room for the task, it would have none for a broken promise.
  static_cast<HostEvent*>(event)->set(reached->get_future());
}

void HostQueue::wait(EventHandle event) {
  const HostEvent::Moment moment = static_cast<HostEvent*>(event)->latest();
  if (moment.valid()) enqueue([moment] { moment.wait(); });
}

void HostQueue::copy(const Transfer& transfer) {
  if (transfer.bytes == 0 || transfer.count == 0) return;
  enqueue([transfer] {
    for (std::size_t run = 0; run < transfer.count; ++run) {
      std::memmove(static_cast<char*>(transfer.target) + run * transfer.target_pitch,
                   static_cast<const char*>(transfer.source) + run * transfer.source_pitch, transfer.bytes);
    }
  });
  if (is_pageable(transfer.source) || is_pageable(transfer.target)) sync();
}

void HostQueue::fill(void* target, int byte, std::size_t bytes) {
  if (bytes > 0) host_queue(*this, {target}).enqueue([=] { std::memset(target, byte, bytes); });
}

WorkerQueue::WorkerQueue(int device) : HostQueue(device), worker_([this] { work(); }) {}

WorkerQueue::~WorkerQueue() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  worker_.join();
}

void WorkerQueue::enqueue(std::function<void()> task) {
  {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back({next_delay(), std::move(task)});
    ++submitted_;
  }
  changed_.notify_all();
}

std::chrono::microseconds WorkerQueue::next_delay() {
  const std::optional<Index> seed = settings().queue_delays;
  if (!seed) return {};
  static std::atomic<Index> queues_seeded = 0;
  if (std::exchange(seed_, seed) != seed) {
    std::seed_seq sequence{*seed, queues_seeded++};
    random_.seed(sequence);
  }
  // A few long pauses let the other queues run whole steps ahead, which many short ones would not.
  constexpr unsigned kTasksPerPause = 64;
  constexpr unsigned kLongestPause = 2000;
  return std::chrono::microseconds(random_() % kTasksPerPause == 0 ? random_() % kLongestPause : 0);
}

void WorkerQueue::drain() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this, awaited = submitted_] { return finished_ >= awaited; });
}

void WorkerQueue::sync() {
  drain();
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void WorkerQueue::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return closing_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    const Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    std::exception_ptr failure;
    try {
      std::this_thread::sleep_for(task.delay);
      task.body();
    } catch (...) {
      failure = std::current_exception();  // Later tasks still run: other queues wait for their events.
    }
    lock.lock();
    if (!failure_) failure_ = std::move(failure);
    ++finished_;
    changed_.notify_all();
  }
}

}  // namespace gabbro
