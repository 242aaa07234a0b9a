#pragma once

// The library's types as cuBLAS takes them.

#include <cublas_v2.h>

#include "core/view.hpp"

namespace gabbro {

inline cublasOperation_t cublas(Transposition op) {
  if (op == Transposition::kNone) return CUBLAS_OP_N;
  return op == Transposition::kTranspose ? CUBLAS_OP_T : CUBLAS_OP_C;
}

inline cublasFillMode_t cublas(Triangle triangle) {
  return triangle == Triangle::kLower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

template <class T>
auto* cublas(T* data) {
  using Vendor =
      decltype(by_precision<std::remove_const_t<T>>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Vendor, Vendor>*>(data);
}

}  // namespace gabbro
