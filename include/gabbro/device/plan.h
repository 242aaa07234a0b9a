#pragma once

// How to launch a kernel that keeps its systems in shared memory.

#include "team.h"

namespace gabbro::device {

#ifdef __CUDACC__
namespace detail {

template <int Threads, bool InOneWarp = (Threads <= kWarpSize)>
struct TeamOf {
  using Type = Lanes<Threads>;
};
template <int Threads>
struct TeamOf<Threads, false> {
  using Type = Warps<Threads / kWarpSize>;
};

__device__ inline void* dynamic_shared_memory() {
  extern __shared__ __align__(16) unsigned char gabbro_shared_bytes[];
  return gabbro_shared_bytes;
}

}  // namespace detail
#endif

/// What a block can have on an H100, less the little that the solvers declare themselves.
inline constexpr int kMostSharedBytes = 226 * 1024;

/// For systems of up to `Order` unknowns with `Columns` right-hand sides. Launch `blocks(count)` blocks of
/// kThreads threads with kSharedBytes of dynamic shared memory.
template <class T, int Order, int Columns = 1, int SharedLimit = kMostSharedBytes>
struct Plan {
  static_assert(Order > 0 && Columns > 0,
                "Gabbro: a plan needs at least one unknown and one right-hand side");

  /// An odd leading dimension spreads both a row and a column over the banks.
  static constexpr int kLd = Order | 1;
  static_assert(Offset{kLd} * (Order + Columns) * sizeof(T) + (Order + 3) * sizeof(int) <= SharedLimit,
                "Gabbro: a system of this size does not fit in a block's shared memory. Leave it in global "
                "memory, or for Cholesky use a ClusterPlan");

  /// One team's part of the shared memory.
  struct System {
    T a[kLd * Order];
    T b[kLd * Columns];
    int pivots[Order];

    GABBRO_INLINE auto A() { return column_major(a, Fixed<Order>{}, Fixed<Order>{}, kLd); }
    GABBRO_INLINE auto B() { return column_major(b, Fixed<Order>{}, Fixed<Columns>{}, kLd); }
    /// A smaller system.
    GABBRO_INLINE auto A(int n) { return column_major(a, AtMost<Order>{n}, AtMost<Order>{n}, kLd); }
    GABBRO_INLINE auto B(int n) { return column_major(b, AtMost<Order>{n}, Fixed<Columns>{}, kLd); }
  };

  /// A thread for each row where that keeps the matrix in registers, and otherwise more.
  static constexpr int kTeamSize = Order <= 2    ? 1
                                   : Order <= 4  ? 4
                                   : Order <= 8  ? 8
                                   : Order <= 16 ? 16
                                   : Order <= 32 ? 32
                                   : Order <= 48 ? 64
                                                 : 256;
  /// As many as make four warps, within the 48 KiB that a kernel gets without asking for more.
  static constexpr int kSystemsPerBlock =
      larger(1, smaller(128 / kTeamSize, smaller(SharedLimit, 47 * 1024) / int{sizeof(System)}));
  static constexpr int kThreads = kSystemsPerBlock * kTeamSize;
  static constexpr int kSharedBytes = kSystemsPerBlock * sizeof(System);

  GABBRO_INLINE static constexpr unsigned blocks(Offset count) {
    return static_cast<unsigned>((count + kSystemsPerBlock - 1) / kSystemsPerBlock);
  }

#ifdef __CUDACC__
  using Team = typename detail::TeamOf<kTeamSize>::Type;

  /// The number of this thread's system in the grid. The last block's may be past the end.
  __device__ static Offset index() { return Offset{blockIdx.x} * kSystemsPerBlock + Team::index(); }

  __device__ static System& system() {
    return static_cast<System*>(detail::dynamic_shared_memory())[Team::index()];
  }
#endif
};

}  // namespace gabbro::device
