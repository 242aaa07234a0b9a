#pragma once

// Substitution and Cholesky on one square tile in shared memory. Both sweep blocks of kProductStep columns
// from the left, and each warp owns 16 rows.

#include "magmablas/cuda/warp_product.cuh"

namespace gabbro::cuda {

constexpr int kRowsPerWarp = 16;

/// Brings this warp's rows of the block at column `first` up to date with the columns on its left.
template <bool Tensor, class T, int Order>
__device__ void update_block(SharedTile<T, Order, Order>& X, const SharedTile<T, Order, Order>& L,
                             bool conjugated, int first) {
  using Rows = WarpRows<SharedTile<T, Order, Order>>;
  const int top = warp_index() * kRowsPerWarp;
  WarpProduct<T, kRowsPerWarp, kProductStep, Tensor> product;
  if (first == 0) return;
  const auto read = [&](int k) { return product.read(Rows{X, top, false}, Rows{L, first, conjugated}, k); };
  auto operands = read(0);
#pragma unroll 2
  for (int k = kProductStep; k < first; k += kProductStep) {
    const auto next = read(k);
    product.add(operands);
    operands = next;
  }
  product.add(operands);
  subtract_from(X, top, first, product);
}

/// X = X * inverse(transposed(L)) in the first `rows` rows and `cols` columns. Warps do not wait for each
/// other.
template <bool Tensor, class T, int Order>
__device__ void substitute_tile(SharedTile<T, Order, Order>& X, const SharedTile<T, Order, Order>& L,
                                bool conjugated, const Divisor<T>* diagonal, int rows, int cols) {
  if (warp_index() * kRowsPerWarp >= min(rows, Order)) return;
  const int row = warp_index() * kRowsPerWarp + lane_index();
#pragma unroll 1
  for (int first = 0; first < min(cols, Order); first += kProductStep) {
    update_block<Tensor>(X, L, conjugated, first);
    __syncwarp();
    if (lane_index() < kRowsPerWarp) {
      T x[kProductStep];
#pragma unroll
      for (int k = 0; k < kProductStep; ++k) x[k] = X(row, first + k);
#pragma unroll
      for (int k = 0; k < kProductStep; ++k) {
        x[k] = diagonal[first + k](x[k]);
#pragma unroll
        for (int j = k + 1; j < kProductStep; ++j) {
          x[j] = multiply_add(-x[k], conj_if(conjugated, L(first + j, first + k)), x[j]);
        }
      }
#pragma unroll
      for (int k = 0; k < kProductStep; ++k) X(row, first + k) = x[k];
    }
    __syncwarp();
  }
}

/// Factors the lower triangle of the leading `order` rows and columns; the upper one is left with garbage.
/// A pivot that is not positive stays on the diagonal, with zeros below it. Returns LAPACK's info in the warp
/// that owns the last row, and 0 in the others.
template <bool Tensor, class T, int Order>
__device__ int factor_cholesky_tile(SharedTile<T, Order, Order>& A, int order) {
  using R = RealPart<T>;
  const int top = warp_index() * kRowsPerWarp;
  const bool owns_row = lane_index() >= kRowsPerWarp;
  int info = 0;
#pragma unroll 1
  for (int first = 0; first < order; first += kProductStep) {
    const bool active = top + kRowsPerWarp > first && top < order;
    if (active) update_block<Tensor>(A, A, true, first);
    __syncthreads();

    // The low lanes of every warp repeat the diagonal block, so that a column needs no barrier.
    const int row = owns_row ? top + lane_index() - kRowsPerWarp : first + lane_index() % kProductStep;
    T a[kProductStep];
    if (active) {
#pragma unroll
      for (int k = 0; k < kProductStep; ++k) a[k] = A(row, first + k);
    }
    __syncthreads();
    if (active) {
      R pivot = from_lane(real(a[0]), 0);
      R own_pivot = 0;
      R own_scale = 0;
#pragma unroll
      for (int k = 0; k < kProductStep; ++k) {
        // Every lane works out the next pivot, so that no shuffle lies between one square root and the next.
        constexpr int kLast = kProductStep - 1;
        T next_pivot = from_real<T>(from_lane(real(a[min(k + 1, kLast)]), k + 1));
        const R scale = pivot_scale(pivot);
        const T l = a[k] * scale;
#pragma unroll
        for (int j = k + 1; j < kProductStep; ++j) {
          const T above = from_lane(a[k], j) * scale;
          if (j == k + 1) next_pivot = multiply_add(-above, conj_if(true, above), next_pivot);
          a[j] = multiply_add(-l, conj_if(true, above), a[j]);
        }
        a[k] = l;
        own_pivot = row == first + k ? pivot : own_pivot;
        own_scale = row == first + k ? scale : own_scale;
        info = info == 0 && !(pivot > 0) && first + k < order ? first + k + 1 : info;
        pivot = real(next_pivot);
      }
      if (owns_row) {
#pragma unroll
        for (int k = 0; k < kProductStep; ++k) A(row, first + k) = a[k];
        const R root = own_pivot * own_scale;
        const R refined = fma(fma(-root, root, own_pivot), own_scale / 2, root);
        if (row >= first && row < first + kProductStep)
          A(row, row) = from_real<T>(own_scale > 0 ? refined : own_pivot);
      }
    }
    __syncthreads();
  }
  return (order - 1) / kRowsPerWarp == warp_index() ? info : 0;
}

}  // namespace gabbro::cuda
