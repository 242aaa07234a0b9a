#pragma once

// A block's share of a triangular solve that is bound by latency. It owns a strip of one column's rows, and
// has each tile of the strip in registers before the part of x that it multiplies arrives.

#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/mailbox.cuh"
#include "magmablas/cuda/strided.cuh"

namespace gabbro::cuda::vector_strip {

constexpr int kStrip = 2 * kWarpSize;
/// The threads form a square, and each holds kShare x kShare entries of a tile, at steps of the square's
/// side.
constexpr int kSide = 16;
constexpr int kShare = kStrip / kSide;
constexpr int kThreads = kSide * kSide;

/// A tile with a unit diagonal whose other entries sum to at most this in each row has an inverse of norm at
/// most 4. Multiplying by that is as stable as substitution, and has no chain of dependences. No other tile
/// is inverted.
constexpr double kDominance = 0.75;
/// The first strips have no time to invert while they wait.
constexpr int kFirstInvertedStrip = 4;
/// In its last kUrgentTiles tiles a strip reads this far ahead.
constexpr int kTilesAhead = 3;
constexpr int kUrgentTiles = 24;

/// Each entry of x is posted twice. The next strip, which waits for nothing else, has a copy to itself, so
/// that it does not queue behind all the others.
enum class Reader : std::uint8_t { kNext, kLater };

template <class T>
struct VectorShared {
  /// By columns: the diagonal tile's strict lower triangle, each row divided by its diagonal entry.
  alignas(16) T lower[kStrip][kStrip + 2];
  T x[2][kStrip];
  T partial_sums[kSide][kStrip + 1];
  T reciprocals[kStrip];
  T remainder[kStrip];
};

/// A lane's two rows of the strip, a warp apart.
template <class T>
struct LaneRows {
  T upper, lower;
};

/// One warp's substitution, for a tile whose rows cannot be divided by their diagonal entries within the
/// range of numbers.
template <class T>
__device__ __noinline__ LaneRows<T> substitute_carefully(T* remainder, Strided<const T> L, bool divides) {
  for (int k = 0; k < min(kStrip, L.rows); ++k) {
    if (divides && lane_index() == 0) remainder[k] = divide(remainder[k], conj_if(L.conjugated, L(k, k)));
    __syncwarp();
    for (int i = k + 1 + lane_index(); i < min(kStrip, L.rows); i += kWarpSize) {
      remainder[i] = multiply_add(-conj_if(L.conjugated, L(i, k)), remainder[k], remainder[i]);
    }
    __syncwarp();
  }
  return {remainder[lane_index()], remainder[lane_index() + kWarpSize]};
}

/// The same for any other tile. Every lane solves for four unknowns at a time, which makes the chain of
/// shuffles short.
template <class T>
__device__ LaneRows<T> substitute_quickly(VectorShared<T>& shared) {
  constexpr int kBatch = 4;
  const int lane = lane_index();
  LaneRows<T> own{shared.remainder[lane], shared.remainder[lane + kWarpSize]};
#pragma unroll
  for (int half = 0; half < 2; ++half) {
#pragma unroll 4
    for (int first = half * kWarpSize; first < (half + 1) * kWarpSize; first += kBatch) {
      T x[kBatch];
#pragma unroll
      for (int k = 0; k < kBatch; ++k) x[k] = from_lane(half == 0 ? own.upper : own.lower, first + k);
#pragma unroll
      for (int k = 0; k < kBatch; ++k) {
        const T* const column = shared.lower[first + k];
#pragma unroll
        for (int i = k + 1; i < kBatch; ++i) x[i] = multiply_add(-column[first + i], x[k], x[i]);
        if (half == 0) own.upper = multiply_add(-column[lane], x[k], own.upper);
        own.lower = multiply_add(-column[lane + kWarpSize], x[k], own.lower);
      }
    }
  }
  // An unknown that is not finite has reached every lane, the solved rows through their zeros.
  if (__all_sync(kAllLanes, isfinite(real(own.lower)))) return own;
  return substitute_carefully<T>(shared.remainder, {shared.lower[0], 1, kStrip + 2, kStrip, kStrip, false},
                                 false);
}

template <class T, class Box = Mailbox>
class Strip {
 public:
  __device__ Strip(const LowerSystem<T>& system, const Box& mailbox, int ticket)
      : L_(system.L),
        X_(system.X.from(ticket % system.X.rows, 0)),
        mailbox_(mailbox),
        top_(ticket / system.X.rows * kStrip),
        slots_(slots(mailbox) + ticket % system.X.rows * 2 * padded_order() * kSlotsFor<T>),
        unit_diagonal_(system.unit_diagonal) {}

  __device__ void solve() {
    const int own = thread_index();
    const T b = own < kStrip && top_ + own < L_.rows ? X_(0, top_ + own) : T{};
    const Method method = prepare_diagonal_tile();
    const T sum = multiply_left();
    if (own < kStrip)
      shared_.remainder[own] = method == Method::kCareful ? b - sum : (b - sum) * shared_.reciprocals[own];
    Tile inverse;
    if (method == Method::kInverse)
      for_each_entry([&](int i, int j) { inverse[i][j] = shared_.lower[col(j)][row(i)]; });
    __syncthreads();

    if (method == Method::kInverse) {
      T sums[kShare] = {};
      // The zeros on and above the diagonal would turn an infinity into NaN.
      for_each_entry([&](int i, int j) {
        if (i > j || (i == j && first_row_ > first_col_))
          sums[i] = multiply_add(inverse[i][j], shared_.remainder[col(j)], sums[i]);
      });
      const T below_diagonal = sum_rows(sums);
      if (own < kStrip) publish(own, shared_.remainder[own] + below_diagonal);
    } else if (uniform_warp_index() == 0) {
      const LaneRows<T> x = method == Method::kQuick
                                ? substitute_quickly(shared_)
                                : substitute_carefully(shared_.remainder, L_.from(top_, top_), true);
      publish(own, x.upper);
      publish(own + kWarpSize, x.lower);
    }
  }

 private:
  enum class Method : std::uint8_t { kInverse, kQuick, kCareful };
  using Place = std::remove_pointer_t<decltype(slots(std::declval<Box>()))>;
  using Tile = T[kShare][kShare];

  /// This thread's rows and columns of a tile. Adjacent threads have adjacent entries in memory.
  [[nodiscard]] __device__ int row(int i) const { return first_row_ + i * kSide; }
  [[nodiscard]] __device__ int col(int j) const { return first_col_ + j * kSide; }

  template <class Visit>
  __device__ static void for_each_entry(Visit visit) {
#pragma unroll
    for (int e = 0; e < kShare * kShare; ++e) visit(e % kShare, e / kShare);
  }

  [[nodiscard]] __device__ int padded_order() const { return (L_.rows + kStrip - 1) / kStrip * kStrip; }
  [[nodiscard]] __device__ Place* slot(Reader reader, int k) const {
    return slots_ + (static_cast<int>(reader) * padded_order() + k) * kSlotsFor<T>;
  }

  __device__ void publish(int local_row, T x) const {
    post(slot(Reader::kNext, top_ + local_row), mailbox_.epoch, x);
    post(slot(Reader::kLater, top_ + local_row), mailbox_.epoch, x);
    if (top_ + local_row < L_.rows) X_(0, top_ + local_row) = x;
  }

  /// Adds up the threads' sums for each row; thread r gets row r's. A barrier must come before the next call.
  __device__ T sum_rows(const T (&sums)[kShare]) const {
#pragma unroll
    for (int i = 0; i < kShare; ++i) shared_.partial_sums[first_col_][row(i)] = sums[i];
    __syncthreads();
    if (thread_index() >= kStrip) return {};
    T terms[kSide];
#pragma unroll
    for (int t = 0; t < kSide; ++t) terms[t] = shared_.partial_sums[t][thread_index()];
#pragma unroll
    for (int t = kSide - 1; t > 0; --t) terms[t / 2] = terms[t / 2] + terms[t];
    return terms[0];
  }

  __device__ Method prepare_diagonal_tile() const {
    const Strided<const T> L = L_.from(top_, top_);
    Tile entries;
    T reciprocals[kShare];
    for_each_entry(
        [&](int i, int j) { entries[i][j] = row(i) < L.rows && col(j) < row(i) ? L(row(i), col(j)) : T{}; });
#pragma unroll
    for (int i = 0; i < kShare; ++i) {
      reciprocals[i] = row(i) < L.rows && !unit_diagonal_ ? L(row(i), row(i)) : from_real<T>(1);
    }
    bool in_range = true;
#pragma unroll
    for (int i = 0; i < kShare; ++i) {
      in_range &= in_quick_range<T>(abs1(reciprocals[i]));
      reciprocals[i] = conj_if(L.conjugated, quick_reciprocal(reciprocals[i]));
      if (first_col_ == 0) shared_.reciprocals[row(i)] = reciprocals[i];
    }
    T sizes[kShare] = {};
    for_each_entry([&](int i, int j) {
      const T scaled = conj_if(L.conjugated, entries[i][j]) * reciprocals[i];
      in_range &= (abs1(entries[i][j]) == 0) | is_normal(abs1(scaled));
      sizes[i] = sizes[i] + from_real<T>(abs1(scaled));
      shared_.lower[col(j)][row(i)] = scaled;
    });
    if (__syncthreads_and(in_range | unit_diagonal_) == 0) return Method::kCareful;
    if (top_ < kFirstInvertedStrip * kStrip || __syncthreads_and(real(sum_rows(sizes)) <= kDominance) == 0)
      return Method::kQuick;
    invert_diagonal_tile();
    return Method::kInverse;
  }

  /// Replaces the strict lower triangle by that of the inverse, which it finds row by row.
  __device__ void invert_diagonal_tile() const {
    Tile inverse;
    for_each_entry([&](int i, int j) { inverse[i][j] = from_real<T>(row(i) == col(j) ? 1 : 0); });
#pragma unroll
    for (int share = 0; share < kShare; ++share) {
#pragma unroll 1
      for (int k = share * kSide; k < (share + 1) * kSide; ++k) {
        T* const finished = shared_.x[k % 2];
#pragma unroll
        for (int j = 0; j <= share; ++j) {
          if (row(share) == k) finished[col(j)] = inverse[share][j];
        }
        __syncthreads();
        for_each_entry([&](int i, int j) {
          if (i >= share && j <= share)
            inverse[i][j] = multiply_add(-shared_.lower[k][row(i)], finished[col(j)], inverse[i][j]);
        });
      }
    }
    __syncthreads();
    for_each_entry(
        [&](int i, int j) { shared_.lower[col(j)][row(i)] = select(row(i) > col(j), inverse[i][j], T{}); });
  }

  /// Strips share the bandwidth by how much each has on its way, so those that are needed soon ask for more.
  __device__ void prefetch_tile(int left) const {
    if (left >= top_) return;
    const int along = thread_index() / kStrip * (kStrip * kStrip / kThreads);
    const int across = thread_index() % kStrip;
    const bool by_columns = L_.is_column_major();
    const T& entry =
        L_(min(top_ + (by_columns ? along : across), L_.rows - 1), left + (by_columns ? across : along));
    asm volatile("prefetch.global.L2 [%0];" ::"l"(&entry));
  }

  /// The strip's rows of L, left of the diagonal tile, times x, as sum_rows gives them.
  __device__ T multiply_left() const {
    const T* rows[kShare];
#pragma unroll
    for (int i = 0; i < kShare; ++i) rows[i] = &L_(min(top_ + row(i), L_.rows - 1), col(0));
    const int k = thread_index();
    const auto slot_for = [&](int left) {
      return slot(left + kStrip == top_ ? Reader::kNext : Reader::kLater, left + k);
    };

    // While one tile is multiplied, the next and its part of x are on their way.
    struct Operands {
      Tile entries;
      Letter<T> x;
    };
    const auto fetch = [&](Operands& operands, int left) {
      if (left >= top_) return;
      if (top_ - left <= kUrgentTiles * kStrip) prefetch_tile(left + kTilesAhead * kStrip);
      if (k < kStrip) operands.x.peek(slot_for(left));
      for_each_entry([&](int i, int j) {
        operands.entries[i][j] = *rows[i];
        rows[i] += kSide * L_.col_stride;
      });
    };
    T sums[kShare] = {};
    const auto multiply = [&](Operands& operands, int left, T* x) {
      if (left >= top_) return;
      if (k < kStrip) x[k] = conj_if(L_.conjugated, operands.x.await(slot_for(left), mailbox_.epoch));
      __syncthreads();
      for_each_entry(
          [&](int i, int j) { sums[i] = multiply_add(operands.entries[i][j], x[col(j)], sums[i]); });
    };
    Operands even{};
    Operands odd{};
    fetch(even, 0);
    for (int left = 0; left < top_; left += 2 * kStrip) {
      fetch(odd, left + kStrip);
      multiply(even, left, shared_.x[0]);
      fetch(even, left + 2 * kStrip);
      multiply(odd, left + kStrip, shared_.x[1]);
    }
    return conj_if(L_.conjugated, sum_rows(sums));
  }

  VectorShared<T>& shared_ = shared_memory<VectorShared<T>>();
  const Strided<const T>& L_;
  Strided<T> X_;
  const Box& mailbox_;
  int top_;
  Place* slots_;
  bool unit_diagonal_;
  int first_row_ = L_.is_column_major() ? thread_index() % kSide : thread_index() / kSide;
  int first_col_ = L_.is_column_major() ? thread_index() / kSide : thread_index() % kSide;
};

/// The mailbox that one column of this order takes.
template <class T>
constexpr Index slots_for(Index order) {
  return 2 * round_up<Index>(order, kStrip) * kSlotsFor<T>;
}

}  // namespace gabbro::cuda::vector_strip
