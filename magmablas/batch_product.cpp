#include "magmablas/batch_product.hpp"

#include "magma_config.h"
#include "runtime/backend.hpp"
#include "runtime/host_queue.hpp"

namespace gabbro {
namespace {

template <Scalar T>
T entry(const ProductMatrix<const T>& matrix, Index row, Index col) {
  return matrix.conjugated ? conjugate(matrix(row, col)) : matrix(row, col);
}

template <Scalar T>
T sum_of_products(const BatchProduct<T>& product, Index member, Index row, Index col) {
  const Index depth = product.alpha == T{0} ? 0 : product.k[member];
  T sum = 0;
  if (depth == 0) return sum;
  const auto A = product.a.member(member, product.m[member]);
  const auto B = product.b.member(member, depth);
  for (Index k = 0; k < depth; ++k) sum += entry(A, row, k) * entry(B, k, col);
  return sum;
}

template <Scalar T>
void multiply_on_cpu(const BatchProduct<T>& product, Index member) {
  for (Index col = 0; col < product.n[member]; ++col) {
    for (Index row = 0; row < product.m[member]; ++row) {
      if (!product.writes(member, row, col)) continue;
      const auto trimmed = [&](T x) { return product.is_hermitian() && row == col ? T{std::real(x)} : x; };
      T& c = product.c.member(member, product.m[member])(row, col);
      const T scaled_sum = product.alpha * sum_of_products(product, member, row, col);
      c = trimmed(product.beta == T{0} ? scaled_sum : scaled_sum + product.beta * trimmed(c));
    }
  }
}

}  // namespace

template <Scalar T>
void multiply_batch(Queue& queue, const BatchProduct<T>& product) {
#ifdef MAGMA_HAVE_CUDA
  if (backend().kind() == BackendKind::kCuda) {
    if (!cuda::multiply_batch_in_cublas(queue, product)) cuda::multiply_batch(queue, product);
    return;
  }
#endif
  host_queue(queue).enqueue([product] {
    for (Index member = 0; member < product.count; ++member) multiply_on_cpu(product, member);
  });
}

#define GABBRO_INSTANTIATE(T) template void multiply_batch<T>(Queue&, const BatchProduct<T>&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
