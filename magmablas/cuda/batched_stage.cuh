#pragma once

// Moves the small members of a block between the caller's memory and shared memory.

#include "core/batch.hpp"
#include "magmablas/cuda/tile_copy.cuh"

namespace gabbro::cuda {

enum class Move : std::uint8_t { kIn, kOut };

/// One operand of a block's members.
template <class T>
struct Stage {
  /// Where the caller has each, column-major. They are fetched once, since each fetch is a wait.
  T* const* addresses;
  int ld;
  int members;
  /// The first member's copy. The others' follow `stride` entries apart.
  device::Matrix<T> matrix;
  int stride;
};

/// Each `Span` of a block's `Threads` threads take a member, and as many whole columns at once as they can,
/// so that a tight matrix moves in full sectors. Loads end at wait_for_stage.
template <Move Way, int Threads, int Span, bool OneMember = false, class T>
__device__ __forceinline__ void move_members(const Stage<T>& stage) {
  constexpr int kSlots = Threads / Span;
  const device::Matrix<T>& matrix = stage.matrix;
  const int height = min(matrix.rows, Span);
  if (height == 0) return;
  const int slot = kSlots == 1 ? 0 : thread_index() / Span;
  // Exact for such small numbers, and much shorter than a division of integers.
  const auto by_height = [=](int x) { return static_cast<int>(__fdividef(x + 0.5F, height)); };
  const int width = by_height(Span);
  const int first_col = by_height(thread_index() % Span);
  if (first_col >= width) return;
  const auto origin = static_cast<unsigned>(__cvta_generic_to_shared(matrix.data));
#pragma unroll 1
  for (int row = thread_index() % Span - first_col * height; row < matrix.rows; row += Span) {
#pragma unroll(OneMember ? 4 : 1)
    for (int col = first_col; col < matrix.cols; col += width) {
      const Index offset = row + Index{col} * stage.ld;
      const int place = row * matrix.row_stride + col * matrix.col_stride;
#pragma unroll(OneMember ? 1 : 4)
      for (int member = slot; member < (OneMember ? 1 : stage.members); member += kSlots) {
        T* const original = stage.addresses[member] + offset;
        if constexpr (Way == Move::kIn) {
          start_copy<sizeof(T)>(origin + (place + member * stage.stride) * int{sizeof(T)}, original, true);
        } else {
          __builtin_assume(__isGlobal(original));
          *original = matrix.data[place + member * stage.stride];
        }
      }
    }
  }
}

__device__ inline void wait_for_stage() {
  commit_copies();
  wait_for_copies<0>();
  __syncthreads();
}

}  // namespace gabbro::cuda
