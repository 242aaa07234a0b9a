#pragma once

// Members up to order 32: the in-kernel solvers, on matrices that stay where they are.

#include "magmablas/cuda/batched_members.cuh"

namespace gabbro::cuda {

constexpr int kSmallThreads = 64;

template <int Order, int Lanes>
constexpr int kRowsPerLane = ceil_div(Order, Lanes);

/// A thread's registers: its rows, and what it takes to work on them.
template <class T, int Order, int Lanes>
constexpr int kSmallRegisters = std::max<int>(
    64, 22 + kRowsPerLane<Order, Lanes> * (Order * sizeof(T) / 4 + 2 * std::max<int>(sizeof(T), 8)));

/// A member, or an empty matrix for a team that has none and only keeps step.
template <int Order, class T>
__device__ auto small_member(const Batch<T>& batch, int member) {
  const auto A = member < 0 ? device::Matrix<T>{nullptr, 0, 0, 1, 0} : member_of(batch, member);
  const bool empty = A.rows == 0 || A.cols == 0;
  return A.block(0, 0, device::AtMost<Order>{empty ? 0 : A.rows}, device::AtMost<Order>{empty ? 0 : A.cols});
}

/// For every `col_step`th column from `first_col`.
template <int Order, class Team, class T>
__device__ void solve_small_member(Team team, const BatchedSolve<T>& solve, int member, int first_col,
                                   int col_step) {
  const auto A = small_member<Order>(solve.A, member);
  auto B = A.rows == 0 ? device::Matrix<T>{nullptr, 0, 0, 1, 0} : sides_of(solve, member);
  B = B.block(0, first_col, B.rows, (B.cols - first_col + col_step - 1) / col_step);
  B.col_stride *= col_step;
  if (solve.singular != nullptr) {
    const int zero = first_zero_on_diagonal(team, A);
    if (member >= 0 && team.rank() + first_col == 0) solve.singular[member] = zero;
  }
  // One column at a time would reach the memory in pieces that are too small.
  if (B.cols > 2 && solve.start <= Start::kScaledSides && team.rank() < B.rows) {
#pragma unroll 1
    for (int col = 0; col < B.cols; ++col) prefetch(B.at(team.rank(), col));
  }
  using device::detail::Diagonal;
  using View = std::remove_const_t<decltype(A)>;
  const auto diagonal_of = [](TrianglePass pass) {
    return !pass.exists ? Diagonal::kNoTriangle : pass.unit_diagonal ? Diagonal::kUnit : Diagonal::kStored;
  };
  const device::detail::FactorsInRegisters<kRowsPerLane<Order, Team::kLanes>, Team, View, magma_int_t>
      factors({seen_in(solve.lower, A), seen_in(solve.upper, A), diagonal_of(solve.lower),
               diagonal_of(solve.upper), member < 0 ? nullptr : pivots_of(solve.pivots, member)});
  factors.solve(
      solve.swaps == RowSwaps::kUndoneLast,
      [&](int row, int col) { return starting_value(solve, B(row, col), row, first_col + col * col_step); },
      B);
}

/// Each warp looks at `span` neighbouring members, and deals those of its class to its teams. In a uniform
/// solve with a span of 1, the teams share out the columns of one member instead.
template <Factorization Kind, class T, int Order, int Lanes>
__global__ void __launch_bounds__(kSmallThreads, 65536 / kSmallThreads / kSmallRegisters<T, Order, Lanes>)
    small_kernel(const __grid_constant__ BatchedFactor<T> factor,
                 const __grid_constant__ BatchedSolve<T> solve, SizeClass sizes, int span) {
  constexpr int kTeams = kWarpSize / Lanes;
  const device::Lanes<Lanes, true> team;
  const Index first = (Index{block_index()} * (kSmallThreads / kWarpSize) + uniform_warp_index()) * span;
  const int own_team = lane_index() / Lanes;
  const bool shares_columns = Kind == Factorization::kNone && span < kTeams;
  unsigned found = 0;
  if (!solve.A.is_uniform()) {
    // The classes have different members, so they overlap. A spare block makes them end in order.
    allow_next_launch();
    if (block_index() == block_count() - 1) await_previous_launch();
    found =
        __ballot_sync(kAllLanes, lane_index() < span && is_in_class(solve.A, first + lane_index(), sizes));
  }
  if (solve.A.is_uniform() ? first >= solve.A.count : found == 0) return;
#pragma unroll 1
  do {
    const Index next = first + (shares_columns ? 0 : own_team);
    int member = next < solve.A.count ? static_cast<int>(next) : -1;
    if (found != 0) {
      member = -1;
#pragma unroll 1
      for (int t = 0; t < kTeams && found != 0; ++t, found &= found - 1) {
        if (t == own_team) member = static_cast<int>(first) + __ffs(static_cast<int>(found)) - 1;
      }
    }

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
    if (Kind == Factorization::kNone || solve.B.count > 0)
      solve_small_member<Order>(team, solve, member, shares_columns ? own_team : 0,
                                shares_columns ? kTeams : 1);
  } while (found != 0);
}

template <Factorization Kind, int Order, int Lanes, class T>
void launch_small(CudaQueue& queue, SizeClass sizes, const BatchedFactor<T>& factor,
                  const BatchedSolve<T>& solve) {
  constexpr int kTeams = kWarpSize / Lanes;
  const Index count = solve.A.count;
  const BatchTuning tuned = tuning<T>().batch;
  Index span = kTeams;
  if (!solve.A.is_uniform()) {
    span = std::clamp<Index>(count / (multiprocessors(queue) * tuned.mixed_small_warps), kTeams, kWarpSize);
  } else if (Kind == Factorization::kNone && solve.B.ld.is_uniform() &&
             solve.B.ld.largest <= INT_MAX / kTeams) {
    if (solve.columns() >= (count < tuned.many_members ? 2 : std::max(kTeams, 2 * Order))) span = 1;
  }
  // Blocks with many registers would leave gaps if they started among others.
  const Grid grid{
      .blocks = ceil_div(count, span * (kSmallThreads / kWarpSize)) + (solve.A.is_uniform() ? 0 : 1),
      .threads = kSmallThreads,
      .starts_early = sizes.above >= 0 && Order <= 16};
  launch<small_kernel<Kind, DeviceScalar<T>, Order, Lanes>>(queue, grid, for_kernel(factor),
                                                            for_kernel(solve), sizes, static_cast<int>(span));
}

template <Factorization Kind, Scalar T>
void factor_and_solve_small(CudaQueue& queue, SizeClass sizes, const BatchedFactor<T>& factor,
                            const BatchedSolve<T>& solve) {
  // Two rows for each lane halve the exchanges, but LU must then pick between them.
  constexpr int kRows = Kind == Factorization::kCholesky ? 2 : 1;
  constexpr int kLongRows = sizeof(T) == 16 ? 1 : kRows;
  if (sizes.up_to <= 2) return launch_small<Kind, 2, 1>(queue, sizes, factor, solve);
  if (sizes.up_to <= 4) return launch_small<Kind, 4, 4>(queue, sizes, factor, solve);
  if (sizes.up_to <= 8) return launch_small<Kind, 8, 8>(queue, sizes, factor, solve);
  if (sizes.up_to <= 12) return launch_small<Kind, 12, 16 / kRows>(queue, sizes, factor, solve);
  if (sizes.up_to <= 16) return launch_small<Kind, 16, 16 / kRows>(queue, sizes, factor, solve);
  if (sizes.up_to <= 24) return launch_small<Kind, 24, 32 / kLongRows>(queue, sizes, factor, solve);
  launch_small<Kind, 32, 32 / kLongRows>(queue, sizes, factor, solve);
}

}  // namespace gabbro::cuda

#define GABBRO_INSTANTIATE_SMALL(Kind, T)                                                   \
  template void gabbro::cuda::factor_and_solve_small<gabbro::cuda::Factorization::Kind, T>( \
      CudaQueue&, SizeClass, const BatchedFactor<T>&, const BatchedSolve<T>&);
