#pragma once

#include <optional>
#include <vector>

#include "core/tuning.hpp"
#include "lu/row_permuter.hpp"
#include "lu/steps.hpp"

namespace gabbro {

/// The latest trailing update, part by part, for the work that follows it in the same columns.
class TrailingUpdate {
 public:
  void add(Range columns, Event done) { parts_.push_back({columns, std::move(done)}); }

  void order_before(Queue& queue, Range columns) const {
    for (const Part& part : parts_) {
      if (part.columns.begin < columns.end && columns.begin < part.columns.end) queue.wait(part.done);
    }
  }

  void order_before(Queue& queue) const {
    if (!parts_.empty()) queue.wait(parts_.back().done);
  }

 private:
  struct Part {
    Range columns;
    Event done;
  };
  std::vector<Part> parts_;
};

/// Some of an owner's columns, counted as it keeps them, by what one step does to them.
struct LuRegions {
  /// They get the step's row swaps.
  Range left;
  /// The next panel, if it is this owner's, and all beyond it.
  Range next;
  Range rest;
  /// Whether the panels take longer than the updates.
  bool panel_bound;
};

/// One device's part in an LU factorisation: the queues on which it applies each panel to its columns.
template <Scalar T>
class LuOwner {
 public:
  LuOwner(Context& own_context, const LuCapacity& capacity, UpdateMath math)
      : context(own_context), steps(own_context, capacity, math) {}

  void apply(const LuPanel<T>& panel, MatrixView<T> A, const LuRegions& regions) {
    Queue& critical = context.critical();
    Queue& supply = context.supply();
    Queue& bulk = context.bulk();
    const auto& [left, next, rest, panel_bound] = regions;

    // Look-ahead. The rest waits for it, so that it and the next panel do not queue behind the rest's swaps.
    UpdateOperand<T> L;
    previous_.order_before(critical, next);
    const bool stages_first = !panel_bound && !next.empty();
    if (stages_first) {
      L = steps.stage_lower(critical, panel);
      steps.solve_for_upper(critical, panel.read_only(), A.cols(next));
      steps.multiply(critical, L, steps.stage_upper(critical, panel.steps, A.cols(next), next.begin),
                     A.cols(next));
    } else {
      steps.update_in_place(panel, A.cols(next));
    }
    supply.follow(critical);
    if (!stages_first && !rest.empty()) L = steps.stage_lower(supply, panel);

    // Trailing update, in two parts: the swaps and solve for each run beside the product for the other.
    TrailingUpdate update;
    const auto [near, far] = rest.split_after(panel_bound ? rest.size() : split_of(rest, panel.steps.size()));
    for (const Range part : {near, far}) {
      if (part.empty()) continue;
      previous_.order_before(supply, part);
      steps.solve_for_upper(supply, panel.read_only(), A.cols(part));
      const UpdateOperand<T> U = steps.stage_upper(supply, panel.steps, A.cols(part), part.begin);
      bulk.follow(supply);
      steps.multiply(bulk, L, U, A.cols(part));
      update.add(part, bulk.record());
    }
    before_previous_ = std::exchange(previous_, std::move(update));

    // Now that no update, and no other device, reads the earlier panels.
    if (last_receipt_) {
      supply.wait(*last_receipt_);
      earlier_receipt_ = std::exchange(last_receipt_, std::nullopt);
    }
    steps.swap_rows(supply, panel.steps, A.cols(left));
  }

  /// Has the critical queue wait until nothing reads the copy of the panel before last.
  void free_oldest_copy() {
    before_previous_.order_before(context.critical());
    if (earlier_receipt_) context.critical().wait(*earlier_receipt_);
  }

  /// The next owner has its copy of the panel just applied at this event.
  void hold_panel_until(Event receipt) { last_receipt_ = std::move(receipt); }

  /// Has the critical queue wait for the other two.
  void join_queues() {
    context.critical().follow(context.supply());
    context.critical().follow(context.bulk());
    previous_ = {};
    before_previous_ = {};
    split_ = 0;
  }

  Context& context;
  LuSteps<T> steps;
  std::optional<RowPermuter<T>> permuter;

 private:
  /// The width of the near part. Its end stays put for many steps, so that a part waits for itself alone.
  Index split_of(Range rest, Index block_size) {
    if (split_ - rest.begin <= rest.size() / 4)
      split_ = rest.begin + round_up(rest.size() * 2 / 3, block_size);
    return split_ - rest.begin;
  }

  TrailingUpdate previous_;
  TrailingUpdate before_previous_;
  std::optional<Event> last_receipt_;
  std::optional<Event> earlier_receipt_;
  Index split_ = 0;
};

}  // namespace gabbro
