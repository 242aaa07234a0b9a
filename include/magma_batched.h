/// Routines on batches of independent matrices, and the arrays of pointers that they take.
///
///   _batched               Matrices of one size, at the entries of an array of pointers.
///   _batched_strided       The same, a fixed number of elements apart.
///   _vbatched              Sizes, leading dimensions and increments are arrays too. Checking them waits for
///                          the queue.
///   _vbatched_max          The same, given the largest sizes, so that a CUDA graph can capture it.
///   _vbatched_max_nocheck  The same without the checks.
///
/// Every array, pivots included, is memory that the device can reach: its own, managed or pinned. The return
/// value reports a bad argument, by its position in the _batched form, or a failure of the device. Each
/// matrix gets its own LAPACK status in info_array, and disturbs no other.
#ifndef MAGMA_BATCHED_H
#define MAGMA_BATCHED_H

#include "gabbro/families/batched_blas.h"
#include "gabbro/families/batched_cholesky.h"
#include "gabbro/families/batched_lu.h"
#include "gabbro/families/batched_qr.h"
#include "gabbro/families/batched_spectra.h"
#include "gabbro/families/batched_tridiagonal.h"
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

GABBRO_FOR_EACH_PRECISION(GABBRO_DECLARE_BATCHED_LU)
GABBRO_FOR_EACH_PRECISION(GABBRO_DECLARE_BATCHED_CHOLESKY)
GABBRO_FOR_EACH_UNITARY(GABBRO_DECLARE_BATCHED_QR)
GABBRO_FOR_EACH_PRECISION(GABBRO_DECLARE_BATCHED_TRIDIAGONAL)
GABBRO_FOR_EACH_PRECISION(GABBRO_DECLARE_BATCHED_TRSM)
GABBRO_FOR_EACH_PRECISION(GABBRO_DECLARE_BATCHED_GEMM)
GABBRO_FOR_EACH_PRECISION(GABBRO_DECLARE_BATCHED_GEMV)
GABBRO_FOR_EACH_HERK(GABBRO_DECLARE_BATCHED_HERK)
GABBRO_FOR_EACH_HERMITIAN(GABBRO_DECLARE_BATCHED_SPECTRA)

#endif
