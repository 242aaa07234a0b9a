#include "magmablas/host/thread_team.hpp"

#include <semaphore.h>

#include <deque>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>

#include "magmablas/host/blas.hpp"
#include "magmablas/host/panel_tuning.hpp"
#include "runtime/context.hpp"

namespace gabbro::cpu {
namespace {

/// A thread that calls `task` each time it is woken, and sleeps without spinning in between.
class Worker {
 public:
  explicit Worker(const std::function<void()>& task) {
    sem_init(&woken_, 0, 0);
    thread_ = std::thread([this, task] {
      while (sleep()) task();
    });
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    ending_ = true;
    wake();
    thread_.join();
    sem_destroy(&woken_);
  }

  void wake() { sem_post(&woken_); }

 private:
  bool sleep() {
    while (sem_wait(&woken_) != 0) {  // A signal interrupted it.
    }
    return !ending_;
  }

  sem_t woken_{};  // Not std::counting_semaphore, which spins before it sleeps.
  bool ending_ = false;
  std::thread thread_;
};

class Team {
 public:
  void run(int count, const std::function<void(Member)>& job) {
    const std::scoped_lock turn(mutex_);
    count_ = std::min(count, grow_to(count));
    job_ = &job;
    finished_ = 0;
    take_part(0);
    await(finished_, static_cast<std::uint64_t>(count_));
  }

  void disband() noexcept {
    const std::scoped_lock turn(mutex_);
    workers_.clear();
  }

 private:
  [[nodiscard]] int size() const { return static_cast<int>(workers_.size()) + 1; }

  int grow_to(int count) {
    try {
      while (size() < count) workers_.emplace_back([this, rank = size()] { take_part(rank); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): failing now would cost the matrix
    }
    return size();
  }

  void take_part(int rank) noexcept {
    // Each wake-up is a system call, so the members wake each other in a tree.
    constexpr int kFanOut = 4;
    for (int next = kFanOut * rank + 1; next < std::min(count_, kFanOut * (rank + 1) + 1); ++next) {
      workers_[static_cast<std::size_t>(next - 1)].wake();
    }
    (*job_)({rank, count_});
    ++finished_;
  }

  std::mutex mutex_;
  std::deque<Worker> workers_;
  const std::function<void(Member)>* job_ = nullptr;
  int count_ = 0;
  std::atomic<std::uint64_t> finished_ = 0;
};

Team& team() {
  // Never destroyed: clients call the library from static destructors.
  static Team* const only = [] {
    on_release_pools([]() noexcept { team().disband(); });
    return new Team;
  }();
  return *only;
}

}  // namespace

void run_on_team(int count, const std::function<void(Member)>& job) {
  // Also for a job of one thread, whose bits must not depend on whether another job is running.
  std::optional<SerialBlas> serial_blas;
  if (panel_tuning().threads > 1) serial_blas.emplace();
  if (count > 1) {
    team().run(count, job);
  } else {
    job({});
  }
}

void await(const std::atomic<std::uint64_t>& counter, std::uint64_t value) {
  constexpr Index kSpinsBeforeYielding = 1000;  // Some tens of microseconds.
  for (Index spins = 0; counter.load(std::memory_order_acquire) < value; ++spins) {
    if (spins >= kSpinsBeforeYielding) std::this_thread::yield();
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
}

}  // namespace gabbro::cpu
