#pragma once

#include <memory>
#include <span>

#include "core/staged_factorization.hpp"
#include "runtime/context.hpp"

namespace gabbro {

/// Overwrites A, whose columns are dealt to the contexts' devices, with L and U, where P * A = L * U. Returns
/// finished. `pivots` gets LAPACK's min(m, n) row swaps, counted from 1; if it is empty, no rows are swapped.
template <Scalar T>
FactorResult factor_lu(const Contexts& contexts, const CyclicMatrix<T>& A, std::span<magma_int_t> pivots,
                       const FactorOptions& options);

template <Scalar T>
FactorResult factor_lu(Context& context, MatrixView<T> A, std::span<magma_int_t> pivots,
                       const FactorOptions& options) {
  return factor_lu({&context}, CyclicMatrix<T>::whole(A), pivots, options);
}

/// With every panel on the device.
template <Scalar T>
PreparedFactorization prepare_lu(Context& context, MatrixView<T> A, std::span<magma_int_t> pivots);

/// For column-major matrices of up to this shape, with every panel on a device.
template <Scalar T>
std::unique_ptr<StagedFactorization<T>> make_staged_lu(const Contexts& contexts, Index rows, Index cols,
                                                       std::span<magma_int_t> pivots, Index widest_block);

}  // namespace gabbro
