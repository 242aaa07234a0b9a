// Matrices on standard output, as MATLAB literals.

#include <cstddef>
#include <cstdio>
#include <vector>

#include "api/runtime_door.hpp"
#include "magma_operators.h"

namespace gabbro {
namespace {

template <class T>
void print_entry(T x) {
  constexpr bool kIsReal = std::is_floating_point_v<T>;
  if (real(x) == 0 && imag(x) == 0) {
    std::printf("   0.%*s", kIsReal ? 4 : 14, "");
  } else if (kIsReal) {
    std::printf(" %8.4f", real(x));
  } else {
    std::printf(" %8.4f+%8.4fi", real(x), imag(x));
  }
}

template <class T>
void print(MatrixView<T> A) {
  std::printf("[\n");
  for (Index row = 0; row < A.rows(); ++row) {
    for (Index col = 0; col < A.cols(); ++col) print_entry(A(row, col));
    std::printf("\n");
  }
  std::printf("];\n");
}

template <class T>
MatrixView<const T> checked_view(Index m, Index n, const T* A, Index ld) {
  require_size(1, "m", m);
  require_size(2, "n", n);
  require_leading_dimension(4, "lda", ld, m);
  return {A, m, n, ld};
}

template <class T>
void print_from_device(Queue& queue, MatrixView<const T> dA) {
  std::vector<T> storage(static_cast<std::size_t>(dA.rows() * dA.cols()));
  const MatrixView<T> A(storage.data(), dA.rows(), dA.cols(), dA.rows());
  queue.copy(dA, A);
  queue.sync();
  print(A);
}

}  // namespace
}  // namespace gabbro

using namespace gabbro;

#define GABBRO_DEFINE_PRINTING(p, T)                                                             \
  void magma_##p##print(magma_int_t m, magma_int_t n, const T* A, magma_int_t lda) {             \
    guarded(__func__, [&] { print(checked_view(m, n, A, lda)); });                               \
  }                                                                                              \
  void magma_##p##print_gpu(magma_int_t m, magma_int_t n, const T* dA, magma_int_t ldda,         \
                            magma_queue_t queue) {                                               \
    on_queue(__func__, queue,                                                                    \
             [&](Queue& reading) { print_from_device(reading, checked_view(m, n, dA, ldda)); }); \
  }

GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_PRINTING)
