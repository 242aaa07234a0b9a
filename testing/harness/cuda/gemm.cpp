#include <cublas_v2.h>
#include <magma_v2.h>

#include <array>
#include <stdexcept>
#include <string>

#include "testing/harness/gpu.hpp"

namespace gabbro::testing {

void multiply_on_gpu(const View& a, const View& b, const View& c, magma_queue* queue) {
  // A real routine reads only the first half of a complex scalar.
  alignas(16) std::array<float, 2> single_one{1, 0};
  alignas(16) std::array<double, 2> double_one{1, 0};
  alignas(16) std::array<double, 2> zero{0, 0};
  const AnyPointer one =
      is_single(c.precision) ? AnyPointer{single_one.data()} : AnyPointer{double_one.data()};
  const cublasStatus_t status =
      call_for(c.precision, cublasSgemm, cublasDgemm, cublasCgemm, cublasZgemm,
               magma_queue_get_cublas_handle(queue), CUBLAS_OP_N, CUBLAS_OP_T, c.rows, c.cols, a.cols, one,
               a.data, a.ld, b.data, b.ld, AnyPointer{zero.data()}, c.data, c.ld);
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(status));
}

}  // namespace gabbro::testing
