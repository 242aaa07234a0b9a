#pragma once

// How a block brings a strip of a solve's columns, B, into its working copy X and back.

#include "magmablas/cuda/batched_tile.cuh"

namespace gabbro::cuda {

/// Calls f(entry of B, entry of X, row, col), with neighbouring threads along B's storage. If that runs
/// across, the strip is no wider than a warp.
template <class T, class F>
__device__ void pair_strip_entries(const device::Matrix<T>& B, const device::Matrix<T>& X, F f) {
  const bool down = runs_down(B);
  const int row_step = down ? device::Block::size() : warps_in_block();
  const int first_col = down ? 0 : lane_index();
  const int last_col = down ? B.cols : min(B.cols, first_col + 1);
#pragma unroll 1
  for (int row = down ? thread_index() : warp_index(); row < B.rows; row += row_step) {
    T* side = B.at(row, first_col);
    T* entry = X.at(row, first_col);
#pragma unroll 4
    for (int col = first_col; col < last_col; ++col, side += B.col_stride, entry += X.col_stride)
      f(*side, *entry, row, col);
  }
}

/// B starts at the solve's column `first_col`, and X may be B itself. It ends with finish_copies.
template <class T>
__device__ void start_strip(const BatchedSolve<T>& solve, const device::Matrix<T>& B,
                            const device::Matrix<T>& X, int first_col, bool in_place = false) {
  if (solve.start != Start::kSides) {
    pair_strip_entries(B, X, [&](const T& side, T& entry, int row, int col) {
      entry = starting_value(solve, side, row, first_col + col);
    });
  } else if (!in_place) {
    pair_strip_entries(B, X,
                       [](const T& side, T& entry, int /*row*/, int /*col*/) { fetch_entry(side, entry); });
  }
}

template <class T>
__device__ void store_strip(const device::Matrix<T>& B, const device::Matrix<T>& X) {
  pair_strip_entries(B, X, [](T& side, const T& entry, int /*row*/, int /*col*/) { side = entry; });
}

/// For one block of each member.
template <class T>
__device__ void report_singular(const BatchedSolve<T>& solve, int member) {
  if (solve.singular == nullptr || uniform_warp_index() != 0) return;
  const int zero = first_zero_on_diagonal(device::Warp{}, member_of(solve.A, member));
  if (lane_index() == 0) solve.singular[member] = zero;
}

}  // namespace gabbro::cuda
