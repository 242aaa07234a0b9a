// Left-looking Cholesky of the larger members. A warp brings a tile of the panel up to date with all that is
// on its left, and then factors it or solves for it, so that each entry is written once.

#include "magmablas/cuda/batched_tile.cuh"

namespace gabbro::cuda {
namespace {

/// What a launch does to each panel. A few large members are spread over the GPU by a launch for each part.
enum class PanelPart : std::uint8_t { kWhole, kDiagonal, kBelow };

template <class T>
struct CholeskyTiles {
  DiagonalTile<T> diagonal;
  /// One for each warp.
  BatchTile<T> below[kMostBatchWarps];
};

template <class T>
__device__ void set_divisors(DiagonalTile<T>& diagonal, int order) {
  if (lane_index() >= order) return;
  // A failed pivot has zeros below it.
  const RealPart<T> root = real(diagonal.L(lane_index(), lane_index()));
  diagonal.by_diagonal[lane_index()] = {from_real<T>(root > 0 ? 1 / root : 0), 1};
}

/// The panel from column `first` on. This block takes every `parts`th group of tiles, from group `part`.
template <class T>
__device__ void factor_panel(device::Matrix<T> A, int first, PanelPart which, int part, int parts,
                             int* info) {
  constexpr int kWidth = kBatchPanel<T>;
  auto& shared = shared_memory<CholeskyTiles<T>>();
  const int warp = uniform_warp_index();
  const int warps = device::Block::size() / kWarpSize;
  const int width = min(kWidth, A.rows - first);
  const int tiles =
      which == PanelPart::kDiagonal ? 1 : 1 + (A.rows - first - width + kTileRows - 1) / kTileRows;

  if (which == PanelPart::kBelow && warp == 0) {
    pair_entries(A.block(first, first, width, width), shared.diagonal.L, TilePart::kLower, 0, 1,
                 fetch_entry<T>);
    finish_copies();
    __syncwarp();
    set_divisors(shared.diagonal, width);
  }

  bool diagonal_is_ready = false;
#pragma unroll 1
  for (int t = (which == PanelPart::kBelow ? 1 : 0) + part * warps + warp; t < tiles || !diagonal_is_ready;
       t += parts * warps) {
    const int top = t == 0 ? first : first + width + (t - 1) * kTileRows;
    const int height = t == 0 ? width : min(kTileRows, A.rows - top);
    const auto entries = A.block(top, first, height, width);
    const TilePart stored = t == 0 ? TilePart::kLower : TilePart::kWhole;
    BatchTile<T>& tile = t == 0 ? shared.diagonal.L : shared.below[warp];

    if (t < tiles) {
      pair_entries(entries, tile, stored, 0, 1, fetch_entry<T>);
      const TileProduct<T> product(A.block(top, 0, height, first),
                                   conjugated(A.block(first, 0, width, first)));
      finish_copies();
      __syncwarp();
      if (first > 0) product.subtract_from(view_of(tile, height, width));
    }
    if (t == 0) {
      const device::AtMost<kWidth> order{width};
      const int failed =
          device::potrf(device::Warp{}, lower(view_of(tile, width, width).block(0, 0, order, order)));
      if (lane_index() == 0) record_info(*info, first, failed);
      set_divisors(shared.diagonal, width);
    }
    if (!diagonal_is_ready) __syncthreads();
    diagonal_is_ready = true;
    if (t >= tiles) break;

    __syncwarp();
    if (t > 0 && lane_index() < height)
      shared.diagonal.substitute(&tile(lane_index(), 0), BatchTile<T>::kStride, kWidth, true);
    __syncwarp();
    pair_entries(entries, tile, stored, 0, 1, [](T& entry, const T& result) { entry = result; });
    __syncwarp();
  }
}

template <class T>
__global__ void __launch_bounds__(kMostBatchWarps* kWarpSize)
    cholesky_kernel(const __grid_constant__ BatchedFactor<T> factor, SizeClass sizes, int begin, int end,
                    PanelPart which, int parts) {
  for_each_member(factor.A, sizes, parts, [&](int member, int part) {
    const auto A = transposed_if(factor.upper, member_of(factor.A, member));
#pragma unroll 1
    for (int first = begin; first < min(end, A.rows); first += kBatchPanel<T>) {
      if (first > begin) __syncthreads();
      factor_panel(A, first, which, part, parts, factor.info + member);
    }
  });
}

}  // namespace

template <Scalar T>
void factor_cholesky_blocked(CudaQueue& queue, SizeClass sizes, const BatchedFactor<T>& factor) {
  using D = DeviceScalar<T>;
  const BatchTuning tuned = tuning<T>().batch;
  const int n = sizes.up_to;
  const auto run = [&](int begin, int end, PanelPart which, int parts, Index most_warps) {
    const Index fitting = (shared_bytes_per_block(queue) - sizeof(DiagonalTile<D>)) / sizeof(BatchTile<D>);
    const auto warps = static_cast<int>(std::clamp<Index>(std::min(most_warps, fitting), 1, kMostBatchWarps));
    const std::size_t bytes = sizeof(DiagonalTile<D>) + warps * sizeof(BatchTile<D>);
    launch<cholesky_kernel<D>>(queue, member_grid(queue, factor.A, parts, warps, bytes), for_kernel(factor),
                               sizes, begin, end, which, parts);
  };

  if (n <= tuned.cholesky_spread_above + factor.A.count * tuned.cholesky_spread_per_member) {
    const Index idle_warps = multiprocessors(queue) * kMostBatchWarps / factor.A.count;
    const Index warps = std::max(n / tuned.cholesky_rows_per_warp, idle_warps);
    return run(0, n, PanelPart::kWhole, 1, std::min<Index>(warps, ceil_div(n, kTileRows)));
  }
  for (int first = 0; first < n; first += kBatchPanel<T>) {
    const int next = first + kBatchPanel<T>;
    run(first, next, PanelPart::kDiagonal, 1, 1);
    if (next < n) run(first, next, PanelPart::kBelow, ceil_div(n - next, kTileRows), 1);
  }
}

#define GABBRO_INSTANTIATE(T) \
  template void factor_cholesky_blocked(CudaQueue&, SizeClass, const BatchedFactor<T>&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
