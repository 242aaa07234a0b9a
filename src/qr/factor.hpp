#pragma once

#include <memory>
#include <span>

#include "core/staged_factorization.hpp"
#include "runtime/context.hpp"

namespace gabbro {

/// Overwrites A, whose columns are dealt to the contexts' devices, with R and LAPACK's reflectors, where
/// A = Q * R. `tau`, on the host, gets their min(m, n) scalars. Returns finished.
template <Scalar T>
FactorResult factor_qr(const Contexts& contexts, const CyclicMatrix<T>& A, std::span<T> tau);

template <Scalar T>
PreparedFactorization prepare_qr(Context& context, MatrixView<T> A, std::span<T> tau);

/// For matrices of up to this shape.
template <Scalar T>
std::unique_ptr<StagedFactorization<T>> make_staged_qr(const Contexts& contexts, Index rows, Index cols,
                                                       std::span<T> tau, Index widest_block);

}  // namespace gabbro
