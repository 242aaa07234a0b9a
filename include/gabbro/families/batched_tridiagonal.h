/// A tridiagonal solve for each member of a batch. magma_batched.h describes the forms.
#ifndef GABBRO_FAMILIES_BATCHED_TRIDIAGONAL_H
#define GABBRO_FAMILIES_BATCHED_TRIDIAGONAL_H

#include "../../magma_types.h"

#define GABBRO_DECLARE_BATCHED_TRIDIAGONAL(p, T)                                                         \
  /* Overwrites B with the solution of A X = B, by partial pivoting. A has the n entries of d on its */  \
  /* diagonal, and the n - 1 of dl below and of du above it. All three are overwritten, as by LAPACK. */ \
  GABBRO_API magma_int_t magma_##p##gtsv_batched(                                                        \
      magma_int_t n, magma_int_t nrhs, T** dl_array, T** d_array, T** du_array, T** dB_array,            \
      magma_int_t lddb, magma_int_t* info_array, magma_int_t batchCount, magma_queue_t queue);           \
  GABBRO_API magma_int_t magma_##p##gtsv_batched_strided(                                                \
      magma_int_t n, magma_int_t nrhs, T* dl, T* d, T* du, int64_t strideA, T* dB, magma_int_t lddb,     \
      int64_t strideB, magma_int_t* info_array, magma_int_t batchCount, magma_queue_t queue);

#endif
