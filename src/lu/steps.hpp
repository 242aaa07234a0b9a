#pragma once

#include <array>
#include <span>

#include "lu/row_permuter.hpp"
#include "magmablas/operations.hpp"
#include "schedule/panel.hpp"

namespace gabbro {

/// The steps that one device takes in an LU factorisation, each queued where ColumnSchedule says. `C` is some
/// of the device's columns, in all of the matrix's rows.
template <Scalar T>
class LuSteps {
 public:
  using Output = magma_int_t;
  static constexpr bool kSwapsRows = true;
  static ColumnTuning tuning_in(const Tuning& all) {
    return {all.lu_blocks, all.lu_first_block, all.lu_cpu_block, all.lu_cpu_hidden_above,
            all.lu_panel_bound_below};
  }

  LuSteps(Context& context, const Capacity& capacity, UpdateMath math);

  /// Clears the result, for a new matrix.
  void reset();

  /// On the critical queue. On the CPU it blocks until that has delivered the panel and the CPU has factored
  /// it.
  void factor(const Panel<T>& panel, bool on_cpu);
  void receive_outputs(const LuSteps& sender, Range steps);

  /// The operands of a panel's update: its rows below the diagonal block, and C's rows of U, transposed,
  /// which the second swaps and solves for. The last two left operands are valid, and for each column the
  /// last right one; `first` counts the device's columns before C.
  [[nodiscard]] UpdateOperand<T> left_operand(Queue& queue, const Panel<T>& panel);
  [[nodiscard]] UpdateOperand<T> right_operand(Queue& queue, const Panel<T>& panel, MatrixView<T> C,
                                               Index first);

  /// The whole update on the critical queue, with no staging: for work that is bound by latency.
  void update_in_place(const Panel<T>& panel, MatrixView<T> C);
  /// The same for a panel of any width, on the supply queue and then the bulk queue.
  void catch_up(const Panel<const T>& panel, MatrixView<T> C);

  /// Waits for the critical queue, and gives LAPACK's first pivots.
  FactorResult finish(std::span<magma_int_t> pivots);

  /// Applies some steps' row swaps to other columns.
  void swap_rows(Queue& queue, Range steps, MatrixView<T> C);
  /// The same for all of `pivots` from index `first` on, on the critical queue; only if it can.
  void permute(MatrixView<T> C, std::span<const magma_int_t> pivots, Index first) {
    permuter_->permute(C, C, pivots, first, false);
  }
  [[nodiscard]] bool can_permute() const { return permuter_.has_value(); }

 private:
  void factor_recursively(const Panel<T>& panel);
  void factor_on_cpu(const Panel<T>& panel);
  void solve_for_upper(Queue& queue, const Panel<const T>& panel, MatrixView<T> C);
  [[nodiscard]] UpdateOperand<T> stage_upper(Queue& queue, Range steps, ConstView<T> C, Index first);

  const Operations<T>& ops_ = operations<T>();
  Context& context_;
  Queue& critical_;
  /// The pivots and then info, so that one transfer brings both back.
  Mirrored<int> status_;
  int* info_;
  int* pivots_;
  std::array<StagingBuffer<T>, 2> staged_lower_;
  StagingBuffer<T> staged_upper_;
  std::optional<RowPermuter<T>> permuter_;
  MatrixView<T> cpu_panel_;
  FactorResult result_;
};

}  // namespace gabbro
