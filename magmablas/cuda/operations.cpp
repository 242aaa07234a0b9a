#include "magmablas/operations.hpp"

#include "core/tuning.hpp"
#include "magmablas/blas_forms.hpp"
#include "magmablas/cuda/cublas_types.hpp"
#include "magmablas/cuda/kernels.hpp"
#include "magmablas/cuda/tensor_map.hpp"

namespace gabbro {
namespace {

template <Scalar T>
void gemm(Queue& queue, T product_scale, ConstView<T> A, ConstView<T> B, T old_scale, MatrixView<T> C,
          bool by_three = false) {
  const auto [m, n, k, a, b, c] = gemm_form<T>(A, B, C);
  alignas(16) const T alpha = product_scale;
  alignas(16) const T beta = old_scale;
  check(by_precision<T>(cublasSgemm, cublasDgemm, cublasCgemm, by_three ? cublasZgemm3m : cublasZgemm)(
      cuda_queue(queue).cublas(), cublas(a.op), cublas(b.op), m, n, k, cublas(&alpha), cublas(a.data), a.ld,
      cublas(b.data), b.ld, cublas(&beta), cublas(c.data), c.ld));
}

template <Scalar T>
class CudaOperations final : public Operations<T> {
 public:
  void subtract_product(Queue& queue, ConstView<T> A, ConstView<T> B, MatrixView<T> C) const override {
    if (C.empty() || A.empty()) return;
    if (cuda::subtract_product<T>(cuda_queue(queue), A, B, C, cuda::Part::kWhole)) return;
    if constexpr (std::is_same_v<T, float>) {
      if (cuda::subtract_small_product(cuda_queue(queue), A, B, C)) return;
    }
    gemm<T>(queue, -1, A, B, 1, C);
  }

  void multiply(Queue& queue, ConstView<T> A, ConstView<T> B, MatrixView<T> C) const override {
    if (C.empty()) return;
    // The Gram matrices of a panel and of a block reflector stay with four products.
    const Tuning tuned = tuning<T>();
    const auto [shorter, longer] = std::minmax({C.rows(), C.cols()});
    gemm<T>(queue, 1, A, B, 0, C,
            A.cols() >= tuned.gauss_product_depth && shorter > tuned.qr_panel_width && longer > 2 * shorter);
  }

  void subtract_hermitian_product(Queue& queue, ConstView<T> A, MatrixView<T> C) const override {
    if (C.empty() || A.empty()) return;
    const auto [square, below] = C.all_rows().split_after(C.cols());
    if (cuda::subtract_product<T>(cuda_queue(queue), A, adjoint(A.rows(square)), C, cuda::Part::kLower))
      return;
    // cuBLAS is faster on rectangles than on triangles.
    if (const Index leaf = tuning<T>().triangle_leaf; C.cols() > leaf) {
      const auto [left, right] = C.all_cols().halve(leaf);
      const Range rest{right.begin, C.rows()};
      subtract_hermitian_product(queue, A, C.cols(left));
      subtract_hermitian_product(queue, A.rows(rest), C(rest, right));
      return;
    }
    const auto [triangle, n, k, a, c] = herk_form<T>(A.rows(square), C.rows(square));
    const Real<T> minus_one = -1;
    const Real<T> one = 1;
    check(by_precision<T>(cublasSsyrk, cublasDsyrk, cublasCherk, cublasZherk)(
        cuda_queue(queue).cublas(), cublas(triangle), cublas(a.op), n, k, &minus_one, cublas(a.data), a.ld,
        &one, cublas(c.data), c.ld));
    subtract_product(queue, A.rows(below), adjoint(A.rows(square)), C.rows(below));
  }

  [[nodiscard]] bool multiply_small_triangle(Queue& queue, MatrixView<T> L) const override {
    return cuda::multiply_small_triangle(cuda_queue(queue), L);
  }

  ConstView<T> stage(Queue& queue, ConstView<T> A, MatrixView<T> buffer) const override {
    // In single precision cuBLAS does not mind the alignment, nor in complex the orientation.
    const bool is_fast =
        by_precision<T>(!A.is_transposed(), cuda::is_mappable(A), true, cuda::is_mappable(A));
    if (A.empty() || is_fast) return A;
    const MatrixView<T> copy = staged_form<T>(A, buffer);
    cuda::copy<T>(cuda_queue(queue), copy.is_conjugated() ? conjugated(A) : A, stored(copy));
    return copy;
  }

  void substitute(Queue& queue, TriangularView<T> A, MatrixView<T> B) const override {
    if (B.empty()) return;
    if (cuda::substitute_vectors(cuda_queue(queue), A, B)) return;
    cuda::substitute_tiles(cuda_queue(queue), A, B);
  }

  void swap_rows(Queue& queue, MatrixView<T> A, const int* pivots, Range steps) const override {
    if (!A.empty() && !steps.empty()) cuda::swap_rows(cuda_queue(queue), A, pivots, steps);
  }

  void gather_rows(Queue& queue, ConstView<T> source, const int* rows, MatrixView<T> target) const override {
    if (!target.empty()) cuda::gather_rows<T>(cuda_queue(queue), source, rows, target);
  }

  void copy(Queue& queue, ConstView<T> source, MatrixView<T> target, const int* info) const override {
    if (!target.empty()) cuda::copy<T>(cuda_queue(queue), source, target, info);
  }

  void copy_indices(Queue& queue, ConstView<int> source, MatrixView<int> target) const override {
    // The kernel only moves bits.
    const Index count = source.rows();
    cuda::copy<float>(cuda_queue(queue), {reinterpret_cast<const float*>(source.data()), count, 1, count},
                      {reinterpret_cast<float*>(target.data()), count, 1, count});
  }

  [[nodiscard]] Index lu_panel_width(Queue& queue, Index rows) const override {
    return std::max<Index>(1, cuda::lu_panel_width<T>(cuda_queue(queue), rows));
  }

  void factor_lu_panel(Queue& queue, MatrixView<T> A, PanelOutput output) const override {
    if (A.empty()) return;
    if (cuda::lu_panel_width<T>(cuda_queue(queue), A.rows()) > 0) {
      cuda::factor_lu_panel(cuda_queue(queue), A, output);
    } else {
      cuda::factor_lu_column(cuda_queue(queue), A, output);
    }
  }

  void factor_cholesky_panel(Queue& queue, MatrixView<T> A, PanelOutput output) const override {
    if (!A.empty()) cuda::factor_cholesky_panel(cuda_queue(queue), A, output);
  }

  void rebuild_reflectors(Queue& queue, ConstView<T> L, MatrixView<T> top,
                          Rebuilding<T> output) const override {
    cuda::rebuild_reflectors<T>(cuda_queue(queue), L, top, output);
  }
};

}  // namespace

template <Scalar T>
const Operations<T>& cuda_operations() {
  static const auto* const instance = new CudaOperations<T>;
  return *instance;
}

#define GABBRO_INSTANTIATE(T) template const Operations<T>& cuda_operations<T>();
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
