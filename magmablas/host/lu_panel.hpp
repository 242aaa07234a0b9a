#pragma once

#include <span>

#include "core/view.hpp"

namespace gabbro::cpu {

/// LU with LAPACK's partial pivoting, of a column-major panel with at least as many rows as columns.
/// Step k swaps rows k and pivots[k] - offset; null pivots means no pivoting. Returns LAPACK's info for the
/// panel.
template <Scalar T>
Index factor_lu_panel(MatrixView<T> A, int* pivots, Index offset);

/// The same for any shape, with LAPACK's pivots; if they are empty, no rows are swapped.
template <Scalar T>
Index factor_lu(MatrixView<T> A, std::span<int> pivots);

}  // namespace gabbro::cpu
