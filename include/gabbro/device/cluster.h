#pragma once

// A thread-block cluster as a team, for a Cholesky factor too large for one block's shared memory.

#include "plan.h"

namespace gabbro::device {

#ifdef __CUDACC__

namespace detail {

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
template <int Blocks>
inline constexpr bool kHasClusters = false;
#else
template <int Blocks>
inline constexpr bool kHasClusters = true;
#endif

}  // namespace detail

/// All the threads of a cluster of this many blocks. Their ranks take the blocks in turn.
template <int Blocks>
struct Cluster {
  static_assert(detail::kHasClusters<Blocks>, "Gabbro: clusters need compute capability 9.0 or later");
  static_assert(Blocks == 2 || Blocks == 4 || Blocks == 8 || Blocks == 16,
                "Gabbro: a cluster has 2, 4, 8 or 16 blocks");
  static constexpr int kLanes = 0;
  static constexpr bool kInStep = false;

  __device__ static int size() { return Block::size() * Blocks; }
  __device__ static int rank() {
    int block = 0;
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(block));
    return Block::rank() * Blocks + block;
  }
  __device__ static int turns(int count) { return count; }
  __device__ static void sync() {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" : : : "memory");
  }

  __device__ static Bid best(Bid bid) {
    static_assert(Blocks == 0, "Gabbro: a cluster runs Cholesky and the solves, but not LU");
    return bid;
  }
};

/// Points into a matrix whose rows are dealt in turn to the shared memories of a cluster's blocks.
template <class T, int Blocks>
struct ClusterPointer {
  /// The distance between columns, as offsets count it.
  static constexpr int kColumn = 1 << 16;

  T* own_rows;
  int ld;
  int offset;

  __device__ ClusterPointer operator+(Offset step) const {
    return {own_rows, ld, offset + static_cast<int>(step)};
  }
  __device__ T& operator*() const {
    const unsigned row = static_cast<unsigned>(offset) % kColumn;
    T* entry = own_rows + static_cast<unsigned>(offset) / kColumn * ld + row / Blocks;
    asm("mapa.u64 %0, %0, %1;" : "+l"(entry) : "r"(row % Blocks));
    return *entry;
  }
};

#endif

/// For one matrix of up to this order in each cluster. Launch clusters of `Blocks` blocks of kThreads
/// threads, each with kSharedBytes of dynamic shared memory.
template <class T, int Order, int Blocks, int SharedLimit = kMostSharedBytes>
struct ClusterPlan {
  static constexpr int kLd = (Order + Blocks - 1) / Blocks;
  static_assert(Order > 0 && Offset{kLd} * Order * sizeof(T) <= SharedLimit,
                "Gabbro: a matrix of this size does not fit in the shared memory of so few blocks");
  static constexpr int kThreads = (kLd + kWarpSize - 1) / kWarpSize * kWarpSize;
  static constexpr int kSharedBytes = sizeof(T) * kLd * Order;

#ifdef __CUDACC__
  using Team = Cluster<Blocks>;

  /// The number of this thread's matrix in the grid.
  __device__ static Offset index() { return blockIdx.x / Blocks; }

  /// Any thread of the cluster can reach any entry, after a sync() and until the last one.
  __device__ static auto A(int n = Order) {
    using Pointer = ClusterPointer<T, Blocks>;
    return Matrix<T, int, int, Pointer>{
        {static_cast<T*>(detail::dynamic_shared_memory()), kLd, 0}, n, n, 1, Pointer::kColumn};
  }
#endif
};

}  // namespace gabbro::device
