#pragma once

// One warp's work on a tile of 32 rows and one panel's columns, for the blocked kernels.

#include "magmablas/cuda/batched_members.cuh"
#include "magmablas/cuda/tile_copy.cuh"

namespace gabbro::cuda {

constexpr int kTileRows = kWarpSize;

/// A block has at most this many warps, which leaves each thread 128 registers.
constexpr int kMostBatchWarps = 16;

__device__ inline int warps_in_block() { return device::Block::size() / kWarpSize; }

template <class T>
using BatchTile = SharedTile<T, kTileRows, kBatchPanel<T>>;

template <class T>
__device__ void fetch_entry(const T& from, T& to) {
  start_copy<sizeof(T)>(shared_address(&to), &from, true);
}

__device__ inline void finish_copies() {
  commit_copies();
  wait_for_copies<0>();
}

template <class View>
__device__ bool runs_down(const View& A) {
  return A.row_stride == 1 || A.row_stride == -1;
}

enum class TilePart : std::uint8_t { kWhole, kLower, kBelowDiagonal };

/// Moves a part of a matrix, which is no larger than a tile, between global and shared memory. Each lane has
/// one entry of each line that is stored together: of each column, or of each row.
template <class Stored>
class TileMover {
 public:
  using T = std::remove_const_t<Stored>;

  __device__ TileMover(const device::Matrix<Stored>& A, BatchTile<T>& tile, TilePart part) {
    const bool down = runs_down(A);
    const int lane = lane_index();
    const unsigned up_to_own = kAllLanes >> (kWarpSize - 1 - lane);
    const unsigned beside_own = down ? up_to_own >> 1 : ~up_to_own;
    lines_ = down ? A.cols : A.rows;
    wanted_ = lane < (down ? A.rows : A.cols) ? kAllLanes >> (kWarpSize - lines_) : 0;
    if (part != TilePart::kWhole) wanted_ &= part == TilePart::kLower ? beside_own | 1U << lane : beside_own;
    entry_ = down ? A.at(lane, 0) : A.at(0, lane);
    slot_ = tile.data + lane * (down ? 1 : BatchTile<T>::kStride);
    entry_step_ = down ? A.col_stride : A.row_stride;
    slot_step_ = down ? BatchTile<T>::kStride : 1;
  }

  /// It ends with finish_copies.
  __device__ void start_fetch() {
    for_each_group(
        [&] { for_each_line([](int /*line*/, Stored& entry, T& slot) { fetch_entry(entry, slot); }); });
  }

  __device__ void store() {
    for_each_group([&] {
      T values[kGroup];
      for_each_line([&](int line, Stored& /*entry*/, T& slot) { values[line] = slot; });
      for_each_line([&](int line, Stored& entry, T& /*slot*/) { entry = values[line]; });
    });
  }

 private:
  static constexpr int kGroup = 8;

  template <class F>
  __device__ void for_each_group(F f) {
#pragma unroll 1
    for (; lines_ > 0; lines_ -= kGroup) {
      f();
      wanted_ >>= kGroup;
      entry_ = device::stepped(entry_, kGroup, entry_step_);
      slot_ += kGroup * slot_step_;
    }
  }

  template <class F>
  __device__ void for_each_line(F f) const {
#pragma unroll
    for (int line = 0; line < kGroup; ++line) {
      Stored* const entry = device::stepped(entry_, line, entry_step_);
      if ((wanted_ >> line & 1) != 0) f(line, *entry, slot_[line * slot_step_]);
    }
  }

  Stored* entry_;
  T* slot_;
  int entry_step_;
  int slot_step_;
  int lines_;
  unsigned wanted_;
};

// Products keep their operands as the FP64 tensor cores want them, which reads whole sectors of a matrix in
// either orientation. The lanes form eight groups of four. In each step of four terms, a lane has the term of
// its place for rows `group`, `group` + 8, and so on.

__device__ inline int lane_group() { return lane_index() / 4; }
__device__ inline int lane_place() { return lane_index() % 4; }
constexpr int kRowsPerGroup = kTileRows / 8;

#if __CUDA_ARCH__ == 900
template <class T>
constexpr bool kHasTensorCores = kIsDouble<T>;
#else
template <class T>
constexpr bool kHasTensorCores = false;
#endif

__device__ inline void mma(double a0, double a1, double b, double& c0, double& c1, double& c2, double& c3) {
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
      : "d"(a0), "d"(a1), "d"(b));
}

/// One step of a product of 32 rows by 8 columns, of which this lane has column `group`. Its sums are those
/// of columns 2 `place` and the next.
template <class T>
__device__ void tensor_step(const T (&a)[kRowsPerGroup], T b, T (&even)[kRowsPerGroup],
                            T (&odd)[kRowsPerGroup]) {
#pragma unroll
  for (int i = 0; i < kRowsPerGroup; i += 2) {
    if constexpr (kIsComplex<T>) {
      mma(a[i].re, a[i + 1].re, b.re, even[i].re, odd[i].re, even[i + 1].re, odd[i + 1].re);
      mma(a[i].re, a[i + 1].re, b.im, even[i].im, odd[i].im, even[i + 1].im, odd[i + 1].im);
      mma(a[i].im, a[i + 1].im, -b.im, even[i].re, odd[i].re, even[i + 1].re, odd[i + 1].re);
      mma(a[i].im, a[i + 1].im, b.re, even[i].im, odd[i].im, even[i + 1].im, odd[i + 1].im);
    } else {
      mma(a[i], a[i + 1], b, even[i], odd[i], even[i + 1], odd[i + 1]);
    }
  }
}

/// A lower triangle of up to a panel's order, in shared memory. Its solves are for L * x = b, or the same
/// with L conjugated, where x is the `order` entries that are `step` apart.
template <class T>
struct DiagonalTile {
  static constexpr int kOrder = kBatchPanel<T>;
  BatchTile<T> L;
  Divisor<T> by_diagonal[kOrder];

  /// Each thread solves for a vector of its own.
  __device__ void substitute(T* x, int step, int order, bool conjugated) const {
    T values[kOrder];
#pragma unroll
    for (int k = 0; k < kOrder; ++k)
      values[k] = conj_if(conjugated, k < order ? *device::stepped(x, k, step) : T{});
#pragma unroll
    for (int k = 0; k < kOrder; ++k) {
      if ((k % 8 == 0 || k == 2) && k >= order) break;
      values[k] = by_diagonal[k](values[k]);
#pragma unroll
      for (int i = k + 1; i < kOrder; ++i) values[i] = multiply_add(-values[k], L(i, k), values[i]);
    }
#pragma unroll
    for (int k = 0; k < kOrder; ++k) {
      if (k < order) *device::stepped(x, k, step) = conj_if(conjugated, values[k]);
    }
  }

  /// The warp solves for one vector, in less time.
  __device__ void substitute_together(T* x, int step, int order, bool conjugated) const {
    const int row = min(lane_index(), order - 1);
    const Divisor<T> by_own = by_diagonal[row];
    T& entry = x[Index{row} * step];
    T value = conj_if(conjugated, entry);
#pragma unroll 1
    for (int first = 0; first < order; first += 8) {
      T factors[8];
#pragma unroll
      for (int k = 0; k < 8; ++k) factors[k] = L(row, first + k);
#pragma unroll
      for (int k = 0; k < 8; ++k) {
        const T solved = from_lane(by_own(value), first + k);
        if (row > first + k) value = multiply_add(-solved, factors[k], value);
      }
    }
    __syncwarp();
    if (lane_index() < order) entry = conj_if(conjugated, by_own(value));
  }
};

}  // namespace gabbro::cuda
