#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "core/view.hpp"

namespace gabbro::cpu {

/// One of the threads that share a job.
struct Member {
  int rank = 0;
  int count = 1;

  /// This member's part of a range, cut at multiples of `unit` from its start.
  [[nodiscard]] Range share(Range range, Index unit = 1) const {
    const Index units = ceil_div(range.size(), unit);
    const auto cut = [&](int at) { return std::min(range.end, range.begin + units * at / count * unit); };
    return {cut(rank), cut(rank + 1)};
  }
};

/// Runs `job` on `count` threads at once, or on as many as the system will start; the caller has rank 0.
/// The process has one team, which sleeps between jobs and ends at release_pools. Callers take turns at it,
/// except that a job for one thread never waits. A job for several must not throw.
void run_on_team(int count, const std::function<void(Member)>& job);

/// Spins until the counter reaches `value`, and gives the core away if that takes long.
void await(const std::atomic<std::uint64_t>& counter, std::uint64_t value);

/// A barrier at which each member leaves a message for all the others.
template <class Message>
class Meeting {
  /// A flag shares its cache line with the start of its message, so that one miss brings both.
  struct alignas(128) Slot {
    std::atomic<std::uint64_t> round = 0;
    Message message;
  };

 public:
  explicit Meeting(int most_members) : slots_(static_cast<std::size_t>(most_members)) {}

  /// One member's side of the meeting.
  class Seat {
   public:
    Seat(Meeting& meeting, Member member) : slots_(meeting.slots_.data()), member_(member) {}

    /// The message for the next round.
    [[nodiscard]] Message& outgoing() { return slot(member_.rank, round_ + 1).message; }

    /// Returns once every member has called it as often.
    void meet() {
      ++round_;
      slot(member_.rank, round_).round.store(round_, std::memory_order_release);
      for (int rank = 0; rank < member_.count; ++rank) {
        const auto& flag = slot(rank, round_).round;
        if (flag.load(std::memory_order_acquire) < round_) await(flag, round_);
      }
    }

    /// A message of the last round. It lasts until this member meets again.
    [[nodiscard]] const Message& from(int rank) const { return slot(rank, round_).message; }

   private:
    [[nodiscard]] Slot& slot(int rank, std::uint64_t round) const { return slots_[rank][round % 2]; }

    std::array<Slot, 2>* slots_;
    Member member_;
    std::uint64_t round_ = 0;
  };

 private:
  /// Two for each member, since one may write the next round's while others still read the last.
  std::vector<std::array<Slot, 2>> slots_;
};

/// Runs `job(member, seat)` on the team, with a meeting of its own, and returns what it returns on rank 0.
template <class Message>
Index run_with_meeting(int count, auto job) {
  Meeting<Message> meeting(count);
  Index result = 0;
  run_on_team(count, [&](Member member) {
    const Index own = job(member, typename Meeting<Message>::Seat(meeting, member));
    if (member.rank == 0) result = own;
  });
  return result;
}

}  // namespace gabbro::cpu
