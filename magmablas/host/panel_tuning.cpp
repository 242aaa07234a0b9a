#include "magmablas/host/panel_tuning.hpp"

#include <algorithm>

#include "runtime/backend.hpp"
#include "runtime/cpu.hpp"

namespace gabbro::cpu {

int PanelTuning::threads_for(Index work) const {
  return static_cast<int>(std::clamp<Index>(work / work_per_thread, 1, threads));
}

PanelTuning& panel_tuning() {
  // On the host back end the cores belong to OpenBLAS, whose updates run beside the panel.
  static PanelTuning values = backend().kind() == BackendKind::kHost
                                  ? PanelTuning{.cholesky_halved_above = 256}
                                  : PanelTuning{.threads = usable_cores()};
  return values;
}

}  // namespace gabbro::cpu
