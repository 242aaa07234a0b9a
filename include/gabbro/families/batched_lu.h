/// LU factorisation of each matrix of a batch, and the solves and inverses that use it.
/// magma_batched.h describes the forms.
#ifndef GABBRO_FAMILIES_BATCHED_LU_H
#define GABBRO_FAMILIES_BATCHED_LU_H

#include "../../magma_types.h"

#define GABBRO_DECLARE_BATCHED_LU(p, T)                                                                      \
  /* P A = L U. */                                                                                           \
  GABBRO_API magma_int_t magma_##p##getrf_batched(                                                           \
      magma_int_t m, magma_int_t n, T** dA_array, magma_int_t ldda, magma_int_t** ipiv_array,                \
      magma_int_t* info_array, magma_int_t batchCount, magma_queue_t queue);                                 \
  GABBRO_API magma_int_t magma_##p##getrf_nopiv_batched(magma_int_t m, magma_int_t n, T** dA_array,          \
                                                        magma_int_t ldda, magma_int_t* info_array,           \
                                                        magma_int_t batchCount, magma_queue_t queue);        \
  GABBRO_API magma_int_t magma_##p##getrf_batched_strided(                                                   \
      magma_int_t m, magma_int_t n, T* dA, magma_int_t ldda, int64_t strideA, magma_int_t* dipiv,            \
      int64_t stride_ipiv, magma_int_t* info_array, magma_int_t batchCount, magma_queue_t queue);            \
  GABBRO_API magma_int_t magma_##p##getrf_nopiv_batched_strided(                                             \
      magma_int_t m, magma_int_t n, T* dA, magma_int_t ldda, int64_t strideA, magma_int_t* info_array,       \
      magma_int_t batchCount, magma_queue_t queue);                                                          \
  GABBRO_API magma_int_t magma_##p##getrf_vbatched(                                                          \
      magma_int_t* m, magma_int_t* n, T** dA_array, magma_int_t* ldda, magma_int_t** ipiv_array,             \
      magma_int_t* info_array, magma_int_t batchCount, magma_queue_t queue);                                 \
  GABBRO_API magma_int_t magma_##p##getrf_nopiv_vbatched(magma_int_t* m, magma_int_t* n, T** dA_array,       \
                                                         magma_int_t* ldda, magma_int_t* info_array,         \
                                                         magma_int_t batchCount, magma_queue_t queue);       \
  /* A negative *lwork asks for the bytes of workspace. */                                                   \
  GABBRO_API magma_int_t magma_##p##getrf_vbatched_max_nocheck_work(                                         \
      magma_int_t* m, magma_int_t* n, magma_int_t max_m, magma_int_t max_n, magma_int_t max_minmn,           \
      magma_int_t max_mxn, T** dA_array, magma_int_t* ldda, magma_int_t** ipiv_array,                        \
      magma_int_t* info_array, void* device_work, magma_int_t* lwork, magma_int_t batchCount,                \
      magma_queue_t queue);                                                                                  \
                                                                                                             \
  /* Overwrites B with the solution of op(A) X = B, given A's factors. info_array is not used. */            \
  GABBRO_API magma_int_t magma_##p##getrs_batched(magma_trans_t trans, magma_int_t n, magma_int_t nrhs,      \
                                                  T** dA_array, magma_int_t ldda, magma_int_t** ipiv_array,  \
                                                  T** dB_array, magma_int_t lddb, magma_int_t batchCount,    \
                                                  magma_queue_t queue);                                      \
  GABBRO_API magma_int_t magma_##p##getrs_nopiv_batched(                                                     \
      magma_trans_t trans, magma_int_t n, magma_int_t nrhs, T** dA_array, magma_int_t ldda, T** dB_array,    \
      magma_int_t lddb, magma_int_t* info_array, magma_int_t batchCount, magma_queue_t queue);               \
  GABBRO_API magma_int_t magma_##p##getrs_batched_strided(                                                   \
      magma_trans_t trans, magma_int_t n, magma_int_t nrhs, const T* dA, magma_int_t ldda, int64_t strideA,  \
      const magma_int_t* dipiv, int64_t stride_ipiv, T* dB, magma_int_t lddb, int64_t strideB,               \
      magma_int_t batchCount, magma_queue_t queue);                                                          \
  GABBRO_API magma_int_t magma_##p##getrs_nopiv_batched_strided(                                             \
      magma_trans_t trans, magma_int_t n, magma_int_t nrhs, const T* dA, magma_int_t ldda, int64_t strideA,  \
      T* dB, magma_int_t lddb, int64_t strideB, magma_int_t batchCount, magma_queue_t queue);                \
  GABBRO_API magma_int_t magma_##p##getrs_vbatched(                                                          \
      magma_trans_t trans, magma_int_t* n, magma_int_t* nrhs, T** dA_array, magma_int_t* ldda,               \
      magma_int_t** ipiv_array, T** dB_array, magma_int_t* lddb, magma_int_t batchCount,                     \
      magma_queue_t queue);                                                                                  \
  GABBRO_API magma_int_t magma_##p##getrs_vbatched_max_nocheck(                                              \
      magma_trans_t trans, magma_int_t* n, magma_int_t* nrhs, T** dA_array, magma_int_t* ldda,               \
      magma_int_t** ipiv_array, T** dB_array, magma_int_t* lddb, magma_int_t batchCount, magma_int_t max_n,  \
      magma_int_t max_nrhs, magma_queue_t queue);                                                            \
                                                                                                             \
  /* Overwrites A with its factors and B with the solution of A X = B, even where A is singular. */          \
  GABBRO_API magma_int_t magma_##p##gesv_batched(                                                            \
      magma_int_t n, magma_int_t nrhs, T** dA_array, magma_int_t ldda, magma_int_t** ipiv_array,             \
      T** dB_array, magma_int_t lddb, magma_int_t* info_array, magma_int_t batchCount, magma_queue_t queue); \
  GABBRO_API magma_int_t magma_##p##gesv_nopiv_batched(                                                      \
      magma_int_t n, magma_int_t nrhs, T** dA_array, magma_int_t ldda, T** dB_array, magma_int_t lddb,       \
      magma_int_t* info_array, magma_int_t batchCount, magma_queue_t queue);                                 \
  GABBRO_API magma_int_t magma_##p##gesv_batched_strided(                                                    \
      magma_int_t n, magma_int_t nrhs, T* dA, magma_int_t ldda, int64_t strideA, magma_int_t* dipiv,         \
      int64_t stride_ipiv, T* dB, magma_int_t lddb, int64_t strideB, magma_int_t* info_array,                \
      magma_int_t batchCount, magma_queue_t queue);                                                          \
  GABBRO_API magma_int_t magma_##p##gesv_nopiv_batched_strided(                                              \
      magma_int_t n, magma_int_t nrhs, T* dA, magma_int_t ldda, int64_t strideA, T* dB, magma_int_t lddb,    \
      int64_t strideB, magma_int_t* info_array, magma_int_t batchCount, magma_queue_t queue);                \
  GABBRO_API magma_int_t magma_##p##gesv_vbatched(magma_int_t* n, magma_int_t* nrhs, T** dA_array,           \
                                                  magma_int_t* ldda, magma_int_t** ipiv_array, T** dB_array, \
                                                  magma_int_t* lddb, magma_int_t* info_array,                \
                                                  magma_int_t batchCount, magma_queue_t queue);              \
  GABBRO_API magma_int_t magma_##p##gesv_vbatched_max_nocheck(                                               \
      magma_int_t* n, magma_int_t* nrhs, T** dA_array, magma_int_t* ldda, magma_int_t** ipiv_array,          \
      T** dB_array, magma_int_t* lddb, magma_int_t* info_array, magma_int_t batchCount, magma_int_t max_n,   \
      magma_int_t max_nrhs, magma_queue_t queue);                                                            \
                                                                                                             \
  /* The inverse, given A's factors, which it keeps. info_array may be NULL. */                              \
  GABBRO_API magma_int_t magma_##p##getri_outofplace_batched(                                                \
      magma_int_t n, T** dA_array, magma_int_t ldda, magma_int_t** ipiv_array, T** dinvA_array,              \
      magma_int_t lddia, magma_int_t* info_array, magma_int_t batchCount, magma_queue_t queue);              \
  GABBRO_API magma_int_t magma_##p##getri_outofplace_batched_strided(                                        \
      magma_int_t n, const T* dA, magma_int_t ldda, int64_t strideA, const magma_int_t* dipiv,               \
      int64_t stride_ipiv, T* dinvA, magma_int_t lddia, int64_t stride_invA, magma_int_t* info_array,        \
      magma_int_t batchCount, magma_queue_t queue);

#endif
