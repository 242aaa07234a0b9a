#pragma once

// A team is the threads that work on one matrix. Each has rank(), size() and sync().

#include "matrix.h"

namespace gabbro::device {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kAllLanes = 0xffffffff;

/// A row's claim to be the pivot. LAPACK takes the largest |re| + |im|, and of equals the one highest up.
struct alignas(16) Bid {
  static constexpr int kNowhere = 0x7fffffff;

  /// As size_bits gives it.
  unsigned long long size;
  /// Where the swaps so far have put the row.
  int position;
  /// The thread that holds the row.
  int rank;

  GABBRO_INLINE static Bid none() { return {0, kNowhere, 0}; }
  [[nodiscard]] GABBRO_INLINE unsigned leading_bits() const { return static_cast<unsigned>(size >> 32); }
  [[nodiscard]] GABBRO_INLINE bool beats(const Bid& other) const {
    return (size > other.size) | ((size == other.size) & (position < other.position));
  }
};

/// One thread, on the GPU or the CPU.
struct Thread {
  /// The threads, if they can read each other's registers; otherwise 0.
  static constexpr int kLanes = 1;
  /// The threads, if that is known at compile time; otherwise 0.
  static constexpr int kThreads = 1;
  static constexpr bool kInStep = false;
  using OwnLanes = Thread;

  GABBRO_INLINE static constexpr int rank() { return 0; }
  GABBRO_INLINE static constexpr int size() { return 1; }
  GABBRO_INLINE static void sync() {}

  template <class T>
  GABBRO_INLINE static T from_rank(T x, int /*rank*/) {
    return x;
  }
  GABBRO_INLINE static unsigned largest(unsigned x) { return x; }
  /// Whether it holds for a thread of this team, or of one that keeps step with it.
  GABBRO_INLINE static bool any(bool condition) { return condition; }
  /// The position and rank of the team's best bid.
  GABBRO_INLINE static Bid best(Bid bid) { return bid; }
  /// How often to run a loop that this team needs `count` times.
  GABBRO_INLINE static int turns(int count) { return count; }
};

#ifdef __CUDACC__

namespace detail {

#if __CUDA_ARCH__ >= 800
inline constexpr bool kHasWarpReductions = true;
#else
inline constexpr bool kHasWarpReductions = false;
#endif

__device__ __forceinline__ int thread_in_block() {
  return static_cast<int>(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
}
__device__ __forceinline__ int threads_in_block() {
  return static_cast<int>(blockDim.x * blockDim.y * blockDim.z);
}

}  // namespace detail

/// A warp or part of one: N consecutive threads. `InStep` promises that all the teams of a warp make the same
/// calls together, which makes their exchanges cheaper.
template <int N, bool InStep = false>
struct Lanes {
  static_assert(N >= 1 && N <= kWarpSize && (N & (N - 1)) == 0,
                "Gabbro: a team of lanes has 1, 2, 4, 8, 16 or 32 threads");
  static constexpr int kLanes = N;
  static constexpr int kThreads = N;
  static constexpr bool kInStep = InStep && N < kWarpSize;
  using OwnLanes = Lanes;

  __device__ static int rank() { return detail::thread_in_block() & (N - 1); }
  __device__ static constexpr int size() { return N; }
  /// Which of its block's teams this is.
  __device__ static int index() { return detail::thread_in_block() / N; }
  __device__ static void sync() { __syncwarp(mask()); }

  template <class T>
  __device__ __forceinline__ static T from_rank(T x, int source) {
    if constexpr (N == 1) {
      return x;
    } else if constexpr (detail::kIsClass<T>) {
      return {from_rank(x.re, source), from_rank(x.im, source)};
    } else {
      return __shfl_sync(mask(), x, source, N);
    }
  }

  __device__ __forceinline__ static unsigned largest(unsigned x) {
    if constexpr (N == kWarpSize && detail::kHasWarpReductions) {
      return __reduce_max_sync(kAllLanes, x);
    } else {
      GABBRO_UNROLL
      for (int step = N / 2; step > 0; step /= 2) x = max(x, __shfl_xor_sync(mask(), x, step));
      return x;
    }
  }

  __device__ __forceinline__ static bool any(bool condition) {
    return N == 1 && !InStep ? condition : __any_sync(mask(), condition);
  }

  /// The rank that holds the best bid.
  __device__ __forceinline__ static int leader(Bid bid) {
    // The leading bits nearly always decide, so the rank can travel in place of the last five.
    constexpr unsigned kRankBits = kWarpSize - 1;
    const unsigned key =
        bid.position == Bid::kNowhere ? 0 : (bid.leading_bits() & ~kRankBits) | (kWarpSize + rank());
    const unsigned top = largest(key);
    if (__any_sync(mask(), (key ^ top) - 1 < kRankBits)) return break_tie(bid.size, bid.position);
    return static_cast<int>(top & kRankBits);
  }

  __device__ __forceinline__ static Bid best(Bid bid) {
    const int winner = N == 1 ? 0 : leader(bid);
    return {0, from_rank(bid.position, winner), winner};
  }

  /// leader, the slow way.
  __device__ __noinline__ static int break_tie(unsigned long long bits, int position) {
    const unsigned keys[] = {static_cast<unsigned>(bits >> 32), static_cast<unsigned>(bits),
                             static_cast<unsigned>(Bid::kNowhere - position)};
    bool leads = true;
    for (const unsigned key : keys) leads &= key == largest(leads ? key : 0);
    return __ffs(static_cast<int>(__ballot_sync(mask(), leads) >> first_lane())) - 1;
  }

  __device__ static int turns(int count) {
    return kInStep ? static_cast<int>(Lanes<kWarpSize>::largest(static_cast<unsigned>(count))) : count;
  }

 private:
  static constexpr unsigned kOwnLanes = kAllLanes >> (kWarpSize - N);

  __device__ static int first_lane() { return detail::thread_in_block() & (kWarpSize - N); }
  __device__ static unsigned mask() { return InStep ? kAllLanes : kOwnLanes << first_lane(); }
};

using Warp = Lanes<kWarpSize>;

/// N consecutive warps, of which a block may have up to 15 teams; they take barriers 1 and up. N = 0 is the
/// whole block, which must be made of whole warps.
template <int N>
struct Warps {
  static_assert(N >= 0 && N <= 32, "Gabbro: a block has at most 32 warps");
  static constexpr int kLanes = 0;
  static constexpr int kThreads = N * kWarpSize;
  static constexpr bool kInStep = false;
  using OwnLanes = Warp;

  __device__ static int size() { return N == 0 ? detail::threads_in_block() : N * kWarpSize; }
  __device__ static int index() { return N == 0 ? 0 : detail::thread_in_block() / size(); }
  __device__ static int rank() { return detail::thread_in_block() - index() * size(); }
  __device__ static int turns(int count) { return count; }

  __device__ static void sync() {
    if constexpr (N == 0) {
      __syncthreads();
    } else {
      asm volatile("barrier.sync %0, %1;" : : "r"(index() + 1), "n"(N * kWarpSize) : "memory");
    }
  }

  /// The team must sync between two calls.
  __device__ __forceinline__ static Bid best(Bid bid) {
    __shared__ Bid of_warp[kWarpSize];
    const int warps = size() / kWarpSize;
    const int lane = Warp::rank();
    if (Warp::leader(bid) == lane) of_warp[Warp::index()] = bid;
    sync();
    const Bid* const own = of_warp + index() * warps;
    return own[Warp::leader(lane < warps ? own[lane] : Bid::none())];
  }
};

using Block = Warps<0>;

#endif

/// Calls f(row, col) for each entry of a matrix, in one thread of the team. Neighbouring threads take
/// neighbouring rows.
template <class Team, class F>
GABBRO_INLINE void for_each_entry(Team team, int rows, int cols, F f) {
  const int height = smaller(team.size(), kWarpSize);
  GABBRO_KEEP_ROLLED
  for (int col = team.rank() / height; col < cols; col += team.size() / height) {
    for (int row = team.rank() % height; row < rows; row += height) f(row, col);
  }
}

namespace detail {

template <class Team, class From, class To, class Wanted>
GABBRO_INLINE void copy_where(Team team, From from, To to, Wanted wanted) {
  static_assert(kCanBeEqual<typename From::RowCount, typename To::RowCount> &&
                    kCanBeEqual<typename From::ColCount, typename To::ColCount>,
                "Gabbro: copy needs two matrices of the same shape");
  // Neighbouring threads follow the storage of the source.
  const bool across = from.col_stride == 1;
  team.sync();
  for_each_entry(team, across ? int{from.cols} : int{from.rows}, across ? int{from.rows} : int{from.cols},
                 [&](int inner, int outer) {
                   const int row = across ? outer : inner;
                   const int col = across ? inner : outer;
                   if (wanted(row, col)) to.set(row, col, from.get(row, col));
                 });
  team.sync();
}

}  // namespace detail

/// Loads or stores a matrix: `to` gets the entries of `from`.
template <class Team, class From, class To>
GABBRO_INLINE void copy(Team team, From from, To to) {
  detail::copy_where(team, from, to, [](int /*row*/, int /*col*/) { return true; });
}

/// The same for one triangle.
template <class Team, class From, class To>
GABBRO_INLINE void copy(Team team, Triangular<From> from, To to) {
  detail::copy_where(team, from.matrix, to, [&](int row, int col) {
    return row == col ? !from.has_unit_diagonal : (row > col) == from.is_lower;
  });
}

namespace detail {

#ifdef __CUDA_ARCH__
inline constexpr bool kOnGpu = true;
#else
inline constexpr bool kOnGpu = false;
#endif

/// The 32-bit registers that a thread may fill with entries of a matrix.
inline constexpr int kRegistersForEntries = 128;

/// How many rows each thread holds if the team keeps a matrix of this type in registers; 0 if it cannot.
template <class Team, class View>
GABBRO_INLINE constexpr int rows_in_registers() {
  constexpr int kRows = kBound<typename View::RowCount>;
  constexpr int kCols = kBound<typename View::ColCount>;
  constexpr int kOwnRows = (kRows + Team::kLanes - 1) / larger(Team::kLanes, 1);
  constexpr bool kFits = kOwnRows * (kCols * int{sizeof(typename View::Value)} / 4) <= kRegistersForEntries;
  return Team::kLanes != 0 && kRows != 0 && kCols != 0 && kFits ? kOwnRows : 0;
}

/// Calls f(c, view, i, j) for the registers c from `begin` up to `end`, which stand for columns c - shift of
/// a row. Their entry is view(i, j). `used` bounds `end` at compile time.
template <int N, class View, class F>
GABBRO_INLINE void pair_with_registers(View A, int row, int shift, int begin, int end, int used, F f) {
  // On the GPU, run-time sizes are much cheaper with one mask, and constant steps from register 0's column.
  if constexpr (kOnGpu && !kIsFixed<typename View::ColCount> && N <= 32) {
    const unsigned wanted = end <= begin ? 0 : kAllLanes >> (32 - (end - begin)) << begin;  // NOLINT(*Shift)
    const auto origin = A.at(row, -shift);
    GABBRO_UNROLL
    for (int c = 0; c < N; ++c) {
      A.data = stepped(origin, c, A.col_stride);
      if (c < used && (wanted >> c & 1) != 0) f(c, A, 0, 0);
    }
  } else {
    GABBRO_UNROLL
    for (int c = 0; c < N; ++c) {
      if (c < used && c >= begin && c < end) f(c, A, row, c - shift);
    }
  }
}

template <class View, class T, int N>
GABBRO_INLINE void load_row(View A, int row, T (&registers)[N], int shift, int begin, int end, int used = N) {
  pair_with_registers<N>(A, row, shift, begin, end, used,
                         [&](int c, View B, int i, int j) { registers[c] = B.get(i, j); });
}

template <class View, class T, int N>
GABBRO_INLINE void store_row(View A, int row, const T (&registers)[N], int shift, int end, int used = N) {
  pair_with_registers<N>(A, row, shift, shift, end, used,
                         [&](int c, View B, int i, int j) { B.set(i, j, registers[c]); });
}

}  // namespace detail
}  // namespace gabbro::device
