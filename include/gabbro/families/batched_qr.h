/// QR factorisation of each matrix of a batch, its Q, and least squares. magma_batched.h describes the forms.
#ifndef GABBRO_FAMILIES_BATCHED_QR_H
#define GABBRO_FAMILIES_BATCHED_QR_H

#include "../../magma_types.h"

/// The most for m and for n. A larger one gives MAGMA_ERR_NOT_SUPPORTED.
#define GABBRO_QR_BATCHED_MAX_SIZE 512

#define GABBRO_DECLARE_BATCHED_QR(p, pun, T)                                                                 \
  /* A = Q R, of any shape, in LAPACK's storage. Each tau has min(m, n) entries, and each info is 0. */      \
  GABBRO_API magma_int_t magma_##p##geqrf_batched(magma_int_t m, magma_int_t n, T** dA_array,                \
                                                  magma_int_t ldda, T** dtau_array, magma_int_t* info_array, \
                                                  magma_int_t batchCount, magma_queue_t queue);              \
  GABBRO_API magma_int_t magma_##p##geqrf_batched_strided(                                                   \
      magma_int_t m, magma_int_t n, T* dA, magma_int_t ldda, int64_t strideA, T* dtau, int64_t stride_tau,   \
      magma_int_t* info_array, magma_int_t batchCount, magma_queue_t queue);                                 \
                                                                                                             \
  /* Overwrites A with the first n columns of the Q of its first k reflectors, where m >= n >= k. */         \
  GABBRO_API magma_int_t magma_##pun##gqr_batched(magma_int_t m, magma_int_t n, magma_int_t k, T** dA_array, \
                                                  magma_int_t ldda, T** dtau_array, magma_int_t batchCount,  \
                                                  magma_queue_t queue);                                      \
  GABBRO_API magma_int_t magma_##pun##gqr_batched_strided(                                                   \
      magma_int_t m, magma_int_t n, magma_int_t k, T* dA, magma_int_t ldda, int64_t strideA, const T* dtau,  \
      int64_t stride_tau, magma_int_t batchCount, magma_queue_t queue);                                      \
                                                                                                             \
  /* The least-squares or least-norm solution of op(A) X = B, where B has room for max(m, n) rows. */        \
  /* info = i > 0 means that entry i of the triangular factor's diagonal is zero, and that B is lost. */     \
  GABBRO_API magma_int_t magma_##p##gels_batched(                                                            \
      magma_trans_t trans, magma_int_t m, magma_int_t n, magma_int_t nrhs, T** dA_array, magma_int_t ldda,   \
      T** dB_array, magma_int_t lddb, magma_int_t* info_array, magma_int_t batchCount, magma_queue_t queue); \
  GABBRO_API magma_int_t magma_##p##gels_batched_strided(                                                    \
      magma_trans_t trans, magma_int_t m, magma_int_t n, magma_int_t nrhs, T* dA, magma_int_t ldda,          \
      int64_t strideA, T* dB, magma_int_t lddb, int64_t strideB, magma_int_t* info_array,                    \
      magma_int_t batchCount, magma_queue_t queue);

/// Expands X(prefix, prefix with or or un, type) for the four precisions.
#define GABBRO_FOR_EACH_UNITARY(X) \
  X(s, sor, float) X(d, dor, double) X(c, cun, magmaFloatComplex) X(z, zun, magmaDoubleComplex)

#endif
