#pragma once

#include "core/tuning.hpp"
#include "distributed/matrix.hpp"
#include "magmablas/refinement_operations.hpp"
#include "magmablas/update.hpp"
#include "runtime/timeline.hpp"

namespace gabbro::distributed {

/// Updates the lower triangle of a Hermitian matrix, of which a rank's part is a staircase, on one queue.
template <Scalar T>
class Staircase {
 public:
  /// For parts up to the shape of `largest`, and with its orientation.
  Staircase(Context& context, Queue& queue, MatrixView<T> largest)
      : queue_(queue),
        tile_(context.matrix<T>(Memory::kDevice, std::min(largest.rows(), side_),
                                std::min(largest.cols(), side_), largest.is_transposed())) {}

  /// A product left * right^H. The operands have a row for each of this rank's rows, and for each of its
  /// columns.
  struct Product {
    UpdateOperand<T> left;
    UpdateOperand<T> right;
    /// Whether the two are parts of one matrix.
    bool is_gram;
  };

  /// Subtracts the product in some of C's columns.
  void subtract(const Product& product, const Matrix<T>& C, Range cols) const {
    const Span span(queue_, "update");
    subtract_in(product, C, C.local.all_rows(), C.cols.local(cols));
  }

 private:
  /// The ranges are places in the rank's part.
  void subtract_in(const Product& product, const Matrix<T>& C, Range rows, Range cols) const {
    if (cols.empty()) return;
    const Holding& row_at = C.rows.held;
    const Holding& col_at = C.cols.held;
    const Index first = col_at[cols.begin];
    rows.begin = std::max(rows.begin, row_at.below(first));
    if (rows.empty()) return;
    cols.end = std::min(cols.end, col_at.below(row_at[rows.end - 1] + 1));
    const Index last = col_at[cols.end - 1];

    const Index square = last - first + 1;
    const Range across{rows.begin, std::clamp(row_at.below(last + 1), rows.begin, rows.end)};
    if (product.is_gram && cols.size() == square && across.size() == square)
      return update_hermitian(queue_, product.left.rows(rows), C.local(rows, cols));

    const auto subtract_from = [&](Range some, MatrixView<T> target) {
      update(queue_, product.left.rows(some), conjugated(product.right.rows(cols)), target);
    };
    if (const Range below{across.end, rows.end}; !below.empty()) subtract_from(below, C.local(below, cols));
    if (across.empty()) return;

    if (across.size() > side_ && across.size() > cols.size()) {
      const auto [top, bottom] = across.halve(side_);
      for (const Range half : {top, bottom}) subtract_in(product, C, half, cols);
    } else if (cols.size() > side_) {
      const auto [left, right] = cols.halve(side_);
      for (const Range half : {left, right}) subtract_in(product, C, across, half);
    } else {
      const RefinementOperations<T>& ops = refinement_operations<T>();
      const MatrixView<T> tile = tile_({0, across.size()}, {0, cols.size()});
      ops.run(queue_, steps::Fill{stored(tile), 0}, stored(tile).cols());
      subtract_from(across, tile);
      ops.run(queue_, steps::AddLower{tile, C.local, row_at, col_at, across.begin, cols.begin}, cols.size());
    }
  }

  Queue& queue_;
  Index side_ = tuning<T>().staircase_tile;
  MatrixView<T> tile_;
};

}  // namespace gabbro::distributed
