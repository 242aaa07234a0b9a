#pragma once

#include <functional>

#include "core/cyclic.hpp"
#include "magmablas/operations.hpp"
#include "magmablas/refinement_operations.hpp"
#include "magmablas/update.hpp"
#include "runtime/timeline.hpp"

namespace gabbro {

/// Room for the products of a block reflector with some rows or columns, a row of it for each.
template <Scalar T>
struct Coefficients {
  MatrixView<T> projected;
  MatrixView<T> weighted;
  StagingBuffer<T> staged;

  Coefficients(Context& context, Index count, Index width, UpdateMath math = UpdateMath::kStrict)
      : projected(context.matrix<T>(Memory::kDevice, count, width)),
        weighted(context.matrix<T>(Memory::kDevice, count, width)),
        staged(staging_for<T>(context, math, count, width)) {}
};

/// For reflectors whose rows are dealt to several ranks: the rows held here, and how to add up the ranks'
/// parts of a product.
template <class T>
struct SharedRows {
  Holding held{};
  std::function<void(Queue&, MatrixView<T>)> add_up = [](Queue&, MatrixView<T>) {};
};

/// A product of reflectors as I - V * T * V^H (Schreiber and Van Loan, 1989). Its work goes on the queue that
/// each call names.
template <Scalar T>
class BlockReflector {
 public:
  BlockReflector(Context& context, Index rows, Index width, UpdateMath math = UpdateMath::kStrict)
      : vector_room_(context.matrix<T>(Memory::kDevice, rows, width)),
        gram_room_(context.matrix<T>(Memory::kDevice, width, width)),
        factor_room_(context.matrix<T>(Memory::kDevice, width, width)),
        staging_(staging_for<T>(context, math, rows, width)) {}

  [[nodiscard]] Index width() const { return factor_room_.cols(); }
  [[nodiscard]] const UpdateOperand<T>& vectors() const { return staged_; }

  /// From LAPACK's format, which starts at its diagonal.
  void form(Queue& queue, ConstView<T> packed, ConstView<T> tau, SharedRows<T> shared = {}) {
    const Span span(queue, "block reflector");
    shared_ = std::move(shared);
    const Range all = packed.all_cols();
    const MatrixView<T> gram = gram_room_(all, all);
    V_ = vector_room_(packed.all_rows(), all);
    T_ = factor_room_(all, all);
    // inverse(T) is V^H * V above the diagonal and 1 / tau on it. Multiplied by tau, it allows a tau of 0.
    refinement_operations<T>().run(
        queue, steps::ExtractReflectors{packed, packed.is_conjugated(), tau, V_, shared_.held}, all.size());
    project(queue, adjoint(V_), gram);
    refinement_operations<T>().run(queue, steps::WeighGram{gram, tau, T_}, all.size());
    operations<T>().substitute(queue, {gram, Triangle::kUpper, Diagonal::kUnit}, T_);
    staged_ = staging_.stage(queue, V_);
  }

  /// W, such that applying the block or its adjoint to C subtracts V * W^H, or from the right W * V^H. It
  /// lies in `room` from row `first` on.
  [[nodiscard]] UpdateOperand<T> coefficients(Queue& queue, Side side, bool adjoined, ConstView<T> C,
                                              const Coefficients<T>& room, Index first = 0) const {
    const Span span(queue, "projection");
    if (side == Side::kLeft) C = adjoint(C);
    const Range rows{first, first + C.rows()};
    const MatrixView<T> projected = room.projected(rows, V_.all_cols());
    const MatrixView<T> weighted = room.weighted(rows, V_.all_cols());
    project(queue, C, projected);
    operations<T>().multiply(queue, projected, adjoined == (side == Side::kLeft) ? T_ : adjoint(T_),
                             weighted);
    return room.staged.stage(queue, weighted, first);
  }

  void apply(Queue& queue, Side side, bool adjoined, MatrixView<T> C, const Coefficients<T>& room) const {
    if ((side == Side::kLeft ? C.cols() : C.rows()) == 0) return;
    const UpdateOperand<T> W = coefficients(queue, side, adjoined, C, room);
    const Span span(queue, "update");
    side == Side::kLeft ? update(queue, staged_, conjugated(W), C) : update(queue, W, conjugated(staged_), C);
  }

  /// Applies any number of reflectors, or their product's adjoint, a block at a time.
  void apply_all(Queue& queue, Side side, bool adjoined, ConstView<T> packed, ConstView<T> tau,
                 MatrixView<T> C, const Coefficients<T>& room) {
    std::vector<Range> blocks = pieces(packed.all_cols(), width());
    if (adjoined != (side == Side::kLeft)) std::ranges::reverse(blocks);
    for (const Range block : blocks) {
      const Range reach{block.begin, packed.rows()};
      form(queue, packed(reach, block), tau.rows(block));
      apply(queue, side, adjoined, side == Side::kLeft ? C.rows(reach) : C.cols(reach), room);
    }
  }

 private:
  /// result = A * V.
  void project(Queue& queue, ConstView<T> A, MatrixView<T> result) const {
    if (result.empty()) return;
    V_.empty() ? refinement_operations<T>().run(queue, steps::Fill{result, 0}, result.cols())
               : operations<T>().multiply(queue, A, V_, result);
    shared_.add_up(queue, result);
  }

  MatrixView<T> vector_room_;
  MatrixView<T> gram_room_;
  MatrixView<T> factor_room_;
  StagingBuffer<T> staging_;
  MatrixView<T> V_;
  MatrixView<T> T_;
  UpdateOperand<T> staged_{};
  SharedRows<T> shared_;
};

}  // namespace gabbro
