#pragma once

// How the products share out C and fetch their tiles. S gives a tile's Scalar, kRows and kCols, and its
// block's kThreads.

#include "magmablas/cuda/barrier.cuh"
#include "magmablas/cuda/kernels.hpp"
#include "magmablas/cuda/strided.cuh"
#include "magmablas/cuda/tensor_map.hpp"

namespace gabbro::cuda {

/// The order of the tiles: bands of tile rows, each swept column by column, so that the blocks that run
/// together share their operands in the L2 cache.
template <class S>
struct TileOrder {
  static constexpr int kBand = 1536 * 8 / sizeof(typename S::Scalar);
  int rows;
  int cols;
  Part part;

  struct Band {
    int height;
    int first_col;
    int tiles;
  };

  [[nodiscard]] __host__ __device__ Band band(int top) const {
    const int band_rows = min(kBand, rows - top);
    const int first_col = part == Part::kUpper ? top : 0;
    const int end_col = part == Part::kLower ? min(cols, top + band_rows) : cols;
    const int height = (band_rows - 1) / S::kRows + 1;
    return {height, first_col, height * ((end_col - first_col - 1) / S::kCols + 1)};
  }

  [[nodiscard]] Index count() const {
    Index total = 0;
    for (Index top = 0; top < rows; top += kBand) total += band(static_cast<int>(top)).tiles;
    return total;
  }

  /// The first row and column of a tile.
  [[nodiscard]] __device__ int2 corner(int number) const {
    int top = 0;
    Band found = band(top);
    for (; number >= found.tiles; found = band(top += kBand)) number -= found.tiles;
    return {top + number % found.height * S::kRows, found.first_col + number / found.height * S::kCols};
  }

  [[nodiscard]] __device__ bool in_part(int row, int col) const {
    return part == Part::kWhole || (part == Part::kLower ? row >= col : row <= col);
  }
};

/// Lets memory deliver C while the warps multiply.
template <class S, class T>
__device__ void prefetch_tile(const Strided<T>& C) {
  constexpr int kLine = 128 / sizeof(T);
  constexpr int kLines = S::kRows / kLine + 1;
  for (int line = thread_index(); line < kLines * S::kCols; line += S::kThreads) {
    const int row = min(line % kLines * kLine, min(S::kRows, C.rows) - 1);
    if (line / kLines < C.cols) asm volatile("prefetch.global.L2 [%0];" ::"l"(&C(row, line / kLines)));
  }
}

template <class Tile>
__device__ void start_box_copy([[maybe_unused]] Tile& tile, [[maybe_unused]] const CUtensorMap& map,
                               [[maybe_unused]] int row, [[maybe_unused]] int col,
                               [[maybe_unused]] const PhaseBarrier& filled) {
  GABBRO_HOPPER_ASM(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], "
      "[%4];" ::"r"(shared_address(&tile)),
      "l"(&map), "r"(row), "r"(col), "r"(filled.address()) : "memory");
}

}  // namespace gabbro::cuda
