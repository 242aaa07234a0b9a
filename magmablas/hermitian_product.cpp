#include "magmablas/hermitian_product.hpp"

#include "magma_config.h"
#include "runtime/host_queue.hpp"

namespace gabbro {

template <Scalar T>
void multiply_hermitian(Queue& queue, const HermitianPart<T>& A, const T* x, MatrixView<T> y, T* room) {
#ifdef MAGMA_HAVE_CUDA
  if (backend().kind() == BackendKind::kCuda) return cuda::multiply_hermitian(queue, A, x, y, room);
#endif
  host_queue(queue, {A.entries.data(), x, y.data(), room}).enqueue([=] {
    std::fill_n(y.data(), y.rows(), T{});
    for (Index j = 0; j < A.entries.cols(); ++j) {
      const Index col = A.cols[j];
      const Index diagonal = A.rows.below(col);
      const Range strict = A.triangle == Triangle::kLower ? Range{A.rows.below(col + 1), A.entries.rows()}
                                                          : Range{0, diagonal};
      T sum = A.rows.holds(col) ? std::real(A.entries(diagonal, j)) * x[col] : T{};
      for (Index i = strict.begin; i < strict.end; ++i) {
        const Index row = A.rows[i];
        y(row, 0) += A.entries(i, j) * x[col];
        sum += conjugate(A.entries(i, j)) * x[row];
      }
      y(col, 0) += sum;
    }
  });
}

#define GABBRO_INSTANTIATE(T) \
  template void multiply_hermitian<T>(Queue&, const HermitianPart<T>&, const T*, MatrixView<T>, T*);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
