#pragma once

// A call of any family of solvers, drawn from a seed: routine, mode, precision, shape, layout and kind of
// matrix.

#include <functional>
#include <string>

#include "dense.hpp"

namespace gabbro::testing::unit {

/// It owns its operands. The checks throw as those of checks.hpp do.
struct DrawnCall {
  std::string label;
  /// Returns info.
  std::function<int()> run;
  std::function<void()> require_right;
  std::function<void()> require_unchanged{};
  /// Whether `run` itself allocates the test's operands, and so cannot be denied memory.
  bool allocates_operands = false;
};

/// No size is above `largest`. It needs three devices, and any thread may call it.
DrawnCall draw_call(std::uint64_t seed, Index largest);

}  // namespace gabbro::testing::unit
