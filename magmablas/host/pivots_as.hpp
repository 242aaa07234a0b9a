#pragma once

#include <algorithm>
#include <span>
#include <type_traits>
#include <vector>

namespace gabbro::cpu {

/// Calls `fill` with room for the pivots as `Integer`, which is a copy only if that is another type.
template <class Integer, class Pivot, class Fill>
auto fill_pivots_as(std::span<Pivot> pivots, Fill fill) {
  if constexpr (std::is_same_v<Integer, Pivot>) {
    return fill(pivots);
  } else {
    std::vector<Integer> copy(pivots.size());
    const auto result = fill(std::span(copy));
    std::ranges::copy(copy, pivots.begin());
    return result;
  }
}

}  // namespace gabbro::cpu
