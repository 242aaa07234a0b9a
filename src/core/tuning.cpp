#include "core/tuning.hpp"

#include <algorithm>

#include "core/settings.hpp"

namespace gabbro {
namespace {

// Measured on an H100 with a 16-core Xeon.
constexpr Tuning kDouble{
    .lu_blocks = {{{{24000, 1024}, {8000, 512}, {4500, 256}, {0, 128}}}},
    .lu_hybrid_block = 256,
    .lu_panel_width = 128,
    .lu_cpu_hidden_above = Index{16} * 36000,
    .lu_panel_bound_below = 6000,
    .lu_stripe = 2048,
    .cholesky_blocks = {{{{16000, 1024}, {0, 512}}}},
    .cholesky_hybrid_block = 512,
    .cholesky_tail = 4096,
    .cholesky_cpu_hidden_above = 20000,
    .triangle_leaf = 4096,
    .solve_leaf = 512,
    .solve_few_columns = 128,
    .solve_vector_strips = 528,
    .permute_columns = 512,
    .scattered_swap_blocks = 48,
    .panel_cluster_rows = 16384,
    .panel_grid_block_rows = 512,
    .panel_register_rows = 1 << 20,
};
constexpr Tuning kSingle = kDouble;
constexpr Tuning kComplex = kDouble;
constexpr Tuning kDoubleComplex = kDouble;

constinit std::optional<Tuning> overridden;

void fix_block_size(Tuning& values, Index size) {
  values.lu_blocks = values.cholesky_blocks = BlockSizes::fixed(size);
  values.lu_hybrid_block = values.cholesky_hybrid_block = values.cholesky_tail = size;
}

}  // namespace

Tuning Tuning::shrunk(Index block_size) {
  Tuning values = kDouble;
  fix_block_size(values, block_size);
  values.lu_blocks = {{{{4 * block_size, 2 * block_size}, {0, block_size}}}};
  values.lu_panel_width = values.solve_leaf = values.permute_columns = std::max<Index>(1, block_size / 2);
  values.lu_cpu_hidden_above = values.lu_panel_bound_below = values.cholesky_cpu_hidden_above =
      3 * block_size;
  values.lu_stripe = values.triangle_leaf = 2 * block_size;
  values.solve_few_columns = 1;
  return values;
}

template <Scalar T>
const Tuning& tuning_table() {
  return *by_precision<T>(&kSingle, &kDouble, &kComplex, &kDoubleComplex);
}

template <Scalar T>
Tuning tuning() {
  if (overridden) return *overridden;
  Tuning values = tuning_table<T>();
  if (const std::optional<Index> size = settings().block_size) fix_block_size(values, *size);
  return values;
}

void override_tuning(const std::optional<Tuning>& replacement) { overridden = replacement; }

#define GABBRO_INSTANTIATE(T)               \
  template const Tuning& tuning_table<T>(); \
  template Tuning tuning<T>();
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
