/// MAGMA's names for the CPU's Fortran LAPACK and BLAS, such as lapackf77_dgetrf and blasf77_zgemm.
///
/// Every argument is passed by pointer. A program that calls these links a LAPACK itself (-lopenblas).
#ifndef MAGMA_LAPACK_H
#define MAGMA_LAPACK_H

#include "magma_types.h"

/// The label binds the name to the Fortran symbol, and cannot clash with another header's prototype of it.
#define GABBRO_FORTRAN(Result, library, p, name, ...) \
  GABBRO_API Result library##f77_##p##name(__VA_ARGS__) __asm__(#p #name "_");

#define GABBRO_DECLARE_FORTRAN(p, T, R)                                                                      \
  GABBRO_FORTRAN(void, lapack, p, getrf, const magma_int_t* m, const magma_int_t* n, T* A,                   \
                 const magma_int_t* lda, magma_int_t* ipiv, magma_int_t* info)                               \
  GABBRO_FORTRAN(void, lapack, p, getrs, const char* trans, const magma_int_t* n, const magma_int_t* nrhs,   \
                 const T* A, const magma_int_t* lda, const magma_int_t* ipiv, T* B, const magma_int_t* ldb,  \
                 magma_int_t* info)                                                                          \
  GABBRO_FORTRAN(void, lapack, p, gesv, const magma_int_t* n, const magma_int_t* nrhs, T* A,                 \
                 const magma_int_t* lda, magma_int_t* ipiv, T* B, const magma_int_t* ldb, magma_int_t* info) \
  GABBRO_FORTRAN(void, lapack, p, potrf, const char* uplo, const magma_int_t* n, T* A,                       \
                 const magma_int_t* lda, magma_int_t* info)                                                  \
  GABBRO_FORTRAN(void, lapack, p, potrs, const char* uplo, const magma_int_t* n, const magma_int_t* nrhs,    \
                 const T* A, const magma_int_t* lda, T* B, const magma_int_t* ldb, magma_int_t* info)        \
  GABBRO_FORTRAN(void, lapack, p, posv, const char* uplo, const magma_int_t* n, const magma_int_t* nrhs,     \
                 T* A, const magma_int_t* lda, T* B, const magma_int_t* ldb, magma_int_t* info)              \
  GABBRO_FORTRAN(void, lapack, p, larnv, const magma_int_t* idist, magma_int_t* iseed, const magma_int_t* n, \
                 T* x)                                                                                       \
  GABBRO_FORTRAN(void, lapack, p, lacpy, const char* uplo, const magma_int_t* m, const magma_int_t* n,       \
                 const T* A, const magma_int_t* lda, T* B, const magma_int_t* ldb)                           \
  GABBRO_FORTRAN(void, lapack, p, laset, const char* uplo, const magma_int_t* m, const magma_int_t* n,       \
                 const T* offdiag, const T* diag, T* A, const magma_int_t* lda)                              \
  GABBRO_FORTRAN(void, lapack, p, laswp, const magma_int_t* n, T* A, const magma_int_t* lda,                 \
                 const magma_int_t* k1, const magma_int_t* k2, const magma_int_t* ipiv,                      \
                 const magma_int_t* incx)                                                                    \
  GABBRO_FORTRAN(R, lapack, p, lange, const char* norm, const magma_int_t* m, const magma_int_t* n,          \
                 const T* A, const magma_int_t* lda, R* work)                                                \
  GABBRO_FORTRAN(void, blas, p, gemm, const char* transA, const char* transB, const magma_int_t* m,          \
                 const magma_int_t* n, const magma_int_t* k, const T* alpha, const T* A,                     \
                 const magma_int_t* lda, const T* B, const magma_int_t* ldb, const T* beta, T* C,            \
                 const magma_int_t* ldc)                                                                     \
  GABBRO_FORTRAN(void, blas, p, gemv, const char* trans, const magma_int_t* m, const magma_int_t* n,         \
                 const T* alpha, const T* A, const magma_int_t* lda, const T* x, const magma_int_t* incx,    \
                 const T* beta, T* y, const magma_int_t* incy)                                               \
  GABBRO_FORTRAN(void, blas, p, trsm, const char* side, const char* uplo, const char* trans,                 \
                 const char* diag, const magma_int_t* m, const magma_int_t* n, const T* alpha, const T* A,   \
                 const magma_int_t* lda, T* B, const magma_int_t* ldb)                                       \
  GABBRO_FORTRAN(void, blas, p, axpy, const magma_int_t* n, const T* alpha, const T* x,                      \
                 const magma_int_t* incx, T* y, const magma_int_t* incy)                                     \
  GABBRO_FORTRAN(void, blas, p, copy, const magma_int_t* n, const T* x, const magma_int_t* incx, T* y,       \
                 const magma_int_t* incy)

GABBRO_DECLARE_FORTRAN(s, float, float)
GABBRO_DECLARE_FORTRAN(d, double, double)
GABBRO_DECLARE_FORTRAN(c, magmaFloatComplex, float)
GABBRO_DECLARE_FORTRAN(z, magmaDoubleComplex, double)

#endif
