/// BLAS on a queue, for device memory: BLAS's arguments in BLAS's order, and then the queue.
///
/// A routine that returns a value waits for the queue; the others only enqueue. A bad argument is reported on
/// standard error and by gabbro_last_error, and nothing is done. The tables at the end give each name its
/// signature, where T is the scalar, R its real part, and S that of a factor.
#ifndef GABBRO_FAMILIES_BLAS_H
#define GABBRO_FAMILIES_BLAS_H

#include "../../magma_types.h"

#define GABBRO_BLAS_AXPY(name, T)                                                           \
  void name(magma_int_t n, T alpha, const T* dx, magma_int_t incx, T* dy, magma_int_t incy, \
            magma_queue_t queue)
#define GABBRO_BLAS_SCAL(name, T, S) \
  void name(magma_int_t n, S alpha, T* dx, magma_int_t incx, magma_queue_t queue)
/// X is T for swap, and const T for copy.
#define GABBRO_BLAS_MOVE(name, T, X) \
  void name(magma_int_t n, X* dx, magma_int_t incx, T* dy, magma_int_t incy, magma_queue_t queue)
#define GABBRO_BLAS_DOT(name, T) \
  T name(magma_int_t n, const T* dx, magma_int_t incx, const T* dy, magma_int_t incy, magma_queue_t queue)
/// nrm2, asum, and amax, which counts from 1.
#define GABBRO_BLAS_SIZE(name, T, Result) \
  Result name(magma_int_t n, const T* dx, magma_int_t incx, magma_queue_t queue)

#define GABBRO_BLAS_GEMV(name, T)                                                                      \
  void name(magma_trans_t trans, magma_int_t m, magma_int_t n, T alpha, const T* dA, magma_int_t ldda, \
            const T* dx, magma_int_t incx, T beta, T* dy, magma_int_t incy, magma_queue_t queue)
#define GABBRO_BLAS_HEMV(name, T)                                                                  \
  void name(magma_uplo_t uplo, magma_int_t n, T alpha, const T* dA, magma_int_t ldda, const T* dx, \
            magma_int_t incx, T beta, T* dy, magma_int_t incy, magma_queue_t queue)
#define GABBRO_BLAS_GER(name, T)                                                               \
  void name(magma_int_t m, magma_int_t n, T alpha, const T* dx, magma_int_t incx, const T* dy, \
            magma_int_t incy, T* dA, magma_int_t ldda, magma_queue_t queue)
#define GABBRO_BLAS_TRMV(name, T)                                                                  \
  void name(magma_uplo_t uplo, magma_trans_t trans, magma_diag_t diag, magma_int_t n, const T* dA, \
            magma_int_t ldda, T* dx, magma_int_t incx, magma_queue_t queue)

#define GABBRO_BLAS_GEMM(name, T)                                                                    \
  void name(magma_trans_t transA, magma_trans_t transB, magma_int_t m, magma_int_t n, magma_int_t k, \
            T alpha, const T* dA, magma_int_t ldda, const T* dB, magma_int_t lddb, T beta, T* dC,    \
            magma_int_t lddc, magma_queue_t queue)
#define GABBRO_BLAS_HEMM(name, T)                                                                     \
  void name(magma_side_t side, magma_uplo_t uplo, magma_int_t m, magma_int_t n, T alpha, const T* dA, \
            magma_int_t ldda, const T* dB, magma_int_t lddb, T beta, T* dC, magma_int_t lddc,         \
            magma_queue_t queue)
#define GABBRO_BLAS_HERK(name, T, S)                                                                    \
  void name(magma_uplo_t uplo, magma_trans_t trans, magma_int_t n, magma_int_t k, S alpha, const T* dA, \
            magma_int_t ldda, S beta, T* dC, magma_int_t lddc, magma_queue_t queue)
#define GABBRO_BLAS_HER2K(name, T, S)                                                                   \
  void name(magma_uplo_t uplo, magma_trans_t trans, magma_int_t n, magma_int_t k, T alpha, const T* dA, \
            magma_int_t ldda, const T* dB, magma_int_t lddb, S beta, T* dC, magma_int_t lddc,           \
            magma_queue_t queue)
/// trmm and trsm, which both work in place.
#define GABBRO_BLAS_TRMM(name, T)                                                                        \
  void name(magma_side_t side, magma_uplo_t uplo, magma_trans_t trans, magma_diag_t diag, magma_int_t m, \
            magma_int_t n, T alpha, const T* dA, magma_int_t ldda, T* dB, magma_int_t lddb,              \
            magma_queue_t queue)

// clang-format off
/// Expands X(signature, name, cuBLAS's name, CBLAS's name, types...) for each routine.
#define GABBRO_FOR_EACH_BLAS(X) \
  GABBRO_REAL_BLAS(X, s, S, float) \
  GABBRO_REAL_BLAS(X, d, D, double) \
  GABBRO_COMPLEX_BLAS(X, c, C, magmaFloatComplex, s, S, float) \
  GABBRO_COMPLEX_BLAS(X, z, Z, magmaDoubleComplex, d, D, double)

#define GABBRO_COMMON_BLAS(X, p, P, T) \
  X(AXPY,  magma_##p##axpy,     P##axpy,    p##axpy,    T) \
  X(SCAL,  magma_##p##scal,     P##scal,    p##scal,    T, T) \
  X(MOVE,  magma_##p##copy,     P##copy,    p##copy,    T, const T) \
  X(MOVE,  magma_##p##swap,     P##swap,    p##swap,    T, T) \
  X(SIZE,  magma_i##p##amax,    I##p##amax, i##p##amax, T, magma_int_t) \
  X(GEMV,  magma_##p##gemv,     P##gemv,    p##gemv,    T) \
  X(GEMV,  magmablas_##p##gemv, P##gemv,    p##gemv,    T) \
  X(TRMV,  magma_##p##trmv,     P##trmv,    p##trmv,    T) \
  X(TRMV,  magma_##p##trsv,     P##trsv,    p##trsv,    T) \
  X(GEMM,  magma_##p##gemm,     P##gemm,    p##gemm,    T) \
  X(GEMM,  magmablas_##p##gemm, P##gemm,    p##gemm,    T) \
  X(HEMM,  magma_##p##symm,     P##symm,    p##symm,    T) \
  X(HERK,  magma_##p##syrk,     P##syrk,    p##syrk,    T, T) \
  X(HER2K, magma_##p##syr2k,    P##syr2k,   p##syr2k,   T, T) \
  X(TRMM,  magma_##p##trmm,     P##trmm,    p##trmm,    T) \
  X(TRMM,  magma_##p##trsm,     P##trsm,    p##trsm,    T) \
  X(TRMM,  magmablas_##p##trsm, P##trsm,    p##trsm,    T)

#define GABBRO_REAL_BLAS(X, p, P, T) \
  GABBRO_COMMON_BLAS(X, p, P, T) \
  X(DOT,  magma_##p##dot,  P##dot,  p##dot,  T) \
  X(SIZE, magma_##p##nrm2, P##nrm2, p##nrm2, T, T) \
  X(SIZE, magma_##p##asum, P##asum, p##asum, T, T) \
  X(HEMV, magma_##p##symv, P##symv, p##symv, T) \
  X(GER,  magma_##p##ger,  P##ger,  p##ger,  T)

#define GABBRO_COMPLEX_BLAS(X, p, P, T, r, Rp, R) \
  GABBRO_COMMON_BLAS(X, p, P, T) \
  X(SCAL,  magma_##p##r##scal, P##r##scal,  p##r##scal,  T, R) \
  X(DOT,   magma_##p##dotc,    P##dotc,     p##dotc_sub, T) \
  X(DOT,   magma_##p##dotu,    P##dotu,     p##dotu_sub, T) \
  X(SIZE,  magma_##r##p##nrm2, Rp##p##nrm2, r##p##nrm2,  T, R) \
  X(SIZE,  magma_##r##p##asum, Rp##p##asum, r##p##asum,  T, R) \
  X(HEMV,  magma_##p##hemv,    P##hemv,     p##hemv,     T) \
  X(GER,   magma_##p##gerc,    P##gerc,     p##gerc,     T) \
  X(GER,   magma_##p##geru,    P##geru,     p##geru,     T) \
  X(HEMM,  magma_##p##hemm,    P##hemm,     p##hemm,     T) \
  X(HERK,  magma_##p##herk,    P##herk,     p##herk,     T, R) \
  X(HER2K, magma_##p##her2k,   P##her2k,    p##her2k,    T, R)
// clang-format on

#define GABBRO_DECLARE_BLAS(signature, name, cublas, cblas, ...) \
  GABBRO_API GABBRO_BLAS_##signature(name, __VA_ARGS__);
GABBRO_FOR_EACH_BLAS(GABBRO_DECLARE_BLAS)

#endif
