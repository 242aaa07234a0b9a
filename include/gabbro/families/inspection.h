/// Looking at values: printing, and tests for NaN and infinity.
#ifndef GABBRO_FAMILIES_INSPECTION_H
#define GABBRO_FAMILIES_INSPECTION_H

#include "../../magma_types.h"

#define GABBRO_DECLARE_INSPECTION(p, T)                                                             \
  /* Prints a matrix on standard output as a MATLAB literal. */                                     \
  GABBRO_API void magma_##p##print(magma_int_t m, magma_int_t n, const T* A, magma_int_t lda);      \
  GABBRO_API void magma_##p##print_gpu(magma_int_t m, magma_int_t n, const T* dA, magma_int_t ldda, \
                                       magma_queue_t queue);                                        \
                                                                                                    \
  /* 1 if the real or the imaginary part is NaN, infinite, or either. */                            \
  GABBRO_API int magma_##p##_isnan(T x);                                                            \
  GABBRO_API int magma_##p##_isinf(T x);                                                            \
  GABBRO_API int magma_##p##_isnan_inf(T x);

#endif
