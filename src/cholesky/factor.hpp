#pragma once

#include <functional>
#include <memory>

#include "core/staged_factorization.hpp"
#include "runtime/context.hpp"

namespace gabbro {

/// Work that is queued before the host knows whether a factorisation succeeded; `info` is in device memory.
using Sequel = std::function<void(const int* info)>;

/// The view whose lower triangle is the stored one. A^T = U^T * (U^T)^H, so the transposed view's lower
/// factor is U.
template <class View>
View lower_form(Triangle triangle, const View& A) {
  return triangle == Triangle::kLower ? A : transposed(A);
}

/// Overwrites one triangle of A with L or U, where A = L * L^H = U^H * U. Returns finished. The rows of L, or
/// the columns of U, are dealt to the contexts' devices.
template <Scalar T>
FactorResult factor_cholesky(const Contexts& contexts, Triangle triangle, const CyclicMatrix<T>& A,
                             const FactorOptions& options, const Sequel& sequel = {});

template <Scalar T>
FactorResult factor_cholesky(Context& context, Triangle triangle, MatrixView<T> A,
                             const FactorOptions& options, const Sequel& sequel = {}) {
  return factor_cholesky({&context}, triangle, CyclicMatrix<T>::whole(A), options, sequel);
}

/// For the lower forms of matrices of up to this order, with every panel on a device.
template <Scalar T>
std::unique_ptr<StagedFactorization<T>> make_staged_cholesky(const Contexts& contexts, Triangle triangle,
                                                             Index order, Index widest_block);

}  // namespace gabbro
