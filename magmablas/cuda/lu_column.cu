// One LU step on a column that is too tall for the panel kernel's registers.

#include "magmablas/cuda/kernels.hpp"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/mailbox.cuh"
#include "magmablas/cuda/pivot_search.cuh"
#include "magmablas/cuda/strided.cuh"

namespace gabbro::cuda {
namespace {

constexpr int kColumnThreads = 512;
constexpr int kMostBlocks = 256;

__device__ Index first_row() { return Index{block_index()} * kColumnThreads + thread_index(); }
__device__ Index row_step() { return Index{block_count()} * kColumnThreads; }

/// Each block posts its best bid, and the last to finish swaps the best of those to the top.
template <class T>
__global__ void __launch_bounds__(kColumnThreads)
    search_kernel(Strided<T> a, PanelOutput output, Mailbox mailbox) {
  __shared__ Bid warp_bids[kColumnThreads / kWarpSize];
  Bid best = Bid::none();
  for (Index row = first_row(); row < a.rows; row += row_step()) {
    const Bid bid{size_bits(a.data[row]), static_cast<int>(row), 0};
    if (bid.beats(best)) best = bid;
  }
  if (lane_index() == best_lane(best)) warp_bids[warp_index()] = best;
  __syncthreads();
  const int best_warp = best_of_many(kColumnThreads / kWarpSize, [&](int warp) { return warp_bids[warp]; });
  const auto slot_of = [&](int block) { return slots(mailbox) + block * kSlotsFor<Bid>; };
  if (thread_index() == 0) post(slot_of(block_index()), mailbox.epoch, warp_bids[best_warp]);
  if (take_ticket(mailbox) != block_count() - 1 || warp_index() > 0) return;

  const auto bid_of = [&](int block) { return receive<Bid>(slot_of(block), mailbox.epoch); };
  const int pivot = bid_of(best_of_many(block_count(), bid_of)).position;
  if (thread_index() > 0) return;
  output.pivots[output.offset] = static_cast<int>(output.offset) + pivot;
  const T top = a.data[0];
  a.data[0] = a.data[pivot];
  a.data[pivot] = top;
}

template <class T>
__global__ void __launch_bounds__(kColumnThreads) scale_kernel(Strided<T> a, PanelOutput output) {
  const T pivot = a.data[0];
  if (first_row() == 0 && abs1(pivot) == 0) atomicCAS(output.info, 0, static_cast<int>(output.offset) + 1);
  const T reciprocal = quick_reciprocal(pivot);
  for (Index row = first_row() + 1; row < a.rows; row += row_step()) {
    a.data[row] =
        in_quick_range<T>(abs1(pivot)) ? a.data[row] * reciprocal : careful_multiplier(a.data[row], pivot);
  }
}

}  // namespace

template <Scalar T>
void factor_lu_column(CudaQueue& queue, MatrixView<T> a, PanelOutput output) {
  const Grid grid{std::min<Index>(ceil_div(a.rows(), kColumnThreads), kMostBlocks), kColumnThreads};
  if (output.pivots != nullptr)
    launch<search_kernel<DeviceScalar<T>>>(queue, grid, strided(a), output, queue.mailbox(1));
  launch<scale_kernel<DeviceScalar<T>>>(queue, grid, strided(a), output);
}

#define GABBRO_INSTANTIATE(T) template void factor_lu_column<T>(CudaQueue&, MatrixView<T>, PanelOutput);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
