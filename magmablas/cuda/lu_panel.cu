// Chooses how an LU panel is spread over the device.

#include <optional>

#include "core/tuning.hpp"
#include "magmablas/cuda/kernels.hpp"
#include "magmablas/cuda/lu_panel.cuh"

namespace gabbro::cuda {
namespace {

constexpr int kMostRowsPerThread = 4;

/// A thread keeps up to 512 bytes of the sub-panel, and a warp sends a row of up to 256.
template <class T, int Rows>
using PanelOf = LuPanel<T, Rows, std::min<int>({32, 256 / sizeof(T), 512 / sizeof(T) / Rows})>;

template <class T, int Rows>
__global__ void __launch_bounds__(kPanelThreads, 1)
    panel_kernel(const __grid_constant__ PanelProblem<T> problem) {
  PanelOf<T, Rows>(problem).factor();
}

/// How many blocks can be resident together. Every shape of the kernel fits a multiprocessor once.
struct Capacity {
  Index cluster_blocks;
  Index grid_blocks;
};

template <class T>
Capacity capacity(const CudaQueue& queue) {
  constexpr auto kKernel = panel_kernel<T, kMostRowsPerThread>;
  static PerDevice<int> largest_cluster;
  const auto ask = [&] {
    int blocks = 0;
    const Grid grid{kMostClusterBlocks, kPanelThreads,
                    sizeof(typename PanelOf<T, kMostRowsPerThread>::Shared)};
    check(cudaOccupancyMaxPotentialClusterSize(&blocks, kKernel, LaunchConfig(queue, grid).get()));
    return std::min(blocks, kMostClusterBlocks);
  };
  return {can_use_clusters<kKernel>(queue) ? largest_cluster.get(queue, ask) : 0,
          std::min(device_attribute(queue, cudaDevAttrMultiProcessorCount), kMostGridBlocks)};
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
  const auto [cluster_blocks, grid_blocks] = capacity<DeviceScalar<T>>(queue);
  std::optional<Spread> spread;
  if (rows > tuned.panel_register_rows) return spread;
  if (rows <= tuned.panel_block_rows) spread = spread_over(Residency::kAny, 1, rows, kWarpSize);
  if (!spread && rows <= tuned.panel_cluster_rows) {
    spread = spread_over(Residency::kCluster, cluster_blocks, rows, 4 * kWarpSize);
  }
  // A tall panel runs beside an update, and should leave it most of the device.
  return spread ? spread
                : spread_over(Residency::kCooperative, grid_blocks, rows, tuned.panel_grid_block_rows);
}

template <class T, int Rows>
void launch_panel(CudaQueue& queue, Strided<T> A, PanelOutput output, Spread spread) {
  const PanelProblem<T> problem{A, output, spread.residency, narrow(spread.rows_per_block / Rows / kWarpSize),
                                queue.mailbox(kMostPanelCols)};
  const Grid grid{ceil_div<Index>(A.rows, spread.rows_per_block), kPanelThreads,
                  sizeof(typename PanelOf<T, Rows>::Shared), spread.residency};
  launch<panel_kernel<T, Rows>>(queue, grid, problem);
}

}  // namespace

template <Scalar T>
Index lu_panel_width(CudaQueue& queue, Index rows) {
  return choose_spread<T>(queue, rows) ? std::min<Index>(tuning<T>().lu_panel_width, kMostPanelCols) : 0;
}

template <Scalar T>
void factor_lu_panel(CudaQueue& queue, MatrixView<T> A, PanelOutput output) {
  using D = DeviceScalar<T>;
  Spread spread = choose_spread<T>(queue, A.rows()).value();
  if (A.rows() <= spread.rows_per_block) spread.residency = Residency::kAny;
  if (spread.rows_per_block <= (getenv("R1") ? atoi(getenv("R1")) : 128)) {
    launch_panel<D, 1>(queue, strided(A), output, spread);
  } else if (spread.rows_per_block <= 2 * kPanelThreads) {
    launch_panel<D, 2>(queue, strided(A), output, spread);
  } else {
    launch_panel<D, kMostRowsPerThread>(queue, strided(A), output, spread);
  }
}

#define GABBRO_INSTANTIATE(T)                          \
  template Index lu_panel_width<T>(CudaQueue&, Index); \
  template void factor_lu_panel<T>(CudaQueue&, MatrixView<T>, PanelOutput);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
