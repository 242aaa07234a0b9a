/// Cholesky factorisation of each matrix of a batch, and the solves that use it. Only the `uplo` triangle is
/// read or written. magma_batched.h describes the forms.
#ifndef GABBRO_FAMILIES_BATCHED_CHOLESKY_H
#define GABBRO_FAMILIES_BATCHED_CHOLESKY_H

#include "../../magma_types.h"

#define GABBRO_DECLARE_BATCHED_CHOLESKY(p, T)                                                              \
  /* A = L L^H or A = U^H U. */                                                                            \
  GABBRO_API magma_int_t magma_##p##potrf_batched(magma_uplo_t uplo, magma_int_t n, T** dA_array,          \
                                                  magma_int_t ldda, magma_int_t* info_array,               \
                                                  magma_int_t batchCount, magma_queue_t queue);            \
  GABBRO_API magma_int_t magma_##p##potrf_batched_strided(                                                 \
      magma_uplo_t uplo, magma_int_t n, T* dA, magma_int_t ldda, int64_t strideA, magma_int_t* info_array, \
      magma_int_t batchCount, magma_queue_t queue);                                                        \
  GABBRO_API magma_int_t magma_##p##potrf_vbatched(magma_uplo_t uplo, magma_int_t* n, T** dA_array,        \
                                                   magma_int_t* ldda, magma_int_t* info_array,             \
                                                   magma_int_t batchCount, magma_queue_t queue);           \
  GABBRO_API magma_int_t magma_##p##potrf_vbatched_max_nocheck(                                            \
      magma_uplo_t uplo, magma_int_t* n, T** dA_array, magma_int_t* ldda, magma_int_t* info_array,         \
      magma_int_t batchCount, magma_int_t max_n, magma_queue_t queue);                                     \
                                                                                                           \
  /* Overwrites B with the solution of A X = B, given A's factor. */                                       \
  GABBRO_API magma_int_t magma_##p##potrs_batched(                                                         \
      magma_uplo_t uplo, magma_int_t n, magma_int_t nrhs, T** dA_array, magma_int_t ldda, T** dB_array,    \
      magma_int_t lddb, magma_int_t batchCount, magma_queue_t queue);                                      \
  GABBRO_API magma_int_t magma_##p##potrs_batched_strided(                                                 \
      magma_uplo_t uplo, magma_int_t n, magma_int_t nrhs, const T* dA, magma_int_t ldda, int64_t strideA,  \
      T* dB, magma_int_t lddb, int64_t strideB, magma_int_t batchCount, magma_queue_t queue);              \
  GABBRO_API magma_int_t magma_##p##potrs_vbatched(                                                        \
      magma_uplo_t uplo, magma_int_t* n, magma_int_t* nrhs, T** dA_array, magma_int_t* ldda, T** dB_array, \
      magma_int_t* lddb, magma_int_t batchCount, magma_queue_t queue);                                     \
  GABBRO_API magma_int_t magma_##p##potrs_vbatched_max_nocheck(                                            \
      magma_uplo_t uplo, magma_int_t* n, magma_int_t* nrhs, T** dA_array, magma_int_t* ldda, T** dB_array, \
      magma_int_t* lddb, magma_int_t batchCount, magma_int_t max_n, magma_int_t max_nrhs,                  \
      magma_queue_t queue);                                                                                \
                                                                                                           \
  /* Overwrites A with its factor and B with the solution of A X = B, even where A is indefinite. */       \
  GABBRO_API magma_int_t magma_##p##posv_batched(                                                          \
      magma_uplo_t uplo, magma_int_t n, magma_int_t nrhs, T** dA_array, magma_int_t ldda, T** dB_array,    \
      magma_int_t lddb, magma_int_t* info_array, magma_int_t batchCount, magma_queue_t queue);             \
  GABBRO_API magma_int_t magma_##p##posv_batched_strided(                                                  \
      magma_uplo_t uplo, magma_int_t n, magma_int_t nrhs, T* dA, magma_int_t ldda, int64_t strideA, T* dB, \
      magma_int_t lddb, int64_t strideB, magma_int_t* info_array, magma_int_t batchCount,                  \
      magma_queue_t queue);                                                                                \
  GABBRO_API magma_int_t magma_##p##posv_vbatched(                                                         \
      magma_uplo_t uplo, magma_int_t* n, magma_int_t* nrhs, T** dA_array, magma_int_t* ldda, T** dB_array, \
      magma_int_t* lddb, magma_int_t* info_array, magma_int_t batchCount, magma_queue_t queue);            \
  GABBRO_API magma_int_t magma_##p##posv_vbatched_max_nocheck(                                             \
      magma_uplo_t uplo, magma_int_t* n, magma_int_t* nrhs, T** dA_array, magma_int_t* ldda, T** dB_array, \
      magma_int_t* lddb, magma_int_t* info_array, magma_int_t batchCount, magma_int_t max_n,               \
      magma_int_t max_nrhs, magma_queue_t queue);

#endif
