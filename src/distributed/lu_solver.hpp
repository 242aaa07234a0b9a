#pragma once

#include <vector>

#include "distributed/substitution.hpp"
#include "lu/permutation.hpp"

namespace gabbro::distributed {

/// Solves with LU factors on a grid.
template <Scalar T>
class GridLuSolver {
 public:
  GridLuSolver(Site site, const Matrix<T>& factors, Index columns)
      : substitution_(site, factors, columns), order_(static_cast<std::size_t>(factors.rows.size)) {}

  void solve(Transposition op, std::span<const magma_int_t> pivots, const Matrix<T>& B) {
    const std::span<int> order = std::span(order_).first(pivots.size());
    permutation_of(op, pivots, order.data());
    op == Transposition::kNone ? substitution_.solve(lu_solves(op), B, order)
                               : substitution_.solve(lu_solves(op), B, {}, order);
  }

 private:
  Substitution<T> substitution_;
  std::vector<int> order_;
};

}  // namespace gabbro::distributed
