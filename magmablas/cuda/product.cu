// The trailing update in double precision, on Hopper's tensor cores.

#include "magmablas/cuda/block_product.cuh"
#include "magmablas/cuda/kernels.hpp"
#include "magmablas/cuda/launch.cuh"

namespace gabbro::cuda {
namespace {

/// Large tiles spare the L2 cache; small ones spread a small product over the device.
template <class T>
using LargeTile = std::conditional_t<kIsComplex<T>, BlockProduct<T, 64, 64, 32, 32, 16, 3, true>,
                                     BlockProduct<T, 128, 128, 64, 32, 32, 3, true>>;
template <class T>
using SmallTile = std::conditional_t<kIsComplex<T>, BlockProduct<T, 32, 32, 16, 16, 16, 4, true>,
                                     BlockProduct<T, 64, 64, 32, 32, 16, 4, true>>;

/// The order of the tiles: bands of tile rows, each swept column by column, so that the blocks that run
/// together share their operands in the L2 cache.
struct TileOrder {
  static constexpr int kBand = 12;
  int rows;
  int cols;
  bool lower_only;

  [[nodiscard]] __host__ __device__ int band_height(int top) const { return min(kBand, rows - top); }
  [[nodiscard]] __host__ __device__ int band_size(int top) const {
    return band_height(top) * (lower_only ? min(cols, top + kBand) : cols);
  }

  [[nodiscard]] Index count() const {
    Index total = 0;
    for (int top = 0; top < rows; top += kBand) total += band_size(top);
    return total;
  }

  [[nodiscard]] __device__ int2 tile(int number) const {
    int top = lower_only ? 0 : number / (kBand * cols) * kBand;
    for (number -= top * cols; number >= band_size(top); top += kBand) number -= band_size(top);
    return {top + number % band_height(top), number / band_height(top)};
  }
};

/// C -= A * transposed(B) for a column-major C.
template <class T>
struct ProductProblem {
  Strided<const T> A;
  Strided<const T> B;
  Strided<T> C;
  TileOrder order;
  /// C is the transpose of the matrix that `order` describes.
  bool flipped;
};

/// Lets memory deliver C while the tensor cores work.
template <class Block, class T>
__device__ void prefetch_tile(const Strided<T>& C) {
  constexpr int kLine = 128 / sizeof(T);
  constexpr int kLines = Block::kRows / kLine + 1;
  for (int line = thread_index(); line < kLines * Block::kCols; line += Block::kThreads) {
    const int row = min(line % kLines * kLine, min(Block::kRows, C.rows) - 1);
    if (line / kLines < C.cols) asm volatile("prefetch.global.L2 [%0];" ::"l"(&C(row, line / kLines)));
  }
}

/// `keeps(row, col)` says which entries to change.
template <class Warp, class T, class Keeps>
__device__ void subtract_in_memory(const Strided<T>& C, const Warp& product, Keeps keeps) {
  constexpr int kBatch = Warp::kCols / 2;
#pragma unroll
  for (int first = 0; first < Warp::kCols; first += kBatch) {
    T old[kBatch][Warp::kRows];
    const auto for_each = [&](auto visit) {
#pragma unroll
      for (int j = 0; j < kBatch; ++j) {
        T* const column = C.data + Warp::col(first + j) * C.col_stride;
#pragma unroll
        for (int i = 0; i < Warp::kRows; ++i) {
          if (keeps(Warp::row(i), Warp::col(first + j))) visit(column[Warp::row(i)], i, j);
        }
      }
    };
    for_each([&](const T& entry, int i, int j) { old[j][i] = entry; });
    for_each([&](T& entry, int i, int j) { entry = old[j][i] - product(i, first + j); });
  }
}

template <class Block, class T>
__global__ void __launch_bounds__(Block::kThreads)
    product_kernel(const __grid_constant__ ProductProblem<T> problem) {
  const int2 tile = problem.order.tile(block_index());
  if (problem.order.lower_only && tile.x < tile.y) return;
  const int row = (problem.flipped ? tile.y : tile.x) * Block::kRows;
  const int col = (problem.flipped ? tile.x : tile.y) * Block::kCols;

  prefetch_tile<Block>(problem.C.from(row, col));
  Block product;
  product.add(shared_memory<typename Block::Shared>(), problem.A.from(row, 0), problem.B.from(col, 0));

  const Strided<T> C = problem.C.from(row + Block::warp_row(), col + Block::warp_col());
  const bool on_diagonal = problem.order.lower_only && tile.x == tile.y;
  if (!on_diagonal && problem.C.contains(row + Block::kRows - 1, col + Block::kCols - 1)) {
    subtract_in_memory(C, product.warp(), [](int, int) { return true; });
    return;
  }
  subtract_in_memory(C, product.warp(), [&](int i, int j) {
    const int below_diagonal = (Block::warp_row() + i - Block::warp_col() - j) * (problem.flipped ? -1 : 1);
    return C.contains(i, j) && (!on_diagonal || below_diagonal >= 0);
  });
}

template <class Block, class T>
TileOrder tile_order(MatrixView<T> C, Part part) {
  static_assert(Block::kRows == Block::kCols);
  return {narrow(ceil_div(C.rows(), Block::kRows)), narrow(ceil_div(C.cols(), Block::kCols)),
          part == Part::kLower};
}

template <class Block, class T>
void launch_product(CudaQueue& queue, ConstView<T> A, ConstView<T> B, MatrixView<T> C, Part part) {
  ProductProblem<DeviceScalar<T>> problem{strided(A), strided(transposed(B)), strided(stored(C)),
                                          tile_order<Block>(C, part), C.is_transposed()};
  if (problem.flipped) std::swap(problem.A, problem.B);
  launch<product_kernel<Block, DeviceScalar<T>>>(
      queue, {problem.order.count(), Block::kThreads, sizeof(typename Block::Shared)}, problem);
}

}  // namespace

template <Scalar T>
bool has_own_product(CudaQueue& queue) {
  using D = DeviceScalar<T>;
  if constexpr (kIsDouble<D>) return can_use_fp64_tensor_cores<product_kernel<SmallTile<D>, D>>(queue);
  return false;
}

template <Scalar T>
void subtract_product(CudaQueue& queue, ConstView<T> A, ConstView<T> B, MatrixView<T> C, Part part) {
  using D = DeviceScalar<T>;
  if constexpr (kIsDouble<D>) {
    const Index waves =
        tile_order<LargeTile<D>>(C, part).count() / device_attribute(queue, cudaDevAttrMultiProcessorCount);
    if (waves >= 3) {
      launch_product<LargeTile<D>, T>(queue, A, B, C, part);
    } else {
      launch_product<SmallTile<D>, T>(queue, A, B, C, part);
    }
  }
}

#define GABBRO_INSTANTIATE(T)                   \
  template bool has_own_product<T>(CudaQueue&); \
  template void subtract_product<T>(CudaQueue&, ConstView<T>, ConstView<T>, MatrixView<T>, Part);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
