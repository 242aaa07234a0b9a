/// LU, Cholesky and their solves on devices 0 to ngpu - 1.
///
/// `_m` takes a matrix in host memory, of any size. `_mgpu` takes a host array of ngpu device pointers, to
/// blocks of nb columns that are dealt to the devices in turn; for MagmaLower they are blocks of rows. nb is
/// what magma_get_?getrf_nb or magma_get_?potrf_nb gives for the whole matrix.
#ifndef GABBRO_FAMILIES_MULTI_DEVICE_H
#define GABBRO_FAMILIES_MULTI_DEVICE_H

#include "../../magma_types.h"

#define GABBRO_DECLARE_MULTI_DEVICE(p, T)                                                                    \
  GABBRO_API magma_int_t magma_##p##getrf_m(magma_int_t ngpu, magma_int_t m, magma_int_t n, T* A,            \
                                            magma_int_t lda, magma_int_t* ipiv, magma_int_t* info);          \
  GABBRO_API magma_int_t magma_##p##potrf_m(magma_int_t ngpu, magma_uplo_t uplo, magma_int_t n, T* A,        \
                                            magma_int_t lda, magma_int_t* info);                             \
  GABBRO_API magma_int_t magma_##p##getrf_mgpu(magma_int_t ngpu, magma_int_t m, magma_int_t n, T* d_lA[],    \
                                               magma_int_t ldda, magma_int_t* ipiv, magma_int_t* info);      \
  GABBRO_API magma_int_t magma_##p##potrf_mgpu(magma_int_t ngpu, magma_uplo_t uplo, magma_int_t n,           \
                                               T* d_lA[], magma_int_t ldda, magma_int_t* info);              \
  /* Transposed parts with the caller's nb: row i starts at (offset + i) * lddat. d_lAP and W are not used.  \
   */                                                                                                        \
  GABBRO_API magma_int_t magma_##p##getrf2_mgpu(                                                             \
      magma_int_t ngpu, magma_int_t m, magma_int_t n, magma_int_t nb, magma_int_t offset, T* d_lAT[],        \
      magma_int_t lddat, magma_int_t* ipiv, T* d_lAP[], T* W, magma_int_t ldw, magma_queue_t queues[][2],    \
      magma_int_t* info);                                                                                    \
                                                                                                             \
  /* Solves with those factors, which MAGMA lacks. B is one matrix, in host memory or on the current or any  \
   * named device. */                                                                                        \
  GABBRO_API magma_int_t magma_##p##getrs_m(magma_int_t ngpu, magma_trans_t trans, magma_int_t n,            \
                                            magma_int_t nrhs, T* A, magma_int_t lda, magma_int_t* ipiv,      \
                                            T* B, magma_int_t ldb, magma_int_t* info);                       \
  GABBRO_API magma_int_t magma_##p##potrs_m(magma_int_t ngpu, magma_uplo_t uplo, magma_int_t n,              \
                                            magma_int_t nrhs, T* A, magma_int_t lda, T* B, magma_int_t ldb,  \
                                            magma_int_t* info);                                              \
  GABBRO_API magma_int_t magma_##p##getrs_mgpu(magma_int_t ngpu, magma_trans_t trans, magma_int_t n,         \
                                               magma_int_t nrhs, T* d_lA[], magma_int_t ldda,                \
                                               magma_int_t* ipiv, T* B, magma_int_t ldb, magma_int_t* info); \
  GABBRO_API magma_int_t magma_##p##potrs_mgpu(magma_int_t ngpu, magma_uplo_t uplo, magma_int_t n,           \
                                               magma_int_t nrhs, T* d_lA[], magma_int_t ldda, T* B,          \
                                               magma_int_t ldb, magma_int_t* info);

#endif
