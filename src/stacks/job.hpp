#pragma once

// What the routines on stacks share: bringing the caller's arrays within the device's reach, and taking the
// members in groups.

#include <functional>
#include <vector>

#include "magmablas/stack_operations.hpp"
#include "runtime/context.hpp"

namespace gabbro {

struct StackOutcome {
  /// LAPACK's for `member`, or MAGMA_ERR_NAN.
  Index info = 0;
  Index member = 0;
  double rcond = 1;

  void record_failure(Index at, Index status) {
    if (info == 0 && status != 0) *this = {status, at};
  }
};

/// Members that are worked on at once: one alone, by the routines for a single matrix, or a batch. Its
/// workspace lasts as long as it does.
class Group {
 public:
  Group(Context& context, Range members, bool is_whole, bool alone, bool check_finite, StackOutcome& outcome);

  [[nodiscard]] Context& context() const { return context_; }
  [[nodiscard]] Queue& queue() const { return context_.critical(); }
  [[nodiscard]] bool alone() const { return alone_; }
  [[nodiscard]] bool checks_finite() const { return check_finite_; }
  [[nodiscard]] Findings* findings() const { return findings_.device.data(); }

  /// Its part of a stack or pile. One matrix that serves a whole stack of right-hand sides owns them all.
  template <class S>
  [[nodiscard]] S own(const S& whole) const {
    return is_whole_ ? whole : whole.part(members_);
  }

  /// A matrix for each member.
  template <class T>
  [[nodiscard]] Pile<T> workspace(Index rows, Index cols) const {
    if (alone_) return {context_.matrix<T>(Memory::kDevice, rows, cols), 0, 1};
    return packed<T>(rows, cols);
  }
  template <class T>
  [[nodiscard]] Pile<T> packed(Index rows, Index cols = 1) const {
    return Pile<T>::packed(context_.array<T>(Memory::kDevice, rows * cols * members_.size()), rows, cols,
                           members_.size());
  }

  /// Queues the copy of an input, and its check.
  template <Scalar T>
  Pile<T> load(const Stack<T>& input, const Pile<T>& target) {
    copy_stack(queue(), {input, target, {}, check_finite_ ? findings() : nullptr});
    return target;
  }
  template <Scalar T>
  Pile<T> load(const Stack<T>& input) {
    return load(input, workspace<T>(input.rows.length, input.cols.length));
  }

  /// Waits for the work so far. Only the first call reads the findings, so it follows all that adds to them.
  const Findings& settle();
  /// Settles the group, and records the first member whose `info`, in device memory or null, is not 0. If
  /// there is none, the findings may name the one whose `diagonals` are the most uneven: see FactorSurvey.
  const Findings& judge(const magma_int_t* info, steps::Columns diagonals = MatrixView<float>(),
                        double bound = 0);
  /// Whether it is settled and the call has not failed.
  bool is_sound() { return settle(), outcome_.info == 0; }

  /// `member` counts from the group's first.
  void record_failure(Index member, Index info) { outcome_.record_failure(members_.begin + member, info); }
  void record_condition(Index member, double rcond);

 private:
  Context& context_;
  Range members_;
  bool is_whole_;
  bool alone_;
  bool check_finite_;
  bool settled_ = false;
  StackOutcome& outcome_;
  Mirrored<Findings> findings_;
};

/// One call on stacks.
class StackJob {
 public:
  StackJob(Context& context, bool check_finite) : context_(context), check_finite_(check_finite) {}

  /// The stack itself, or a copy if it is in pageable memory.
  template <class T>
  [[nodiscard]] Stack<T> reachable(Stack<T> input) {
    input.data = static_cast<const T*>(upload(input, input.data, sizeof(T)));
    return input;
  }

  /// Device memory for one of the caller's packed results: its own, or some that `finish` copies from.
  /// Null gives empty matrices.
  template <class T>
  [[nodiscard]] Pile<T> result(T* callers, Index rows, Index cols, Index count) {
    if (callers == nullptr) rows = cols = 0;
    void* const data = stand_in(callers, rows * cols * count * Index{sizeof(T)});
    return Pile<T>::packed(static_cast<T*>(data), rows, cols, count);
  }

  template <Scalar T>
  void set_to_identity(const Pile<T>& results) {
    copy_stack(context_.critical(), StackCopy::identity(results));
  }

  /// Runs `body` on groups of `count` members, each of which takes about `bytes` of workspace.
  void for_each_group(Index count, Index bytes, bool one_by_one, const std::function<void(Group&)>& body);

  /// Queues the results' way to the caller.
  StackOutcome finish();

 private:
  using Bytes = MatrixView<std::byte>;

  const void* upload(StackLayout& layout, const void* data, Index entry_bytes);
  void* stand_in(void* callers, Index bytes);

  Context& context_;
  bool check_finite_;
  StackOutcome outcome_;
  /// The device's and the caller's.
  std::vector<std::pair<Bytes, Bytes>> deliveries_;
};

}  // namespace gabbro
