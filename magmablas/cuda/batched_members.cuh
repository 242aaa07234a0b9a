#pragma once

// How a kernel finds the members of its size class, and sees them.

#include <bit>

#include "core/tuning.hpp"
#include "gabbro/device/cholesky.h"
#include "gabbro/device/lu.h"
#include "magmablas/cuda/arithmetic.cuh"
#include "magmablas/cuda/batched_kernels.hpp"
#include "magmablas/cuda/launch.cuh"

namespace gabbro::cuda {

template <class T>
BatchedFactor<DeviceScalar<T>> for_kernel(const BatchedFactor<T>& factor) {
  return std::bit_cast<BatchedFactor<DeviceScalar<T>>>(factor);
}

template <class T>
BatchedSolve<DeviceScalar<T>> for_kernel(const BatchedSolve<T>& solve) {
  using D = DeviceScalar<T>;
  return {solve.A.template as<const D>(),
          solve.B.template as<D>(),
          solve.lower,
          solve.upper,
          solve.swaps,
          solve.pivots,
          solve.transposed_sides,
          solve.start,
          std::bit_cast<D>(solve.scale),
          solve.singular};
}

template <class T>
__device__ device::Matrix<T> member_of(const Batch<T>& batch, int member) {
  return device::column_major(batch.data[member], batch.rows[member], batch.cols[member], batch.ld[member]);
}

template <class T>
__device__ device::Matrix<T> sides_of(const BatchedSolve<T>& solve, int member) {
  const auto B = member_of(solve.B, member);
  return solve.transposed_sides ? transposed(B) : B;
}

__device__ inline magma_int_t* pivots_of(const Pivots& pivots, int member) {
  return pivots.exist() ? pivots[member] : nullptr;
}

template <class View>
__device__ View seen_in(TrianglePass pass, View A) {
  return conjugated(transposed_if(pass.transposed, A), pass.conjugated);
}

/// Entry (row, col) of what a solve starts from; `side` is read only if it is needed.
template <class T>
__device__ T starting_value(const BatchedSolve<T>& solve, const T& side, int row, int col) {
  if (solve.start == Start::kSides) return side;
  if (solve.start == Start::kScaledSides) return side * solve.scale;
  return from_real<T>(solve.start == Start::kIdentity && row == col ? 1 : 0);
}

template <class T>
__device__ void prefetch(const T* entry) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(entry));
}

/// The place of the first zero on the diagonal, counted from 1; 0 if there is none.
template <class Team, class View>
__device__ int first_zero_on_diagonal(Team team, View A) {
  unsigned from_end = 0;
#pragma unroll(device::kIsFixed<typename View::RowCount> ? 8 : 1)
  for (int k = A.rows - 1 - team.rank(); k >= 0; k -= team.size()) {
    if (abs1(A.get(k, k)) == 0) from_end = A.rows - k;
  }
  from_end = team.largest(from_end);
  return from_end == 0 ? 0 : A.rows - static_cast<int>(from_end) + 1;
}

template <class T>
__device__ bool is_in_class(const Batch<T>& batch, Index member, SizeClass sizes) {
  if (member >= batch.count) return false;
  const int rows = batch.rows[member];
  const int cols = batch.cols[member];
  const int order = min(rows, cols) == 0 ? 0 : max(rows, cols);
  return order > sizes.above && order <= sizes.up_to;
}

/// With mixed sizes, this many blocks search the same members and deal out those that they find.
constexpr int kSearchingTogether = 32;

/// Calls f(member, part) for this block's members. Each member has `parts` neighbouring blocks.
template <class T, class F>
__device__ void for_each_member(const Batch<T>& batch, SizeClass sizes, int parts, F f) {
  const int slot = block_index() / parts;
  const int slots = block_count() / parts;
  const int together = min(slots, kSearchingTogether);
  const bool searches = !batch.is_uniform() || slots < batch.count;
  // Members come in runs of a warp's length, which the groups of blocks take in turn.
  const Index step = Index{slots / together} * kWarpSize;
  Index first = searches ? slot / together * kWarpSize - step : slot;
  unsigned found = searches ? 0 : 1;
  int to_skip = searches ? slot % together : 0;
#pragma unroll 1
  while (true) {
    while (to_skip >= __popc(found)) {
      to_skip -= __popc(found);
      first += step;
      if (!searches || first >= batch.count) return;
      found = __ballot_sync(kAllLanes, is_in_class(batch, first + lane_index(), sizes));
    }
    for (; to_skip > 0; --to_skip) found &= found - 1;
    f(static_cast<int>(first) + __ffs(static_cast<int>(found)) - 1, block_index() % parts);
    __syncthreads();
    to_skip = together;
  }
}

/// Records a failure at step `failed` of the panel from column `first`, if it is the member's first.
__device__ inline void record_info(magma_int_t& info, int first, int failed) {
  if (first == 0 || (failed != 0 && info == 0)) info = failed == 0 ? 0 : first + failed;
}

/// The grid for for_each_member. With mixed sizes most blocks may find nothing to do, so there are fewer.
template <class T>
Grid member_grid(const CudaQueue& queue, const Batch<T>& batch, int parts, int warps,
                 std::size_t shared_bytes) {
  const Index most = batch.is_uniform() ? Index{INT_MAX}
                                        : multiprocessors(queue) *
                                              tuning<std::remove_const_t<T>>().batch.mixed_warps / warps;
  // With too few, the slowest part of many members would be left to one block.
  Index slots = std::min<Index>(std::max<Index>(most / parts, 3 * kSearchingTogether), batch.count);
  slots = std::min<Index>(slots, INT_MAX / parts);
  if (slots > kSearchingTogether && (!batch.is_uniform() || slots < batch.count))
    slots -= slots % kSearchingTogether;
  return {slots * parts, warps * kWarpSize, shared_bytes};
}

}  // namespace gabbro::cuda
