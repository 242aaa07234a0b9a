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
  pinned,       ///< The same as `host`, for a trial in pinned memory.
  m,            ///< `_m`, on as many devices as magma_num_gpus says.
  mgpu,         ///< `_mgpu`, on as many. Dealing and collecting the parts is not timed.
  rbt,          ///< `gesv_rbt` with refinement.
  rbt_plain,    ///< The same without.
  half,         ///< `htgetrf_gpu` or `shpotrf_gpu`.
  half_sums,    ///< `hgetrf_gpu`.
  classical,    ///< `dsgesv_gpu`, `dsposv_gpu` or their `zc` forms.
  gmres,        ///< `dsgesv_iteref_gpu`.
  automatic,    ///< `dhgesv_iteref_gpu` or `dshposv_gpu`.
  half_gmres,   ///< The expert calls, with FP16 updates and GMRES.
  solve,        ///< `gabbro_dsolve` or `gabbro_zsolve`.
};

constexpr bool is_mixed(Mode mode) { return mode >= Mode::classical; }
constexpr bool is_half(Mode mode) { return mode == Mode::half || mode == Mode::half_sums; }
constexpr bool is_rbt(Mode mode) { return mode == Mode::rbt || mode == Mode::rbt_plain; }
constexpr bool is_streamed(Mode mode) {
  return mode == Mode::host || mode == Mode::pinned || mode == Mode::m;
}
constexpr bool takes_host_memory(Mode mode) { return is_streamed(mode) || is_rbt(mode); }

std::string mode_name(Mode mode);

/// The expert calls get `block_size`, or for 0 the library's own.
Runner gabbro_runner(const Problem& problem, Mode mode, Index block_size = 0);

/// gabbro_runner's part for the mixed-precision modes, which not every precision and method has.
Runner mixed_runner(const Problem& problem, Mode mode);
bool has_mixed_routine(const Problem& problem, Mode mode);

/// gabbro_runner's part for `m` and `mgpu`.
Runner multi_device_runner(const Problem& problem, Mode mode);

/// For a problem in host memory. LAPACK's LU always pivots.
Runner lapack_runner(const Problem& problem);

}  // namespace gabbro::testing
