#pragma once

#include <functional>

#include "routes.hpp"

namespace gabbro::testing::unit {

/// How a routine wants the parts of its matrix.
struct Dealing {
  bool by_rows;
  int block;
  /// For getrf2_mgpu: transposed, this many rows down.
  std::optional<int> transposed_offset = {};
};

/// An array of pointers in whichever precision the routine takes.
using PartsCall = std::function<int(AnyPointer parts, int ld)>;

/// Deals the arguments' m x n host matrix to `ngpu` devices, makes the call and collects the parts. Throws if
/// it wrote beside them. If a size is not valid, neither is the leading dimension that it passes.
int call_with_parts(Arguments& x, int m, const Dealing& dealing, const PartsCall& call);

}  // namespace gabbro::testing::unit
