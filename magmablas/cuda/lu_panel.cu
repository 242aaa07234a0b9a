// Chooses how an LU panel is spread over the device.

#include <optional>

#include "core/tuning.hpp"
#include "magmablas/cuda/kernels.hpp"
#include "magmablas/cuda/lu_panel.cuh"

namespace gabbro::cuda {
namespace {

constexpr int kMostRowsPerThread = 4;

/// A thread keeps up to 512 bytes of the sub-panel, and a lane takes one of its columns.
template <class T, int Rows>
constexpr int kWidth = std::min<int>(kWarpSize, 512 / sizeof(T) / Rows);

template <class T, int Rows, bool Cluster, bool Tensor = false>
using PanelOf = LuPanel<T, Rows, kWidth<T, Rows>, Cluster, Tensor>;

template <class T, int Rows, bool Cluster, bool Tensor = false>
__global__ void __launch_bounds__(kPanelThreads, 1)
    panel_kernel(const __grid_constant__ PanelProblem<T> problem) {
  PanelOf<T, Rows, Cluster, Tensor>(problem).factor();
}

struct Spread {
  Residency residency;
  Index rows_per_block;
};

/// The fewest rows for each block, from `least` up, with which `blocks` blocks hold the panel.
std::optional<Spread> spread_over(Residency residency, Index blocks, Index rows, Index least) {
  for (Index rows_per_block = least; rows_per_block <= kMostRowsPerThread * kPanelThreads;
       rows_per_block *= 2) {
    if (rows <= blocks * rows_per_block) return Spread{residency, rows_per_block};
  }
  return std::nullopt;
}

template <Scalar T>
std::optional<Spread> choose_spread(const CudaQueue& queue, Index rows) {
  const Tuning tuned = tuning<T>();
  if (rows > tuned.panel_register_rows) return std::nullopt;
  if (rows <= tuned.panel_cluster_rows) {
    const auto spread = spread_over(
        Residency::kCluster, largest_cluster<panel_kernel<DeviceScalar<T>, 2, true>>(queue, kPanelThreads),
        rows, tuned.panel_cluster_block_rows);
    if (spread) return spread;
  }
  const Index blocks = std::min(multiprocessors(queue), kMostGridBlocks);
  return spread_over(Residency::kCooperative, blocks, rows, tuned.panel_grid_block_rows);
}

template <class T, int Rows, bool Cluster, bool Tensor = false>
void launch_panel(CudaQueue& queue, Strided<T> A, PanelOutput output, Spread spread) {
  if constexpr (!Tensor && kIsDouble<T> && PanelOf<T, Rows, Cluster>::kBatch == kProductStep) {
    if (can_use_fp64_tensor_cores<panel_kernel<T, Rows, Cluster, true>>(queue)) {
      return launch_panel<T, Rows, Cluster, true>(queue, A, output, spread);
    }
  }
  const PanelProblem<T> problem{A, output, narrow(spread.rows_per_block / Rows / kWarpSize),
                                queue.mailbox(kMostPanelCols)};
  // The cluster's stores are not defined for a cluster of one.
  const Grid grid{std::max<Index>(Cluster ? 2 : 1, ceil_div<Index>(A.rows, spread.rows_per_block)),
                  kPanelThreads, sizeof(typename PanelOf<T, Rows, Cluster, Tensor>::Shared),
                  spread.residency};
  launch<panel_kernel<T, Rows, Cluster, Tensor>>(queue, grid, problem);
}

}  // namespace

template <Scalar T>
Index lu_panel_width(CudaQueue& queue, Index rows) {
  return choose_spread<T>(queue, rows) ? std::min<Index>(tuning<T>().lu_panel_width, kMostPanelCols) : 0;
}

template <Scalar T>
void factor_lu_panel(CudaQueue& queue, MatrixView<T> A, PanelOutput output) {
  using D = DeviceScalar<T>;
  const Spread spread = choose_spread<T>(queue, A.rows()).value();
  const bool cluster = spread.residency == Residency::kCluster;
  auto* launcher =
      cluster ? launch_panel<D, kMostRowsPerThread, true> : launch_panel<D, kMostRowsPerThread, false>;
  if (spread.rows_per_block <= 2 * kPanelThreads)
    launcher = cluster ? launch_panel<D, 2, true> : launch_panel<D, 2, false>;
  // Not every GPU with clusters has the shared memory for the widest sub-panels.
  const int shared_bytes = sizeof(typename PanelOf<D, 1, true>::Shared);
  if (cluster && spread.rows_per_block <= tuning<T>().panel_one_row_threads &&
      shared_bytes <= shared_bytes_per_block(queue)) {
    launcher = launch_panel<D, 1, true>;
  }
  launcher(queue, strided(A), output, spread);
}

#define GABBRO_INSTANTIATE(T)                          \
  template Index lu_panel_width<T>(CudaQueue&, Index); \
  template void factor_lu_panel<T>(CudaQueue&, MatrixView<T>, PanelOutput);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
