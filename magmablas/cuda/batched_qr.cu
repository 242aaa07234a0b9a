// Batched QR up to order 64: a member passes through shared memory, and is one strip of the in-kernel
// solvers.

#include <bit>

#include "magmablas/cuda/batched_qr.cuh"
#include "magmablas/cuda/batched_stage.cuh"

namespace gabbro::cuda {
namespace {

template <class T, int Order, int TeamSize, int Cols>
struct Staging {
  using Team = std::conditional_t<TeamSize <= kWarpSize, device::Lanes<std::min(TeamSize, kWarpSize), true>,
                                  FixedBlock<TeamSize>>;
  using Shape = device::detail::StripShape<Team, T, Order, Cols>;
  static_assert(Shape::kFits && Shape::kHoldsAllColumns);

  static constexpr int kThreads = std::max(TeamSize, kWarpSize);
  static constexpr int kTeams = kThreads / TeamSize;
  static constexpr int kMatrixSpan = std::min<int>(std::bit_ceil(unsigned{Order * Cols}), kThreads);
  static constexpr int kVectorSpan = std::min<int>(std::bit_ceil(unsigned{Order}), kThreads);
  /// A member has A, tau and one right-hand side. The padding gives each lane of a warp its own banks.
  static constexpr int kLd = Order + Shape::kHeight;
  static constexpr int kTau = kLd * Cols;
  static constexpr int kSide = kTau + Cols;
  static constexpr int kStride = ceil_div(kSide + Order - TeamSize, kWarpSize) * kWarpSize + TeamSize;
};

template <class T, int Order, int TeamSize, int Cols>
__global__ void __launch_bounds__(std::max(TeamSize, kWarpSize))
    staged_qr_kernel(const __grid_constant__ QrBatch<T> batch) {
  using S = Staging<T, Order, TeamSize, Cols>;
  __shared__ T* addresses[2][S::kTeams];
  T* const room = &shared_memory<T>();
  const Index first = Index{block_index()} * S::kTeams;
  const auto members = static_cast<int>(min(batch.A.count - first, Index{S::kTeams}));
  // A solve has a right-hand side where the other tasks have tau.
  const bool stages_side = batch.B.cols.largest == 1;
  if (thread_index() < members) {
    T* const matrix = matrix_of(batch, first + thread_index()).data;
    addresses[1][thread_index()] = (batch.solves() ? batch.B.data : batch.tau)[first + thread_index()];
    addresses[0][thread_index()] = matrix;
  }
  __syncthreads();
  const Stage<T> matrices{addresses[0],
                          batch.A.ld.largest,
                          members,
                          {room, batch.A.rows.largest, batch.A.cols.largest, batch.is_turned() ? S::kLd : 1,
                           batch.is_turned() ? 1 : S::kLd},
                          S::kStride};
  const int length = stages_side ? batch.rows() : batch.reflectors;
  const Stage<T> vectors{
      addresses[1], 0, members, {room + (stages_side ? S::kSide : S::kTau), length, 1, 1, 0}, S::kStride};

  move_members<Move::kIn, S::kThreads, S::kMatrixSpan, S::kTeams == 1>(matrices);
  if (batch.task != QrTask::kFactor)
    move_members<Move::kIn, S::kThreads, S::kVectorSpan, S::kTeams == 1>(vectors);
  wait_for_stage();

  // A team past the end keeps step, on whatever its part of the room holds.
  const int index = S::kTeams == 1 ? 0 : thread_index() / TeamSize;
  T* const own = room + index * S::kStride;
  const bool uses_own_side = stages_side || !batch.solves() || index >= members;
  const auto A = device::column_major(own, device::AtMost<Order>{batch.rows()},
                                      device::AtMost<Cols>{batch.cols()}, S::kLd);
  const int info = work_on_member(typename S::Team{}, batch, A, own + S::kTau,
                                  uses_own_side ? own + S::kSide : addresses[1][index],
                                  uses_own_side ? 0 : batch.B.ld.largest);
  if (batch.info != nullptr && index < members && S::Team::rank() == 0) batch.info[first + index] = info;

  __syncthreads();
  move_members<Move::kOut, S::kThreads, S::kMatrixSpan, S::kTeams == 1>(matrices);
  if (batch.task != QrTask::kFormQ)
    move_members<Move::kOut, S::kThreads, S::kVectorSpan, S::kTeams == 1>(vectors);
}

template <int Order, int TeamSize, int Cols = Order, class T>
void launch_staged(CudaQueue& queue, const QrBatch<T>& batch) {
  using S = Staging<T, Order, TeamSize, Cols>;
  launch<staged_qr_kernel<T, Order, TeamSize, Cols>>(
      queue, {ceil_div(Index{batch.A.count}, S::kTeams), S::kThreads, sizeof(T) * S::kTeams * S::kStride},
      batch);
}

template <class T>
void launch_qr(CudaQueue& queue, const QrBatch<T>& batch) {
  const int order = std::max(batch.rows(), batch.cols());
  if (order <= 4) return launch_staged<4, 1>(queue, batch);
  if (order <= 6) return launch_staged<6, 2>(queue, batch);
  if (order <= 8) return launch_staged<8, 2>(queue, batch);
  if (order <= 32 && batch.cols() <= 4) return launch_staged<32, 4, 4>(queue, batch);
  if (order <= 64 && batch.cols() <= 4) return launch_staged<64, 8, 4>(queue, batch);
  if (order <= 12) return launch_staged<12, 4>(queue, batch);
  if (order <= 16) return launch_staged<16, 8>(queue, batch);
  if (order <= 24) return launch_staged<24, 16>(queue, batch);
  if (order <= 32) return launch_staged<32, 32>(queue, batch);
  // A narrow matrix would leave most of a block idle.
  if (order > 64 || std::min(batch.rows(), batch.cols()) <= 16) return launch_qr_in_place(queue, batch);
  if (order <= 48) return launch_staged<48, 64>(queue, batch);
  launch_staged<64, 128>(queue, batch);
}

}  // namespace
}  // namespace gabbro::cuda

namespace gabbro {

template <Scalar T>
void run_qr_batch_on_cuda(Queue& queue, const QrBatch<T>& batch) {
  cuda::launch_qr(cuda_queue(queue), std::bit_cast<QrBatch<cuda::DeviceScalar<T>>>(batch));
}

#define GABBRO_INSTANTIATE(T) template void run_qr_batch_on_cuda(Queue&, const QrBatch<T>&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
