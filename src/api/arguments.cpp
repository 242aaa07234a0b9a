#include "api/arguments.hpp"

#include <format>
#include <string>

namespace gabbro {

Triangle require_triangle(int position, magma_uplo_t uplo) {
  require(uplo == MagmaLower || uplo == MagmaUpper, position, "uplo", uplo);
  return uplo == MagmaLower ? Triangle::kLower : Triangle::kUpper;
}

Transposition require_transposition(int position, magma_trans_t trans) {
  if (trans == MagmaNoTrans) return Transposition::kNone;
  require(trans == MagmaTrans || trans == MagmaConjTrans, position, "trans", trans);
  return trans == MagmaTrans ? Transposition::kTranspose : Transposition::kAdjoint;
}

Side require_side(int position, magma_side_t side) {
  require(side == MagmaLeft || side == MagmaRight, position, "side", side);
  return side == MagmaLeft ? Side::kLeft : Side::kRight;
}

Diagonal require_diagonal(int position, magma_diag_t diag) {
  require(diag == MagmaUnit || diag == MagmaNonUnit, position, "diag", diag);
  return diag == MagmaUnit ? Diagonal::kUnit : Diagonal::kStored;
}

PanelPlace require_mode(int position, magma_mode_t mode) {
  require(mode == MagmaHybrid || mode == MagmaNative, position, "mode", mode);
  return mode == MagmaHybrid ? PanelPlace::kCpu : PanelPlace::kDevice;
}

int require_devices(Index ngpu) {
  const int most = std::min(MagmaMaxGPUs, backend().device_count());
  if (ngpu >= 1 && ngpu <= most) return narrow(ngpu);
  throw Error(-1,
              std::format("argument 1, ngpu = {}, is not from 1 to {}, the number of devices", ngpu, most));
}

void require_pivots(int position, std::span<const magma_int_t> pivots) {
  for (const magma_int_t pivot : pivots)
    require(pivot >= 1 && pivot <= std::ssize(pivots), position, "an entry of ipiv", pivot);
}

}  // namespace gabbro
