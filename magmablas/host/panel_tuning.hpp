#pragma once

#include "core/scalar.hpp"

namespace gabbro::cpu {

/// How the CPU panels divide their work. The bits of a result depend on these values and on nothing else.
struct PanelTuning {
  static constexpr Index kWidestLeaf = 16;

  /// The most threads that share a panel.
  int threads = 1;
  /// A thread is woken only for about this many multiplications.
  Index work_per_thread = Index{1} << 22;
  /// The columns that LU factors one by one, up to kWidestLeaf.
  Index lu_leaf = 16;
  /// Products of up to this many terms do not go to OpenBLAS.
  Index shallow_product = 32;
  /// Above this order Cholesky is halved, and leaves the products between the halves to OpenBLAS's threads.
  Index cholesky_halved_above = Index{1} << 40;

  [[nodiscard]] int threads_for(Index work) const;
};

/// This process's values. Tests may change them between calls.
PanelTuning& panel_tuning();

}  // namespace gabbro::cpu
