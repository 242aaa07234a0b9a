#pragma once

#include <array>
#include <string_view>

#include "distributed/call.hpp"

namespace gabbro::distributed {

/// One of ScaLAPACK's symbols.
struct ScalapackSymbol {
  const char* name;
  Routine routine;
  /// A letter for each argument: m, n, k (also nrhs), s(ide), u(plo), t(rans), p(ivots), T(au), d, e, W(ork),
  /// w (lwork) and i(nfo). A and B are followed by dots for their offsets and descriptor.
  std::string_view signature;
};

/// With room for the lengths that Fortran passes after strings.
using ScalapackArguments = std::array<void*, 19>;

/// Serves a call, or gives it to the program's own ScaLAPACK: the same on every rank of its grid.
void dispatch(const ScalapackSymbol& symbol, const ScalapackArguments& arguments) noexcept;

}  // namespace gabbro::distributed
