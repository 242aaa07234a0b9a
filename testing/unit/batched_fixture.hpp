#pragma once

// Batched calls on guarded operands, and what their results must satisfy.

#include "each_precision.hpp"
#include "testing/batched/calls.hpp"

namespace gabbro::testing::unit {

using batched::Form;
using batched::Routine;
using batched::Variant;

/// Every form of a routine, with each triangle, transposition, side and diagonal that it takes.
std::vector<Variant> variants(Routine routine);
std::vector<Variant> variants(std::initializer_list<Routine> routines);

/// The operands of one member, named as in batched::Call. A vector is a row.
struct Member {
  Dense a;
  Dense b{};
  Dense c{};
  /// For a routine that is given factors.
  Pivots pivots{};
};

/// The member for a routine whose matrix, before any factorisation, is `a`.
Member member_from(Precision precision, const Variant& variant, const Dense& a, const Dense& b);

/// Arrays of pointers and integers, in device or pinned memory.
class Arrays {
 public:
  explicit Arrays(bool pinned) : pinned_(pinned) {}

  template <class T>
  T* hold(const std::vector<T>& values) {
    return static_cast<T*>(hold(values.data(), values.size() * sizeof(T)));
  }
  batched::Sizes sizes(const std::vector<int>& each);
  /// Overwrites the pinned ones with zeros at once, as a client that reuses them would.
  void wipe();

 private:
  struct Block {
    std::shared_ptr<void> data;
    std::size_t bytes;
  };
  void* hold(const void* values, std::size_t bytes);

  bool pinned_;
  std::vector<Block> blocks_;
};

/// Matrices in one block of device memory, with guards between them unless the layout is tight.
class GuardedBatch {
 public:
  GuardedBatch(Precision precision, std::vector<Dense> members, Layout layout, Part part);

  /// An empty member's pointer is null. With `backwards`, the leading dimensions are negative increments.
  batched::Argument argument(Arrays& arrays, bool backwards = false);
  /// Throws if a guard has changed.
  [[nodiscard]] std::vector<Dense> read() const;
  void require_unchanged() const { memory_->require_unchanged(); }

 private:
  template <class Visit>
  void for_each_entry(Visit visit) const;

  Precision precision_;
  Part part_;
  std::vector<Dense> members_;
  std::vector<Index> starts_;
  std::vector<int> lds_;
  std::optional<GuardedMatrix> memory_;
};

/// One call with all that it reads and writes.
class BatchedRun {
 public:
  struct Setting {
    Precision precision;
    Layout layout;
    bool pinned = false;
    /// For gemv: x runs backwards.
    bool backwards = false;
  };

  BatchedRun(const Variant& variant, std::vector<Member> members, const Setting& setting);

  /// Runs the call, and waits for it.
  void run();
  /// Fetches the results; throws if a guard or an input has changed.
  void collect();
  /// Throws unless a collected member is right, with the info 0.
  void require_right(Index member) const;
  void require_all_right();
  void require_untouched() const;

  [[nodiscard]] const Member& result(Index member) const { return results_[member]; }
  [[nodiscard]] int info(Index member) const { return info_[member]; }

  batched::Call call;
  Arrays arrays;

  /// What info and the pivots hold before the call.
  static constexpr int kUnwritten = -77;

 private:
  void lay_out_pivots(Layout layout);
  void collect_pivots();
  void require_solved(const Member& given, const Member& found) const;
  void require_blas(const Member& given, const Member& found) const;
  [[nodiscard]] Factors factors_in(const Member& member) const;
  [[nodiscard]] Index steps(Index member) const;

  std::vector<Member> members_;
  std::vector<Member> results_;
  GuardedBatch a_;
  GuardedBatch b_;
  GuardedBatch c_;
  std::vector<int> original_pivots_;
  std::optional<runtime_test::OnDevice<int>> pivots_;
  std::vector<int> info_;
};

struct BatchShape {
  Index m;
  Index n;
  /// The right-hand sides, or a product's depth.
  Index k = 1;
};

class BatchedFixture : public EachPrecision {
 protected:
  /// A member that the routine takes without trouble. Those that want a square one ignore m.
  Member member_for(const Variant& variant, BatchShape shape);
  std::vector<Member> members_for(const Variant& variant, BatchShape shape, Index count);

  void attempt_run(const Variant& variant, const std::vector<Member>& members,
                   const std::function<void(BatchedRun&)>& check, bool pinned = false);
  /// Runs `count` members of this shape, and checks all. In a vbatched form all but one are smaller.
  void check_shape(const Variant& variant, BatchShape shape, Index count);

  [[nodiscard]] magma_queue_t queue() const { return queue_.get(); }

 private:
  runtime_test::OwnedQueue queue_ = runtime_test::new_queue();
};

}  // namespace gabbro::testing::unit
