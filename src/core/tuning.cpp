#include "core/tuning.hpp"

#include <algorithm>

#include "core/settings.hpp"

namespace gabbro {
namespace {

// Measured on an H100 with a 16-core Xeon.
constexpr Tuning kDouble{
    .cpu_threads = 16,
    .lu_blocks = {{{{22000, 2048}, {14000, 1024}, {8000, 512}, {4500, 256}, {0, 128}}}},
    .lu_first_block = 256,
    .lu_layout_blocks = {{{{24000, 512}, {8000, 256}, {0, 128}}}},
    .lu_hybrid_blocks = {{{{24000, 256}, {10000, 128}, {0, 64}}}},
    .lu_panel_width = 128,
    .lu_cpu_block = 384,
    .lu_cpu_hidden_above = 36000,
    .lu_panel_bound_below = 6000,
    .lu_stripe = 2048,
    .cholesky_blocks = {{{{20000, 2048}, {10000, 1024}, {0, 512}}}},
    .cholesky_first_block = 512,
    .cholesky_layout_blocks = {{{{20000, 1024}, {10000, 512}, {0, 256}}}},
    .cholesky_panel_width = 512,
    .cholesky_tail = 4096,
    .cholesky_cpu_hidden_above = 20000,
    .qr_blocks = {{{{10000, 512}, {4000, 256}, {0, 128}}}},
    // The ranks sum a square of this width for each panel, which must add little to their traffic.
    .qr_layout_blocks = {{{{24000, 512}, {12000, 256}, {6000, 128}, {0, 64}}}},
    .qr_apply_blocks = {{{{3000, 512}, {0, 256}}}},
    .qr_panel_width = 128,
    .qr_launch_rows = 4000,
    .qr_plain_work = 80000,
    .gauss_product_depth = 8192,
    .tridiagonal_block = 64,
    .tridiagonal_tail = 2048,
    .staircase_tile = 1024,
    .grid_solve_block = 512,
    .grid_alone_order = 4096,
    .lu_min_size = 240,
    .cholesky_min_size = 320,
    .qr_min_size = 160,
    .getrf_min_size = 184,
    .lu_unblocked = 28,
    .cholesky_unblocked = 9,
    .lu_own_threads_from = 220,
    .stream_chunk = 1024,
    .parcel_bytes = 2 << 20,
    .stream_depth = 5120,
    .stream_right_hand_sides = 8192,
    .split_update_above = 4096,
    .refine_split_lu_above = 1024,
    .deep_product = 1024,
    .small_product_rows = 4000,
    .triangle_leaf = 4096,
    .solve_leaf = 512,
    .solve_few_columns = 512,
    .solve_vector_strips = 528,
    .permute_columns = 512,
    .scattered_swap_blocks = 48,
    .inverse_block = 1024,
    .triangle_product_block = 512,
    .small_triangle = 496,
    .panel_cluster_rows = 16384,
    .panel_cluster_block_rows = 64,
    .panel_grid_block_rows = 1024,
    .panel_one_row_threads = 256,
    .panel_register_rows = 1 << 20,
    .refine_lu_from = 7000,
    .refine_cholesky_from = 9000,
    .refine_order_per_column = 512,
    .refine_half_cholesky_above = 40000,
    .refine_order_per_step = 1024,
    .refine_least_steps = 12,
    .refine_one_launch_order = 64,
    .refine_anywhere = false,
    .batch = {.small_solve_entries = 128,
              .small_solve_side = 11,
              .many_members = 2048,
              .column_solve_order = 56,
              .column_solve_base = 24,
              .lu_left_looking_members = 64,
              .strip_bytes = 1 << 20,
              .sweep_warps = 32,
              .cholesky_rows_per_warp = 56,
              .cholesky_warps = 4,
              .cholesky_spread_above = 128,
              .cholesky_spread_per_member = 4,
              .cluster_cholesky_order = 1024,
              .cluster_solve_above = 64,
              .mixed_warps = 48,
              .mixed_small_warps = 64,
              .mixed_share = 16},
};

/// Updates on FP16 tensor cores are too short to hide the CPU's panels at all but the largest orders.
constexpr Tuning with_split_updates(Tuning values) {
  values.lu_cpu_hidden_above = 100000;
  values.cholesky_cpu_hidden_above = 40000;
  values.stream_depth = 6144;
  return values;
}

constexpr Tuning kSingle = [] {
  Tuning values = with_split_updates(kDouble);
  values.lu_blocks = {{{{12000, 1024}, {7000, 512}, {4000, 256}, {0, 128}}}};
  values.cholesky_blocks = {{{{10000, 1024}, {0, 512}}}};
  values.lu_panel_bound_below = 4000;
  values.panel_one_row_threads = 128;
  values.getrf_min_size = values.lu_min_size;
  return values;
}();

constexpr Tuning kComplex = [] {
  Tuning values = kDouble;
  values.lu_blocks = {{{{8000, 512}, {4000, 256}, {1500, 128}, {0, 64}}}};
  values.lu_panel_bound_below = 3000;
  values.cholesky_blocks = BlockSizes::fixed(512);
  values.cholesky_tail = 3072;
  values.lu_min_size = values.getrf_min_size = 160;
  values.cholesky_min_size = 224;
  values.qr_min_size = 112;
  values.lu_unblocked = values.cholesky_unblocked = 10;
  values.stream_depth = 3072;
  values.solve_leaf = 128;
  values.inverse_block = 512;
  values.triangle_product_block = 256;
  values.batch.column_solve_order = 80;
  values.batch.cholesky_spread_above = 96;
  values.panel_cluster_rows = 8192;
  values.panel_grid_block_rows = 512;
  return values;
}();

constexpr Tuning kSingleComplex = with_split_updates(kComplex);

constexpr Tuning kDoubleComplex = [] {
  Tuning values = kComplex;
  values.lu_blocks = {{{{8000, 512}, {4500, 256}, {3000, 128}, {0, 64}}}};
  values.qr_apply_blocks = {{{{12000, 512}, {0, 256}}}};
  values.solve_leaf = 256;
  values.batch.cholesky_spread_per_member = 8;
  values.batch.small_solve_entries = 48;
  values.batch.small_solve_side = 8;
  values.batch.column_solve_order = 44;
  values.batch.cluster_cholesky_order = 768;
  values.refine_lu_from = values.refine_cholesky_from = 5000;
  return values;
}();

constinit std::optional<Tuning> overridden;

void fix_block_size(Tuning& values, Index size) {
  values.qr_blocks = values.qr_layout_blocks = values.qr_apply_blocks = BlockSizes::fixed(size);
  values.lu_blocks = values.lu_layout_blocks = values.lu_hybrid_blocks = values.cholesky_blocks =
      values.cholesky_layout_blocks = BlockSizes::fixed(size);
  values.lu_first_block = values.lu_cpu_block = values.cholesky_first_block = values.cholesky_tail = size;
  values.inverse_block = values.triangle_product_block = values.small_triangle = size;
  values.refine_one_launch_order = size;
  values.grid_alone_order = 3 * size;
  values.tridiagonal_block = values.tridiagonal_tail = values.staircase_tile = values.grid_solve_block = size;
}

}  // namespace

Tuning Tuning::shrunk(Index block_size) {
  Tuning values = kDouble;
  fix_block_size(values, block_size);
  values.lu_blocks = {{{{4 * block_size, 2 * block_size}, {0, block_size}}}};
  values.lu_panel_width = values.cholesky_panel_width = values.solve_leaf = values.permute_columns =
      std::max<Index>(1, block_size / 2);
  values.lu_cpu_hidden_above = values.lu_panel_bound_below = values.cholesky_cpu_hidden_above =
      3 * block_size;
  values.deep_product = values.lu_stripe = values.triangle_leaf = 2 * block_size;
  values.split_update_above = 5 * block_size;
  values.refine_split_lu_above = block_size;
  values.lu_min_size = values.getrf_min_size = values.cholesky_min_size = values.qr_min_size =
      values.qr_plain_work = 0;
  values.gauss_product_depth = 2 * block_size;
  values.qr_panel_width = values.lu_panel_width;
  values.stream_chunk = values.stream_right_hand_sides = block_size;
  values.stream_depth = 3 * block_size;
  values.parcel_bytes = 64 * block_size * block_size;
  values.cpu_threads = values.solve_few_columns = 1;
  values.refine_lu_from = values.refine_cholesky_from = 2 * block_size;
  values.refine_half_cholesky_above = 6 * block_size;
  values.refine_order_per_column = 1;
  values.refine_anywhere = true;
  return values;
}

template <Scalar T>
const Tuning& tuning_table() {
  return *by_precision<T>(&kSingle, &kDouble, &kSingleComplex, &kDoubleComplex);
}

template <Scalar T>
Tuning tuning() {
  if (overridden) return *overridden;
  Tuning values = tuning_table<T>();
  if (const std::optional<Index> size = settings().block_size) fix_block_size(values, *size);
  return values;
}

template <Scalar T>
Index min_size(Index Tuning::* tuned) {
  const Tuning& values = overridden ? *overridden : tuning_table<T>();
  return settings().min_size.value_or(values.*tuned);
}

void override_tuning(const std::optional<Tuning>& replacement) { overridden = replacement; }

#define GABBRO_INSTANTIATE(T)               \
  template const Tuning& tuning_table<T>(); \
  template Tuning tuning<T>();              \
  template Index min_size<T>(Index Tuning::*);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
