#pragma once

// Whole factorisations of host matrices that are not worth sending to a device.

#include <optional>
#include <span>

#include "core/view.hpp"
#include "magma_types.h"

namespace gabbro::cpu {

/// These two return LAPACK's info. `pivots` gets LAPACK's; if it is empty, no rows are swapped.
template <Scalar T>
Index factor_whole_lu(MatrixView<T> A, std::span<magma_int_t> pivots);

template <Scalar T>
Index factor_whole_cholesky(Triangle triangle, MatrixView<T> A);

/// LU with pivoting or Cholesky, of any size. False, with A lost, if it fails or a pivot of LU is close to
/// the ends of the range.
template <Scalar T>
bool factor_copy(std::optional<Triangle> triangle, MatrixView<T> A, std::span<magma_int_t> pivots);

}  // namespace gabbro::cpu
