#pragma once

#include <numeric>
#include <span>

#include "core/view.hpp"

namespace gabbro {

/// Turns LAPACK's swaps into the row, counted from 0, that each row comes from: before a solve with A, or
/// after one with its transpose.
inline void permutation_of(Transposition op, std::span<const int> pivots, int* order) {
  const std::size_t n = pivots.size();
  std::iota(order, order + n, 0);
  for (std::size_t step = 0; step < n; ++step) {
    const std::size_t k = op == Transposition::kNone ? step : n - 1 - step;
    std::swap(order[k], order[pivots[k] - 1]);
  }
}

}  // namespace gabbro
