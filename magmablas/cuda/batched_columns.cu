// Solves of many columns with members of middling order. A block keeps the triangles and a strip of columns
// in shared memory, and each thread substitutes in one column, so nothing is exchanged.

#include "magmablas/cuda/batched_strip.cuh"

namespace gabbro::cuda {
namespace {

constexpr int kMostColumns = 64;

/// The rows that a thread works on together.
template <class T>
constexpr int kBand = kIsComplex<T> ? 4 : 8;

template <class T>
struct alignas(16) Band {
  T entries[kBand<T>];
};

/// Where things lie in shared memory, for members up to an order.
template <class T>
struct Layout {
  int padded_order;

  /// Both leading dimensions spread a row over the banks.
  [[nodiscard]] __host__ __device__ int triangles_ld() const { return padded_order + 16 / sizeof(T); }
  [[nodiscard]] __host__ __device__ int strip_ld() const { return padded_order + 1; }

  [[nodiscard]] __device__ T* triangles() const { return &shared_memory<T>(); }
  [[nodiscard]] __device__ Divisor<T>* divisors(bool of_lower) const {
    return reinterpret_cast<Divisor<T>*>(triangles() + padded_order * triangles_ld()) +
           (of_lower ? 0 : padded_order);
  }
  [[nodiscard]] __device__ magma_int_t* pivots() const {
    return reinterpret_cast<magma_int_t*>(divisors(false) + padded_order);
  }
  [[nodiscard]] __device__ T* strip() const { return reinterpret_cast<T*>(pivots() + padded_order); }

  [[nodiscard]] Index bytes(Index cols) const {
    return padded_order * (triangles_ld() * sizeof(T) + 2 * sizeof(Divisor<T>) + sizeof(magma_int_t)) +
           cols * strip_ld() * sizeof(T);
  }
};

enum class Entries : std::uint8_t { kBelow, kAbove, kAll };

/// Starts to copy some of A's entries, as the pass sees them.
template <Entries Which, class T>
__device__ void fetch_entries(Layout<T> layout, const device::Matrix<const T>& A, TrianglePass pass) {
  if (!pass.exists) return;
  const auto copy = transposed_if(
      pass.transposed, device::column_major(layout.triangles(), A.rows, A.rows, layout.triangles_ld()));
  const bool stored_below = (Which == Entries::kBelow) != pass.transposed;
  for (int row = thread_index(); row < A.rows; row += device::Block::size()) {
#pragma unroll 4
    for (int col = 0; col < A.rows; ++col) {
      if (Which == Entries::kAll || (stored_below ? col < row : col > row))
        fetch_entry(A(row, col), copy(row, col));
    }
  }
}

template <class T>
__device__ void fetch_triangles(Layout<T> layout, const BatchedSolve<T>& solve,
                                const device::Matrix<const T>& A) {
  if (solve.lower.exists && solve.upper.exists && solve.lower.transposed == solve.upper.transposed)
    return fetch_entries<Entries::kAll>(layout, A, solve.lower);
  fetch_entries<Entries::kBelow>(layout, A, solve.lower);
  fetch_entries<Entries::kAbove>(layout, A, solve.upper);
}

/// Column `col` of the identity, after the swaps if there are any.
template <class T>
__device__ void write_unit_column(const magma_int_t* pivots, int order, int col, T* x) {
#pragma unroll 4
  for (int k = 0; k < order; ++k) {
    x[k] = {};
    if (pivots != nullptr) col = device::after_swap(col, k, static_cast<int>(pivots[k]) - 1);
  }
  x[col] = from_real<T>(1);
}

template <class T>
__device__ void find_divisors(Layout<T> layout, const BatchedSolve<T>& solve,
                              const device::Matrix<const T>& A) {
  const auto divides = [](TrianglePass pass) { return pass.exists && !pass.unit_diagonal; };
  for (int k = thread_index(); k < A.rows; k += device::Block::size()) {
    const auto by_diagonal =
        divides(solve.lower) || divides(solve.upper) ? Divisor<T>::of(A(k, k)) : Divisor<T>::one();
    layout.divisors(true)[k] = divides(solve.lower) ? by_diagonal : Divisor<T>::one();
    layout.divisors(false)[k] = divides(solve.upper) ? by_diagonal : Divisor<T>::one();
  }
}

/// One thread's substitution in its column x. The last band may reach past the order, into rows that hold
/// anything and are never used.
template <bool Lower, class T>
__device__ void substitute_column(Layout<T> layout, TrianglePass pass, int order, T* x) {
  constexpr int kRows = kBand<T>;
  if (!pass.exists) return;
  const int bands = (order + kRows - 1) / kRows;
#pragma unroll 1
  for (int turn = 0; turn < bands; ++turn) {
    const int top = (Lower ? turn : bands - 1 - turn) * kRows;
    Band<T> sums{};
    // Conjugating x instead of the triangle gives the conjugate of the same result.
    const auto add_column = [&](int k, T solved) {
      const auto band =
          *reinterpret_cast<const Band<T>*>(layout.triangles() + top + k * layout.triangles_ld());
#pragma unroll
      for (int i = 0; i < kRows; ++i)
        sums.entries[i] = multiply_add(band.entries[i], solved, sums.entries[i]);
    };
#pragma unroll 4
    for (int k = Lower ? 0 : top + kRows; k < (Lower ? top : order); ++k)
      add_column(k, conj_if(pass.conjugated, x[k]));

    // The stores come last, so that no load waits for them.
    Band<T> solved;
#pragma unroll
    for (int step = 0; step < kRows; ++step) {
      const int i = Lower ? step : kRows - 1 - step;
      const int k = top + i;
      solved.entries[i] = layout.divisors(Lower)[k](conj_if(pass.conjugated, x[k]) - sums.entries[i]);
      if (Lower || k < order) add_column(k, solved.entries[i]);
    }
#pragma unroll
    for (int i = 0; i < kRows; ++i) x[top + i] = conj_if(pass.conjugated, solved.entries[i]);
  }
}

template <class T>
__global__ void __launch_bounds__(kMostColumns, 16)
    columns_kernel(const __grid_constant__ BatchedSolve<T> solve, SizeClass sizes, Layout<T> layout,
                   int strips, int width) {
  for_each_member(solve.A, sizes, strips, [&](int member, int strip) {
    const auto A = member_of(solve.A, member);
    const auto sides = sides_of(solve, member);
    const magma_int_t* const pivots = pivots_of(solve.pivots, member);
    const int first_col = strip * width;
    if (A.rows == 0 || first_col >= sides.cols) return;

    const auto B = sides.block(0, first_col, A.rows, min(width, sides.cols - first_col));
    const auto X = device::column_major(layout.strip(), B.rows, B.cols, layout.strip_ld());
    if (solve.start != Start::kIdentity) start_strip(solve, B, X, first_col);
    if (pivots != nullptr) {
      for (int k = thread_index(); k < A.rows; k += device::Block::size())
        fetch_entry(pivots[k], layout.pivots()[k]);
    }
    fetch_triangles(layout, solve, A);
    find_divisors(layout, solve, A);
    if (strip == 0) report_singular(solve, member);
    finish_copies();
    __syncthreads();

    if (thread_index() < X.cols) {
      const auto x = device::column(X.at(0, thread_index()), X.rows);
      if (solve.start == Start::kIdentity) {
        write_unit_column(pivots == nullptr ? nullptr : layout.pivots(), X.rows, first_col + thread_index(),
                          x.data);
      } else if (solve.swaps == RowSwaps::kFirst) {
        device::laswp(device::Thread{}, layout.pivots(), x);
      }
      substitute_column<true>(layout, solve.lower, X.rows, x.data);
      substitute_column<false>(layout, solve.upper, X.rows, x.data);
      if (solve.swaps == RowSwaps::kUndoneLast) device::laswp(device::Thread{}, layout.pivots(), x, true);
    }
    __syncthreads();
    store_strip(B, X);
  });
}

}  // namespace

template <Scalar T>
bool solve_by_columns(CudaQueue& queue, SizeClass sizes, const BatchedSolve<T>& solve) {
  using D = DeviceScalar<T>;
  const BatchTuning tuned = tuning<T>().batch;
  // A thread takes as long for its column however few of them there are.
  const Index longest = std::min(tuned.column_solve_order, tuned.column_solve_base + solve.columns());
  if (sizes.up_to > std::max<Index>(kLargestSmallOrder, longest)) return false;
  const Layout<D> layout{narrow(round_up(sizes.up_to, kBand<D>))};
  const int strips = ceil_div(solve.columns(), solve.transposed_sides ? kWarpSize : kMostColumns);
  const int width = ceil_div(solve.columns(), strips);
  if (layout.bytes(width) > shared_bytes_per_block(queue)) return false;
  // A second warp also helps to move rows.
  const int warps = std::max(width, sizes.up_to) > kWarpSize ? 2 : 1;
  launch<columns_kernel<D>>(queue, member_grid(queue, solve.A, strips, warps, layout.bytes(width)),
                            for_kernel(solve), sizes, layout, strips, width);
  return true;
}

#define GABBRO_INSTANTIATE(T) template bool solve_by_columns(CudaQueue&, SizeClass, const BatchedSolve<T>&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
