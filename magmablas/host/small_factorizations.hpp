#pragma once

// Whole factorisations of matrices that are too small to be worth sending to a device. Each returns LAPACK's
// info.

#include <span>

#include "core/view.hpp"
#include "magma_types.h"

namespace gabbro::cpu {

/// `pivots` gets LAPACK's; if it is empty, no rows are swapped.
template <Scalar T>
Index factor_small_lu(MatrixView<T> A, std::span<magma_int_t> pivots);

template <Scalar T>
Index factor_small_cholesky(Triangle triangle, MatrixView<T> A);

template <Scalar T>
Index factor_small_qr(MatrixView<T> A, std::span<T> tau);

}  // namespace gabbro::cpu
