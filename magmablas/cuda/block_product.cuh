#pragma once

#include "magmablas/cuda/tile_copy.cuh"

namespace gabbro::cuda {

/// A thread block's M x N tile of A * transposed(B), with the operands streamed through shared memory.
template <class T, int M, int N, int WarpM, int WarpN, int Depth, int Stages, bool Tensor>
class BlockProduct {
 public:
  using Warp = WarpProduct<T, WarpM, WarpN, Tensor>;
  static constexpr int kRows = M;
  static constexpr int kCols = N;
  static constexpr int kThreads = M / WarpM * (N / WarpN) * kWarpSize;

  struct Shared {
    SharedTile<T, M, Depth> a[Stages];
    SharedTile<T, N, Depth> b[Stages];
  };

  /// Adds the product of the first M rows of A and N of B. Shared memory is free again after a barrier.
  __device__ void add(Shared& shared, const Strided<const T>& A, const Strided<const T>& B) {
    const auto fetch = [&](int stage, int k) {
      if (k < A.cols) {
        start_load<kThreads>(shared.a[stage], A.from(0, k));
        start_load<kThreads>(shared.b[stage], B.from(0, k));
      }
      commit_copies();
    };
#pragma unroll 1
    for (int stage = 0; stage < Stages - 1; ++stage) fetch(stage, stage * Depth);

    int previous = Stages - 1;
#pragma unroll 1
    for (int k = 0, stage = 0; k < A.cols;
         k += Depth, previous = stage, stage = stage == Stages - 1 ? 0 : stage + 1) {
      wait_for_copies<Stages - 2>();
      __syncthreads();
      const WarpRows<SharedTile<T, M, Depth>> a{shared.a[stage], warp_row(), A.conjugated};
      const WarpRows<SharedTile<T, N, Depth>> b{shared.b[stage], warp_col(), B.conjugated};
      // The arithmetic starts first, so that working out addresses hides behind it.
      warp_.add(a, b, 0);
      fetch(previous, k + (Stages - 1) * Depth);
#pragma unroll
      for (int step = kProductStep; step < Depth; step += kProductStep) warp_.add(a, b, step);
    }
  }

  /// This warp's part of the tile, and where it starts.
  __device__ const Warp& warp() const { return warp_; }
  __device__ static int warp_row() { return warp_index() % (M / WarpM) * WarpM; }
  __device__ static int warp_col() { return warp_index() / (M / WarpM) * WarpN; }

 private:
  Warp warp_;
};

}  // namespace gabbro::cuda
