/// Cholesky factorisation, A = L L^H or A = U^H U, and the solves that use it.
///
/// Only the `uplo` triangle is read or written. info = i > 0 means that the leading minor of order i is not
/// positive definite: the factor is incomplete, and a driver leaves B as it was.
#ifndef GABBRO_FAMILIES_CHOLESKY_H
#define GABBRO_FAMILIES_CHOLESKY_H

#include "../../magma_types.h"

#define GABBRO_DECLARE_CHOLESKY(p, T)                                                                        \
  /* Factors a matrix in host memory. */                                                                     \
  GABBRO_API magma_int_t magma_##p##potrf(magma_uplo_t uplo, magma_int_t n, T* A, magma_int_t lda,           \
                                          magma_int_t* info);                                                \
  /* Hybrid: the CPU factors the panels that the device's update hides. */                                   \
  GABBRO_API magma_int_t magma_##p##potrf_gpu(magma_uplo_t uplo, magma_int_t n, T* dA, magma_int_t ldda,     \
                                              magma_int_t* info);                                            \
  /* Every panel on the device. */                                                                           \
  GABBRO_API magma_int_t magma_##p##potrf_native(magma_uplo_t uplo, magma_int_t n, T* dA, magma_int_t ldda,  \
                                                 magma_int_t* info);                                         \
  /* The caller picks the block size, and where all panels go. */                                            \
  GABBRO_API magma_int_t magma_##p##potrf_expert_gpu(magma_uplo_t uplo, magma_int_t n, T* dA,                \
                                                     magma_int_t ldda, magma_int_t* info, magma_int_t nb,    \
                                                     magma_mode_t mode);                                     \
  /* The same after the work on `queues`. A negative byte count asks for the workspace sizes. */             \
  GABBRO_API magma_int_t magma_##p##potrf_expert_gpu_work(                                                   \
      magma_uplo_t uplo, magma_int_t n, T* dA, magma_int_t ldda, magma_int_t* info, magma_mode_t mode,       \
      magma_int_t nb, magma_int_t recnb, void* host_work, magma_int_t* lwork_host, void* device_work,        \
      magma_int_t* lwork_device, magma_event_t events[2], magma_queue_t queues[2]);                          \
                                                                                                             \
  /* Overwrites B with the solution of A X = B, given A's factor. */                                         \
  GABBRO_API magma_int_t magma_##p##potrs_gpu(magma_uplo_t uplo, magma_int_t n, magma_int_t nrhs, T* dA,     \
                                              magma_int_t ldda, T* dB, magma_int_t lddb, magma_int_t* info); \
  GABBRO_API magma_int_t magma_##p##potrs_expert_gpu_work(                                                   \
      magma_uplo_t uplo, magma_int_t n, magma_int_t nrhs, T* dA, magma_int_t ldda, T* dB, magma_int_t lddb,  \
      magma_int_t* info, void* host_work, magma_int_t* lwork_host, void* device_work,                        \
      magma_int_t* lwork_device, magma_queue_t queue);                                                       \
                                                                                                             \
  /* Drivers: overwrite A with its factor and B with the solution of A X = B. */                             \
  GABBRO_API magma_int_t magma_##p##posv(magma_uplo_t uplo, magma_int_t n, magma_int_t nrhs, T* A,           \
                                         magma_int_t lda, T* B, magma_int_t ldb, magma_int_t* info);         \
  GABBRO_API magma_int_t magma_##p##posv_gpu(magma_uplo_t uplo, magma_int_t n, magma_int_t nrhs, T* dA,      \
                                             magma_int_t ldda, T* dB, magma_int_t lddb, magma_int_t* info);  \
                                                                                                             \
  /* The tuned block size, to pass as `nb`. */                                                               \
  GABBRO_API magma_int_t magma_get_##p##potrf_nb(magma_int_t n);

#endif
