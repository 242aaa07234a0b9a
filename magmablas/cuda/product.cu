// The trailing update on Hopper's FP64 tensor cores: C -= A * B^H, for a C of any alignment and for
// trapezoids. The copy engine feeds a ring of stages in shared memory, and the warps never meet at a block
// barrier while they multiply.

#include <climits>

#include "core/tuning.hpp"
#include "magmablas/cuda/barrier.cuh"
#include "magmablas/cuda/kernels.hpp"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/cuda/strided.cuh"
#include "magmablas/cuda/tensor_map.hpp"
#include "magmablas/cuda/tile_order.cuh"
#include "magmablas/cuda/warp_product.cuh"

namespace gabbro::cuda {
namespace {

/// Two blocks share a multiprocessor, so that one's start and end hide behind the other's products. A deep
/// product has little of those, and saves power with one Wide block, which reads a third less from the L2
/// cache. In real arithmetic both leave registers for a block of row swaps.
template <class T, bool Wide>
struct Shape {
  static constexpr int kRows = kIsComplex<T> ? 64 : 128;
  static constexpr int kCols = Wide ? 128 : 64;
  static constexpr int kDepth = 16;
  static constexpr int kStages = kIsComplex<T> ? 3 : Wide ? 6 : 4;
  static constexpr int kRegisters = kIsComplex<T> ? 255 : 208;
  static constexpr int kWarpCols = 32;
  static constexpr int kWarps = 2 * kCols / kWarpCols;
  static constexpr int kThreads = kWarps * kWarpSize;

  using Scalar = T;
  using Warp = TensorWarpProduct<T, kRows / 2, kWarpCols>;
  using TileA = SharedTile<T, kRows, kDepth>;
  using TileB = SharedTile<T, kCols, kDepth>;

  struct Stage {
    alignas(128) TileA a;
    alignas(128) TileB b;
  };
  struct Shared {
    Stage stages[kStages];
    PhaseBarrier filled[kStages];
    PhaseBarrier emptied[kStages];
  };

  __device__ static int warp_row() { return warp_index() % 2 * (kRows / 2); }
  __device__ static int warp_col() { return warp_index() / 2 * kWarpCols; }
};

template <class S>
struct ProductProblem {
  CUtensorMap A;
  CUtensorMap B;
  Strided<typename S::Scalar> C;
  TileOrder<S> order;
  int depth;
};

/// `keeps(row, col)` says which entries to change.
template <class S, class T, class Keeps>
__device__ void subtract_in_memory(const Strided<T>& C, const typename S::Warp& product, Keeps keeps) {
  using Warp = typename S::Warp;
  constexpr int kBatch = 2;
#pragma unroll
  for (int first = 0; first < Warp::kCols; first += kBatch) {
    const auto for_each = [&](auto visit) {
#pragma unroll
      for (int j = 0; j < kBatch; ++j) {
        const int col = S::warp_col() + Warp::col(first + j);
        T* const column = C.data + col * C.col_stride + S::warp_row();
#pragma unroll
        for (int i = 0; i < Warp::kRows; ++i) {
          if (keeps(S::warp_row() + Warp::row(i), col)) visit(column[Warp::row(i)], i, j);
        }
      }
    };
    if constexpr (kIsComplex<T>) {
      T old[kBatch][Warp::kRows];
      for_each([&](const T& entry, int i, int j) { old[j][i] = entry; });
      for_each([&](T& entry, int i, int j) { entry = old[j][i] - product(i, first + j); });
    } else {
      // The L2 cache subtracts, so the warp does not wait for the old value. One term each keeps it
      // repeatable.
      for_each([&](T& entry, int i, int j) {
        asm volatile("red.global.add.f64 [%0], %1;" ::"l"(&entry), "d"(-product(i, first + j)));
      });
    }
  }
}

template <class S>
__global__ void __maxnreg__(S::kRegisters) product_kernel(const __grid_constant__ ProductProblem<S> problem) {
  using T = typename S::Scalar;
  auto& shared = shared_memory<typename S::Shared>();
  const TileOrder<S>& order = problem.order;
  const int2 corner = order.corner(block_index());
  const int row = corner.x;
  const int col = corner.y;
  const bool has_bottom_left = order.in_part(row + S::kRows - 1, col);
  const bool has_top_right = order.in_part(row, col + S::kCols - 1);
  if (!has_bottom_left && !has_top_right) return;

  const int slabs = (problem.depth - 1) / S::kDepth + 1;
  const auto fetch = [&](int slab, int stage) {
    constexpr int kParts = kIsComplex<T> ? 2 : 1;
    shared.filled[stage].arrive_expecting_if(true, sizeof(typename S::TileA) + sizeof(typename S::TileB));
    start_box_copy(shared.stages[stage].a, problem.A, row * kParts, slab * S::kDepth, shared.filled[stage]);
    start_box_copy(shared.stages[stage].b, problem.B, col * kParts, slab * S::kDepth, shared.filled[stage]);
  };
  if (thread_index() == 0) {
    for (int stage = 0; stage < S::kStages; ++stage) {
      shared.filled[stage].initialize(1);
      shared.emptied[stage].initialize(S::kWarps);
    }
    for (int slab = 0; slab < min(slabs, S::kStages); ++slab) fetch(slab, slab);
  }
  __syncthreads();
  const Strided<T> C = problem.C.from(row, col);

  typename S::Warp product;
#pragma unroll 1
  for (unsigned slab = 0; slab < static_cast<unsigned>(slabs); ++slab) {
    const unsigned stage = slab % S::kStages;
    // Released only now that the products have consumed it: an arrival can overtake loads that are in flight,
    // and the copy engine is not ordered after them.
    __syncwarp();
    if (slab > 0 && lane_index() == 0) shared.emptied[(slab - 1) % S::kStages].arrive();
    shared.filled[stage].wait(slab / S::kStages);
    const WarpRows<typename S::TileA> a{shared.stages[stage].a, S::warp_row(), false};
    const WarpRows<typename S::TileB> b{shared.stages[stage].b, S::warp_col(), true};
#pragma unroll
    for (int k = 0; k < S::kDepth; k += kProductStep) product.add(product.read(a, b, k));

    // The warps take turns to refill the stage before this one, which the others have had time to leave.
    if (const unsigned used = slab - 1;
        slab > 0 && used + S::kStages < slabs && thread_index() == slab % S::kWarps * kWarpSize) {
      shared.emptied[used % S::kStages].wait(used / S::kStages);
      GABBRO_HOPPER_ASM("fence.proxy.async.shared::cta;" :: : "memory");
      fetch(used + S::kStages, used % S::kStages);
    }
    if (slab == max(0, slabs - 6)) prefetch_tile<S>(C);
  }

  if (has_bottom_left && has_top_right && C.contains(S::kRows - 1, S::kCols - 1)) {
    subtract_in_memory<S>(C, product, [](int, int) { return true; });
  } else {
    subtract_in_memory<S>(C, product,
                          [&](int i, int j) { return C.contains(i, j) && order.in_part(row + i, col + j); });
  }
}

template <class S, class T>
bool launch_product(CudaQueue& queue, ConstView<T> A, ConstView<T> B, MatrixView<T> C, Part part) {
  if (!can_use_fp64_tensor_cores<product_kernel<S>>(queue)) return false;
  const ProductProblem<S> problem{tensor_map<T>(A, S::TileA::kStride, S::kDepth),
                                  tensor_map<T>(B, S::TileB::kStride, S::kDepth),
                                  strided(C),
                                  {narrow(C.rows()), narrow(C.cols()), part},
                                  narrow(A.cols())};
  launch<product_kernel<S>>(queue, {problem.order.count(), S::kThreads, sizeof(typename S::Shared)}, problem);
  return true;
}

}  // namespace

template <Scalar T>
bool subtract_product(CudaQueue& queue, ConstView<T> A, ConstView<T> B, MatrixView<T> C, Part part) {
  using D = DeviceScalar<T>;
  if (C.is_transposed()) {
    return subtract_product<T>(queue, transposed(B), transposed(A), transposed(C),
                               part == Part::kLower ? Part::kUpper : part);
  }
  B = adjoint(B);
  if (!is_mappable(A) || !is_mappable(B) || A.is_conjugated() || B.is_conjugated()) return false;
  if (ComplexScalar<T> && std::max(A.rows(), B.rows()) > INT_MAX / 2) return false;  // Past the coordinates.
  if constexpr (std::is_same_v<T, double>) {
    if (A.cols() >= tuning<T>().deep_product) return launch_product<Shape<D, true>, T>(queue, A, B, C, part);
  }
  if constexpr (kIsDouble<D>) {
    return launch_product<Shape<D, false>, T>(queue, A, B, C, part);
  } else {
    return false;
  }
}

#define GABBRO_INSTANTIATE(T) \
  template bool subtract_product<T>(CudaQueue&, ConstView<T>, ConstView<T>, MatrixView<T>, Part);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
