// A triangular solve that is bound by latency: one right-hand side, or a few with a small triangle. A thread
// block owns a strip of one column's rows, and has each tile of the strip in registers before the part of x
// that it multiplies arrives.

#include "core/tuning.hpp"
#include "magmablas/cuda/kernels.hpp"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/mailbox.cuh"
#include "magmablas/cuda/strided.cuh"

namespace gabbro::cuda {
namespace {

constexpr int kStrip = 2 * kWarpSize;
constexpr int kThreadsPerRow = 4;
constexpr int kThreads = kStrip * kThreadsPerRow;
constexpr int kColsPerThread = kStrip / kThreadsPerRow;

/// Each entry of x is posted twice. The next strip, which waits for nothing else, has a copy to itself, so
/// that it does not queue behind all the others.
enum class Reader : std::uint8_t { kNext, kLater };

template <class T>
struct VectorShared {
  /// By columns: the diagonal tile's strict lower triangle, each row divided by its diagonal entry.
  alignas(16) T lower[kStrip][kStrip];
  T x[2][kStrip];
  T remainder[kStrip];
};

/// A lane's two rows of the strip, a warp apart.
template <class T>
struct LaneRows {
  T upper, lower;
};

/// One warp's substitution. Every lane solves for four unknowns at a time, which makes the chain of shuffles
/// short.
template <class T>
__device__ LaneRows<T> substitute_quickly(const VectorShared<T>& shared) {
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
  return own;
}

/// The same for a tile whose rows cannot be divided by their diagonal entries within the range of numbers.
template <class T>
__device__ __noinline__ LaneRows<T> substitute_carefully(T* remainder, Strided<const T> L) {
  for (int k = 0; k < min(kStrip, L.rows); ++k) {
    if (lane_index() == 0) remainder[k] = divide(remainder[k], conj_if(L.conjugated, L(k, k)));
    __syncwarp();
    for (int i = k + 1 + lane_index(); i < min(kStrip, L.rows); i += kWarpSize) {
      remainder[i] = multiply_add(-conj_if(L.conjugated, L(i, k)), remainder[k], remainder[i]);
    }
    __syncwarp();
  }
  return {remainder[lane_index()], remainder[lane_index() + kWarpSize]};
}

template <class T>
class Strip {
 public:
  __device__ Strip(const LowerSystem<T>& system, const Mailbox& mailbox, int ticket)
      : L_(system.L),
        X_(system.X.from(ticket % system.X.rows, 0)),
        mailbox_(mailbox),
        top_(ticket / system.X.rows * kStrip),
        slots_(slots(mailbox) + ticket % system.X.rows * 2 * padded_order() * kSlotsFor<T>),
        unit_diagonal_(system.unit_diagonal) {}

  __device__ void solve() {
    const T b = row() < L_.rows ? X_(0, row()) : T{};
    const T reciprocal = load_diagonal_tile();
    const T sum = multiply_left();
    if (part() == 0) shared_.remainder[local_row()] = quick_ ? (b - sum) * reciprocal : b - sum;
    __syncthreads();
    if (uniform_warp_index() > 0) return;

    const LaneRows<T> x =
        quick_ ? substitute_quickly(shared_) : substitute_carefully(shared_.remainder, L_.from(top_, top_));
    const int first = top_ + lane_index();
    for (const Reader reader : {Reader::kNext, Reader::kLater}) {
      post(slot(reader, first), mailbox_.epoch, x.upper);
      post(slot(reader, first + kWarpSize), mailbox_.epoch, x.lower);
    }
    if (first < L_.rows) X_(0, first) = x.upper;
    if (first + kWarpSize < L_.rows) X_(0, first + kWarpSize) = x.lower;
  }

 private:
  __device__ static int local_row() { return thread_index() / kThreadsPerRow; }
  __device__ static int part() { return thread_index() % kThreadsPerRow; }
  [[nodiscard]] __device__ int row() const { return top_ + local_row(); }
  [[nodiscard]] __device__ int padded_order() const { return (L_.rows + kStrip - 1) / kStrip * kStrip; }
  [[nodiscard]] __device__ Slot* slot(Reader reader, int k) const {
    return slots_ + (static_cast<int>(reader) * padded_order() + k) * kSlotsFor<T>;
  }

  /// Returns the reciprocal of this thread's diagonal entry.
  __device__ T load_diagonal_tile() {
    const bool exists = row() < L_.rows;
    const T diagonal = exists && !unit_diagonal_ ? conj_if(L_.conjugated, L_(row(), row())) : from_real<T>(1);
    T entries[kColsPerThread];
#pragma unroll
    for (int c = 0; c < kColsPerThread; ++c) {
      const int k = part() + c * kThreadsPerRow;
      entries[c] = exists && k < local_row() ? L_(row(), top_ + k) : T{};
    }
    const T reciprocal = quick_reciprocal(diagonal);
    bool in_range = in_quick_range<T>(abs1(diagonal));
#pragma unroll
    for (int c = 0; c < kColsPerThread; ++c) {
      const T scaled = conj_if(L_.conjugated, entries[c]) * reciprocal;
      in_range &= (abs1(entries[c]) == 0) | is_normal(abs1(scaled));
      shared_.lower[part() + c * kThreadsPerRow][local_row()] = scaled;
    }
    quick_ = __syncthreads_and(in_range | unit_diagonal_) != 0;
    return reciprocal;
  }

  /// Lets memory deliver a tile to the L2 cache while earlier ones are worked on.
  __device__ void prefetch_tile(int left) const {
    constexpr int kLine = 128 / sizeof(T);
    if (left >= top_) return;
#pragma unroll
    for (int along = part() * kLine; along < kStrip; along += kThreadsPerRow * kLine) {
      const int i = L_.is_column_major() ? along : local_row();
      const int j = L_.is_column_major() ? local_row() : along;
      asm volatile("prefetch.global.L2 [%0];" ::"l"(&L_(min(top_ + i, L_.rows - 1), left + j)));
    }
  }

  /// This thread's row of L, left of the diagonal tile, times x.
  __device__ T multiply_left() const {
    T sums[2] = {};
    const T* from = &L_(min(row(), L_.rows - 1), part());
    for (int left = 0; left < top_; left += kStrip) {
      T entries[kColsPerThread];
#pragma unroll
      for (int c = 0; c < kColsPerThread; ++c, from += kThreadsPerRow * L_.col_stride) entries[c] = *from;
      prefetch_tile(left + kStrip);
      T* const x = shared_.x[left / kStrip % 2];
      if (thread_index() < kStrip) {
        const Reader reader = left + kStrip == top_ ? Reader::kNext : Reader::kLater;
        x[thread_index()] =
            conj_if(L_.conjugated, receive<T>(slot(reader, left + thread_index()), mailbox_.epoch));
      }
      __syncthreads();
#pragma unroll
      for (int c = 0; c < kColsPerThread; ++c)
        sums[c % 2] = multiply_add(entries[c], x[part() + c * kThreadsPerRow], sums[c % 2]);
    }
    T sum = sums[0] + sums[1];
    sum = sum + from_lane(sum, lane_index() ^ 1);
    return conj_if(L_.conjugated, sum + from_lane(sum, lane_index() ^ 2));
  }

  VectorShared<T>& shared_ = shared_memory<VectorShared<T>>();
  const Strided<const T>& L_;
  Strided<T> X_;
  const Mailbox& mailbox_;
  int top_;
  Slot* slots_;
  bool unit_diagonal_;
  bool quick_ = true;
};

template <class T>
__global__ void __launch_bounds__(kThreads, 2)
    vector_kernel(const __grid_constant__ LowerSystem<T> system, const __grid_constant__ Mailbox mailbox) {
  Strip<T>(system, mailbox, take_ticket(mailbox)).solve();
}

}  // namespace

template <Scalar T>
bool substitute_vectors(CudaQueue& queue, TriangularView<T> A, MatrixView<T> B) {
  using D = DeviceScalar<T>;
  const Index strips = ceil_div(A.order(), kStrip) * B.cols();
  if (strips * kStrip * 2 * kSlotsFor < D >> kMailboxSlots) return false;
  if (B.cols() > 1 && strips > tuning<T>().solve_vector_strips) return false;
  launch<vector_kernel<D>>(queue, {strips, kThreads, sizeof(VectorShared<D>)}, lower_system(A, B),
                           queue.mailbox(1));
  return true;
}

#define GABBRO_INSTANTIATE(T) \
  template bool substitute_vectors<T>(CudaQueue&, TriangularView<T>, MatrixView<T>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
