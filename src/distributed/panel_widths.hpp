#pragma once

#include <vector>

#include "core/tuning.hpp"
#include "core/view.hpp"
#include "distributed/grid.hpp"

namespace gabbro::distributed {

/// A factorisation's panels, which need not be the blocks of its layout. Several ranks take narrower ones,
/// since each holds a few whole panels as workspace.
inline std::vector<Range> panels_of(const Grid& grid, Index steps, Index order, const BlockSizes& alone,
                                    const BlockSizes& shared, Index first_block) {
  std::vector<Range> panels;
  for (Range open{0, steps}; !open.empty(); open.begin = panels.back().end) {
    const Index width = (grid.size() == 1 ? alone : shared).at(order - open.begin);
    // Nothing hides the first.
    const bool narrowed = open.begin == 0 && steps > 4 * width;
    panels.push_back(open.split_after(narrowed ? std::min(width, first_block) : width).first);
  }
  return panels;
}

inline Index widest_of(const std::vector<Range>& panels) {
  return panels.empty() ? 1 : std::ranges::max(panels, {}, &Range::size).size();
}

}  // namespace gabbro::distributed
