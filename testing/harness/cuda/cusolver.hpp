/// What the programs that time cuSOLVER share.
#pragma once

#include <cusolverDn.h>

#include <stdexcept>
#include <string>

#include "testing/matrices/precision.hpp"

namespace gabbro::testing {

/// The four routines for `call_for`.
#define GABBRO_CUSOLVER(name) cusolverDnS##name, cusolverDnD##name, cusolverDnC##name, cusolverDnZ##name

inline void require(int status) {
  if (status != 0)
    throw std::runtime_error("cuBLAS or cuSOLVER failed with status " + std::to_string(status));
}

inline cudaDataType data_type(Precision precision) {
  if (is_complex(precision)) return is_single(precision) ? CUDA_C_32F : CUDA_C_64F;
  return is_single(precision) ? CUDA_R_32F : CUDA_R_64F;
}

}  // namespace gabbro::testing
