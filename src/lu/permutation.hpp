#pragma once

#include <numeric>
#include <span>

#include "core/view.hpp"

namespace gabbro {

/// Turns LAPACK's swaps from index `first` on, or their inverse, into the row that each row comes from. Rows
/// count from `first`.
inline void compose_swaps(std::span<const int> pivots, Index first, bool inverse, std::span<int> order) {
  std::iota(order.begin(), order.end(), 0);
  pivots = pivots.subspan(first);
  for (std::size_t step = 0; step < pivots.size(); ++step) {
    const std::size_t k = inverse ? pivots.size() - 1 - step : step;
    std::swap(order[k], order[pivots[k] - 1 - first]);
  }
}

/// The order of a square matrix's rows before a solve with it, or after one with its transpose.
inline void permutation_of(Transposition op, std::span<const int> pivots, int* order) {
  compose_swaps(pivots, 0, op != Transposition::kNone, {order, pivots.size()});
}

}  // namespace gabbro
