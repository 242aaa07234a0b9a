#pragma once

// The program's BLACS contexts, as grids.

#include <optional>

#include "mp/grid.hpp"

namespace gabbro::distributed {

struct BlacsContext {
  Grid shape;
  /// Its ranks alone.
  MPI_Comm comm;

  /// None if this rank has no place in it.
  static std::optional<BlacsContext> of(int handle);

  /// Every rank calls it. The grid is made at the first call and lasts as long as the context; null if there
  /// is none to be had.
  [[nodiscard]] Grid* grid() const;
};

}  // namespace gabbro::distributed
