// LU and inverses of the smallest members: the in-kernel solvers with sizes fixed at compile time.

#include <utility>

#include "magmablas/cuda/batched_members.cuh"

namespace gabbro::cuda {
namespace {

constexpr int kTinyThreads = 128;

template <int Order>
constexpr int kTinyLanes = static_cast<int>(std::bit_ceil(unsigned{Order}));

template <int Order, class T>
__device__ auto fixed_member(Addresses<T> data, int ld, int member) {
  return device::column_major(data[member], device::Fixed<Order>{}, device::Fixed<Order>{}, ld);
}

__device__ Index thread_in_grid() { return Index{block_index()} * kTinyThreads + thread_index(); }

template <class T, int Order>
__global__ void __launch_bounds__(kTinyThreads)
    tiny_lu_kernel(Addresses<T> data, Pivots pivots, magma_int_t* info, int ld, int count) {
  constexpr int kLanes = kTinyLanes<Order>;
  using Team = device::Lanes<kLanes, true>;
  if (thread_in_grid() / kWarpSize * kWarpSize / kLanes >= count) return;
  // A team past the end keeps step by repeating the last member, which is in its own warp.
  const auto member = static_cast<int>(min(thread_in_grid() / kLanes, Index{count - 1}));
  const int zero = device::getrf(Team{}, fixed_member<Order>(data, ld, member), pivots_of(pivots, member));
  if (Team::rank() == 0) info[member] = zero;
}

/// A thread for each column.
template <class T, int Order>
__global__ void __launch_bounds__(kTinyThreads)
    tiny_inverse_kernel(Addresses<const T> factors, Pivots pivots, Addresses<T> inverses, magma_int_t* info,
                        int ld, int inverse_ld, int count) {
  using device::detail::Diagonal;
  if (thread_in_grid() / Order >= count) return;
  const auto member = static_cast<int>(thread_in_grid() / Order);
  const auto col = static_cast<int>(thread_in_grid() % Order);
  const auto A = fixed_member<Order>(factors, ld, member);
  const auto x = device::column(fixed_member<Order>(inverses, inverse_ld, member).at(0, col), A.rows);
  const device::detail::FactorsInRegisters<Order, device::Thread, std::remove_const_t<decltype(A)>,
                                           magma_int_t>
      held({A, A, Diagonal::kUnit, Diagonal::kStored, pivots_of(pivots, member)});
  const int zero = first_zero_on_diagonal(device::Thread{}, A);
  held.solve(
      false, [&](int row, int /*col*/) { return from_real<T>(row == col ? 1 : 0); }, x);
  if (info != nullptr && col == 0) info[member] = zero;
}

/// Calls f with the members' order as a type, if they are all square and of one of these.
template <int... Orders, class T, class F>
bool with_fixed_order(const Batch<T>& A, F f) {
  if (!A.is_uniform() || !A.ld.is_uniform() || A.rows.largest != A.cols.largest) return false;
  return ((A.rows.largest == Orders && (f(std::integral_constant<int, Orders>{}), true)) || ...);
}

Grid tiny_grid(Index threads) { return {ceil_div(threads, kTinyThreads), kTinyThreads}; }

}  // namespace

template <Scalar T>
bool factor_tiny_lu(CudaQueue& queue, const BatchedFactor<T>& factor) {
  const auto A = for_kernel(factor).A;
  const auto run = [&](auto order) {
    constexpr int kOrder = decltype(order)::value;
    launch<tiny_lu_kernel<DeviceScalar<T>, kOrder>>(queue, tiny_grid(Index{A.count} * kTinyLanes<kOrder>),
                                                    A.data, factor.pivots, factor.info, A.ld.largest,
                                                    A.count);
  };
  if constexpr (std::is_same_v<T, double>) {
    if (with_fixed_order<13, 14, 15, 16>(A, run)) return true;
  }
  return with_fixed_order<2, 3, 4, 5, 6, 7, 8>(A, run);
}

template <Scalar T>
bool invert_tiny(CudaQueue& queue, const BatchedSolve<T>& any_solve) {
  const auto solve = for_kernel(any_solve);
  return solve.start == Start::kIdentity && with_fixed_order<2, 3, 4, 5>(solve.A, [&](auto order) {
           constexpr int kOrder = decltype(order)::value;
           launch<tiny_inverse_kernel<DeviceScalar<T>, kOrder>>(
               queue, tiny_grid(Index{solve.A.count} * kOrder), solve.A.data, solve.pivots, solve.B.data,
               solve.singular, solve.A.ld.largest, solve.B.ld.largest, solve.A.count);
         });
}

#define GABBRO_INSTANTIATE(T)                                        \
  template bool factor_tiny_lu(CudaQueue&, const BatchedFactor<T>&); \
  template bool invert_tiny(CudaQueue&, const BatchedSolve<T>&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
