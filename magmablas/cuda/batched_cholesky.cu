// Cholesky of the larger members. A warp brings a tile up to date with the columns on its left, and then
// factors it or solves for it.

#include "magmablas/cuda/batched_tile.cuh"

namespace gabbro::cuda {
namespace {

/// Complex double precision is faster with fewer warps that have more registers.
template <class T>
constexpr int kMostCholeskyWarps = sizeof(T) == 16 ? 12 : kMostBatchWarps;
constexpr int kSpreadWarps = 4;

template <class T>
struct CholeskyTiles {
  DiagonalTile<T> diagonal;
  /// One for each warp.
  BatchTile<T> below[kMostBatchWarps];
};

/// The first panel is the narrow one, so that every other tile is whole and the cost grows smoothly with the
/// order.
template <class T>
__device__ int panel_start(int order, int panel) {
  return max(0, panel * kBatchPanel<T> - (-order & (kBatchPanel<T> - 1)));
}

/// A * adjoint(B), straight from global memory. Without tensor cores the lanes pass the operands around.
template <class T>
class TileProduct {
 public:
  /// For the `height` rows from `top`, 32 or 16, and a panel's width of rows from `first`, over the columns
  /// from `begin` up to `end`.
  __device__ TileProduct(const device::Matrix<T>& A, int top, int height, int first, int begin, int end) {
    const int second_half = kCols == kTileRows / 4 || height == kTileRows ? 16 : 0;
    // The terms that do not fill a round come first, and its others count as zeros.
    constexpr int kRound = 4 * kSteps;
    const int missing = (begin - end) & (kRound - 1);
    const T* a = A.at(top + lane_group(), begin - missing + lane_place());
    const T* b = A.at(first + lane_group(), begin - missing + lane_place());
    T a_parts[kSteps][kRows];
    T b_parts[kSteps][kCols / 2];
    const auto read = [&](int step, bool exists) {
#pragma unroll
      for (int i = 0; i < kRows; ++i)
        a_parts[step][i] = exists ? *device::stepped(a, i / 2 * second_half + i % 2 * 8, A.row_stride) : T{};
#pragma unroll
      for (int j = 0; j < kCols / 2; ++j)
        b_parts[step][j] = exists ? *device::stepped(b, 8 * j, A.row_stride) : T{};
      a = device::stepped(a, 4, A.col_stride);
      b = device::stepped(b, 4, A.col_stride);
    };
#pragma unroll
    for (int step = 0; step < kSteps; ++step) read(step, 4 * step + lane_place() >= missing);
#pragma unroll 1
    for (int left = end - begin - kRound; left > 0; left -= kRound) {
#pragma unroll
      for (int step = 0; step < kSteps; ++step) {
        multiply(a_parts[step], b_parts[step]);
        read(step, true);
      }
    }
#pragma unroll
    for (int step = 0; step < kSteps; ++step) multiply(a_parts[step], b_parts[step]);
  }

  // As subtract_from reads a product.
  static constexpr int kRows = kRowsPerGroup;
  static constexpr int kCols = kBatchPanel<T> / 4;
  __device__ static int row(int i) { return 8 * i + lane_group(); }
  __device__ static int col(int j) { return j / 2 * 8 + 2 * lane_place() + j % 2; }
  __device__ T operator()(int i, int j) const { return sums_[j][i]; }

 private:
  /// Steps whose loads are in flight together.
  static constexpr int kSteps = sizeof(T) == 8 && kIsComplex<T> ? 1 : 2;

  __device__ void multiply(const T (&a)[kRows], const T (&b)[kCols / 2]) {
    if constexpr (kHasTensorCores<T>) {
#pragma unroll
      for (int j = 0; j < kCols; j += 2) tensor_step(a, conj_if(true, b[j / 2]), sums_[j], sums_[j + 1]);
    } else {
#pragma unroll(kIsComplex<T> ? 1 : 4)
      for (int k = 0; k < 4; ++k) {
        T left[kRows];
#pragma unroll
        for (int i = 0; i < kRows; ++i) left[i] = from_lane(a[i], 4 * lane_group() + k);
#pragma unroll
        for (int j = 0; j < kCols; ++j) {
          const T right = conj_if(true, from_lane(b[j / 2], 8 * lane_place() + j % 2 * 4 + k));
#pragma unroll
          for (int i = 0; i < kRows; ++i) sums_[j][i] = multiply_add(left[i], right, sums_[j][i]);
        }
      }
    }
  }

  T sums_[kCols][kRows] = {};
};

/// What a block does to a panel.
struct PanelTask {
  int panel;
  /// The panels whose product it still lacks.
  int lacks_from;
  int lacks_to;
  /// The block takes the diagonal tile, and these tiles below it.
  int first_tile = 0;
  int last_tile = INT_MAX;
  /// Otherwise the tiles are only brought up to date.
  bool finishes = true;
  bool stores_diagonal = true;
  bool records_info = true;
};

template <class T>
__device__ int factor_diagonal(DiagonalTile<T>& diagonal, int width) {
  const device::AtMost<kBatchPanel<T>> order{width};
  const int failed = device::potrf(
      device::Warp{}, lower(device::column_major(diagonal.L.data, order, order, BatchTile<T>::kStride)));
  if (lane_index() < width) {
    // A failed pivot has zeros below it.
    const RealPart<T> root = real(diagonal.L(lane_index(), lane_index()));
    diagonal.by_diagonal[lane_index()] = {from_real<T>(root > 0 ? 1 / root : 0), 1};
  }
  return failed;
}

template <class T>
__device__ __forceinline__ void work_on_panel(device::Matrix<T> A, PanelTask task, magma_int_t& info) {
  auto& shared = shared_memory<CholeskyTiles<T>>();
  const int warp = uniform_warp_index();
  const int first = panel_start<T>(A.rows, task.panel);
  const int width = panel_start<T>(A.rows, task.panel + 1) - first;
  const int tiles =
      1 + min(task.last_tile, (A.rows - first - width + kTileRows - 1) / kTileRows) - task.first_tile;
  if (tiles <= 1 && !task.stores_diagonal) return;

#pragma unroll 1
  for (int t = warp; t < tiles || t == warp; t += warps_in_block()) {
    const int top = first + (t == 0 ? 0 : width + (task.first_tile + t - 1) * kTileRows);
    const int height = t == 0 ? width : min(kTileRows, A.rows - top);
    BatchTile<T>& tile = t == 0 ? shared.diagonal.L : shared.below[warp];
    const auto mover = [&] {
      return TileMover(A.block(top, first, height, width), tile,
                       t == 0 ? TilePart::kLower : TilePart::kWhole);
    };

    if (t == 0 ? task.finishes || task.stores_diagonal : t < tiles) {
      mover().start_fetch();
      if (task.lacks_from < task.lacks_to) {
        const TileProduct<T> product(A, top, height, first, panel_start<T>(A.rows, task.lacks_from),
                                     panel_start<T>(A.rows, task.lacks_to));
        finish_copies();
        __syncwarp();
        subtract_from(tile, 0, 0, product);
      } else {
        finish_copies();
      }
    }
    if (t == 0 && task.finishes) {
      const int failed = factor_diagonal(shared.diagonal, width);
      if (task.records_info && lane_index() == 0) record_info(info, first, failed);
    }
    if (t == warp && task.finishes) __syncthreads();
    if (t == 0 ? !task.stores_diagonal : t >= tiles) continue;

    __syncwarp();
    if (t > 0 && task.finishes)
      shared.diagonal.substitute(&tile(lane_index(), 0), BatchTile<T>::kStride, width, true);
    __syncwarp();
    mover().store();
    __syncwarp();
  }
}

/// A block factors a whole member, left-looking, and writes each entry once.
template <class T>
__global__ void __launch_bounds__(kMostCholeskyWarps<T>* kWarpSize)
    cholesky_kernel(const __grid_constant__ BatchedFactor<T> factor, SizeClass sizes) {
  for_each_member(factor.A, sizes, 1, [&](int member, int /*part*/) {
    const auto A = transposed_if(factor.upper, member_of(factor.A, member));
#pragma unroll 1
    for (int panel = 0; panel * kBatchPanel<T> < A.rows; ++panel) {
      if (panel > 0) __syncthreads();
      work_on_panel(A, {panel, 0, panel}, factor.info[member]);
    }
  });
}

/// A few large members are spread over the GPU: right-looking, with a launch for each panel, and `groups`
/// blocks for each of `panels` panels from the one before it on. The blocks that finish a panel all factor
/// its diagonal tile, so none may store it. The next launch does, from the same entries.
template <class T>
__global__ void __launch_bounds__(kSpreadWarps* kWarpSize, 3)
    spread_cholesky_kernel(const __grid_constant__ BatchedFactor<T> factor, SizeClass sizes, int current,
                           int panels, int groups) {
  const int group = block_index() % groups;
  const int panel = current - 1 + block_index() / groups % panels;
  const int tiles = panel < current ? 0 : warps_in_block() - 1;
  const int most_rows_below = (sizes.up_to - 1) / kBatchPanel<T> * kBatchPanel<T> - panel * kBatchPanel<T>;
  // Each launch must end after the one before, even if it has no members.
  if (block_index() == 0) await_previous_launch();
  if (panel < 0 || (group > 0 && (tiles == 0 || group * tiles * kTileRows >= most_rows_below))) return;
  for_each_member(factor.A, sizes, panels * groups, [&](int member, int /*part*/) {
    const auto A = transposed_if(factor.upper, member_of(factor.A, member));
    const int last = (A.rows - 1) / kBatchPanel<T>;
    if (max(panel, current) > last) return;
    await_previous_launch();
    allow_next_launch();
    const int lacks_to = min(panel, current);
    work_on_panel(A,
                  {.panel = panel,
                   .lacks_from = max(0, lacks_to - 1),
                   .lacks_to = lacks_to,
                   .first_tile = group * tiles,
                   .last_tile = (group + 1) * tiles,
                   .finishes = panel <= current,
                   .stores_diagonal = group == 0 && (panel != current || panel == last),
                   .records_info = group == 0 && panel == current},
                  factor.info[member]);
  });
}

}  // namespace

template <Scalar T>
void factor_cholesky_blocked(CudaQueue& queue, SizeClass sizes, const BatchedFactor<T>& factor) {
  using D = DeviceScalar<T>;
  constexpr int kWidth = kBatchPanel<T>;
  const BatchTuning tuned = tuning<T>().batch;
  const int n = sizes.up_to;
  const auto grid = [&](int parts, Index most_warps) {
    const Index fitting = (shared_bytes_per_block(queue) - sizeof(DiagonalTile<D>)) / sizeof(BatchTile<D>);
    const auto warps =
        static_cast<int>(std::clamp<Index>(std::min(most_warps, fitting), 1, kMostCholeskyWarps<D>));
    return member_grid(queue, factor.A, parts, warps, sizeof(DiagonalTile<D>) + warps * sizeof(BatchTile<D>));
  };

  const Index members = tuned.members_of_a_size(factor.A.count, factor.A.is_uniform());
  if (n <= tuned.cholesky_spread_above + members * tuned.cholesky_spread_per_member) {
    const Index idle_warps = multiprocessors(queue) * kMostCholeskyWarps<D> / members;
    const Index warps =
        std::max(std::min(n / tuned.cholesky_rows_per_warp, tuned.cholesky_warps), idle_warps);
    return launch<cholesky_kernel<D>>(queue, grid(1, std::min<Index>(warps, ceil_div(n, kTileRows))),
                                      for_kernel(factor), sizes);
  }

  for (int current = 0, left = ceil_div(n, kWidth); left > 0; ++current, --left) {
    const int groups = std::max(1, ceil_div((left - 1) * kWidth, (kSpreadWarps - 1) * kTileRows));
    const int panels = current == 0 ? 2 : 1 + left;
    Grid spread = grid(panels * groups, kSpreadWarps);
    spread.starts_early = current > 0;
    launch<spread_cholesky_kernel<D>>(queue, spread, for_kernel(factor), sizes, current, panels, groups);
  }
}

#define GABBRO_INSTANTIATE(T) \
  template void factor_cholesky_blocked(CudaQueue&, SizeClass, const BatchedFactor<T>&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
