// Two kernels: one runs any column step, and one forms residuals. Neither uses atomics, so every run gives
// the same bits.

#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/strided.cuh"
#include "magmablas/refinement_operations.hpp"
#include "magmablas/row_sum.hpp"

namespace gabbro {
namespace cuda {
namespace {

using steps::RowSum;

constexpr int kRefineThreads = 512;
constexpr int kRefineWarps = kRefineThreads / kWarpSize;

struct ThreadBlock {
  using Sum = double;

  template <class Read, class Use>
  __device__ static void each(Index begin, Index end, Read read, Use use) {
    constexpr int kInFlight = 4;
    for (Index first = begin + thread_index(); first < end; first += kInFlight * kRefineThreads) {
      // Past the end it reads its first index again, which keeps branches from parting the loads.
      decltype(read(first)) values[kInFlight];
#pragma unroll
      for (int k = 0; k < kInFlight; ++k)
        values[k] = read(first + k * kRefineThreads < end ? first + k * kRefineThreads : first);
#pragma unroll
      for (int k = 0; k < kInFlight; ++k) {
        if (first + k * kRefineThreads < end) use(first + k * kRefineThreads, values[k]);
      }
    }
  }

  __device__ static double sum(double x) {
    return reduce(x, [](double a, double b) { return a + b; });
  }
  __device__ static double largest(double x) {
    return reduce(x, [](double a, double b) { return steps::larger(a, b); });
  }
  __device__ static bool leads() { return thread_index() == 0; }

  template <class Join>
  __device__ static double reduce(double x, Join join) {
    __shared__ double of_warp[kRefineWarps];
    for (int reach = kWarpSize / 2; reach > 0; reach /= 2) x = join(x, from_lane(x, lane_index() ^ reach));
    if (lane_index() == 0) of_warp[warp_index()] = x;
    __syncthreads();
    x = of_warp[lane_index() % kRefineWarps];
    __syncthreads();
    for (int reach = kRefineWarps / 2; reach > 0; reach /= 2) x = join(x, from_lane(x, lane_index() ^ reach));
    return x;
  }
};

template <class Step>
__global__ void __launch_bounds__(kRefineThreads, 2) step_kernel(const __grid_constant__ Step step) {
  step(ThreadBlock{}, block_index());
}

void run_step(CudaQueue& queue, const steps::Step& step, Index columns) {
  std::visit([&]<class Step>(
                 const Step& body) { launch<step_kernel<Step>>(queue, {columns, kRefineThreads}, body); },
             step);
}

/// A block of the residual kernel owns this many rows, and deals each row's columns to kStripParts threads.
constexpr int kStripRows = kWarpSize;
constexpr int kStripParts = kRefineThreads / kStripRows;

template <class T>
struct Residual {
  Strided<const T> A;
  /// The adjoint, for the entries above a Hermitian matrix's diagonal.
  Strided<const T> mirror;
  bool hermitian;
  Strided<const T> X;
  Strided<const T> B;
  Strided<T> R;
  Strided<RealPart<T>> bounds;
};

enum class Reach : std::uint8_t { kWholeRow, kLeftOfDiagonal, kRightOfDiagonal };

/// The strip of A from row `top`, times the first kCols columns of X. Warp c gets the sums of column c, a row
/// in each lane.
template <int kCols, class T>
__device__ RowSum<T> multiply_strip(const Strided<const T>& A, const Strided<const T>& X, int top,
                                    Reach reach) {
  constexpr int kInFlight = 64 / sizeof(T);
  // Neighbouring threads read neighbouring memory, whichever way A lies.
  const int local_row = A.is_column_major() ? thread_index() % kStripRows : thread_index() / kStripParts;
  const int part = A.is_column_major() ? thread_index() / kStripRows : thread_index() % kStripParts;
  const int row = min(top + local_row, A.rows - 1);
  const int begin = reach == Reach::kRightOfDiagonal ? row + 1 : 0;
  const int end = reach == Reach::kLeftOfDiagonal ? row : A.cols;

  RowSum<T> sums[kCols] = {};
  for (int first = (reach == Reach::kRightOfDiagonal ? top : 0) + part; first < end;
       first += kInFlight * kStripParts) {
    T entries[kInFlight];
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) {
      const int col = first + k * kStripParts;
      entries[k] = T{};
      if (col >= begin && col < end) entries[k] = A(row, col);
    }
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) {
      const T entry = conj_if(A.conjugated, entries[k]);
      const T* const x = X.data + min(first + k * kStripParts, A.cols - 1);
#pragma unroll
      for (int c = 0; c < kCols; ++c)
        sums[c].add_product(entry, x[(c == 0 ? 0 : min(c, X.cols - 1)) * X.col_stride]);
    }
  }

  __shared__ RowSum<T> of_part[kStripParts][kStripRows + 1];
  RowSum<T> total{};
#pragma unroll
  for (int c = 0; c < kCols; ++c) {
    of_part[part][local_row] = sums[c];
    __syncthreads();
    if (warp_index() == c) {
      for (int p = 0; p < kStripParts; ++p) total = total + of_part[p][lane_index()];
    }
    __syncthreads();
  }
  return total;
}

template <int kCols, class T>
__global__ void __launch_bounds__(kRefineThreads, kCols == 1 ? 2 : 1)
    residual_kernel(const __grid_constant__ Residual<T> task, int strips) {
  const int top = block_index() % strips * kStripRows;
  const int left = block_index() / strips * kCols;
  const Strided<const T> X = task.X.from(0, left);
  RowSum<T> sum =
      multiply_strip<kCols>(task.A, X, top, task.hermitian ? Reach::kLeftOfDiagonal : Reach::kWholeRow);
  if (task.hermitian) sum = sum + multiply_strip<kCols>(task.mirror, X, top, Reach::kRightOfDiagonal);

  const int row = top + lane_index();
  const int col = left + warp_index();
  if (warp_index() >= kCols || !task.R.contains(row, col)) return;
  if (task.hermitian) sum.add_product(from_real<T>(real(task.A(row, row))), task.X(row, col));
  task.R(row, col) = task.B.rows == 0 ? -sum.value : task.B(row, col) - sum.value;
  task.bounds(row, col) = sum.bound;
}

template <int kCols, class T>
void launch_residual(CudaQueue& queue, const Residual<T>& task) {
  const int strips = ceil_div(task.R.rows, kStripRows);
  launch<residual_kernel<kCols, T>>(queue, {Index{strips} * ceil_div(task.R.cols, kCols), kRefineThreads},
                                    task, strips);
}

template <Scalar T>
class CudaRefinementOperations final : public RefinementOperations<T> {
 public:
  void residual(Queue& queue, SystemMatrix<T> A, ConstView<T> X, ConstView<T> B, MatrixView<T> R,
                MatrixView<Real<T>> bounds) const override {
    const Residual<DeviceScalar<T>> task{
        strided(A.entries), strided(adjoint(A.entries)), A.hermitian, strided(X), strided(B), strided(R),
        strided(bounds)};
    if (X.cols() == 1) {
      launch_residual<1>(cuda_queue(queue), task);
    } else {
      launch_residual<ComplexScalar<T> ? 4 : 8>(cuda_queue(queue), task);
    }
  }

  void run(Queue& queue, const steps::Step& step, Index columns) const override {
    run_step(cuda_queue(queue), step, columns);
  }
};

}  // namespace
}  // namespace cuda

template <Scalar T>
const RefinementOperations<T>& cuda_refinement_operations() {
  static const auto* const instance = new cuda::CudaRefinementOperations<T>;
  return *instance;
}

#define GABBRO_INSTANTIATE(T) template const RefinementOperations<T>& cuda_refinement_operations<T>();
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
