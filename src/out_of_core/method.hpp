#pragma once

#include <optional>
#include <span>

#include "triangular/factor_solves.hpp"

namespace gabbro {

/// Which factorisation a matrix gets, or has had.
template <class T>
struct Method {
  /// Cholesky's; none for the others.
  std::optional<Triangle> triangle{};
  /// LAPACK's, on the host; empty if no rows are swapped.
  std::span<magma_int_t> pivots{};
  /// QR's scalars, on the host; empty for the others.
  std::span<T> tau{};

  [[nodiscard]] std::array<FactorSolve, 2> solves(Transposition op) const {
    return triangle ? cholesky_solves(*triangle) : lu_solves(op);
  }
};

}  // namespace gabbro
