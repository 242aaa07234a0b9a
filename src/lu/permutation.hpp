#pragma once

#include <numeric>
#include <span>

#include "core/view.hpp"
#include "magma_types.h"

namespace gabbro {

/// Turns LAPACK's swaps from index `first` on, or their inverse, into the row that each row comes from. Rows
/// count from `first`.
template <class Row>
void compose_swaps(std::span<const magma_int_t> pivots, Index first, bool inverse, std::span<Row> order) {
  std::ranges::iota(order, 0);
  pivots = pivots.subspan(first);
  for (std::size_t step = 0; step < pivots.size(); ++step) {
    const std::size_t k = inverse ? pivots.size() - 1 - step : step;
    std::swap(order[k], order[pivots[k] - 1 - first]);
  }
}

/// The order of a square matrix's rows before a solve with it, or after one with its transpose.
template <class Row>
void permutation_of(Transposition op, std::span<const magma_int_t> pivots, Row* order) {
  compose_swaps(pivots, 0, op != Transposition::kNone, std::span(order, pivots.size()));
}

}  // namespace gabbro
