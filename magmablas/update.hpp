#pragma once

// The trailing update of a factorisation, in each kind of arithmetic.

#include "core/cyclic.hpp"
#include "core/tuning.hpp"
#include "magmablas/half_format.hpp"
#include "runtime/context.hpp"

namespace gabbro {

/// What a factorisation of this order uses when asked for `math`; never kDefault.
template <Scalar T>
UpdateMath choose_math(Queue& queue, UpdateMath math, Index order,
                       Index Tuning::* split_above = &Tuning::split_update_above);

/// Workspace for an operand, in the form that the update takes fastest.
template <Scalar T>
class StagingBuffer {
 public:
  /// Holds nothing, and leaves operands where they are.
  StagingBuffer() = default;
  /// `math` comes from choose_math.
  StagingBuffer(Context& context, UpdateMath math, Index rows, Index depth);

  /// Uses the buffer's rows from `first` on. A must not change while updates read the result.
  [[nodiscard]] UpdateOperand<T> stage(Queue& queue, ConstView<T> A, Index first = 0) const;

  /// The terms of a product of any depth, in the slices that `stage` takes. Strict products are fastest whole
  /// and unstaged.
  [[nodiscard]] std::vector<Range> slices(Index depth) const {
    return pieces({0, depth}, math_ == UpdateMath::kStrict ? depth : depth_);
  }

 private:
  UpdateMath math_ = UpdateMath::kStrict;
  Index depth_ = 0;
  MatrixView<T> copy_;
  MatrixView<HalfChunk> packed_;
};

/// For operands that already lie as a strict product takes them fastest, which then needs no buffer.
template <Scalar T>
StagingBuffer<T> staging_for(Context& context, UpdateMath math, Index rows, Index depth) {
  return math == UpdateMath::kStrict ? StagingBuffer<T>() : StagingBuffer<T>(context, math, rows, depth);
}

/// C -= A * transposed(B), for operands that were staged for the same arithmetic.
template <Scalar T>
void update(Queue& queue, const UpdateOperand<T>& A, const UpdateOperand<T>& B, MatrixView<T> C);

/// C -= A * A1^H on and below the diagonal of C, where A1 is the first C.cols() rows of A.
template <Scalar T>
void update_hermitian(Queue& queue, const UpdateOperand<T>& A, MatrixView<T> C);

}  // namespace gabbro
