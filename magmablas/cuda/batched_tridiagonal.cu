// Batched tridiagonal solves: a thread for each member, which a warp brings to shared memory if several fit.

#include <bit>

#include "gabbro/device/tridiagonal.h"
#include "magmablas/batched_tridiagonal.hpp"
#include "magmablas/cuda/batched_stage.cuh"
#include "magmablas/cuda/launch.cuh"

namespace gabbro::cuda {
namespace {

/// The three diagonals and B.
constexpr int kOperands = 4;
constexpr Index kStageBytes = 24 * 1024;
constexpr Index kFewestStaged = 2;
constexpr Index kWarpsAtOnce = 8;

/// `stride` is a member's room in shared memory, or 0 for none.
template <class T>
__global__ void __launch_bounds__(kWarpSize)
    tridiagonal_kernel(const __grid_constant__ TridiagonalBatch<T> batch, int per_block, int stride) {
  const int n = batch.B.rows.largest;
  const int nrhs = batch.B.cols.largest;
  const Index first = Index{block_index()} * per_block;
  const auto members = static_cast<int>(min(batch.B.count - first, Index{per_block}));
  T* const room = &shared_memory<T>();
  const int own = lane_index();
  __shared__ T* addresses[kOperands][kWarpSize];
  if (own < members) {
    T* const operands[] = {batch.below[first + own], batch.diagonal[first + own], batch.above[first + own],
                           batch.B.data[first + own]};
    for (int k = 0; k < kOperands; ++k) addresses[k][own] = operands[k];
  }
  __syncthreads();
  const auto stage_of = [&](int k) {
    const auto matrix = device::column_major(room + k * n, k % 2 == 0 ? n - 1 : n, k == 3 ? nrhs : 1, n);
    return Stage<T>{addresses[k], batch.B.ld.largest, members, matrix, stride};
  };
#pragma unroll 1
  for (int k = 0; k < kOperands && stride > 0; ++k) move_members<Move::kIn, kWarpSize, 16>(stage_of(k));
  wait_for_stage();
  if (own < members) {
    const auto solve = [&](auto place, int ld) {
      return device::gtsv(device::Thread{}, place(0), place(1), place(2),
                          device::column_major(place(3), n, nrhs, ld));
    };
    // Apart, so that the compiler knows the memory of each.
    batch.info[first + own] = stride > 0
                                  ? solve([&](int k) { return room + own * stride + k * n; }, n)
                                  : solve([&](int k) { return addresses[k][own]; }, batch.B.ld.largest);
  }
  __syncthreads();
#pragma unroll 1
  for (int k = 0; k < kOperands && stride > 0; ++k) move_members<Move::kOut, kWarpSize, 16>(stage_of(k));
}

template <class T>
void launch_tridiagonal(CudaQueue& queue, const TridiagonalBatch<T>& batch) {
  // An odd stride gives each thread its own banks.
  const Index entries = (batch.B.rows.largest * (Index{3} + batch.B.cols.largest)) | 1;
  const Index fitting = kStageBytes / Index{sizeof(T)} / entries;
  const auto stride = static_cast<int>(fitting >= kFewestStaged ? entries : 0);
  // A warp moves its members in turn, so a small batch is dealt to as many warps as run at once.
  const Index share = ceil_div(Index{batch.B.count}, kWarpsAtOnce * multiprocessors(queue));
  const auto per_block =
      static_cast<int>(stride > 0 ? std::min<Index>({fitting, share, kWarpSize}) : kWarpSize);
  launch<tridiagonal_kernel<T>>(
      queue, {ceil_div(Index{batch.B.count}, per_block), kWarpSize, sizeof(T) * per_block * stride}, batch,
      per_block, stride);
}

}  // namespace
}  // namespace gabbro::cuda

namespace gabbro {

template <Scalar T>
void solve_tridiagonal_batch_on_cuda(Queue& queue, const TridiagonalBatch<T>& batch) {
  cuda::launch_tridiagonal(cuda_queue(queue), std::bit_cast<TridiagonalBatch<cuda::DeviceScalar<T>>>(batch));
}

#define GABBRO_INSTANTIATE(T) \
  template void solve_tridiagonal_batch_on_cuda(Queue&, const TridiagonalBatch<T>&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
