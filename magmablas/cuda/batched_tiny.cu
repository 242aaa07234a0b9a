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
  held.solve(false, [&](int row, int /*col*/) { return from_real<T>(row == col ? 1 : 0); }, x);
  if (info != nullptr && col == 0) info[member] = zero;
}

template <class T>
__device__ T* in_global_memory(T* address) {
  __builtin_assume(__isGlobal(address));
  return address;
}

template <class T>
__device__ int first_zero_of(T first, T second) {
  return abs1(first) == 0 ? 1 : abs1(second) == 0 ? 2 : 0;
}

/// At order 2 a call takes little more than its launch, so that even the length of the code counts, and LU
/// and the inverse are written out. Each of a member's threads does all the arithmetic, and stores some rows.
template <class T>
constexpr int kTwoByTwoThreads = sizeof(T) == 4 ? 1 : 2;

template <class T>
__device__ void store_two_by_two(const T (&entries)[2][2], T* left, int ld) {
#pragma unroll
  for (int row = static_cast<int>(thread_in_grid() % kTwoByTwoThreads<T>), turn = 0;
       turn < 2 / kTwoByTwoThreads<T>; ++row, ++turn) {
    left[row] = select(row == 0, entries[0][0], entries[1][0]);
    left[Index{ld} + row] = select(row == 0, entries[0][1], entries[1][1]);
  }
}

template <class T>
__global__ void __launch_bounds__(kTinyThreads)
    two_by_two_lu_kernel(Addresses<T> data, Pivots pivots, magma_int_t* info, int ld, int count) {
  const Index member = thread_in_grid() / kTwoByTwoThreads<T>;
  if (member >= count) return;
  T* const left = in_global_memory(data[member]);
  magma_int_t* const swaps = in_global_memory(pivots[member]);
  const T a[2][2] = {{left[0], left[ld]}, {left[1], left[Index{ld} + 1]}};
  const bool swapped = device::size_bits(a[1][0]) > device::size_bits(a[0][0]);
  const auto entry = [&](int row, int col) { return select(swapped, a[1 - row][col], a[row][col]); };
  const T l = device::multiplier(entry(1, 0), entry(0, 0));
  const T last = multiply_add(-l, entry(0, 1), entry(1, 1));
  __syncwarp();
  store_two_by_two<T>({{entry(0, 0), entry(0, 1)}, {l, last}}, left, ld);
  if (thread_in_grid() % kTwoByTwoThreads<T> != 0) return;
  swaps[0] = swapped ? 2 : 1;
  swaps[1] = 2;
  info[member] = first_zero_of(entry(0, 0), last);
}

template <class T>
__global__ void __launch_bounds__(kTinyThreads)
    two_by_two_inverse_kernel(Addresses<const T> factors, Pivots pivots, Addresses<T> inverses,
                              magma_int_t* info, int ld, int inverse_ld, int count) {
  const Index member = thread_in_grid() / kTwoByTwoThreads<T>;
  if (member >= count) return;
  const T* const left = in_global_memory(factors[member]);
  T* const inverse = in_global_memory(inverses[member]);
  const bool swapped = *in_global_memory(pivots[member]) == 2;
  const T a[2][2] = {{left[0], left[ld]}, {left[1], left[Index{ld} + 1]}};
  const Divisor<T> by[] = {Divisor<T>::of(a[0][0]), Divisor<T>::of(a[1][1])};
  T x[2][2];
#pragma unroll
  for (int col = 0; col < 2; ++col) {
    const bool is_first = (col == 0) != swapped;
    x[1][col] = by[1](select(is_first, -a[1][0], from_real<T>(1)));
    x[0][col] = by[0](multiply_add(-a[0][1], x[1][col], from_real<T>(is_first ? 1 : 0)));
  }
  store_two_by_two<T>(x, inverse, inverse_ld);
  if (info != nullptr && thread_in_grid() % kTwoByTwoThreads<T> == 0)
    info[member] = first_zero_of(a[0][0], a[1][1]);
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
    if (kOrder == 2 && factor.pivots.exist()) {
      return launch<two_by_two_lu_kernel<DeviceScalar<T>>>(
          queue, tiny_grid(Index{A.count} * kTwoByTwoThreads<T>), A.data, factor.pivots, factor.info,
          A.ld.largest, A.count);
    }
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
  const auto run = [&](auto order) {
    constexpr int kOrder = decltype(order)::value;
    const auto with = [&]<auto Kernel>(Index threads) {
      launch<Kernel>(queue, tiny_grid(solve.A.count * threads), solve.A.data, solve.pivots, solve.B.data,
                     solve.singular, solve.A.ld.largest, solve.B.ld.largest, solve.A.count);
    };
    if constexpr (kOrder == 2) {
      with.template operator()<two_by_two_inverse_kernel<DeviceScalar<T>>>(kTwoByTwoThreads<T>);
    } else {
      with.template operator()<tiny_inverse_kernel<DeviceScalar<T>, kOrder>>(kOrder);
    }
  };
  return solve.start == Start::kIdentity && solve.pivots.exist() &&
         with_fixed_order<2, 3, 4, 5>(solve.A, run);
}

#define GABBRO_INSTANTIATE(T)                                        \
  template bool factor_tiny_lu(CudaQueue&, const BatchedFactor<T>&); \
  template bool invert_tiny(CudaQueue&, const BatchedSolve<T>&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
