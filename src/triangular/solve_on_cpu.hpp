#pragma once

#include <optional>
#include <ranges>
#include <span>

#include "magma_types.h"
#include "magmablas/host/blas.hpp"
#include "triangular/factor_solves.hpp"

namespace gabbro {

/// On the calling thread, with Cholesky's factor in `triangle`, or else with LU's and their pivots, if any.
template <Scalar T>
void solve_on_cpu(std::optional<Triangle> triangle, std::span<const magma_int_t> pivots, Transposition op,
                  ConstView<T> factors, MatrixView<T> B) {
  const auto swap_rows = [&](auto&& steps) {
    for (Index j = 0; j < B.cols(); ++j) {
      for (const std::size_t k : steps) std::swap(B(static_cast<Index>(k), j), B(pivots[k] - 1, j));
    }
  };
  const auto steps = std::views::iota(std::size_t{0}, pivots.size());
  if (op == Transposition::kNone) swap_rows(steps);
  for (const FactorSolve& solve : triangle ? cholesky_solves(*triangle) : lu_solves(op))
    cpu::substitute(solve.view<T>(factors), B);
  if (op != Transposition::kNone) swap_rows(steps | std::views::reverse);
}

}  // namespace gabbro
