// The texts of the status codes, and the line that reports one.

#include <magma_v2.h>

#include <cstdio>

const char* magma_strerror(magma_int_t status) {
  if (status > 0) return "numerical failure, such as a singular matrix";
  if (status < 0 && status > MAGMA_ERR) return "invalid argument";
  switch (status) {
      // clang-format off
    case MAGMA_SUCCESS:              return "success";
    case MAGMA_ERR:                  return "the call failed";
    case MAGMA_ERR_NOT_INITIALIZED:  return "the library is not initialised";
    case MAGMA_ERR_REINITIALIZED:    return "the library is already initialised";
    case MAGMA_ERR_NOT_SUPPORTED:    return "not supported";
    case MAGMA_ERR_ILLEGAL_VALUE:    return "illegal value";
    case MAGMA_ERR_NOT_FOUND:        return "not found";
    case MAGMA_ERR_ALLOCATION:       return "an allocation failed";
    case MAGMA_ERR_INTERNAL_LIMIT:   return "past a limit of the library";
    case MAGMA_ERR_UNALLOCATED:      return "memory is not allocated";
    case MAGMA_ERR_FILESYSTEM:       return "a file cannot be read or written";
    case MAGMA_ERR_UNEXPECTED:       return "unexpected failure";
    case MAGMA_ERR_SEQUENCE_FLUSHED: return "the sequence was flushed";
    case MAGMA_ERR_HOST_ALLOC:       return "out of host memory";
    case MAGMA_ERR_DEVICE_ALLOC:     return "out of device memory";
    case MAGMA_ERR_CUDASTREAM:       return "a CUDA stream failed";
    case MAGMA_ERR_INVALID_PTR:      return "invalid pointer";
    case MAGMA_ERR_UNKNOWN:          return "failure of the device or its driver";
    case MAGMA_ERR_NOT_IMPLEMENTED:  return "not implemented";
    case MAGMA_ERR_NAN:              return "a value is NaN";
    default:                         return "unknown status code";
      // clang-format on
  }
}

void magma_xerbla(const char* name, magma_int_t neg_info) {
  const long long info = -static_cast<long long>(neg_info);
  if (neg_info < 0) {
    std::fprintf(stderr, "gabbro: %s: numerical failure (info = %lld)\n", name, info);
  } else if (neg_info > 0 && info > MAGMA_ERR) {
    std::fprintf(stderr, "gabbro: %s: argument %lld has an illegal value (info = %lld)\n", name, -info, info);
  } else {
    std::fprintf(stderr, "gabbro: %s: %s (info = %lld)\n", name, magma_strerror(-neg_info), info);
  }
}
