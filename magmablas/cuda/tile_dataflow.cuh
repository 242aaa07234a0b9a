#pragma once

// A block's share of a triangular solve or of Cholesky. It owns one tile of the result: it subtracts the
// products of the tiles on its left as they are announced, and then solves with, or factors, the diagonal
// tile. This is the left-looking tile algorithm of Buttari, Langou, Kurzak and Dongarra (2009).

#include "magmablas/cuda/kernels.hpp"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/mailbox.cuh"
#include "magmablas/cuda/tile_copy.cuh"
#include "magmablas/cuda/tile_solvers.cuh"

namespace gabbro::cuda::tile_dataflow {

template <class T>
constexpr int kTile = kIsComplex<T> ? 32 : 64;
constexpr int kThreads = 128;
/// Blocks on a multiprocessor, so that one's substitution hides behind another's products.
template <class T>
constexpr int kResidentBlocks = !kIsComplex<T> ? 2
                                : kIsDouble<T> ? 3
                                               : 4;

enum class Job : std::uint8_t {
  kSolve,
  /// L is a Cholesky factor, in which a pivot that is not positive gives a column of zeros.
  kSolveBelowFactor,
  /// X is L itself.
  kFactor,
};

template <class T, class Box = Mailbox>
struct TileProblem {
  LowerSystem<T> system;
  Job job;
  PanelOutput output;
  /// Slot i counts the finished tiles in tile row i.
  Box mailbox;
};

template <class T>
struct TileShared {
  /// Room for either orientation.
  using Slab = RowMajorTile<T, kTile<T>, kSlab>;
  static constexpr int kStages = 4 - sizeof(T) / 8;

  SharedTile<T, kTile<T>, kTile<T>> own;
  union {
    Slab operands[kStages][2];
    SharedTile<T, kTile<T>, kTile<T>> diagonal;
  };
  Divisor<T> divisors[kTile<T>];
  int ready[2];
};

/// The sum of the products of two rows of tiles, X * transposed(L); each warp has a quarter of it.
template <class T, bool Tensor, bool RowMajorX, bool RowMajorL>
class TileSum {
 public:
  __device__ TileSum(const Strided<const T>& X, const Strided<const T>& L)
      : X_(X), L_(L), conjugated_(L.conjugated) {}

  /// Adds the next `tiles` tiles. Shared memory is free again after a barrier.
  __device__ void add(TileShared<T>& shared, int tiles) {
    constexpr int kStages = TileShared<T>::kStages;
    const auto x_slab = [&](int stage) -> auto& {
      return reinterpret_cast<typename ReaderX::Slab&>(shared.operands[stage][0]);
    };
    const auto l_slab = [&](int stage) -> auto& {
      return reinterpret_cast<typename ReaderL::Slab&>(shared.operands[stage][1]);
    };
    const int slabs = tiles * (kTile<T> / kSlab);
    int fetched = 0;
    const auto fetch = [&](int stage) {
      if (fetched++ < slabs) {
        X_.start_next(x_slab(stage));
        L_.start_next(l_slab(stage));
      }
      commit_copies();
    };
#pragma unroll 1
    for (int stage = 0; stage < kStages - 1; ++stage) fetch(stage);

#pragma unroll 1
    for (int slab = 0, stage = 0, previous = kStages - 1; slab < slabs; ++slab) {
      wait_for_copies<kStages - 2>();
      __syncthreads();
      const WarpRows<typename ReaderX::Slab> x{x_slab(stage), row(), false};
      const WarpRows<typename ReaderL::Slab> l{l_slab(stage), col(), conjugated_};
      // Each complex term is rounded in twice, so a slab's terms are summed apart from the large total.
      Product apart;
      Product& sum = kIsComplex<T> ? apart : sum_;
      sum.add(sum.read(x, l, 0));
      fetch(previous);
      sum.add(sum.read(x, l, kProductStep));
      if constexpr (kIsComplex<T>) add_to(sum_, apart);
      previous = stage;
      stage = stage == kStages - 1 ? 0 : stage + 1;
    }
  }

  __device__ void subtract_from_own(TileShared<T>& shared) const {
    subtract_from(shared.own, row(), col(), sum_);
  }

 private:
  using ReaderX = SlabReader<T, kTile<T>, kThreads, RowMajorX>;
  using ReaderL = SlabReader<T, kTile<T>, kThreads, RowMajorL>;
  static constexpr int kHalf = kTile<T> / 2;
  using Product = WarpProduct<T, kHalf, kHalf, Tensor, RowMajorX, RowMajorL>;
  static_assert(kSlab == 2 * kProductStep);
  __device__ static int row() { return warp_index() % 2 * kHalf; }
  __device__ static int col() { return warp_index() / 2 * kHalf; }

  ReaderX X_;
  ReaderL L_;
  bool conjugated_;
  Product sum_;
};

/// Tiles are numbered column by column, so each depends on lower numbers only.
__device__ inline int2 tile_of_ticket(int ticket, int tile_rows, bool triangle) {
  if (!triangle) return {ticket % tile_rows, ticket / tile_rows};
  int col = 0;
  for (; ticket >= tile_rows - col; ++col) ticket -= tile_rows - col;
  return {col + ticket, col};
}

template <class T, class Box>
__device__ Divisor<T> diagonal_divisor(const TileProblem<T, Box>& problem, T entry) {
  if (problem.system.unit_diagonal) return Divisor<T>::one();
  if (problem.job != Job::kSolve && !(real(entry) > 0)) return {T{}, 0};
  return Divisor<T>::of(conj_if(problem.system.L.conjugated, entry));
}

/// Subtracts from tile (i, j) the products of the tiles on its left, as they are announced.
template <class T, bool Tensor, bool RowMajorX, bool RowMajorL, class Box>
__device__ void subtract_left(const TileProblem<T, Box>& problem, int i, int j) {
  auto& shared = shared_memory<TileShared<T>>();
  const auto* const progress = slots(problem.mailbox);
  const std::uint32_t epoch = problem.mailbox.epoch;
  TileSum<T, Tensor, RowMajorX, RowMajorL> sum(problem.system.X.read_only().from(i * kTile<T>, 0),
                                               problem.system.L.from(j * kTile<T>, 0));
  for (int done = 0; done < j;) {
    if (thread_index() == 0) shared.ready[0] = await(progress + i, epoch, done + 1);
    if (thread_index() == kWarpSize)
      shared.ready[1] = problem.job == Job::kFactor ? await(progress + j, epoch, done + 1) : j;
    __syncthreads();
    const int ready = min(j, min(shared.ready[0], shared.ready[1]));
    sum.add(shared, ready - done);
    done = ready;
  }
  wait_for_copies<0>();
  sum.subtract_from_own(shared);
}

template <bool Tensor, class T, class Box>
__device__ __forceinline__ void work_on_tile(const TileProblem<T, Box>& problem, int ticket) {
  constexpr int kOrder = kTile<T>;
  auto& shared = shared_memory<TileShared<T>>();
  const auto& [L, X, unit_diagonal] = problem.system;
  const bool factoring = problem.job == Job::kFactor;
  auto* const progress = slots(problem.mailbox);
  const std::uint32_t epoch = problem.mailbox.epoch;

  const auto [i, j] = tile_of_ticket(ticket, (X.rows + kOrder - 1) / kOrder, factoring);
  const Strided<T> own = X.from(i * kOrder, j * kOrder);
  const bool on_diagonal = factoring && i == j;
  load<kThreads>(shared.own, own.read_only(), on_diagonal);

  if (j > 0) {
    if (X.is_column_major()) {
      L.is_column_major() ? subtract_left<T, Tensor, false, false>(problem, i, j)
                          : subtract_left<T, Tensor, false, true>(problem, i, j);
    } else {
      L.is_column_major() ? subtract_left<T, Tensor, true, false>(problem, i, j)
                          : subtract_left<T, Tensor, true, true>(problem, i, j);
    }
  }

  if (factoring && !on_diagonal && thread_index() == 0) await(progress + j, epoch, j + 1);
  __syncthreads();
  if (on_diagonal) {
    const int info = factor_cholesky_tile<Tensor>(shared.own, min(kOrder, own.cols));
    if (info != 0 && lane_index() == 0) {
      atomicCAS(problem.output.info, 0, static_cast<int>(problem.output.offset) + j * kOrder + info);
    }
  } else {
    const Strided<const T> diagonal = L.from(j * kOrder, j * kOrder);
    const int k = thread_index();
    const T entry = k < min(kOrder, diagonal.cols) ? diagonal(k, k) : from_real<T>(1);
    load<kThreads>(shared.diagonal, diagonal, true);
    if (k < kOrder) shared.divisors[k] = diagonal_divisor(problem, entry);
    __syncthreads();
    substitute_tile<Tensor>(shared.own, shared.diagonal, L.conjugated, shared.divisors, own.rows, own.cols);
    __syncthreads();
  }

  store<kThreads>(shared.own, own, on_diagonal);
  __syncthreads();
  if (thread_index() == 0) announce(progress + i, epoch, j + 1);
}

}  // namespace gabbro::cuda::tile_dataflow
