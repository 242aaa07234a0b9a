// One LU panel of each of the larger members: the in-kernel solver, run by a block.

#include "magmablas/cuda/batched_tile.cuh"

namespace gabbro::cuda {
namespace {

template <class T>
__global__ void __launch_bounds__(kMostBatchWarps* kWarpSize)
    member_panel_kernel(const __grid_constant__ BatchedFactor<T> factor, SizeClass sizes, int first) {
  __shared__ int pivots[kBatchPanel<T>];
  for_each_member(factor.A, sizes, 1, [&](int member, int /*part*/) {
    const auto A = member_of(factor.A, member);
    if (first >= min(A.rows, A.cols)) return;
    const auto panel = A.block(first, first, A.rows - first,
                               device::AtMost<kBatchPanel<T>>{min(kBatchPanel<T>, A.cols - first)});
    const int zero = device::getrf(device::Block{}, panel, factor.pivots.exist() ? pivots : nullptr);

    const int k = thread_index();
    if (factor.pivots.exist() && k < device::smaller(panel.rows, panel.cols))
      factor.pivots[member][first + k] = first + pivots[k];
    if (k == 0) record_info(factor.info[member], first, zero);
  });
}

}  // namespace

template <Scalar T>
void factor_lu_panels(CudaQueue& queue, SizeClass sizes, const BatchedFactor<T>& factor, int first) {
  const int rows = std::min(sizes.up_to, factor.A.rows.largest) - first;
  const int warps = std::min(ceil_div(rows, kWarpSize), kMostBatchWarps);
  launch<member_panel_kernel<DeviceScalar<T>>>(queue, member_grid(queue, factor.A, 1, warps, 0),
                                               for_kernel(factor), sizes, first);
}

#define GABBRO_INSTANTIATE(T) \
  template void factor_lu_panels(CudaQueue&, SizeClass, const BatchedFactor<T>&, int);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
