#pragma once

#include <array>

#include "core/view.hpp"

namespace gabbro {

/// A solve with one triangle of some packed factors.
struct FactorSolve {
  /// As stored.
  Triangle triangle;
  Diagonal diagonal;
  Transposition op;

  template <class T>
  [[nodiscard]] TriangularView<T> view(ConstView<T> factors) const {
    return apply(op, TriangularView<T>{factors, triangle, diagonal});
  }
};

/// The two that solve with op(L * U), in order.
inline std::array<FactorSolve, 2> lu_solves(Transposition op) {
  const FactorSolve L{Triangle::kLower, Diagonal::kUnit, op};
  const FactorSolve U{Triangle::kUpper, Diagonal::kStored, op};
  return op == Transposition::kNone ? std::array{L, U} : std::array{U, L};
}

/// The same for L * L^H or U^H * U.
inline std::array<FactorSolve, 2> cholesky_solves(Triangle triangle) {
  const FactorSolve plain{triangle, Diagonal::kStored, Transposition::kNone};
  const FactorSolve adjoined{triangle, Diagonal::kStored, Transposition::kAdjoint};
  return triangle == Triangle::kLower ? std::array{plain, adjoined} : std::array{adjoined, plain};
}

}  // namespace gabbro
