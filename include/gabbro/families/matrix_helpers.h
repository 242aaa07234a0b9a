/// Copies, fills, sums, transposes, casts, row swaps and norms of matrices in device memory, on a queue.
///
/// The norms, dlag2s and zlag2c wait for the queue; the others only enqueue. A bad argument is reported on
/// standard error and by gabbro_last_error, and nothing is done; a norm then returns its negative code.
#ifndef GABBRO_FAMILIES_MATRIX_HELPERS_H
#define GABBRO_FAMILIES_MATRIX_HELPERS_H

#include "../../magma_types.h"

/// R is T's real part, and `he` is sy for a real T.
#define GABBRO_DECLARE_MATRIX_HELPERS(p, T, R, he)                                                           \
  /* B = A, and A = constants, in MagmaLower, MagmaUpper or MagmaFull. */                                    \
  GABBRO_API void magmablas_##p##lacpy(magma_uplo_t uplo, magma_int_t m, magma_int_t n, const T* dA,         \
                                       magma_int_t ldda, T* dB, magma_int_t lddb, magma_queue_t queue);      \
  GABBRO_API void magmablas_##p##laset(magma_uplo_t uplo, magma_int_t m, magma_int_t n, T offdiag, T diag,   \
                                       T* dA, magma_int_t ldda, magma_queue_t queue);                        \
  /* B = alpha A + B, and B = alpha A + beta B. */                                                           \
  GABBRO_API void magmablas_##p##geadd(magma_int_t m, magma_int_t n, T alpha, const T* dA, magma_int_t ldda, \
                                       T* dB, magma_int_t lddb, magma_queue_t queue);                        \
  GABBRO_API void magmablas_##p##geadd2(magma_int_t m, magma_int_t n, T alpha, const T* dA,                  \
                                        magma_int_t ldda, T beta, T* dB, magma_int_t lddb,                   \
                                        magma_queue_t queue);                                                \
  /* Fills the other triangle with the adjoint of the `uplo` one. */                                         \
  GABBRO_API void magmablas_##p##symmetrize(magma_uplo_t uplo, magma_int_t m, T* dA, magma_int_t ldda,       \
                                            magma_queue_t queue);                                            \
  GABBRO_DECLARE_TRANSPOSES(p, T, transpose)                                                                 \
                                                                                                             \
  /* LAPACK's swaps k1 to k2, in a row-major matrix with n columns. `ipiv` is on the host, and is read at    \
   * once. */                                                                                                \
  GABBRO_API void magmablas_##p##laswp(magma_int_t n, T* dAT, magma_int_t ldda, magma_int_t k1,              \
                                       magma_int_t k2, const magma_int_t* ipiv, magma_int_t inci,            \
                                       magma_queue_t queue);                                                 \
  /* The same with entry (i, j) at i ldx + j ldy. A negative `inci` runs backwards. */                       \
  GABBRO_API void magmablas_##p##laswpx(magma_int_t n, T* dA, magma_int_t ldx, magma_int_t ldy,              \
                                        magma_int_t k1, magma_int_t k2, const magma_int_t* ipiv,             \
                                        magma_int_t inci, magma_queue_t queue);                              \
                                                                                                             \
  /* The One, Inf, Max or Frobenius norm. lwork is at least m for lange's Inf and Max, and otherwise n. */   \
  GABBRO_API R magmablas_##p##lange(magma_norm_t norm, magma_int_t m, magma_int_t n, const T* dA,            \
                                    magma_int_t ldda, R* dwork, magma_int_t lwork, magma_queue_t queue);     \
  GABBRO_API R magmablas_##p##lan##he(magma_norm_t norm, magma_uplo_t uplo, magma_int_t n, const T* dA,      \
                                      magma_int_t ldda, R* dwork, magma_int_t lwork, magma_queue_t queue);

/// A is m x n.
#define GABBRO_DECLARE_TRANSPOSES(p, T, name)                                                              \
  GABBRO_API void magmablas_##p##name(magma_int_t m, magma_int_t n, const T* dA, magma_int_t ldda, T* dAT, \
                                      magma_int_t lddat, magma_queue_t queue);                             \
  GABBRO_API void magmablas_##p##name##_inplace(magma_int_t n, T* dA, magma_int_t ldda, magma_queue_t queue);

/// B = A in another precision. info = 1 if a real or imaginary part is beyond B's range.
#define GABBRO_DECLARE_CAST(name, From, To)                                                                \
  GABBRO_API void magmablas_##name(magma_int_t m, magma_int_t n, const From* dA, magma_int_t ldda, To* dB, \
                                   magma_int_t lddb, magma_queue_t queue, magma_int_t* info);

GABBRO_DECLARE_MATRIX_HELPERS(s, float, float, sy)
GABBRO_DECLARE_MATRIX_HELPERS(d, double, double, sy)
GABBRO_DECLARE_MATRIX_HELPERS(c, magmaFloatComplex, float, he)
GABBRO_DECLARE_MATRIX_HELPERS(z, magmaDoubleComplex, double, he)
GABBRO_DECLARE_TRANSPOSES(c, magmaFloatComplex, transpose_conj)
GABBRO_DECLARE_TRANSPOSES(z, magmaDoubleComplex, transpose_conj)
GABBRO_DECLARE_CAST(dlag2s, double, float)
GABBRO_DECLARE_CAST(slag2d, float, double)
GABBRO_DECLARE_CAST(zlag2c, magmaDoubleComplex, magmaFloatComplex)
GABBRO_DECLARE_CAST(clag2z, magmaFloatComplex, magmaDoubleComplex)

#endif
