/// BLAS and helpers on a queue, as described in gabbro/families/; and transfers between a host matrix and its
/// block-cyclic parts on several devices.
///
/// Column (or row) g lies on device (g / nb) % ngpu, at local index g / (nb * ngpu) * nb + g % nb. `dA` and
/// `queues` are host arrays with an entry for each device. The calls return finished.
#ifndef MAGMABLAS_H
#define MAGMABLAS_H

#include "gabbro/families/blas.h"
#include "gabbro/families/matrix_helpers.h"
#include "magma_copy.h"

#define GABBRO_DECLARE_BLOCK_CYCLIC(p, T)                                                                    \
  GABBRO_API void magma_##p##setmatrix_1D_col_bcyclic(magma_int_t ngpu, magma_int_t m, magma_int_t n,        \
                                                      magma_int_t nb, const T* hA, magma_int_t lda, T* dA[], \
                                                      magma_int_t ldda, magma_queue_t queues[]);             \
  GABBRO_API void magma_##p##getmatrix_1D_col_bcyclic(magma_int_t ngpu, magma_int_t m, magma_int_t n,        \
                                                      magma_int_t nb, const T* const dA[], magma_int_t ldda, \
                                                      T* hA, magma_int_t lda, magma_queue_t queues[]);       \
  /* These two need ldda >= (1 + m / (nb * ngpu)) * nb. */                                                   \
  GABBRO_API void magma_##p##setmatrix_1D_row_bcyclic(magma_int_t ngpu, magma_int_t m, magma_int_t n,        \
                                                      magma_int_t nb, const T* hA, magma_int_t lda, T* dA[], \
                                                      magma_int_t ldda, magma_queue_t queues[]);             \
  GABBRO_API void magma_##p##getmatrix_1D_row_bcyclic(magma_int_t ngpu, magma_int_t m, magma_int_t n,        \
                                                      magma_int_t nb, const T* const dA[], magma_int_t ldda, \
                                                      T* hA, magma_int_t lda, magma_queue_t queues[]);

GABBRO_FOR_EACH_PRECISION(GABBRO_DECLARE_BLOCK_CYCLIC)

#endif
