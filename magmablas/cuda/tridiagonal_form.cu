// The blocks keep whole columns, dealt in turn, in shared memory. One pass over them applies a reflector and
// multiplies by the next, and every block repeats the vector work, so a step takes one barrier of the grid.

#include <cooperative_groups.h>

#include "gabbro/device/reflector.h"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/strided.cuh"
#include "magmablas/tridiagonal_form.hpp"

namespace gabbro::cuda {
namespace {

constexpr int kTridiagonalThreads = 512;
constexpr int kTridiagonalWarps = kTridiagonalThreads / kWarpSize;
/// In shared memory beside the columns: two reflectors and an update.
constexpr int kVectors = 3;
/// Up to this order, a barrier of the grid takes longer than one block's pass.
constexpr int kMostForOneBlock = 96;
constexpr Index kStaticBytes = 1024;

/// How the work is dealt. With one block, what counts is the instructions in a step, and columns are short.
template <bool kAlone>
struct TridiagonalLayout {
  static constexpr bool kIsOneBlock = kAlone;
  static constexpr int kRowsPerThread = kAlone ? 1 : 4;
  static constexpr int kMostRows = kAlone ? kMostForOneBlock : kRowsPerThread * kTridiagonalThreads;
  using ColumnTeam = device::Lanes<kAlone ? 8 : kWarpSize>;

  __device__ static int blocks() { return kAlone ? 1 : block_count(); }
  __device__ static int block() { return kAlone ? 0 : block_index(); }
};
using OneBlock = TridiagonalLayout<true>;
using WholeGrid = TridiagonalLayout<false>;

/// An upper triangle is seen from its far corner, so that it is a lower one.
template <class T>
struct Reduction {
  Strided<T> A;
  Strided<RealPart<T>> d;
  Strided<RealPart<T>> e;
  Strided<T> tau;
  /// For even and odd steps: the product with the last reflector, and the column that is next.
  T* exchange;
};

/// Only a warp that has rows does the vector work, though all come to its barriers.
__device__ bool has_rows(int warp, int n) { return warp * kWarpSize < n; }

/// A barrier must come between two sums of one kind.
template <class L, int Kind, class R>
__device__ R sum_over_rows(R x, int n) {
  __shared__ R of_warp[kTridiagonalWarps];
  const bool takes_part = has_rows(uniform_warp_index(), n);
  if (takes_part) {
    x = warp_sum(x);
    if (lane_index() == 0) of_warp[warp_index()] = x;
  }
  __syncthreads();
  if (!takes_part) return 0;
  R sums[4] = {};
#pragma unroll
  for (int warp = 0; warp < kTridiagonalWarps && has_rows(warp, L::kMostRows); ++warp) {
    if (warp % 4 == 0 && !has_rows(warp, n)) break;
    if (has_rows(warp, n)) sums[warp % 4] += of_warp[warp];
  }
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// Calls f(register, row) for this thread's rows from `first` on.
template <class L>
__device__ void for_own_rows(int first, int n, auto f) {
#pragma unroll
  for (int r = 0; r < L::kRowsPerThread; ++r) {
    if (r * kTridiagonalThreads >= n) break;
    if (const int row = r * kTridiagonalThreads + thread_index(); row >= first && row < n) f(r, row);
  }
}

/// Turns x below row j + 1 into the reflector that takes (head, x) to (beta, 0).
template <class L, class T>
__device__ auto make_reflector(T (&x)[L::kRowsPerThread], T head, int j, int n) {
  using Reflector = device::detail::Reflector<T>;
  RealPart<T> squares = 0;
  RealPart<T> scale = 1;
  for_own_rows<L>(j + 2, n, [&](int r, int) { squares = device::detail::add_square(x[r], squares); });
  squares = sum_over_rows<L, 1>(squares, n);
  const bool takes_part = has_rows(warp_index(), n);
  if (__syncthreads_or(takes_part && Reflector::needs_care(head, squares, j + 2 < n))) {
    scale = Reflector::scale_for(head, squares);
    squares = 0;
    for_own_rows<L>(j + 2, n, [&](int r, int) { squares += Reflector::careful_square(x[r], scale); });
    squares = sum_over_rows<L, 2>(squares, n);
  }
  if (!takes_part) return Reflector{};
  const Reflector H = Reflector::of(head, squares, scale);
  for_own_rows<L>(j + 2, n, [&](int r, int) { x[r] = x[r] * scale * H.to_vector; });
  return H;
}

/// In shared memory. The last reflector takes A to A - v * w^H - w * v^H.
template <class T>
struct Vectors {
  T* v;
  T* w;
  T* next_v;
};

/// Finds w from the product with v, whose scalar is `tau` and whose entry j is 1. Then it updates column j,
/// which follows the product, and makes its reflector. Returns that one's scalar.
template <class L, class T>
__device__ T reduce_column(const Reduction<T>& task, int j, const T* product, T tau, Vectors<T> vectors) {
  const int n = task.A.rows;
  const T* const v = vectors.v;
  const T* const column = product + n;
  const int below = min(j + 1, n - 1);
  const T product_j = product[j], product_below = product[below];
  const T entry_j = column[j], entry_below = column[below];
  T y[L::kRowsPerThread];
  T x[L::kRowsPerThread];
  for_own_rows<L>(j, n, [&](int r, int row) { y[r] = product[row], x[r] = column[row]; });

  RealPart<T> along = 0;
  for_own_rows<L>(j, n, [&](int r, int row) { along += real(conj_if(true, y[r]) * v[row]); });
  along = sum_over_rows<L, 0>(along, n) * (real(tau * conj_if(true, tau)) / -2);
  const auto w_of = [&](T from_product, int row) { return multiply_add(tau, from_product, v[row] * along); };
  const T w_j = conj_if(true, w_of(product_j, j));
  const auto updated = [&](T entry, T w_row, int row) { return entry - multiply_add(v[row], w_j, w_row); };
  for_own_rows<L>(j + 1, n,
                  [&](int r, int row) { x[r] = updated(x[r], vectors.w[row] = w_of(y[r], row), row); });

  const bool reports = j % L::blocks() == L::block();
  if (reports && thread_index() == 0)
    task.A(j, j) = from_real<T>(task.d(j, 0) = real(entry_j) - 2 * real(w_j));
  if (j + 1 == n) return {};
  const auto H = make_reflector<L>(x, updated(entry_below, w_of(product_below, below), below), j, n);
  for_own_rows<L>(j + 1, n, [&](int r, int row) {
    vectors.next_v[row] = row == below ? from_real<T>(1) : x[r];
    if (reports) task.A(row, j) = row == below ? from_real<T>(H.beta) : x[r];
  });
  if (reports && thread_index() == 0) task.e(j, 0) = H.beta, task.tau(j, 0) = H.tau;
  return H.tau;
}

/// A team updates a column from row `top` on, and leaves its entry of the next product. The column that is
/// next goes after the product.
template <class L, class T>
__device__ void pass_over(T* column, int col, int top, int n, Vectors<T> vectors, T* product) {
  using Team = typename L::ColumnTeam;
  constexpr int kInFlight = 4;
  const T v_col = conj_if(true, vectors.v[col]), w_col = conj_if(true, vectors.w[col]);
  T sum{};
#pragma unroll 1
  for (int first = top + Team::rank(); first < n; first += kInFlight * Team::size()) {
    // A store could be to the next load's place, for all that the compiler knows, so the loads go first.
    T entries[kInFlight];
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) {
      if (const int row = first + k * Team::size(); row < n) {
        entries[k] = column[row] - multiply_add(vectors.v[row], w_col, vectors.w[row] * v_col);
        sum = multiply_add(conj_if(true, entries[k]), vectors.next_v[row], sum);
      }
    }
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) {
      if (const int row = first + k * Team::size(); row < n) {
        column[row] = entries[k];
        if (col == top) product[n + row] = entries[k];
      }
    }
  }
  sum = warp_sum<Team::kLanes>(sum);
  if (Team::rank() == 0) product[col] = sum;
}

template <class L, class T>
__global__ void __launch_bounds__(kTridiagonalThreads)
    tridiagonal_form_kernel(const __grid_constant__ Reduction<T> task) {
  using Team = typename L::ColumnTeam;
  const int n = task.A.rows;
  const int blocks = L::blocks();
  T* const room = &shared_memory<T>();
  T* const columns = room + kVectors * n;
  T* const exchange = L::kIsOneBlock ? columns + n * n : task.exchange;
  const auto for_own_columns = [&](int first, auto f) {
    int k = (n - 1 - L::block() + blocks) / blocks - 1 - Team::index();
#pragma unroll 1
    for (; k >= 0 && k * blocks + L::block() >= first; k -= kTridiagonalThreads / Team::size())
      f(columns + k * n, k * blocks + L::block());
  };

  for_own_columns(0, [&](T* column, int col) {
#pragma unroll 4
    for (int row = Team::rank(); row < n; row += Team::size()) {
      const T entry = conj_if(row < col, task.A(max(row, col), min(row, col)));
      column[row] = row == col ? from_real<T>(real(entry)) : entry;
      if (col == 0) exchange[row] = T{}, exchange[n + row] = column[row];
    }
  });
  for_own_rows<L>(0, n, [&](int, int row) { room[row] = T{}; });

  T tau{};
  for (int j = 0; j < n; ++j) {
    L::kIsOneBlock ? __syncthreads() : cooperative_groups::this_grid().sync();
    const int turn = j % 2;
    const Vectors<T> vectors{room + turn * n, room + 2 * n, room + (1 - turn) * n};
    tau = reduce_column<L>(task, j, exchange + turn * 2 * n, tau, vectors);
    __syncthreads();
    for_own_columns(j + 1, [&](T* column, int col) {
      pass_over<L>(column, col, j + 1, n, vectors, exchange + (1 - turn) * 2 * n);
    });
  }
}

template <class T>
Index shared_bytes_for(Index n, Index blocks) {
  return Index{sizeof(T)} *
         ((ceil_div(n, blocks) + kVectors) * n + (blocks == 1 ? tridiagonal_form_room(n) : 0));
}

template <class T>
bool fits(const CudaQueue& queue, Index n, Index blocks) {
  return shared_bytes_for<T>(n, blocks) + kStaticBytes <= shared_bytes_per_block(queue);
}

}  // namespace

template <Scalar T>
Index largest_tridiagonal_form(Queue& queue, Index wanted) {
  Index n = std::min<Index>(wanted, WholeGrid::kMostRows);
  while (!fits<T>(cuda_queue(queue), n, multiprocessors(cuda_queue(queue)))) --n;
  return n;
}

template <Scalar T>
void reduce_to_tridiagonal(Queue& any_queue, const TridiagonalForm<T>& form, T* room) {
  using D = DeviceScalar<T>;
  const CudaQueue& queue = cuda_queue(any_queue);
  const Index n = form.A.rows();
  const auto vector = [&](auto* data, Index length) { return strided(MatrixView(data, length, 1, n)); };
  Reduction<D> task{strided(form.A), vector(form.d, n), vector(form.e, n - 1), vector(form.tau, n - 1),
                    reinterpret_cast<D*>(room)};
  if (form.triangle == Triangle::kUpper) {
    task.A.reverse_rows();
    task.A.reverse_cols();
    task.d.reverse_rows();
    task.e.reverse_rows();
    task.tau.reverse_rows();
  }
  const auto grid = [&](Index blocks, Residency residency) {
    return Grid{blocks, kTridiagonalThreads, static_cast<std::size_t>(shared_bytes_for<T>(n, blocks)),
                residency};
  };
  if (n <= OneBlock::kMostRows && fits<T>(queue, n, 1))
    return launch<tridiagonal_form_kernel<OneBlock, D>>(queue, grid(1, Residency::kAny), task);
  launch<tridiagonal_form_kernel<WholeGrid, D>>(queue, grid(multiprocessors(queue), Residency::kCooperative),
                                                task);
}

#define GABBRO_INSTANTIATE(T)                                \
  template Index largest_tridiagonal_form<T>(Queue&, Index); \
  template void reduce_to_tridiagonal<T>(Queue&, const TridiagonalForm<T>&, T*);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
