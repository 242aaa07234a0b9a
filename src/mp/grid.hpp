#pragma once

#include <memory>

#include "distributed/call.hpp"
#include "gabbro/mp.h"

struct gabbro_mp_grid : gabbro::distributed::Grid {
  std::unique_ptr<gabbro::distributed::Communicator> owned;
};

namespace gabbro::distributed {

inline const Core& core() { return *gabbro_distributed_core(); }

/// For a grid of which all but the communicator is filled in; its device may be GABBRO_MP_DEVICE_BY_RANK.
/// Every rank of `comm` calls it, and either all throw the same code or none does. It makes the device
/// current. Without `allows_host`, the host back end counts as a failure unless GABBRO_BACKEND names it.
std::unique_ptr<gabbro_mp_grid> make_grid(MPI_Comm comm, Grid shape, bool allows_host);

}  // namespace gabbro::distributed
