#pragma once

#include <functional>

#include "core/factorization.hpp"
#include "runtime/context.hpp"

namespace gabbro {

/// Work that is queued before the host knows whether a factorisation succeeded; `info` is in device memory.
using Sequel = std::function<void(const int* info)>;

/// Overwrites one triangle of A, in device memory, with L or U, where A = L * L^H = U^H * U. Returns
/// finished.
template <Scalar T>
FactorResult factor_cholesky(Context& context, Triangle triangle, MatrixView<T> A,
                             const FactorOptions& options, const Sequel& sequel = {});

}  // namespace gabbro
