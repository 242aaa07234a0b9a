#pragma once

// MAGMA's options and the like, checked and in the library's own types. `position` counts from 1.

#include <span>

#include "api/door.hpp"
#include "core/factorization.hpp"

namespace gabbro {

Triangle require_triangle(int position, magma_uplo_t uplo);
Transposition require_transposition(int position, magma_trans_t trans);
/// Whether `trans` asks for the adjoint. A complex matrix cannot be only transposed.
template <Scalar T>
bool require_adjoint(int position, magma_trans_t trans) {
  require(!ComplexScalar<T> || trans != MagmaTrans, position, "trans", trans);
  return require_transposition(position, trans) != Transposition::kNone;
}
Side require_side(int position, magma_side_t side);
Diagonal require_diagonal(int position, magma_diag_t diag);
PanelPlace require_mode(int position, magma_mode_t mode);
/// `ngpu` is always the first argument.
int require_devices(Index ngpu);
/// LAPACK's pivots of a square matrix.
void require_pivots(int position, std::span<const magma_int_t> pivots);
inline void require_block_size(int position, const char* name, Index size) {
  require(size >= 1, position, name, size);
}

}  // namespace gabbro
