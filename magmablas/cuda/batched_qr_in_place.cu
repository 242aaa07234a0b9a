// Batched QR of members that stay where they are. A team takes one strip of columns after another into its
// registers, and applies the earlier reflectors to it.

#include "magmablas/cuda/batched_qr.cuh"

namespace gabbro::cuda {
namespace {

/// Up to this many reflectors one warp, which needs no barriers, is the faster team.
constexpr int kMostStepsOfWarp = 32;

template <class T, class Team, int Rows>
__global__ void __launch_bounds__(Team::kThreads)
    qr_in_place_kernel(const __grid_constant__ QrBatch<T> batch) {
  __shared__ T own_tau[Team::kThreads == kWarpSize ? kMostStepsOfWarp : Rows];
  const int member = block_index();
  const auto A = matrix_of(batch, member);
  const int info = work_on_member(Team{}, batch, A.block(0, 0, device::AtMost<Rows>{A.rows}, A.cols),
                                  batch.tau.exist() ? batch.tau[member] : own_tau, batch.B.data[member],
                                  batch.B.ld.largest);
  if (batch.info != nullptr && thread_index() == 0) batch.info[member] = info;
}

template <class Team, class T>
void launch_with(CudaQueue& queue, const QrBatch<T>& batch) {
  const Grid grid{batch.A.count, Team::kThreads};
  if (batch.rows() <= 128) return launch<qr_in_place_kernel<T, Team, 128>>(queue, grid, batch);
  if (batch.rows() <= 256) return launch<qr_in_place_kernel<T, Team, 256>>(queue, grid, batch);
  launch<qr_in_place_kernel<T, Team, kLargestBatchedQr>>(queue, grid, batch);
}

}  // namespace

template <class T>
void launch_qr_in_place(CudaQueue& queue, const QrBatch<T>& batch) {
  if (std::min(batch.rows(), batch.cols()) <= kMostStepsOfWarp)
    return launch_with<device::Warp>(queue, batch);
  launch_with<FixedBlock<128>>(queue, batch);
}

#define GABBRO_INSTANTIATE(T) template void launch_qr_in_place(CudaQueue&, const QrBatch<DeviceScalar<T>>&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
