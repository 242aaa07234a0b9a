#pragma once

namespace gabbro {

/// The cores that this process may keep busy: its affinity mask, capped by its control group's quota.
int usable_cores();

}  // namespace gabbro
