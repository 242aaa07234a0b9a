// The LU with chosen signs that rebuilds Householder vectors, in one block's registers.

#include <cfloat>

#include "magmablas/cuda/kernels.hpp"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/strided.cuh"

namespace gabbro::cuda {
namespace {

/// The threads form a square, and own the entries cyclically, so that all stay busy to the last step.
constexpr int kRebuildSide = 16;
constexpr int kRebuildThreads = kRebuildSide * kRebuildSide;

template <class T>
struct RebuildShared {
  static constexpr int kOrder = kWidestRebuild<T>;
  /// The pivot's row and column, for two steps in turn so that one barrier is enough.
  T row[2][kOrder];
  T column[2][kOrder];
  /// R's rows for the next kRebuildSide steps.
  T r[kRebuildSide][kOrder];
  RealPart<T> drifts[kRebuildThreads / kWarpSize];
};

/// Returns this thread's share of their squared distance from the identity's.
template <class T>
__device__ RealPart<T> load_rows_of_r(RebuildShared<T>& shared, const Strided<const T>& L, int first) {
  RealPart<T> drift = 0;
#pragma unroll
  for (int item = 0; item < kRebuildSide * RebuildShared<T>::kOrder; item += kRebuildThreads) {
    const int step = (item + thread_index()) / RebuildShared<T>::kOrder;
    const int j = (item + thread_index()) % RebuildShared<T>::kOrder;
    const bool inside = j >= first + step && j < L.rows;
    const T entry = inside ? conj_if(true, L(j, first + step)) : T{};
    shared.r[step][j] = entry;
    const T distance = inside && j == first + step ? entry - from_real<T>(1) : entry;
    drift += real(distance * conj_if(true, distance));
  }
  return drift;
}

template <class T>
__global__ void __launch_bounds__(kRebuildThreads)
    rebuild_kernel(Strided<const T> L, Strided<T> top, Rebuilding<T> output) {
  using R = RealPart<T>;
  constexpr int kOwn = RebuildShared<T>::kOrder / kRebuildSide;
  constexpr R kNearlyOne = 1 - kReducedWithin * (kIsDouble<T> ? DBL_EPSILON : FLT_EPSILON);
  __shared__ RebuildShared<T> shared;
  const int order = top.rows;
  const int own_row = thread_index() % kRebuildSide;
  const int own_col = thread_index() / kRebuildSide;
  const auto each_entry = [&](auto visit) {
#pragma unroll
    for (int j = 0; j < kOwn; ++j) {
#pragma unroll
      for (int i = 0; i < kOwn; ++i) visit(i, j, i * kRebuildSide + own_row, j * kRebuildSide + own_col);
    }
  };
  T a[kOwn][kOwn];
  each_entry([&](int i, int j, int row, int col) { a[i][j] = top.contains(row, col) ? top(row, col) : T{}; });

  R drift = 0;
  bool reduced = false;
#pragma unroll
  for (int b = 0; b < kOwn; ++b) {
    if (b * kRebuildSide >= order) break;
    __syncthreads();
    drift += load_rows_of_r(shared, L, b * kRebuildSide);
#pragma unroll 1
    for (int step = 0; step < min(kRebuildSide, order - b * kRebuildSide); ++step) {
      T* const row = shared.row[step % 2];
      T* const column = shared.column[step % 2];
#pragma unroll
      for (int e = b; e < kOwn; ++e) {
        if (own_row == step) row[e * kRebuildSide + own_col] = a[b][e];
        if (own_col == step) column[e * kRebuildSide + own_row] = a[e][b];
      }
      __syncthreads();

      const int k = b * kRebuildSide + step;
      const T entry = row[k];
      const R norm = real(shared.r[step][k]);
      const R sign = real(entry) >= 0 ? R{1} : R{-1};
      const T pivot = entry + from_real<T>(sign * norm);
      const T reciprocal = quick_reciprocal(pivot);
      const bool is_last_row = output.is_square && k == order - 1;
      reduced |= !is_last_row && sign * real(entry) >= kNearlyOne * norm;

      T u[kOwn];
#pragma unroll
      for (int j = b; j < kOwn; ++j) {
        const int col = j * kRebuildSide + own_col;
        u[j] = row[col] + shared.r[step][col] * sign;
        if (own_row == step && col >= k) a[b][j] = u[j];
      }
      if (own_col <= step) u[b] = T{};
#pragma unroll
      for (int i = b; i < kOwn; ++i) {
        const bool below = i > b || own_row > step;
        const T l = below ? column[i * kRebuildSide + own_row] * reciprocal : T{};
#pragma unroll
        for (int j = b; j < kOwn; ++j) a[i][j] = multiply_add(-l, u[j], a[i][j]);
        if (below && own_col == step) a[i][b] = l;
      }
      if (own_row == step && own_col == step) {
        const bool reflects = !is_last_row || abs1(entry - from_real<T>(real(entry))) != 0;
        output.tau[k] = reflects ? pivot * (sign * quick_reciprocal(norm)) : T{};
        if (!reflects) a[b][b] = -pivot;
      }
    }
  }
  each_entry([&](int i, int j, int row, int col) {
    if (top.contains(row, col)) top(row, col) = a[i][j];
  });

  drift = warp_sum(drift);
  if (lane_index() == 0) shared.drifts[warp_index()] = drift;
  __syncthreads();
  if (thread_index() != 0) return;
  for (int warp = 1; warp < kRebuildThreads / kWarpSize; ++warp) drift += shared.drifts[warp];
  *output.rejected = *output.rejected_on_host =
      *output.cholesky_info != 0 || reduced || !(drift <= kMostRebuildDrift);
  *output.cholesky_info = 0;
}

}  // namespace

template <Scalar T>
void rebuild_reflectors(CudaQueue& queue, ConstView<T> L, MatrixView<T> top, Rebuilding<T> output) {
  using D = DeviceScalar<T>;
  launch<rebuild_kernel<D>>(
      queue, {1, kRebuildThreads}, strided(L), strided(top),
      Rebuilding<D>{output.is_square, output.cholesky_info, reinterpret_cast<D*>(output.tau), output.rejected,
                    output.rejected_on_host});
}

#define GABBRO_INSTANTIATE(T) \
  template void rebuild_reflectors<T>(CudaQueue&, ConstView<T>, MatrixView<T>, Rebuilding<T>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
