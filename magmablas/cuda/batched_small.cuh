#pragma once

// Members up to order 32: the in-kernel solvers, on matrices that stay where they are.

#include "magmablas/cuda/batched_members.cuh"

namespace gabbro::cuda {

constexpr int kSmallThreads = 64;

/// The blocks that a multiprocessor must hold, which leaves a thread about 40 registers beside its rows.
template <class T, int Order, int Lanes>
constexpr int kSmallBlocks = 1024 / (38 + std::max<int>(Order * Order / Lanes * sizeof(T) / 4, 26));

/// A member, or an empty matrix for a team that has none and only keeps step.
template <int Order, class T>
__device__ auto small_member(const Batch<T>& batch, int member) {
  const auto A = member < 0 ? device::Matrix<T>{nullptr, 0, 0, 1, 0} : member_of(batch, member);
  const bool empty = A.rows == 0 || A.cols == 0;
  return A.block(0, 0, device::AtMost<Order>{empty ? 0 : A.rows}, device::AtMost<Order>{empty ? 0 : A.cols});
}

template <int Order, class Team, class T>
__device__ void solve_small_member(Team team, const BatchedSolve<T>& solve, int member) {
  const auto A = small_member<Order>(solve.A, member);
  const auto B = A.rows == 0 ? device::Matrix<T>{nullptr, 0, 0, 1, 0} : sides_of(solve, member);
  if (solve.singular != nullptr) {
    const int zero = first_zero_on_diagonal(team, A);
    if (member >= 0 && team.rank() == 0) solve.singular[member] = zero;
  }
  if (solve.start != Start::kSides) {
#pragma unroll 1
    for (int row = team.rank(); row < B.rows; row += team.size()) {
#pragma unroll 1
      for (int col = 0; col < B.cols; ++col) B(row, col) = starting_value(solve, B(row, col), row, col);
    }
  }
  const auto X = B.block(0, 0, A.rows, B.cols);
  const int* const pivots = member < 0 ? nullptr : pivots_of(solve.pivots, member);
  if (solve.swaps == RowSwaps::kFirst) device::laswp(team, pivots, X);
#pragma unroll 1
  for (int pass = 0; pass < solve.pass_count; ++pass)
    device::trsm(team, triangle_of(A, solve.passes[pass]), X);
  if (solve.swaps == RowSwaps::kUndoneLast) device::laswp(team, pivots, X, true);
}

/// Each warp looks at `span` neighbouring members, and deals those of its class to its teams.
template <Factorization Kind, class T, int Order, int Lanes>
__global__ void __launch_bounds__(kSmallThreads, kSmallBlocks<T, Order, Lanes>)
    small_kernel(const __grid_constant__ BatchedFactor<T> factor,
                 const __grid_constant__ BatchedSolve<T> solve, SizeClass sizes, int span) {
  constexpr int kTeams = kWarpSize / Lanes;
  const device::Lanes<Lanes, true> team;
  const Index first = (Index{block_index()} * (kSmallThreads / kWarpSize) + uniform_warp_index()) * span;
  unsigned found =
      __ballot_sync(kAllLanes, lane_index() < span && is_in_class(solve.A, first + lane_index(), sizes));
#pragma unroll 1
  while (found != 0) {
    unsigned own = 0;
#pragma unroll
    for (int t = 0; t < kTeams; ++t, found &= found - 1) own = t == lane_index() / Lanes ? found : own;
    const int member = own == 0 ? -1 : static_cast<int>(first) + __ffs(static_cast<int>(own)) - 1;

    if constexpr (Kind != Factorization::kNone) {
      const auto A = small_member<Order>(factor.A, member);
      int info = 0;
      if constexpr (Kind == Factorization::kLu) {
        info = device::getrf(team, A, member < 0 ? nullptr : pivots_of(factor.pivots, member));
      } else {
        info = device::potrf(team, factor.upper ? upper(A) : lower(A));
      }
      if (member >= 0 && team.rank() == 0) factor.info[member] = info;
    }
    if (solve.B.count > 0) solve_small_member<Order>(team, solve, member);
  }
}

template <Factorization Kind, int Order, int Lanes, class T>
void launch_small(CudaQueue& queue, SizeClass sizes, const BatchedFactor<T>& factor,
                  const BatchedSolve<T>& solve) {
  constexpr int kTeams = kWarpSize / Lanes;
  const Index count = solve.A.count;
  const Index busy_warps = multiprocessors(queue) * tuning<T>().batch.mixed_warps;
  const Index span = solve.A.is_uniform() ? kTeams : std::clamp<Index>(count / busy_warps, kTeams, kWarpSize);
  launch<small_kernel<Kind, DeviceScalar<T>, Order, Lanes>>(
      queue, {ceil_div(count, span * (kSmallThreads / kWarpSize)), kSmallThreads}, for_kernel(factor),
      for_kernel(solve), sizes, static_cast<int>(span));
}

template <Factorization Kind, Scalar T>
void factor_and_solve_small(CudaQueue& queue, SizeClass sizes, const BatchedFactor<T>& factor,
                            const BatchedSolve<T>& solve) {
  if (sizes.up_to <= 4) return launch_small<Kind, 4, 4>(queue, sizes, factor, solve);
  if (sizes.up_to <= 8) return launch_small<Kind, 8, 8>(queue, sizes, factor, solve);
  if (sizes.up_to <= 16) return launch_small<Kind, 16, 16>(queue, sizes, factor, solve);
  launch_small<Kind, 32, 32>(queue, sizes, factor, solve);
}

}  // namespace gabbro::cuda

#define GABBRO_INSTANTIATE_SMALL(Kind, T)                                                   \
  template void gabbro::cuda::factor_and_solve_small<gabbro::cuda::Factorization::Kind, T>( \
      CudaQueue&, SizeClass, const BatchedFactor<T>&, const BatchedSolve<T>&);
