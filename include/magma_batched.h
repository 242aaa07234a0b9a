/// Device arrays of pointers, one for each matrix of a batch. The calls only enqueue.
#ifndef MAGMA_BATCHED_H
#define MAGMA_BATCHED_H

#include "magma_types.h"

#define GABBRO_DECLARE_POINTER_ARRAYS(p, T)                                                                 \
  /* out_array[b] = dA + b * batch_offset + row + column * lda. */                                          \
  GABBRO_API void magma_##p##set_pointer(T** out_array, T* dA, magma_int_t lda, magma_int_t row,            \
                                         magma_int_t column, magma_int_t batch_offset,                      \
                                         magma_int_t batchCount, magma_queue_t queue);                      \
  /* out_array[b] = in_array[b] + row + column * lda. The two may be one array. */                          \
  GABBRO_API void magma_##p##displace_pointers(T** out_array, T** in_array, magma_int_t lda,                \
                                               magma_int_t row, magma_int_t column, magma_int_t batchCount, \
                                               magma_queue_t queue);

GABBRO_FOR_EACH_PRECISION(GABBRO_DECLARE_POINTER_ARRAYS)
GABBRO_DECLARE_POINTER_ARRAYS(i, magma_int_t)

#endif
