#pragma once

#include <span>

#include "core/factorization.hpp"
#include "runtime/context.hpp"

namespace gabbro {

/// Overwrites A, in device memory, with L and U, where P * A = L * U. Returns finished.
/// `pivots` gets LAPACK's min(m, n) row swaps, counted from 1; if it is empty, no rows are swapped.
template <Scalar T>
FactorResult factor_lu(Context& context, MatrixView<T> A, std::span<magma_int_t> pivots,
                       const FactorOptions& options);

}  // namespace gabbro
