#pragma once

#include <optional>
#include <span>

#include "triangular/factor_solves.hpp"

namespace gabbro {

/// Which factorisation a matrix gets, or has had.
struct Method {
  /// Cholesky's; none for LU.
  std::optional<Triangle> triangle{};
  /// LAPACK's, on the host; empty if no rows are swapped.
  std::span<int> pivots{};

  [[nodiscard]] std::array<FactorSolve, 2> solves(Transposition op) const {
    return triangle ? cholesky_solves(*triangle) : lu_solves(op);
  }
};

}  // namespace gabbro
