#include "magmablas/batch_product.hpp"
#include "magmablas/cuda/cublas_types.hpp"
#include "magmablas/cuda/handle_loan.hpp"
#include "runtime/cuda_queue.hpp"

namespace gabbro::cuda {
namespace {

/// Up to these sizes our kernels are as fast, and need no handle.
constexpr int kLargestOwnGemm = 8;
constexpr int kLargestOwnGemv = 16;

template <Scalar T>
bool cublas_has(const BatchProduct<T>& product) {
  if (product.is_hermitian() || !product.m.is_uniform() || product.k.largest == 0 || product.alpha == T{0})
    return false;
  return product.b.ld.largest > 0 && product.c.ld.largest > 0 &&
         std::max({product.m.largest, product.n.largest, product.k.largest}) >
             (product.n.largest == 1 ? kLargestOwnGemv : kLargestOwnGemm);
}

/// A borrowed handle is its owner's to set, so one that rounds to TF32 or has moved on is passed over.
bool handle_serves(CudaQueue& queue) {
  if (&queue == &backend().default_queue()) return false;        // Threads share it.
  if (!queue.has_cublas() && queue.is_captured()) return false;  // Making one allocates.
  return HandleSettings::of(queue.cublas()) == HandleSettings::ours(queue);
}

template <class T>
auto* cublas_array(const ProductOperand<T>& operand) {
  return operand.data.template as<std::remove_pointer_t<decltype(cublas(operand.data.base))>>().pointers;
}

/// gemm and gemv take the same arguments after those of their `shape`.
template <Scalar T>
void call_cublas(auto with_arrays, auto with_strides, cublasHandle_t handle, const BatchProduct<T>& product,
                 auto... shape) {
  alignas(16) const T alpha = product.alpha;
  alignas(16) const T beta = product.beta;
  const auto &a = product.a, &b = product.b;
  const auto& c = product.c;
  if (c.data.pointers != nullptr) {
    check(with_arrays(handle, shape..., cublas(&alpha), cublas_array(a), a.ld.largest, cublas_array(b),
                      b.ld.largest, cublas(&beta), cublas_array(c), c.ld.largest, product.count));
  } else {
    check(with_strides(handle, shape..., cublas(&alpha), cublas(a.data.base), a.ld.largest, a.data.stride,
                       cublas(b.data.base), b.ld.largest, b.data.stride, cublas(&beta), cublas(c.data.base),
                       c.ld.largest, c.data.stride, product.count));
  }
}

}  // namespace

#define GABBRO_TYPED_CUBLAS(name) by_precision<T>(cublasS##name, cublasD##name, cublasC##name, cublasZ##name)

template <Scalar T>
bool multiply_batch_in_cublas(Queue& queue, const BatchProduct<T>& product) {
  if (!cublas_has(product) || !handle_serves(cuda_queue(queue))) return false;
  cublasHandle_t handle = cuda_queue(queue).cublas();
  const int m = product.m.largest;
  const int k = product.k.largest;
  if (product.kind == ProductKind::kVector) {
    const bool plain = product.a.op == Transposition::kNone;
    call_cublas<T>(GABBRO_TYPED_CUBLAS(gemvBatched), GABBRO_TYPED_CUBLAS(gemvStridedBatched), handle, product,
                   cublas(product.a.op), plain ? m : k, plain ? k : m);
  } else {
    call_cublas<T>(GABBRO_TYPED_CUBLAS(gemmBatched), GABBRO_TYPED_CUBLAS(gemmStridedBatched), handle, product,
                   cublas(product.a.op), cublas(product.b.op), m, product.n.largest, k);
  }
  return true;
}

#define GABBRO_INSTANTIATE(T) template bool multiply_batch_in_cublas<T>(Queue&, const BatchProduct<T>&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
