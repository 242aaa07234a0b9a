#pragma once

#include <array>

#include "core/cyclic.hpp"
#include "magmablas/operations.hpp"
#include "magmablas/update.hpp"

namespace gabbro {

/// One device's buffers for a panel whose rows are dealt to several. Everything runs on the critical queue,
/// and the results for the last two panels are valid.
template <Scalar T>
class PanelExchange {
 public:
  /// For a matrix of up to `rows` rows, of which the owner has up to `own_rows`.
  PanelExchange(Context& context, Index rows, Index own_rows, Index width, bool transposed, UpdateMath math)
      : queue_(context.critical()), diagonal_(context.matrix<T>(Memory::kDevice, width, width, transposed)) {
    for (Buffers& buffers : buffers_) {
      buffers = {context.matrix<T>(Memory::kDevice, own_rows, width, transposed),
                 context.matrix<T>(Memory::kDevice, rows, width, transposed),
                 {context, math, rows, width}};
    }
  }

  [[nodiscard]] ConstView<T> receive_diagonal(ConstView<T> L11) {
    const MatrixView<T> copy = diagonal_(L11.all_rows(), L11.all_cols());
    queue_.copy<T>(L11, copy);
    return copy;
  }

  /// Offers the owner's solved rows to the others. If `info` is set they become zeros, which keep the updates
  /// that are already queued finite.
  void offer(MatrixView<T> rows, const int* info) {
    std::swap(buffers_[0], buffers_[1]);
    offered_ = buffers_[0].own(rows.all_rows(), rows.all_cols());
    if (rows.empty()) return;
    const MatrixView<T> copy = stored(offered_);
    queue_.fill(copy.data(), 0, static_cast<std::size_t>(copy.ld() * copy.cols()) * sizeof(T));
    operations<T>().copy(queue_, stored(rows), copy, info);
    queue_.copy<T>(offered_, rows);
  }
  [[nodiscard]] ConstView<T> offered() const { return offered_; }

  /// All of the panel's rows below its diagonal block, once `offered_by(owner)` is ready for every owner.
  [[nodiscard]] UpdateOperand<T> gather(CyclicLayout layout, Range below, const auto& offered_by) {
    const MatrixView<T> all = buffers_[0].all({0, below.size()}, offered_.all_cols());
    for (const Range block : layout.blocks(below)) {
      const int source = layout.owner_of(block.begin);
      const Range there = layout.local(source, block).relative_to(layout.count(source, below.begin));
      queue_.copy<T>(offered_by(source).rows(there), all.rows(block.relative_to(below.begin)));
    }
    return buffers_[0].staged.stage(queue_, all);
  }

 private:
  struct Buffers {
    MatrixView<T> own;
    MatrixView<T> all;
    StagingBuffer<T> staged;
  };

  Queue& queue_;
  MatrixView<T> diagonal_;
  std::array<Buffers, 2> buffers_;
  MatrixView<T> offered_;
};

}  // namespace gabbro
