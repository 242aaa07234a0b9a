// Triangular solves and Cholesky as one launch each, with a block for each tile, scheduled by tickets.

#include "magmablas/cuda/tile_dataflow.cuh"

namespace gabbro::cuda {
namespace tile_dataflow {
namespace {

template <class T, bool Tensor>
__global__ void __launch_bounds__(kThreads, kResidentBlocks<T>)
    tile_kernel(const __grid_constant__ TileProblem<T> problem) {
  work_on_tile<Tensor>(problem, take_ticket(problem.mailbox));
}

template <class T>
void launch_tiles(CudaQueue& queue, const LowerSystem<T>& system, Job job, PanelOutput output = {}) {
  const Index rows = ceil_div<Index>(system.X.rows, kTile<T>);
  const Index tiles =
      job == Job::kFactor ? rows * (rows + 1) / 2 : rows * ceil_div<Index>(system.X.cols, kTile<T>);
  const TileProblem<T> problem{system, job, output, queue.mailbox(1)};
  if constexpr (kIsDouble<T>) {
    if (can_use_fp64_tensor_cores<tile_kernel<T, true>>(queue)) {
      launch<tile_kernel<T, true>>(queue, {tiles, kThreads, sizeof(TileShared<T>)}, problem);
      return;
    }
  }
  launch<tile_kernel<T, false>>(queue, {tiles, kThreads, sizeof(TileShared<T>)}, problem);
}

template <Scalar T>
void solve(CudaQueue& queue, TriangularView<T> A, MatrixView<T> B, Job job) {
  for (Range open = B.all_cols(); !open.empty();) {
    const auto [columns, rest] = open.split_after(kMailboxSlots * kTile<DeviceScalar<T>>);
    launch_tiles(queue, lower_system(A, B.cols(columns)), job);
    open = rest;
  }
}

}  // namespace
}  // namespace tile_dataflow

template <Scalar T>
void substitute_tiles(CudaQueue& queue, TriangularView<T> A, MatrixView<T> B) {
  tile_dataflow::solve(queue, A, B, tile_dataflow::Job::kSolve);
}

template <Scalar T>
void factor_cholesky_panel(CudaQueue& queue, MatrixView<T> A, PanelOutput output) {
  using namespace tile_dataflow;
  // Two launches: in one, the tiles below would fill the device while they wait for the diagonal.
  const auto [square, below] = A.all_rows().split_after(A.cols());
  const TriangularView<T> conjugate_factor = conjugated(lower(A.rows(square)));
  launch_tiles(queue, lower_system(conjugate_factor, transposed(A.rows(square))), Job::kFactor, output);
  solve(queue, conjugate_factor, transposed(A.rows(below)), Job::kSolveBelowFactor);
}

#define GABBRO_INSTANTIATE(T)                                                      \
  template void substitute_tiles<T>(CudaQueue&, TriangularView<T>, MatrixView<T>); \
  template void factor_cholesky_panel<T>(CudaQueue&, MatrixView<T>, PanelOutput);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
