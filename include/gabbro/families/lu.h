/// LU factorisation, P A = L U, and the solves that use it.
///
/// `ipiv` is LAPACK's 1-based list of row swaps, always on the host. info = i > 0 means that U(i,i) is the
/// first exact zero: a pivoted factorisation still runs to the end, and a driver leaves B as it was.
#ifndef GABBRO_FAMILIES_LU_H
#define GABBRO_FAMILIES_LU_H

#include "../../magma_types.h"

#define GABBRO_DECLARE_LU(p, T)                                                                              \
  /* Factors an m x n matrix in host memory. */                                                              \
  GABBRO_API magma_int_t magma_##p##getrf(magma_int_t m, magma_int_t n, T* A, magma_int_t lda,               \
                                          magma_int_t* ipiv, magma_int_t* info);                             \
  /* Hybrid: the CPU factors the panels that the device's update hides. */                                   \
  GABBRO_API magma_int_t magma_##p##getrf_gpu(magma_int_t m, magma_int_t n, T* dA, magma_int_t ldda,         \
                                              magma_int_t* ipiv, magma_int_t* info);                         \
  /* Every panel on the device. */                                                                           \
  GABBRO_API magma_int_t magma_##p##getrf_native(magma_int_t m, magma_int_t n, T* dA, magma_int_t ldda,      \
                                                 magma_int_t* ipiv, magma_int_t* info);                      \
  /* The caller picks the block size, and where all panels go. */                                            \
  GABBRO_API magma_int_t magma_##p##getrf_gpu_expert(magma_int_t m, magma_int_t n, T* dA, magma_int_t ldda,  \
                                                     magma_int_t* ipiv, magma_int_t* info, magma_int_t nb,   \
                                                     magma_mode_t mode);                                     \
  /* The same after the work on `queues`. A negative byte count asks for the workspace sizes. */             \
  GABBRO_API magma_int_t magma_##p##getrf_expert_gpu_work(                                                   \
      magma_int_t m, magma_int_t n, T* dA, magma_int_t ldda, magma_int_t* ipiv, magma_int_t* info,           \
      magma_mode_t mode, magma_int_t nb, magma_int_t recnb, void* host_work, magma_int_t* lwork_host,        \
      void* device_work, magma_int_t* lwork_device, magma_event_t events[2], magma_queue_t queues[2]);       \
                                                                                                             \
  /* A = L U with no row swaps: only for matrices known to need none. */                                     \
  GABBRO_API magma_int_t magma_##p##getrf_nopiv(magma_int_t m, magma_int_t n, T* A, magma_int_t lda,         \
                                                magma_int_t* info);                                          \
  GABBRO_API magma_int_t magma_##p##getrf_nopiv_gpu(magma_int_t m, magma_int_t n, T* dA, magma_int_t ldda,   \
                                                    magma_int_t* info);                                      \
                                                                                                             \
  /* Overwrites B with the solution of op(A) X = B, given A's factors. */                                    \
  GABBRO_API magma_int_t magma_##p##getrs_gpu(magma_trans_t trans, magma_int_t n, magma_int_t nrhs, T* dA,   \
                                              magma_int_t ldda, magma_int_t* ipiv, T* dB, magma_int_t lddb,  \
                                              magma_int_t* info);                                            \
  GABBRO_API magma_int_t magma_##p##getrs_expert_gpu_work(                                                   \
      magma_trans_t trans, magma_int_t n, magma_int_t nrhs, T* dA, magma_int_t ldda, magma_int_t* ipiv,      \
      T* dB, magma_int_t lddb, magma_int_t* info, magma_mode_t mode, void* host_work,                        \
      magma_int_t* lwork_host, void* device_work, magma_int_t* lwork_device, magma_queue_t queue);           \
  GABBRO_API magma_int_t magma_##p##getrs_nopiv_gpu(magma_trans_t trans, magma_int_t n, magma_int_t nrhs,    \
                                                    T* dA, magma_int_t ldda, T* dB, magma_int_t lddb,        \
                                                    magma_int_t* info);                                      \
                                                                                                             \
  /* Drivers: overwrite A with its factors and B with the solution of A X = B. */                            \
  GABBRO_API magma_int_t magma_##p##gesv(magma_int_t n, magma_int_t nrhs, T* A, magma_int_t lda,             \
                                         magma_int_t* ipiv, T* B, magma_int_t ldb, magma_int_t* info);       \
  GABBRO_API magma_int_t magma_##p##gesv_gpu(magma_int_t n, magma_int_t nrhs, T* dA, magma_int_t ldda,       \
                                             magma_int_t* ipiv, T* dB, magma_int_t lddb, magma_int_t* info); \
  GABBRO_API magma_int_t magma_##p##gesv_nopiv_gpu(magma_int_t n, magma_int_t nrhs, T* dA, magma_int_t ldda, \
                                                   T* dB, magma_int_t lddb, magma_int_t* info);              \
                                                                                                             \
  /* Host memory, A unchanged: LU without pivoting after a random butterfly transform, refined if asked. */  \
  GABBRO_API magma_int_t magma_##p##gesv_rbt(magma_bool_t refine, magma_int_t n, magma_int_t nrhs, T* A,     \
                                             magma_int_t lda, T* B, magma_int_t ldb, magma_int_t* info);     \
                                                                                                             \
  /* Tuned block sizes, to pass as `nb`. */                                                                  \
  GABBRO_API magma_int_t magma_get_##p##getrf_nb(magma_int_t m, magma_int_t n);                              \
  GABBRO_API magma_int_t magma_get_##p##getrf_native_nb(magma_int_t m, magma_int_t n);

#endif
