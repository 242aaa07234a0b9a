/// QR and LQ factorisations in LAPACK's Householder format, products with their Q, and least squares.
///
/// `tau` and `work` are always on the host. lwork = -1 asks for the least length, which goes to work[0]; the
/// routines use none of `work`, `dT` or `nb`. `pun` is the start of the names that differ: sor, dor, cun or
/// zun.
#ifndef GABBRO_FAMILIES_QR_H
#define GABBRO_FAMILIES_QR_H

#include "../../magma_types.h"

#define GABBRO_DECLARE_QR(p, T, pun)                                                                         \
  /* A = Q R, in host memory or on the device. */                                                            \
  GABBRO_API magma_int_t magma_##p##geqrf(magma_int_t m, magma_int_t n, T* A, magma_int_t lda, T* tau,       \
                                          T* work, magma_int_t lwork, magma_int_t* info);                    \
  GABBRO_API magma_int_t magma_##p##geqrf_m(magma_int_t ngpu, magma_int_t m, magma_int_t n, T* A,            \
                                            magma_int_t lda, T* tau, T* work, magma_int_t lwork,             \
                                            magma_int_t* info);                                              \
  GABBRO_API magma_int_t magma_##p##geqrf_native(magma_int_t m, magma_int_t n, T* dA, magma_int_t ldda,      \
                                                 T* tau, magma_int_t* info);                                 \
  GABBRO_API magma_int_t magma_##p##geqrf2_gpu(magma_int_t m, magma_int_t n, T* dA, magma_int_t ldda,        \
                                               T* tau, magma_int_t* info);                                   \
  GABBRO_API magma_int_t magma_##p##geqrf_gpu(magma_int_t m, magma_int_t n, T* dA, magma_int_t ldda, T* tau, \
                                              T* dT, magma_int_t* info);                                     \
  GABBRO_API magma_int_t magma_##p##geqrf3_gpu(magma_int_t m, magma_int_t n, T* dA, magma_int_t ldda,        \
                                               T* tau, T* dT, magma_int_t* info);                            \
  /* On columns that are dealt in blocks of magma_get_?geqrf_nb. */                                          \
  GABBRO_API magma_int_t magma_##p##geqrf2_mgpu(magma_int_t ngpu, magma_int_t m, magma_int_t n, T* d_lA[],   \
                                                magma_int_t ldda, T* tau, magma_int_t* info);                \
  /* A = L Q. */                                                                                             \
  GABBRO_API magma_int_t magma_##p##gelqf(magma_int_t m, magma_int_t n, T* A, magma_int_t lda, T* tau,       \
                                          T* work, magma_int_t lwork, magma_int_t* info);                    \
  GABBRO_API magma_int_t magma_##p##gelqf_gpu(magma_int_t m, magma_int_t n, T* dA, magma_int_t ldda, T* tau, \
                                              T* work, magma_int_t lwork, magma_int_t* info);                \
                                                                                                             \
  /* Multiply the m x n matrix C by the product of k reflectors, or by its adjoint. */                       \
  GABBRO_API magma_int_t magma_##pun##mqr(magma_side_t side, magma_trans_t trans, magma_int_t m,             \
                                          magma_int_t n, magma_int_t k, T* A, magma_int_t lda, T* tau, T* C, \
                                          magma_int_t ldc, T* work, magma_int_t lwork, magma_int_t* info);   \
  GABBRO_API magma_int_t magma_##pun##mlq(magma_side_t side, magma_trans_t trans, magma_int_t m,             \
                                          magma_int_t n, magma_int_t k, T* A, magma_int_t lda, T* tau, T* C, \
                                          magma_int_t ldc, T* work, magma_int_t lwork, magma_int_t* info);   \
  GABBRO_API magma_int_t magma_##pun##mqr_gpu(magma_side_t side, magma_trans_t trans, magma_int_t m,         \
                                              magma_int_t n, magma_int_t k, const T* dA, magma_int_t ldda,   \
                                              const T* tau, T* dC, magma_int_t lddc, T* work,                \
                                              magma_int_t lwork, T* dT, magma_int_t nb, magma_int_t* info);  \
  /* Overwrite k reflectors with the first n columns, or m rows, of their product. */                        \
  GABBRO_API magma_int_t magma_##pun##gqr(magma_int_t m, magma_int_t n, magma_int_t k, T* A,                 \
                                          magma_int_t lda, T* tau, T* dT, magma_int_t nb,                    \
                                          magma_int_t* info);                                                \
  GABBRO_API magma_int_t magma_##pun##gqr2(magma_int_t m, magma_int_t n, magma_int_t k, T* A,                \
                                           magma_int_t lda, T* tau, magma_int_t* info);                      \
  GABBRO_API magma_int_t magma_##pun##gqr_gpu(magma_int_t m, magma_int_t n, magma_int_t k, T* dA,            \
                                              magma_int_t ldda, T* tau, T* dT, magma_int_t nb,               \
                                              magma_int_t* info);                                            \
  GABBRO_API magma_int_t magma_##pun##glq(magma_int_t m, magma_int_t n, magma_int_t k, T* A,                 \
                                          magma_int_t lda, T* tau, T* work, magma_int_t lwork,               \
                                          magma_int_t* info);                                                \
                                                                                                             \
  /* The least-squares or least-norm solution of op(A) X = B, where B has room for max(m, n) rows. */        \
  /* info = i > 0 means that entry i of the triangular factor's diagonal is zero, and leaves B as it was. */ \
  GABBRO_API magma_int_t magma_##p##gels(magma_trans_t trans, magma_int_t m, magma_int_t n,                  \
                                         magma_int_t nrhs, T* A, magma_int_t lda, T* B, magma_int_t ldb,     \
                                         T* work, magma_int_t lwork, magma_int_t* info);                     \
  GABBRO_API magma_int_t magma_##p##gels_gpu(                                                                \
      magma_trans_t trans, magma_int_t m, magma_int_t n, magma_int_t nrhs, T* dA, magma_int_t ldda, T* dB,   \
      magma_int_t lddb, T* work, magma_int_t lwork, magma_int_t* info);                                      \
  /* The same, given the QR factors of an A with m >= n. */                                                  \
  GABBRO_API magma_int_t magma_##p##geqrs_gpu(                                                               \
      magma_int_t m, magma_int_t n, magma_int_t nrhs, const T* dA, magma_int_t ldda, const T* tau, T* dT,    \
      T* dB, magma_int_t lddb, T* work, magma_int_t lwork, magma_int_t* info);                               \
                                                                                                             \
  GABBRO_API magma_int_t magma_get_##p##geqrf_nb(magma_int_t m, magma_int_t n);                              \
  GABBRO_API magma_int_t magma_get_##p##gelqf_nb(magma_int_t m, magma_int_t n);

#endif
