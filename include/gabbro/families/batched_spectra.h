/// Eigenvalues and singular values of each matrix of a batch. The arguments that LAPACK has mean what they do
/// there, and magma_batched.h describes the forms. Larger matrices than these give MAGMA_ERR_NOT_SUPPORTED.
#ifndef GABBRO_FAMILIES_BATCHED_SPECTRA_H
#define GABBRO_FAMILIES_BATCHED_SPECTRA_H

#include "../../magma_types.h"

#define GABBRO_HEEV_BATCHED_MAX_N 96
#define GABBRO_HEGV_BATCHED_MAX_N 64
/// The most for m * n, and for the entries of U and of VT.
#define GABBRO_GESVD_BATCHED_MAX_ENTRIES 4096

#define GABBRO_DECLARE_BATCHED_SPECTRA(p, he, T, R)                                                          \
  /* W gets the eigenvalues, ascending. With MagmaVec the eigenvectors overwrite A; else A is only read. */  \
  GABBRO_API magma_int_t magma_##p##he##ev_batched(                                                          \
      magma_vec_t jobz, magma_uplo_t uplo, magma_int_t n, T** dA_array, magma_int_t ldda, R** dW_array,      \
      magma_int_t* info_array, magma_int_t batchCount, magma_queue_t queue);                                 \
  GABBRO_API magma_int_t magma_##p##he##ev_batched_strided(                                                  \
      magma_vec_t jobz, magma_uplo_t uplo, magma_int_t n, T* dA, magma_int_t ldda, int64_t strideA, R* dW,   \
      int64_t strideW, magma_int_t* info_array, magma_int_t batchCount, magma_queue_t queue);                \
                                                                                                             \
  /* The same for A x = w B x, A B x = w x or B A x = w x, by itype. B's Cholesky factor overwrites it. */   \
  GABBRO_API magma_int_t magma_##p##he##gv_batched(                                                          \
      magma_int_t itype, magma_vec_t jobz, magma_uplo_t uplo, magma_int_t n, T** dA_array, magma_int_t ldda, \
      T** dB_array, magma_int_t lddb, R** dW_array, magma_int_t* info_array, magma_int_t batchCount,         \
      magma_queue_t queue);                                                                                  \
  GABBRO_API magma_int_t magma_##p##he##gv_batched_strided(                                                  \
      magma_int_t itype, magma_vec_t jobz, magma_uplo_t uplo, magma_int_t n, T* dA, magma_int_t ldda,        \
      int64_t strideA, T* dB, magma_int_t lddb, int64_t strideB, R* dW, int64_t strideW,                     \
      magma_int_t* info_array, magma_int_t batchCount, magma_queue_t queue);                                 \
                                                                                                             \
  /* A = U S VT, with S descending. Unless a job is MagmaOverwriteVec, A is only read. */                    \
  GABBRO_API magma_int_t magma_##p##gesvd_batched(                                                           \
      magma_vec_t jobu, magma_vec_t jobvt, magma_int_t m, magma_int_t n, T** dA_array, magma_int_t ldda,     \
      R** dS_array, T** dU_array, magma_int_t lddu, T** dVT_array, magma_int_t lddvt,                        \
      magma_int_t* info_array, magma_int_t batchCount, magma_queue_t queue);                                 \
  GABBRO_API magma_int_t magma_##p##gesvd_batched_strided(                                                   \
      magma_vec_t jobu, magma_vec_t jobvt, magma_int_t m, magma_int_t n, T* dA, magma_int_t ldda,            \
      int64_t strideA, R* dS, int64_t strideS, T* dU, magma_int_t lddu, int64_t strideU, T* dVT,             \
      magma_int_t lddvt, int64_t strideVT, magma_int_t* info_array, magma_int_t batchCount,                  \
      magma_queue_t queue);

/// Expands X(prefix, sy or he, type, real type) for the four precisions.
#define GABBRO_FOR_EACH_HERMITIAN(X) \
  X(s, sy, float, float)             \
  X(d, sy, double, double) X(c, he, magmaFloatComplex, float) X(z, he, magmaDoubleComplex, double)

#endif
