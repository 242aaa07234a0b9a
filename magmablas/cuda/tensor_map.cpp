#include "magmablas/cuda/tensor_map.hpp"

#include <array>

#include "core/error.hpp"
#include "runtime/cuda_queue.hpp"

namespace gabbro::cuda {
namespace {

/// Looked up, not linked, so that the library loads where there is no driver.
auto* encoder() {
  static auto* const encode = [] {
    void* entry = nullptr;
#if CUDART_VERSION >= 12050
    check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &entry, 12000, cudaEnableDefault,
                                           nullptr));
#else
    check(cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &entry, cudaEnableDefault, nullptr));
#endif
    if (entry == nullptr)
      throw Error(MAGMA_ERR_NOT_SUPPORTED, "the CUDA driver lacks cuTensorMapEncodeTiled");
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(entry);
  }();
  return encode;
}

}  // namespace

template <Scalar T>
CUtensorMap tensor_map(ConstView<T> A, int box_rows, int box_cols) {
  constexpr int kParts = ComplexScalar<T> ? 2 : 1;
  // A copy's coordinates are signed 32-bit numbers.
  const std::array shape{static_cast<cuuint64_t>(narrow(A.rows() * kParts)),
                         static_cast<cuuint64_t>(A.cols())};
  const cuuint64_t column_bytes = static_cast<cuuint64_t>(A.ld()) * sizeof(T);
  const std::array box{static_cast<cuuint32_t>(box_rows * kParts), static_cast<cuuint32_t>(box_cols)};
  const std::array<cuuint32_t, 2> steps{1, 1};
  CUtensorMap map;
  const CUresult status = encoder()(
      &map, sizeof(Real<T>) == 8 ? CU_TENSOR_MAP_DATA_TYPE_FLOAT64 : CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2,
      const_cast<T*>(A.data()), shape.data(), &column_bytes, box.data(), steps.data(),
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS)
    throw Error(MAGMA_ERR_UNKNOWN, "cuTensorMapEncodeTiled gave " + std::to_string(status));
  return map;
}

#define GABBRO_INSTANTIATE(T) template CUtensorMap tensor_map<T>(ConstView<T>, int, int);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
