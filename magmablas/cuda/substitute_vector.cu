// A triangular solve with one right-hand side, as one launch that reads the triangle once. A thread block
// owns a strip of rows, and has each tile of it in registers before the part of x that it multiplies arrives.

#include "magmablas/cuda/kernels.hpp"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/mailbox.cuh"
#include "magmablas/cuda/strided.cuh"

namespace gabbro::cuda {
namespace {

constexpr int kStrip = 2 * kWarpSize;
constexpr int kThreadsPerRow = 4;
constexpr int kThreads = kStrip * kThreadsPerRow;
constexpr int kColsPerThread = kStrip / kThreadsPerRow;

template <class T>
struct VectorShared {
  struct alignas(std::min<std::size_t>(16, 2 * sizeof(T))) Pair {
    T upper, lower;
  };
  /// The diagonal tile's strict lower triangle, by columns.
  union {
    T diagonal[kStrip][kStrip];
    Pair diagonal_pairs[kStrip][kWarpSize];
  };
  T x[2][kStrip];
  T remainder[kStrip];
};

/// One warp solves with the diagonal tile, two rows to a lane. Returns the lane's two entries of x.
template <class T>
__device__ auto solve_diagonal_tile(const VectorShared<T>& shared, Divisor<T> upper_divisor,
                                    Divisor<T> lower_divisor) {
  const int lane = lane_index();
  const T between = shared.diagonal[2 * lane][2 * lane + 1];
  T upper = shared.remainder[2 * lane];
  T lower = shared.remainder[2 * lane + 1];
  typename VectorShared<T>::Pair solved{};
#pragma unroll 8
  for (int turn = 0; turn < kWarpSize; ++turn) {
    const auto first_column = shared.diagonal_pairs[2 * turn][lane];
    const auto second_column = shared.diagonal_pairs[2 * turn + 1][lane];
    const T own_first = upper_divisor(upper);
    const T own_second = lower_divisor(multiply_add(-between, own_first, lower));
    if (lane == turn) solved = {own_first, own_second};
    const T first = from_lane(own_first, turn);
    const T second = from_lane(own_second, turn);
    upper = multiply_add(-second_column.upper, second, multiply_add(-first_column.upper, first, upper));
    lower = multiply_add(-second_column.lower, second, multiply_add(-first_column.lower, first, lower));
  }
  return solved;
}

template <class T>
__global__ void __launch_bounds__(kThreads)
    vector_kernel(const __grid_constant__ LowerSystem<T> system, Mailbox mailbox) {
  auto& shared = shared_memory<VectorShared<T>>();
  const auto& [L, X, unit_diagonal] = system;
  const int top = take_ticket(mailbox) * kStrip;
  const int local_row = thread_index() / kThreadsPerRow;
  const int part = thread_index() % kThreadsPerRow;
  const int row = top + local_row;
  const auto slot_of = [&](int k) { return slots(mailbox) + k * kSlotsFor<T>; };

#pragma unroll
  for (int k = part; k < kStrip; k += kThreadsPerRow) {
    shared.diagonal[k][local_row] =
        row < L.rows && k < local_row ? conj_if(L.conjugated, L(row, top + k)) : T{};
  }
  const int pair_row = top + 2 * thread_index();
  const auto divisor_of = [&](int k) {
    const bool divides = warp_index() == 0 && k < L.rows && !unit_diagonal;
    return divides ? Divisor<T>::of(conj_if(L.conjugated, L(k, k))) : Divisor<T>::one();
  };
  const Divisor<T> upper_divisor = divisor_of(pair_row);
  const Divisor<T> lower_divisor = divisor_of(pair_row + 1);
  const T b = row < L.rows ? X(0, row) : T{};

  T sums[2] = {};
  for (int left = 0; left < top; left += kStrip) {
    T entries[kColsPerThread];
    const T* from = &L(min(row, L.rows - 1), left + part);
#pragma unroll
    for (int c = 0; c < kColsPerThread; ++c, from += kThreadsPerRow * L.col_stride) entries[c] = *from;
    T* const x = shared.x[left / kStrip % 2];
    if (thread_index() < kStrip)
      x[thread_index()] = receive<T>(slot_of(left + thread_index()), mailbox.epoch);
    __syncthreads();
#pragma unroll
    for (int c = 0; c < kColsPerThread; ++c) {
      sums[c % 2] =
          multiply_add(conj_if(L.conjugated, entries[c]), x[part + c * kThreadsPerRow], sums[c % 2]);
    }
  }
  T sum = sums[0] + sums[1];
  sum = sum + from_lane(sum, lane_index() ^ 1);
  sum = sum + from_lane(sum, lane_index() ^ 2);
  if (part == 0) shared.remainder[local_row] = b - sum;
  __syncthreads();

  if (warp_index() > 0) return;
  const auto solved = solve_diagonal_tile(shared, upper_divisor, lower_divisor);
  post(slot_of(pair_row), mailbox.epoch, solved.upper);
  post(slot_of(pair_row + 1), mailbox.epoch, solved.lower);
  if (pair_row < L.rows) X(0, pair_row) = solved.upper;
  if (pair_row + 1 < L.rows) X(0, pair_row + 1) = solved.lower;
}

}  // namespace

template <Scalar T>
bool substitute_vector(CudaQueue& queue, TriangularView<T> A, MatrixView<T> b) {
  using D = DeviceScalar<T>;
  if (round_up(A.order(), kStrip) * kSlotsFor < D >> kMailboxSlots) return false;
  launch<vector_kernel<D>>(queue, {ceil_div(A.order(), kStrip), kThreads, sizeof(VectorShared<D>)},
                           lower_system(A, b), queue.mailbox(1));
  return true;
}

#define GABBRO_INSTANTIATE(T) \
  template bool substitute_vector<T>(CudaQueue&, TriangularView<T>, MatrixView<T>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
