/// Gabbro and the CPU's LAPACK as Runners.
#pragma once

#include "testing/harness/problem.hpp"

namespace gabbro::testing {

/// Which of Gabbro's entry points is called.
enum class Mode {
  host,         ///< Host pointers.
  gpu,          ///< `_gpu`.
  native,       ///< `_native`.
  hybrid,       ///< The expert call with MagmaHybrid.
  work_hybrid,  ///< `_work` with MagmaHybrid.
  work_native,  ///< `_work` with MagmaNative.
};

std::string mode_name(Mode mode);

/// The expert calls get `block_size`, or for 0 the library's own.
Runner gabbro_runner(const Problem& problem, Mode mode, Index block_size = 0);

/// For a problem in host memory. LAPACK's LU always pivots.
Runner lapack_runner(const Problem& problem);

}  // namespace gabbro::testing
