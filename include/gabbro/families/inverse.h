/// Inverses, from a triangle or from factors.
///
/// Only the `uplo` triangle is read or written, and with MagmaUnit not its diagonal. info = i > 0 means that
/// diagonal entry i is the first exact zero; the matrix is then as it was.
#ifndef GABBRO_FAMILIES_INVERSE_H
#define GABBRO_FAMILIES_INVERSE_H

#include "../../magma_types.h"

#define GABBRO_DECLARE_INVERSE(p, T)                                                                         \
  /* Overwrites getrf's factors with A's inverse. lwork is at least n * get_getri_nb(n); dwork is unused. */ \
  GABBRO_API magma_int_t magma_##p##getri_gpu(magma_int_t n, T* dA, magma_int_t ldda, magma_int_t* ipiv,     \
                                              T* dwork, magma_int_t lwork, magma_int_t* info);               \
  GABBRO_API magma_int_t magma_get_##p##getri_nb(magma_int_t n);                                             \
                                                                                                             \
  /* Overwrites a triangle with its inverse. */                                                              \
  GABBRO_API magma_int_t magma_##p##trtri(magma_uplo_t uplo, magma_diag_t diag, magma_int_t n, T* A,         \
                                          magma_int_t lda, magma_int_t* info);                               \
  GABBRO_API magma_int_t magma_##p##trtri_gpu(magma_uplo_t uplo, magma_diag_t diag, magma_int_t n, T* dA,    \
                                              magma_int_t ldda, magma_int_t* info);                          \
                                                                                                             \
  /* Overwrites potrf's factor with that triangle of A's inverse. */                                         \
  GABBRO_API magma_int_t magma_##p##potri(magma_uplo_t uplo, magma_int_t n, T* A, magma_int_t lda,           \
                                          magma_int_t* info);                                                \
  GABBRO_API magma_int_t magma_##p##potri_gpu(magma_uplo_t uplo, magma_int_t n, T* dA, magma_int_t ldda,     \
                                              magma_int_t* info);                                            \
                                                                                                             \
  /* Overwrites a triangle with that of L^H L or U U^H. */                                                   \
  GABBRO_API magma_int_t magma_##p##lauum(magma_uplo_t uplo, magma_int_t n, T* A, magma_int_t lda,           \
                                          magma_int_t* info);                                                \
  GABBRO_API magma_int_t magma_##p##lauum_gpu(magma_uplo_t uplo, magma_int_t n, T* dA, magma_int_t ldda,     \
                                              magma_int_t* info);

#endif
