// The trailing update on FP16 tensor cores: C -= A * B^T for packed operands, a C of any alignment and
// trapezoids. A block multiplies 128 real lines of A by 128 of B. In complex arithmetic these are the real
// and then the imaginary parts of 64 rows, and the four real products are combined at the end.

#include "magmablas/cuda/half_kernels.hpp"
#include "magmablas/cuda/half_multipliers.cuh"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/tile_copy.cuh"
#include "magmablas/cuda/tile_order.cuh"

namespace gabbro::cuda {
namespace {

/// Also the threads of a block. Two blocks share a multiprocessor, so that one's start and end hide behind
/// the other's products.
constexpr int kLines = kHalfLines;
constexpr int kStages = 3;
/// The copy engine sees packed rows as doubles.
constexpr int kMappedPerChunk = sizeof(HalfChunk) / sizeof(double);
constexpr int kPlainDepth = 16;
/// Padded to spread a warp's stores over the banks.
using PaddedLines = float[kLines + 4];

template <class T>
struct Shape {
  using Scalar = T;
  static constexpr int kParts = kIsComplex<T> ? 2 : 1;
  static constexpr int kRows = kLines / kParts;
  static constexpr int kCols = kRows;
  static constexpr int kThreads = kLines;
};

struct Shared {
  union {
    /// By stage and operand.
    HalfSlab packed[kStages][2];
    PaddedLines plain[kStages][2][kPlainDepth];
    /// By B's line and A's.
    PaddedLines product[kLines];
  };
  int col_exponents[kLines];
  PhaseBarrier filled[kStages];
};

template <class T>
struct Operand {
  CUtensorMap map;
  Strided<const T> values;
  const HalfChunk* packed;
  Index ld;

  /// This thread's row of those from `first` on. Lines past the end repeat the last row.
  [[nodiscard]] __device__ const HalfChunk* packed_row(int first) const {
    return packed + first + min(thread_index() % Shape<T>::kRows, values.rows - first - 1);
  }
};

template <class T>
struct Problem {
  Operand<T> A;
  Operand<T> B;
  Strided<T> C;
  TileOrder<Shape<T>> order;
};

/// Calls `fetch(stage)` for each slab in turn, and `multiply(stage)` once it has arrived.
template <class Fetch, class Multiply>
__device__ void run_pipeline(int slabs, Fetch fetch, Multiply multiply) {
#pragma unroll 1
  for (int slab = 1 - kStages; slab < slabs; ++slab) {
    wait_for_copies<kStages - 2>();
    __syncthreads();
    if (slab + kStages - 1 < slabs) fetch((slab + kStages - 1) % kStages);
    commit_copies();
    if (slab >= 0) multiply(slab % kStages);
  }
  __syncthreads();
}

template <int Pieces, class T>
__device__ int packed_slabs(const Problem<T>& problem) {
  constexpr int kDepth = kHalfSlabChunks / Pieces * HalfChunk::kSize;
  static_assert(kPackedDepthUnit % kDepth == 0);
  return (problem.A.values.cols - 1) / kDepth + 1;
}

/// Leaves the product of the scaled lines in shared memory.
template <int Pieces, class T>
__device__ void multiply_by_warps(const Problem<T>& problem, int2 corner, Shared& shared) {
  using S = Shape<T>;
  const int first_chunk = 1 + thread_index() / S::kRows;
  const HalfChunk* next[2] = {problem.A.packed_row(corner.x) + first_chunk * problem.A.ld,
                              problem.B.packed_row(corner.y) + first_chunk * problem.B.ld};
  const auto fetch = [&](int stage) {
#pragma unroll
    for (int chunk = 0; chunk < kHalfSlabChunks; ++chunk) {
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        start_copy<16>(shared_address(&shared.packed[stage][side][chunk][thread_index()]), next[side], true);
        next[side] += S::kParts * (side == 0 ? problem.A.ld : problem.B.ld);
      }
    }
  };
  prefetch_tile<S>(problem.C.from(corner.x, corner.y));
  WarpMultiplier<Pieces> multiplier;
  run_pipeline(packed_slabs<Pieces>(problem), fetch,
               [&](int stage) { multiplier.add(shared.packed[stage][0], shared.packed[stage][1]); });
  multiplier.store(shared.product);
}

/// The same with Hopper's copy engine and tensor cores, where the code was compiled for them.
template <int Pieces, class T>
__device__ void multiply_as_group(const Problem<T>& problem, int2 corner, Shared& shared) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  const int slabs = packed_slabs<Pieces>(problem);
  const auto fetch = [&](int slab) {
    PhaseBarrier& filled = shared.filled[slab % kStages];
    auto& [A, B] = shared.packed[slab % kStages];
    const int first_chunk = 1 + slab * kHalfSlabChunks * Shape<T>::kParts;
    filled.arrive_expecting_if(true, sizeof(A) + sizeof(B));
    start_box_copy(A, problem.A.map, corner.x * kMappedPerChunk, first_chunk, filled);
    start_box_copy(B, problem.B.map, corner.y * kMappedPerChunk, first_chunk, filled);
  };
  if (thread_index() == 0) {
    for (PhaseBarrier& filled : shared.filled) filled.initialize(1);
    for (int slab = 0; slab < min(slabs, kStages); ++slab) fetch(slab);
  }
  __syncthreads();
  GroupMultiplier<Pieces> multiplier;
#pragma unroll 1
  for (int slab = 0; slab < slabs; ++slab) {
    if (slab == max(0, slabs - kStages)) prefetch_tile<Shape<T>>(problem.C.from(corner.x, corner.y));
    shared.filled[slab % kStages].wait(slab / kStages);
    multiplier.add(shared.packed[slab % kStages][0], shared.packed[slab % kStages][1]);
    __syncthreads();
    if (thread_index() == 0 && slab + kStages < slabs) fetch(slab + kStages);
  }
  multiplier.store(shared.product);
#else
  multiply_by_warps<Pieces>(problem, corner, shared);
#endif
}

/// Starts to copy the first columns of A's lines, along memory whichever way A lies.
template <class T>
__device__ void start_plain_copy(const Strided<const T>& A, PaddedLines (&slab)[kPlainDepth]) {
  constexpr int kRows = Shape<T>::kRows;
  // Copies `count` entries, each `down` rows and `right` columns from the last.
  const auto copy = [&](int line, int col, int count, int down, int right) {
    const int row = line % kRows;
    const float* source = reinterpret_cast<const float*>(&A(row, col)) + line / kRows;
    const Index step = (down * A.row_stride + right * A.col_stride) * Shape<T>::kParts;
#pragma unroll
    for (int i = 0; i < count; ++i, source += step) {
      start_copy<4>(shared_address(&slab[col + i * right][line + i * down]), source,
                    A.contains(row + i * down, col + i * right));
    }
  };
  if (A.is_column_major()) return copy(thread_index(), 0, kPlainDepth, 0, 1);
  constexpr int kDown = kLines / kPlainDepth;
#pragma unroll
  for (int first = 0; first < kLines; first += kRows)
    copy(first + thread_index() / kPlainDepth, thread_index() % kPlainDepth, kRows / kDown, kDown, 0);
}

/// Leaves the product of the original lines in shared memory, in FP32 arithmetic.
template <class T>
__device__ void multiply_plain(const Problem<T>& problem, int2 corner, Shared& shared) {
  constexpr int kOfA = 8;
  constexpr int kOfB = 16;
  // Runs of four lines, which a thread loads at once.
  const auto line_a = [](int i) { return thread_index() % 16 * 4 + i / 4 * 64 + i % 4; };
  const auto line_b = [](int j) { return thread_index() / 16 * 4 + j / 4 * 32 + j % 4; };
  int depth = 0;
  const auto fetch = [&](int stage) {
    start_plain_copy(problem.A.values.from(corner.x, depth), shared.plain[stage][0]);
    start_plain_copy(problem.B.values.from(corner.y, depth), shared.plain[stage][1]);
    depth += kPlainDepth;
  };
  float sums[kOfB][kOfA] = {};
  const auto for_each_sum = [&](auto visit) {
#pragma unroll
    for (int j = 0; j < kOfB; ++j) {
#pragma unroll
      for (int i = 0; i < kOfA; ++i) visit(sums[j][i], line_a(i), line_b(j));
    }
  };
  run_pipeline((problem.A.values.cols - 1) / kPlainDepth + 1, fetch, [&](int stage) {
#pragma unroll 8
    for (int k = 0; k < kPlainDepth; ++k) {
      for_each_sum([&](float& sum, int a, int b) {
        sum = fmaf(shared.plain[stage][0][k][a], shared.plain[stage][1][k][b], sum);
      });
    }
  });
  for_each_sum([&](float sum, int a, int b) { shared.product[b][a] = sum; });
}

template <class T>
__device__ T unscaled_product(const Problem<T>& problem, const Shared& shared, int row, int col,
                              int exponent) {
  exponent += shared.col_exponents[col];
  const float real_real = shared.product[col][row];
  if constexpr (kIsComplex<T>) {
    constexpr int kImaginary = Shape<T>::kRows;
    const float sign_a = problem.A.values.conjugated ? -1 : 1;
    const float sign_b = problem.B.values.conjugated ? -1 : 1;
    const float re = real_real - sign_a * sign_b * shared.product[col + kImaginary][row + kImaginary];
    const float im =
        sign_a * shared.product[col][row + kImaginary] + sign_b * shared.product[col + kImaginary][row];
    return {ldexpf(re, exponent), ldexpf(im, exponent)};
  } else {
    return ldexpf(real_real, exponent);
  }
}

/// Each thread takes a row, with many loads in flight.
template <class T>
__device__ void subtract_tile(const Problem<T>& problem, int2 corner, const Shared& shared, int exponent) {
  using S = Shape<T>;
  constexpr int kBatch = 32;
  constexpr int kShare = S::kCols / S::kParts;
  const Strided<T> C = problem.C.from(corner.x, corner.y);
  const int row = thread_index() % S::kRows;
  if (row >= C.rows) return;
  const int diagonal = corner.x + row - corner.y;
  const int begin = problem.order.part == Part::kUpper ? diagonal : 0;
  const int end = problem.order.part == Part::kLower ? min(C.cols, diagonal + 1) : C.cols;
#pragma unroll 1
  for (int batch = 0; batch < kShare; batch += kBatch) {
    const int first = thread_index() / S::kRows * kShare + batch;
    T* const entries = C.data + row + first * C.col_stride;
    const auto subtract = [&](auto keeps) {
      T old[kBatch];
#pragma unroll
      for (int j = 0; j < kBatch; ++j) old[j] = keeps(first + j) ? entries[j * C.col_stride] : T{};
#pragma unroll
      for (int j = 0; j < kBatch; ++j)
        old[j] = old[j] - unscaled_product(problem, shared, row, first + j, exponent);
#pragma unroll
      for (int j = 0; j < kBatch; ++j) {
        if (keeps(first + j)) entries[j * C.col_stride] = old[j];
      }
    };
    if (begin <= first && first + kBatch <= end) {
      subtract([](int) { return true; });
    } else {
      subtract([&](int col) { return begin <= col && col < end; });
    }
  }
}

template <class T, int Pieces, bool AsGroup>
__global__ void __maxnreg__(255) half_product_kernel(const __grid_constant__ Problem<T> problem) {
  using S = Shape<T>;
  auto& shared = shared_memory<Shared>();
  const int2 corner = problem.order.corner(block_index());
  if (!problem.order.in_part(corner.x + S::kRows - 1, corner.y) &&
      !problem.order.in_part(corner.x, corner.y + S::kCols - 1)) {
    return;
  }
  int row_exponent = static_cast<int>(problem.A.packed_row(corner.x)->pairs[0]);
  int col_exponent = static_cast<int>(problem.B.packed_row(corner.y)->pairs[0]);
  if (__syncthreads_or(row_exponent == kUnpacked || col_exponent == kUnpacked)) {
    row_exponent = shared.col_exponents[thread_index()] = 0;
    multiply_plain(problem, corner, shared);
  } else {
    shared.col_exponents[thread_index()] = col_exponent;
    if constexpr (AsGroup) {
      multiply_as_group<Pieces>(problem, corner, shared);
    } else {
      multiply_by_warps<Pieces>(problem, corner, shared);
    }
  }
  __syncthreads();
  subtract_tile(problem, corner, shared, row_exponent);
}

template <Scalar T>
Operand<DeviceScalar<T>> on_device(const UpdateOperand<T>& operand, bool mapped) {
  using S = Shape<DeviceScalar<T>>;
  const MatrixView<const HalfChunk>& packed = operand.packed;
  const ConstView<double> doubles(reinterpret_cast<const double*>(packed.data()),
                                  packed.rows() * kMappedPerChunk, packed.cols(),
                                  packed.ld() * kMappedPerChunk);
  return {mapped ? tensor_map<double>(doubles, S::kRows * kMappedPerChunk, kHalfSlabChunks * S::kParts)
                 : CUtensorMap{},
          strided(operand.values), packed.data(), packed.ld()};
}

template <int Pieces, Scalar T>
void launch_product(CudaQueue& queue, const UpdateOperand<T>& A, const UpdateOperand<T>& B, MatrixView<T> C,
                    Part part) {
  using D = DeviceScalar<T>;
  const bool as_group = can_use_clusters<half_product_kernel<D, Pieces, true>>(queue);
  const Problem<D> problem{
      on_device(A, as_group), on_device(B, as_group), strided(C), {narrow(C.rows()), narrow(C.cols()), part}};
  const Grid grid{problem.order.count(), kLines, sizeof(Shared)};
  if (as_group) {
    launch<half_product_kernel<D, Pieces, true>>(queue, grid, problem);
  } else {
    launch<half_product_kernel<D, Pieces, false>>(queue, grid, problem);
  }
}

}  // namespace

template <SingleScalar T>
void subtract_half_product(CudaQueue& queue, const UpdateOperand<T>& A, const UpdateOperand<T>& B,
                           MatrixView<T> C, Part part) {
  if (C.is_transposed())
    return subtract_half_product(queue, B, A, transposed(C), part == Part::kLower ? Part::kUpper : part);
  if (A.math == UpdateMath::kHalf) {
    launch_product<1>(queue, A, B, C, part);
  } else {
    launch_product<2>(queue, A, B, C, part);
  }
}

/// Compute capabilities 8.0, 9.0 and 10.0: the tensor cores of graphics cards have too small a lead on FP32.
bool splitting_pays(CudaQueue& queue) {
  return device_attribute(queue, cudaDevAttrComputeCapabilityMinor) == 0 &&
         device_attribute(queue, cudaDevAttrComputeCapabilityMajor) <= 10;
}

#define GABBRO_INSTANTIATE(T)                                                                          \
  template void subtract_half_product<T>(CudaQueue&, const UpdateOperand<T>&, const UpdateOperand<T>&, \
                                         MatrixView<T>, Part);
GABBRO_FOR_EACH_SINGLE(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
