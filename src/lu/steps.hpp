#pragma once

#include <array>
#include <span>

#include "core/factorization.hpp"
#include "magmablas/operations.hpp"
#include "magmablas/update.hpp"
#include "runtime/context.hpp"

namespace gabbro {

/// The steps that an LU factorisation of one matrix is made of, each queued where its caller says. A panel is
/// a range of columns, from its diagonal block down.
template <Scalar T>
class LuSteps {
 public:
  /// `widest` bounds the panels on the device, and `widest_on_cpu` those on the CPU.
  LuSteps(Context& context, MatrixView<T> A, bool pivoting, UpdateMath math, Index widest,
          Index widest_on_cpu);

  void factor_on_device(Range panel);
  /// Blocks until the critical queue has delivered the panel and the CPU has factored it.
  void factor_on_cpu(Range panel);

  /// Applies a panel's row swaps to other columns.
  void swap_rows(Queue& queue, Range panel, Range columns);
  /// Turns the panel's rows of some columns on its right into rows of U.
  void solve_for_upper(Queue& queue, Range panel, Range columns);

  /// The panel's rows below its diagonal block, and the transposed rows of U, as the update takes them.
  /// The last two results of stage_lower are valid, and for each column the last result of stage_upper.
  [[nodiscard]] UpdateOperand<T> stage_lower(Queue& queue, Range panel);
  [[nodiscard]] UpdateOperand<T> stage_upper(Queue& queue, Range panel, Range columns);
  [[nodiscard]] ConstView<T> lower_part(Range panel) const { return A_({panel.end, A_.rows()}, panel); }

  /// Subtracts L * U from some columns, below the panel's rows.
  void multiply(Queue& queue, const UpdateOperand<T>& L, const UpdateOperand<T>& U, Range columns);
  /// solve_for_upper and multiply on the critical queue, with no staging: for work that is bound by latency.
  void update_in_place(Range panel, Range columns);

  /// Waits for the critical queue, and gives LAPACK's pivots.
  FactorResult finish(std::span<magma_int_t> pivots);

 private:
  void factor_recursively(Range panel);

  const Operations<T>& ops_ = operations<T>();
  Queue& critical_;
  MatrixView<T> A_;
  /// The pivots and then info, so that one transfer brings both back.
  Mirrored<int> status_;
  int* info_;
  int* pivots_;
  std::array<StagingBuffer<T>, 2> staged_lower_;
  StagingBuffer<T> staged_upper_;
  MatrixView<T> cpu_panel_;
  FactorResult result_;
};

}  // namespace gabbro
