/// Spreads a loop over the host's cores.
#pragma once

#include <functional>

#include "testing/matrices/precision.hpp"

namespace gabbro::testing {

/// Calls `body(begin, end)` on disjoint ranges that cover [0, n). `elements_each` is the number of matrix
/// elements that one index touches; a cheap loop stays on the calling thread.
void parallel_ranges(Index n, Index elements_each, const std::function<void(Index, Index)>& body);

}  // namespace gabbro::testing
