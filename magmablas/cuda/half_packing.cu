// Scales the rows of an update's operand and packs them in FP16.

#include <cuda_fp16.h>

#include "magmablas/cuda/half_kernels.hpp"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/strided.cuh"

namespace gabbro::cuda {
namespace {

/// A warp takes a few chunks of each of a block's rows, which uses whole sectors whichever way A lies.
constexpr int kRows = 8;
constexpr int kPackThreads = 256;

template <class T>
constexpr int kParts = kIsComplex<T> ? 2 : 1;

/// Calls `visit(chunk, entries)` for this thread's chunks of a row, with entries[part][k].
template <class T, class Visit>
__device__ void for_each_chunk(const Strided<const T>& A, int row, Visit visit) {
  const int chunks = ((A.cols - 1) / kPackedDepthUnit + 1) * (kPackedDepthUnit / HalfChunk::kSize);
#pragma unroll 2
  for (int chunk = thread_index() / kRows; chunk < chunks; chunk += kPackThreads / kRows) {
    float entries[kParts<T>][HalfChunk::kSize];
#pragma unroll
    for (int k = 0; k < HalfChunk::kSize; ++k) {
      const int col = chunk * HalfChunk::kSize + k;
      const T entry = A.contains(row, col) ? A(row, col) : T{};
      entries[0][k] = real(entry);
      if constexpr (kIsComplex<T>) entries[1][k] = entry.im;
    }
    visit(chunk, entries);
  }
}

/// Rounds two numbers to FP16, and leaves in them what that lost, scaled for the low piece.
__device__ std::uint32_t take_halves(float& x, float& y) {
  const __half2 pair = __floats2half2_rn(x, y);
  x = (x - __low2float(pair)) * kLowScale;
  y = (y - __high2float(pair)) * kLowScale;
  const __half2_raw bits = pair;
  // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it cannot see what assembly writes
  return bits.x | static_cast<std::uint32_t>(bits.y) << 16;
}

/// The sizes of a row's entries, as bits: these order as the numbers do, with NaN above them all.
struct Extremes {
  unsigned largest = 0;
  unsigned least_not_zero = ~0U;

  [[nodiscard]] __device__ int exponent() const {
    if (largest == 0) return 0;
    if (!isfinite(__uint_as_float(largest))) return kUnpacked;
    const int scaling = ilogbf(__uint_as_float(largest)) - kHalfTopExponent;
    return ilogbf(__uint_as_float(least_not_zero)) - scaling < kHalfBottomExponent ? kUnpacked : scaling;
  }
};

template <class T>
__global__ void __launch_bounds__(kPackThreads, 5)
    pack_kernel(const __grid_constant__ Strided<const T> A, HalfChunk* packed, Index ld, int pieces) {
  __shared__ unsigned largest[kRows];
  __shared__ unsigned least[kRows];
  const int slot = thread_index() % kRows;
  const int row = block_index() * kRows + slot;
  Extremes mine;
  if (thread_index() < kRows) {
    largest[slot] = mine.largest;
    least[slot] = mine.least_not_zero;
  }
  __syncthreads();
  for_each_chunk(A, row, [&](int, const auto& entries) {
#pragma unroll
    for (int k = 0; k < HalfChunk::kSize; ++k) {
      constexpr unsigned kMagnitude = 0x7fffffff;
      const unsigned size = max(__float_as_uint(entries[0][k]) & kMagnitude,
                                __float_as_uint(entries[kParts<T> - 1][k]) & kMagnitude);
      mine.largest = max(mine.largest, size);
      if (size != 0) mine.least_not_zero = min(mine.least_not_zero, size);
    }
  });
  atomicMax(&largest[slot], mine.largest);
  atomicMin(&least[slot], mine.least_not_zero);
  __syncthreads();

  if (row >= A.rows) return;
  const int exponent = Extremes{largest[slot], least[slot]}.exponent();
  if (thread_index() < kRows) packed[row].pairs[0] = exponent;
  if (exponent == kUnpacked) return;
  for_each_chunk(A, row, [&](int chunk, auto& entries) {
#pragma unroll
    for (int part = 0; part < kParts<T>; ++part) {
      for (float& entry : entries[part]) entry = ldexpf(entry, -exponent);
      for (int piece = 0; piece < pieces; ++piece) {
        HalfChunk halves;
#pragma unroll
        for (int k = 0; k < HalfChunk::kSize; k += 2)
          halves.pairs[k / 2] = take_halves(entries[part][k], entries[part][k + 1]);
        packed[row + (1 + (chunk * pieces + piece) * kParts<T> + part) * ld] = halves;
      }
    }
  });
}

}  // namespace

template <SingleScalar T>
void pack_halves(CudaQueue& queue, UpdateMath math, ConstView<T> A, MatrixView<HalfChunk> packed) {
  launch<pack_kernel<DeviceScalar<T>>>(queue, {ceil_div(A.rows(), kRows), kPackThreads}, strided(A),
                                       packed.data(), packed.ld(), math == UpdateMath::kHalf ? 1 : 2);
}

#define GABBRO_INSTANTIATE(T) \
  template void pack_halves<T>(CudaQueue&, UpdateMath, ConstView<T>, MatrixView<HalfChunk>);
GABBRO_FOR_EACH_SINGLE(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
