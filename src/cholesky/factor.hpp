#pragma once

#include "core/factorization.hpp"
#include "runtime/context.hpp"

namespace gabbro {

/// Overwrites one triangle of A, in device memory, with L or U, where A = L * L^H = U^H * U. Returns
/// finished.
template <Scalar T>
FactorResult factor_cholesky(Context& context, Triangle triangle, MatrixView<T> A,
                             const FactorOptions& options);

}  // namespace gabbro
