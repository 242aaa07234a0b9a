#pragma once

#include <span>

#include "core/view.hpp"
#include "magma_types.h"

namespace gabbro::cpu {

/// LU with LAPACK's pivots and info, in place, on as many threads as OpenBLAS has. The bits do not depend on
/// their number. It needs no back end, and throws only before it writes to A.
template <Scalar T>
Index factor_lu_on_threads(MatrixView<T> A, std::span<magma_int_t> pivots);

}  // namespace gabbro::cpu
