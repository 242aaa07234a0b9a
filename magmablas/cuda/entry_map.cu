// A block for each tile, which passes through shared memory so that both matrices are met along their memory.

#include "magmablas/cuda/arithmetic.cuh"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/entry_map.hpp"

namespace gabbro::cuda {
namespace {

constexpr int kMapTile = kWarpSize;
constexpr int kMapThreads = 256;
constexpr int kLinesAtOnce = kMapThreads / kMapTile;
constexpr int kLinesPerThread = kMapTile / kLinesAtOnce;

__global__ void __launch_bounds__(kMapThreads, 4)
    entry_map_kernel(const __grid_constant__ EntryMap map, int tile_rows) {
  __shared__ steps::Entry tile[kMapTile][kMapTile + 1];
  const Index top = Index{block_index() % tile_rows} * kMapTile;
  const Index left = Index{block_index() / tile_rows} * kMapTile;
  if (left - top + kMapTile <= map.written.lowest || left - top - kMapTile >= map.written.highest) return;

  const auto for_each = [&](const steps::Columns& along, auto visit) {
#pragma unroll
    for (int k = 0; k < kLinesPerThread; ++k) {
      const int line = warp_index() + k * kLinesAtOnce;
      const int i = along.row_stride == 1 ? lane_index() : line;
      const int j = along.row_stride == 1 ? line : lane_index();
      if (top + i < along.rows && left + j < map.matrices.cols) visit(k, top + i, left + j, tile[j][i]);
    }
  };
  using steps::Entry;
  const steps::Columns& source = map.matrices.source;

  // Through registers, so that the loads are in flight together.
  Entry taken[kLinesPerThread] = {};
  for_each(source, [&](int k, Index row, Index col, Entry&) { taken[k] = map.take(row, col); });
  for_each(source, [&](int k, Index, Index, Entry& held) { held = taken[k]; });
  __syncthreads();
  for_each(map.matrices.target,
           [&](int, Index row, Index col, Entry& held) { held = map.put(row, col, held); });
  if (map.leftover == Leftover::kKept) return;
  __syncthreads();
  for_each(source, [&](int, Index row, Index col, Entry& held) { map.leave(row, col, held); });
}

}  // namespace

void map_entries(Queue& queue, const EntryMap& map) {
  const Index tile_rows = ceil_div(map.matrices.target.rows, kMapTile);
  launch<entry_map_kernel>(cuda_queue(queue),
                           {tile_rows * ceil_div(map.matrices.cols, kMapTile), kMapThreads}, map,
                           narrow(tile_rows));
}

}  // namespace gabbro::cuda
