#pragma once

#include <vector>

#include "core/factorization.hpp"
#include "runtime/context.hpp"

namespace gabbro {

/// Tells an observer, on the calling thread, as the devices finish a factorisation's steps. The host then
/// runs only a few steps ahead of them; with no observer it never waits.
class Milestones {
 public:
  Milestones(const Contexts& contexts, const StepObserver& observer)
      : contexts_(contexts), observer_(observer) {}

  /// The steps below `end` are finished once each context's `queues` have done what they hold now.
  void mark(Index end, std::initializer_list<Queue& (Context::*)() const> queues) {
    if (!observer_) return;
    Milestone& milestone = pending_.emplace_back(Milestone{end, {}});
    for (Context* context : contexts_) {
      for (const auto queue : queues) milestone.events.push_back((context->*queue)().record());
    }
    constexpr std::size_t kStepsAhead = 3;
    if (pending_.size() > kStepsAhead) pass_one();
  }

  void pass_all() {
    while (!pending_.empty()) pass_one();
  }

 private:
  struct Milestone {
    Index end;
    std::vector<Event> events;
  };

  void pass_one() {
    for (const Event& event : pending_.front().events) backend().sync_event(event.handle());
    observer_(pending_.front().end);
    pending_.erase(pending_.begin());
  }

  const Contexts& contexts_;
  const StepObserver& observer_;
  std::vector<Milestone> pending_;
};

}  // namespace gabbro
