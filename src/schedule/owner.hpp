#pragma once

#include <array>
#include <optional>
#include <vector>

#include "magmablas/operations.hpp"
#include "schedule/panel.hpp"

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
struct Regions {
  /// They get the step's row swaps.
  Range left;
  /// The next panel, if it is this owner's, and all beyond it.
  Range next;
  Range rest;
  /// Whether the panels take longer than the updates, which only LU's steps are told.
  bool panel_bound;
};

/// One device's part in a ColumnSchedule or a GridSchedule: the queues on which it applies each panel to its
/// columns.
template <Scalar T, class Steps>
class Owner {
 public:
  Owner(Context& own_context, const Capacity& capacity, UpdateMath math, bool copies_panels,
        const auto&... more_for_steps)
      : context(own_context), steps(own_context, capacity, math, more_for_steps...) {
    if (!copies_panels) return;
    for (MatrixView<T>& copy : copies_)
      copy = context.matrix<T>(Memory::kDevice, capacity.rows, capacity.width);
  }

  void apply(const Panel<T>& panel, MatrixView<T> A, const Regions& regions) {
    Queue& critical = context.critical();
    Queue& supply = context.supply();
    Queue& bulk = context.bulk();
    const auto& [left, next, rest, panel_bound] = regions;

    // Look-ahead. The rest waits for it, so that it and the next panel do not queue behind the rest's
    // operand.
    UpdateOperand<T> L;
    previous_.order_before(critical, next);
    const bool stages_first = !panel_bound && !next.empty();
    if (stages_first) {
      L = steps.left_operand(critical, panel);
      update_last_rows(critical, L, steps.right_operand(critical, panel, A.cols(next), next.begin),
                       A.cols(next));
    } else if constexpr (Steps::kSwapsRows) {
      steps.update_in_place(panel, A.cols(next));
    }
    supply.follow(critical);
    if (!stages_first && !rest.empty()) L = steps.left_operand(supply, panel);

    // Trailing update, in two parts: the operand for each is made beside the product for the other.
    TrailingUpdate update;
    const auto [near, far] = rest.split_after(panel_bound ? rest.size() : split_of(rest, panel.steps.size()));
    for (const Range part : {near, far}) {
      if (part.empty()) continue;
      previous_.order_before(supply, part);
      const UpdateOperand<T> U = steps.right_operand(supply, panel, A.cols(part), part.begin);
      bulk.follow(supply);
      update_last_rows(bulk, L, U, A.cols(part));
      update.add(part, bulk.record());
    }
    before_previous_ = std::exchange(previous_, std::move(update));

    // Now that no update, and no other device, reads the earlier panels.
    if (last_receipt_) {
      supply.wait(*last_receipt_);
      earlier_receipt_ = std::exchange(last_receipt_, std::nullopt);
    }
    if constexpr (Steps::kSwapsRows) steps.swap_rows(supply, panel.steps, A.cols(left));
  }

  /// Returns the panel as the others may copy it.
  [[nodiscard]] Panel<T> factor(const Panel<T>& panel, bool on_cpu) {
    if (!panel.columns.is_transposed()) {
      steps.factor(panel, on_cpu);
      return panel;
    }
    // The panel kernels take only column-major matrices.
    const Panel<T> copy = next_copy(panel);
    operations<T>().copy(context.critical(), panel.from_diagonal(), copy.from_diagonal(), nullptr);
    steps.factor(copy, on_cpu);
    operations<T>().copy(context.critical(), transposed(copy.from_diagonal()),
                         transposed(panel.from_diagonal()), nullptr);
    return copy;
  }

  /// Copies another owner's panel, and its outputs, on the critical queue.
  [[nodiscard]] Panel<T> receive(Owner& sender, const Panel<T>& panel) {
    Queue& critical = context.critical();
    critical.follow(sender.context.critical());
    const Panel<T> copy = next_copy(panel);
    const Span span(critical, "receive");
    critical.copy<T>(panel.from_diagonal(), copy.from_diagonal());
    steps.receive_outputs(sender.steps, panel.steps);
    return copy;
  }

  /// The next owner has its copy of the panel just applied at this event.
  void hold_panel_until(Event receipt) { last_receipt_ = std::move(receipt); }

  /// Has the critical queue wait until no update reads the panel before last.
  void await_update_before_last() { before_previous_.order_before(context.critical()); }

  /// Has the critical queue wait for the other two.
  void join_queues() {
    context.critical().follow(context.supply());
    context.critical().follow(context.bulk());
    previous_ = {};
    before_previous_ = {};
    split_ = 0;
  }

  Context& context;
  Steps steps;

 private:
  /// The buffer of the copy before last, once nothing reads that.
  Panel<T> next_copy(const Panel<T>& panel) {
    await_update_before_last();
    if (earlier_receipt_) context.critical().wait(*earlier_receipt_);
    std::swap(copies_[0], copies_[1]);
    return {panel.steps, copies_[0](panel.columns.all_rows(), panel.columns.all_cols())};
  }

  /// The width of the near part. Its end stays put for many steps, so that a part waits for itself alone.
  Index split_of(Range rest, Index block_size) {
    if (split_ - rest.begin <= rest.size() / 4)
      split_ = rest.begin + round_up(rest.size() * 2 / 3, block_size);
    return split_ - rest.begin;
  }

  std::array<MatrixView<T>, 2> copies_;
  TrailingUpdate previous_;
  TrailingUpdate before_previous_;
  std::optional<Event> last_receipt_;
  std::optional<Event> earlier_receipt_;
  Index split_ = 0;
};

}  // namespace gabbro
