#pragma once

#include <array>
#include <span>

#include "core/factorization.hpp"
#include "magmablas/operations.hpp"
#include "magmablas/update.hpp"
#include "runtime/context.hpp"

namespace gabbro {

/// The columns of some steps, in one device's memory. Rows count as in the whole matrix; those above the
/// diagonal block are not used.
template <class T>
struct LuPanel {
  Range steps;
  MatrixView<T> columns;

  [[nodiscard]] LuPanel<const T> read_only() const { return {steps, columns}; }
  [[nodiscard]] LuPanel part(Range some) const { return {some, columns.cols(some.relative_to(steps.begin))}; }
  [[nodiscard]] MatrixView<T> from_diagonal() const { return columns.rows({steps.begin, columns.rows()}); }
  [[nodiscard]] MatrixView<T> below_diagonal() const { return columns.rows({steps.end, columns.rows()}); }
};

/// What one device's workspace has to serve.
struct LuCapacity {
  Index rows;
  Index cols;
  /// None for LU without pivoting.
  Index pivots;
  /// The widest panel that is staged, copied to the device, or factored on the CPU; 0 if none is.
  Index staged_width;
  Index copied_width;
  Index cpu_width;
};

/// The steps that one device takes in an LU factorisation, each queued where its caller says. `C` is some of
/// the device's columns, in all of the matrix's rows.
template <Scalar T>
class LuSteps {
 public:
  LuSteps(Context& context, const LuCapacity& capacity, UpdateMath math);

  /// Clears the result, for a new matrix.
  void reset();

  void factor_on_device(const LuPanel<T>& panel);
  /// Blocks until the critical queue has delivered the panel and the CPU has factored it.
  void factor_on_cpu(const LuPanel<T>& panel);
  /// For a transposed view, which the panel kernels cannot take. Returns the column-major copy that it
  /// factored; the last two results of this and of `receive` are valid.
  [[nodiscard]] LuPanel<T> factor_in_copy(const LuPanel<T>& panel);
  /// Copies another device's factored panel, and its pivots, on the critical queue.
  [[nodiscard]] LuPanel<T> receive(const LuSteps& sender, const LuPanel<T>& panel);
  void receive_pivots(const LuSteps& sender, Range steps);

  /// Applies some steps' row swaps to other columns.
  void swap_rows(Queue& queue, Range steps, MatrixView<T> C);
  /// Turns the panel's rows of some columns on its right into rows of U.
  void solve_for_upper(Queue& queue, const LuPanel<const T>& panel, MatrixView<T> C);

  /// The panel's rows below its diagonal block, and the transposed rows of U, as the update takes them. The
  /// last two results of stage_lower are valid, and for each column the last result of stage_upper; `first`
  /// counts the device's columns before C.
  [[nodiscard]] UpdateOperand<T> stage_lower(Queue& queue, const LuPanel<T>& panel);
  [[nodiscard]] UpdateOperand<T> stage_upper(Queue& queue, Range steps, ConstView<T> C, Index first);

  /// Subtracts L * U from some columns, below the panel's rows.
  void multiply(Queue& queue, const UpdateOperand<T>& L, const UpdateOperand<T>& U, MatrixView<T> C);
  /// solve_for_upper and multiply on the critical queue, with no staging: for work that is bound by latency.
  void update_in_place(const LuPanel<T>& panel, MatrixView<T> C);
  /// The same for a panel of any width, on the supply queue and then the bulk queue.
  void catch_up(const LuPanel<const T>& panel, MatrixView<T> C);

  /// Waits for the critical queue, and gives LAPACK's first pivots.
  FactorResult finish(std::span<magma_int_t> pivots);

 private:
  void factor_recursively(const LuPanel<T>& panel);
  [[nodiscard]] LuPanel<T> next_copy(const LuPanel<T>& panel);

  const Operations<T>& ops_ = operations<T>();
  Context& context_;
  Queue& critical_;
  /// The pivots and then info, so that one transfer brings both back.
  Mirrored<int> status_;
  int* info_;
  int* pivots_;
  std::array<StagingBuffer<T>, 2> staged_lower_;
  StagingBuffer<T> staged_upper_;
  std::array<MatrixView<T>, 2> copies_;
  MatrixView<T> cpu_panel_;
  FactorResult result_;
};

}  // namespace gabbro
