#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "core/scalar.hpp"

namespace gabbro {

/// Block sizes that shrink with the matrix: wide blocks feed the update, narrow ones shorten the critical
/// path.
struct BlockSizes {
  struct Step {
    Index above;
    Index size;
  };
  std::array<Step, 5> steps;

  static constexpr BlockSizes fixed(Index size) { return {{{{0, size}}}}; }

  /// The block size while a matrix of this order remains.
  [[nodiscard]] constexpr Index at(Index order) const {
    for (const Step& step : steps) {
      if (order > step.above || step.above == 0) return step.size;
    }
    return steps.back().size;
  }
};

/// For batches on the GPU.
struct BatchTuning {
  /// The small kernels take right-hand sides of up to so many entries, whose shorter side is at most so long.
  /// Below so many members, they spread one member's columns over a warp.
  Index small_solve_entries;
  Index small_solve_side;
  Index many_members;
  /// A thread takes each column of a solve up to this order, and up to the base plus the number of columns.
  Index column_solve_order;
  Index column_solve_base;
  /// From this many members on, LU is left-looking.
  Index lu_left_looking_members;

  /// The most shared memory for a block that solves for a strip of columns, and such warps on a
  /// multiprocessor.
  Index strip_bytes;
  Index sweep_warps;
  /// Cholesky takes a warp for each so many rows, up to a limit, unless the members leave room for more.
  Index cholesky_rows_per_warp;
  Index cholesky_warps;
  /// Cholesky spreads each member over the GPU above this order, which each member raises by so much.
  Index cholesky_spread_above;
  Index cholesky_spread_per_member;
  /// A few members take a cluster each: in complex Cholesky up to this order, and in solves above this one.
  Index cluster_cholesky_order;
  Index cluster_solve_above;
  /// The warps for each multiprocessor in a launch that searches mixed sizes for large members, and for small
  /// ones.
  Index mixed_warps;
  Index mixed_small_warps;
  /// The host does not know how mixed sizes are spread, and expects one member in so many in each class.
  Index mixed_share;
  [[nodiscard]] Index members_of_a_size(Index count, bool is_uniform) const {
    return is_uniform ? count : ceil_div(count, mixed_share);
  }
};

/// Every tuned value, for one precision.
struct Tuning {
  /// The CPU threads that the values hold for. Fewer need a longer update to hide them; more do not speed up
  /// the transfers.
  Index cpu_threads;
  [[nodiscard]] Index counted(int threads) const { return std::min<Index>(threads, cpu_threads); }

  BlockSizes lu_blocks;
  /// Nothing hides the first panel of a large matrix, so it is narrow.
  Index lu_first_block;
  /// What magma_get_*getrf_nb gives: the layout over several devices.
  BlockSizes lu_layout_blocks;
  /// The widest panels when the CPU factors them all; wider ones fall out of its caches.
  BlockSizes lu_hybrid_blocks;
  /// Widest panel that the device factors as one operation.
  Index lu_panel_width;
  /// The update hides CPU panels of this width while more than this many columns remain, given cpu_threads.
  Index lu_cpu_block;
  Index lu_cpu_hidden_above;
  /// Below this order the panels take longer than the updates.
  Index lu_panel_bound_below;
  /// Row swaps reach this many columns to the left at once; those further left are permuted once, at the end.
  Index lu_stripe;

  BlockSizes cholesky_blocks;
  Index cholesky_first_block;
  BlockSizes cholesky_layout_blocks;
  Index cholesky_panel_width;
  /// Order up to which the device factors a matrix as one operation.
  Index cholesky_tail;
  /// The update hides a diagonal block on the CPU while the remaining order exceeds this, given cpu_threads.
  Index cholesky_cpu_hidden_above;

  BlockSizes qr_blocks;
  BlockSizes qr_layout_blocks;
  /// For applying or generating Q, by the matrix's smaller dimension.
  BlockSizes qr_apply_blocks;
  /// Widest panel that Cholesky QR takes at once.
  Index qr_panel_width;
  /// A panel is factored a column at a time if columns * (rows + qr_launch_rows) is at most qr_plain_work.
  Index qr_launch_rows;
  Index qr_plain_work;
  /// From this depth on, QR's wide projections in double complex take three real products instead of four.
  Index gauss_product_depth;

  /// The columns that the reduction to tridiagonal form takes between updates.
  Index tridiagonal_block;
  /// The last columns, which it takes in one launch as far as the device allows.
  Index tridiagonal_tail;
  /// On a grid of ranks, the largest tile across the diagonal that is updated in workspace.
  Index staircase_tile;
  /// The rows of a diagonal block there, and the right-hand sides, that every rank holds in a solve.
  Index grid_solve_block;
  /// Up to this order a grid of one rank factors as one device does, which does not wait for each panel.
  Index grid_alone_order;

  /// A host matrix below these orders stays on the CPU.
  Index lu_min_size;
  Index cholesky_min_size;
  Index qr_min_size;
  /// LU with pivots and no solve leaves it sooner, since a caller could have had OpenBLAS's threads.
  Index getrf_min_size;
  /// Up to these, plain loops are faster than OpenBLAS.
  Index lu_unblocked;
  Index cholesky_unblocked;
  /// From this order on, LU on the CPU starts threads of its own.
  Index lu_own_threads_from;
  /// A host matrix travels in chunks of this many columns, and each thread takes this many bytes at once.
  Index stream_chunk;
  Index parcel_bytes;
  /// Applying this many steps to a column takes as long as its transfer.
  Index stream_depth;
  /// The most right-hand sides that are on a device at once, when the factors are not all there.
  Index stream_right_hand_sides;

  /// Above this order a single-precision factorisation gains from split updates.
  Index split_update_above;
  /// Refinement's LU is as fast split above this one, and then need not load cuBLAS's FP32 kernels.
  Index refine_split_lu_above;

  /// From this many terms on, our real product takes its wider tiles.
  Index deep_product;
  /// The most rows of a shallow product in single precision that does without cuBLAS.
  Index small_product_rows;
  /// cuBLAS updates a trapezoid in block columns of this width.
  Index triangle_leaf;

  /// A triangular solve with many right-hand sides is halved down to this order.
  Index solve_leaf;
  /// Right-hand sides up to which a solve is bound by latency and is not halved.
  Index solve_few_columns;
  /// The device solves for columns one by one if together they have at most this many strips of 64 rows.
  Index solve_vector_strips;
  /// Most columns whose rows are permuted through workspace at once.
  Index permute_columns;
  /// Thread blocks that swap rows of a large matrix, beside its update.
  Index scattered_swap_blocks;

  /// The block sizes of an inverse, and of a triangle's product with its adjoint.
  Index inverse_block;
  Index triangle_product_block;
  /// Up to this order one launch multiplies a triangle by its adjoint.
  Index small_triangle;

  /// The tallest LU panel that one cluster of thread blocks takes.
  Index panel_cluster_rows;
  /// The fewest rows for each block of that cluster, and of the grid that takes a taller panel: powers of two
  /// from 64 and 128 to 1024.
  Index panel_cluster_block_rows;
  Index panel_grid_block_rows;
  /// The most rows in a block, up to 256, for which each thread has one.
  Index panel_one_row_threads;
  /// Taller panels than this, or than the device's registers hold, are factored in memory.
  Index panel_register_rows;

  /// The orders from which refinement beats a solve in double precision, with one right-hand side.
  Index refine_lu_from;
  Index refine_cholesky_from;
  /// Each further right-hand side raises them by this much.
  Index refine_order_per_column;
  /// Above this order Cholesky's FP16 updates save more time than their further steps take.
  Index refine_half_cholesky_above;
  /// A rung gets a step for each so many rows, and at least so many steps.
  Index refine_order_per_step;
  Index refine_least_steps;
  /// Up to this order one launch does it all, as far as its kernel allows.
  Index refine_one_launch_order;
  /// Whether to refine even without FP16 tensor cores.
  bool refine_anywhere;

  BatchTuning batch;

  /// Values under which a matrix of a few blocks takes every branch.
  static Tuning shrunk(Index block_size);
};

template <Scalar T>
const Tuning& tuning_table();

/// The table's row for T, with GABBRO_BLOCK_SIZE or an override applied.
template <Scalar T>
Tuning tuning();

/// GABBRO_MIN_SIZE, or the tuned order; quicker than `tuning`.
template <Scalar T>
Index min_size(Index Tuning::* tuned);

/// Replaces the table for every precision, or restores it. For tests; not while a call is running.
void override_tuning(const std::optional<Tuning>& replacement);

}  // namespace gabbro
