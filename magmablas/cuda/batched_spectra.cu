// Eigenvalues and singular values of members in shared memory. One thread of a team spends most of the time
// in a serial chain, so the teams are small, and as many as fit.

#include <bit>
#include <string>

#include "magmablas/cuda/arithmetic.cuh"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/spectral_steps.hpp"

namespace gabbro::cuda {
namespace {

/// A power of two of threads that is given at run time, so that one kernel serves every size. A block is one
/// such team, or a warp of them in step.
struct SizedTeam {
  using OwnLanes = device::Warp;
  static constexpr int kLanes = 0;
  static constexpr int kThreads = 0;

  int threads;

  [[nodiscard]] __device__ int rank() const { return thread_index() & (threads - 1); }
  [[nodiscard]] __device__ int size() const { return threads; }
  __device__ static void sync() { __syncthreads(); }
  __device__ static int turns(int count) { return device::Lanes<1, true>::turns(count); }
};

constexpr int kLargestTeam = 128;

/// Enough threads that the rooms which fit on a multiprocessor make about sixteen warps, if there are rows
/// for them, or if so few rooms fit that idle threads cost nothing.
int team_size(int rows, std::size_t room_bytes) {
  constexpr std::size_t kBytesPerThread = 480;
  constexpr std::size_t kLargeRoom = 60000;
  const int most = rows <= 32 ? 32 : rows <= 64 && room_bytes < kLargeRoom ? 64 : kLargestTeam;
  return std::clamp(static_cast<int>(std::bit_ceil(room_bytes / kBytesPerThread)), 2, most);
}

template <class Problems>
int team_size(const Problems& problems, std::size_t room_bytes) {
  return team_size(std::max(problems.A.rows.largest, problems.A.cols.largest), room_bytes);
}

template <class T>
int team_size(const SlenderSvdBatch<T>& problems, std::size_t room_bytes) {
  const int rows = TallForm::of(problems).rows;
  return team_size(rows <= problems.kRowsOfOneWarp ? kWarpSize : rows, room_bytes);
}

template <template <class> class Problems, class T>
__global__ void __launch_bounds__(kLargestTeam)
    spectra_kernel(Problems<T> problems, RoomLayout layout, SizedTeam team, int room_stride) {
  const int slot = thread_index() / team.size();
  const Index member = Index{block_index()} * max(1, kWarpSize / team.size()) + slot;
  // A team past the end keeps step by repeating the last member.
  solve_member(team, problems, static_cast<int>(min(member, Index{problems.A.count - 1})),
               member < problems.A.count, &shared_memory<T>() + slot * room_stride, layout);
}

}  // namespace

template <template <class> class Problems, Scalar T>
void launch_members(Queue& any_queue, const Problems<T>& problems) {
  using D = DeviceScalar<T>;
  const CudaQueue& queue = cuda_queue(any_queue);
  const int threads = team_size(problems, room_layout(problems).end * sizeof(T));
  const RoomLayout layout = room_layout(problems, threads);
  const int teams = std::max(1, kWarpSize / threads);
  // An odd number of team widths apart, the rooms of a warp lie in different banks.
  const int stride =
      teams == 1 ? layout.end : (static_cast<int>(ceil_div(layout.end, threads)) | 1) * threads;
  const std::size_t bytes = sizeof(T) * stride * teams;
  if (Index(bytes) > shared_bytes_per_block(queue)) {
    throw Error(MAGMA_ERR_NOT_SUPPORTED, "a member needs " + std::to_string(bytes) +
                                             " bytes of shared memory, which is more than this GPU has");
  }
  launch<spectra_kernel<Problems, D>>(
      queue, {ceil_div(Index{problems.A.count}, teams), teams * threads, bytes},
      std::bit_cast<Problems<D>>(problems), layout, SizedTeam{threads}, stride);
}

#define GABBRO_INSTANTIATE(T)                                 \
  template void launch_members(Queue&, const EigenBatch<T>&); \
  template void launch_members(Queue&, const SvdBatch<T>&);   \
  template void launch_members(Queue&, const SlenderSvdBatch<T>&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
