#pragma once

#include "core/view.hpp"

namespace gabbro::cpu {

/// Overwrites the lower triangle of a square view, which may be transposed, with its Cholesky factor.
/// Returns LAPACK's info, and stops at a pivot that is not positive.
template <Scalar T>
Index factor_cholesky(MatrixView<T> A);

}  // namespace gabbro::cpu
