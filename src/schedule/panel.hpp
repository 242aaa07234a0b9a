#pragma once

// What the schedule for LU and QR passes to their steps.

#include "core/tuning.hpp"
#include "magmablas/update.hpp"
#include "runtime/timeline.hpp"

namespace gabbro {

/// The columns of some steps, in one device's memory. Rows count as in the whole matrix; those above the
/// diagonal block are not used.
template <class T>
struct Panel {
  Range steps;
  MatrixView<T> columns;

  [[nodiscard]] Panel<const T> read_only() const { return {steps, columns}; }
  [[nodiscard]] Panel part(Range some) const { return {some, columns.cols(some.relative_to(steps.begin))}; }
  [[nodiscard]] MatrixView<T> from_diagonal() const { return columns.rows({steps.begin, columns.rows()}); }
  [[nodiscard]] MatrixView<T> below_diagonal() const { return columns.rows({steps.end, columns.rows()}); }
};

/// What one device's workspace has to serve.
struct Capacity {
  Index rows;
  Index cols;
  /// The pivots, or the reflectors' scalars; none for LU without pivoting.
  Index outputs;
  /// The widest panel, and the widest on the CPU.
  Index width;
  Index cpu_width;
  /// False if the matrix is one panel, or has so few rows that its one update is not worth staging.
  bool stages_operands;
  bool transposed;
  const FactorOptions& options;
};

/// A factorisation's part of the tuning table.
struct ColumnTuning {
  BlockSizes blocks;
  Index first_block;
  /// As Tuning's for LU.
  Index cpu_block = 0;
  Index cpu_hidden_above = 0;
  Index panel_bound_below = 0;
};

/// Subtracts left * transposed(right) from the last rows of some columns.
template <Scalar T>
void update_last_rows(Queue& queue, const UpdateOperand<T>& left, const UpdateOperand<T>& right,
                      MatrixView<T> C) {
  if (left.values.empty() || C.empty()) return;
  const Span span(queue, "update");
  update(queue, left, right, C.rows({C.rows() - left.rows(), C.rows()}));
}

}  // namespace gabbro
