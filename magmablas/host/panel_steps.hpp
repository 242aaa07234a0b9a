#pragma once

// The steps of a CPU panel, each for one member of its team.

#include "core/view.hpp"

namespace gabbro::cpu {

/// C -= A * B, where C is neither transposed nor conjugated.
template <Scalar T>
void subtract_member_product(ConstView<T> A, ConstView<T> B, MatrixView<T> C);

// The views below are neither transposed nor conjugated.

/// column -= A * weights. The product is summed first, so a large entry is rounded only once.
template <Scalar T>
void subtract_combination(ConstView<T> A, const T* weights, MatrixView<T> column);

/// column /= divisor, by its reciprocal where that neither overflows nor underflows.
template <Scalar T>
void divide(MatrixView<T> column, T divisor);

struct Largest {
  /// |re| + |im|, or -1 if there is no number.
  double size = -1;
  Index row = 0;
};

/// The first of a column's largest entries, passing over NaNs.
template <Scalar T>
Largest find_largest(ConstView<T> column);

}  // namespace gabbro::cpu
