/// BLAS on each matrix of a batch. A bad argument is reported on standard error and by gabbro_last_error.
/// magma_batched.h describes the forms.
#ifndef GABBRO_FAMILIES_BATCHED_BLAS_H
#define GABBRO_FAMILIES_BATCHED_BLAS_H

#include "../../magma_types.h"

/// B = alpha inverse(op(A)) B, or alpha B inverse(op(A)), for a triangular A.
#define GABBRO_DECLARE_BATCHED_TRSM(p, T)                                                               \
  GABBRO_API void magmablas_##p##trsm_batched(                                                          \
      magma_side_t side, magma_uplo_t uplo, magma_trans_t transA, magma_diag_t diag, magma_int_t m,     \
      magma_int_t n, T alpha, T** dA_array, magma_int_t ldda, T** dB_array, magma_int_t lddb,           \
      magma_int_t batchCount, magma_queue_t queue);                                                     \
  GABBRO_API void magmablas_##p##trsm_batched_strided(                                                  \
      magma_side_t side, magma_uplo_t uplo, magma_trans_t transA, magma_diag_t diag, magma_int_t m,     \
      magma_int_t n, T alpha, const T* dA, magma_int_t ldda, int64_t strideA, T* dB, magma_int_t lddb,  \
      int64_t strideB, magma_int_t batchCount, magma_queue_t queue);                                    \
  GABBRO_API void magmablas_##p##trsm_vbatched(                                                         \
      magma_side_t side, magma_uplo_t uplo, magma_trans_t transA, magma_diag_t diag, magma_int_t* m,    \
      magma_int_t* n, T alpha, T** dA_array, magma_int_t* ldda, T** dB_array, magma_int_t* lddb,        \
      magma_int_t batchCount, magma_queue_t queue);                                                     \
  GABBRO_API void magmablas_##p##trsm_vbatched_max(                                                     \
      magma_side_t side, magma_uplo_t uplo, magma_trans_t transA, magma_diag_t diag, magma_int_t max_m, \
      magma_int_t max_n, magma_int_t* m, magma_int_t* n, T alpha, T** dA_array, magma_int_t* ldda,      \
      T** dB_array, magma_int_t* lddb, magma_int_t batchCount, magma_queue_t queue);                    \
  GABBRO_API void magmablas_##p##trsm_vbatched_max_nocheck(                                             \
      magma_side_t side, magma_uplo_t uplo, magma_trans_t transA, magma_diag_t diag, magma_int_t max_m, \
      magma_int_t max_n, magma_int_t* m, magma_int_t* n, T alpha, T** dA_array, magma_int_t* ldda,      \
      T** dB_array, magma_int_t* lddb, magma_int_t batchCount, magma_queue_t queue);

/// C = alpha op(A) op(B) + beta C.
#define GABBRO_DECLARE_BATCHED_GEMM(p, T)                                                                  \
  GABBRO_API void magmablas_##p##gemm_batched(                                                             \
      magma_trans_t transA, magma_trans_t transB, magma_int_t m, magma_int_t n, magma_int_t k, T alpha,    \
      const T* const* dA_array, magma_int_t ldda, const T* const* dB_array, magma_int_t lddb, T beta,      \
      T** dC_array, magma_int_t lddc, magma_int_t batchCount, magma_queue_t queue);                        \
  GABBRO_API void magma_##p##gemm_batched(                                                                 \
      magma_trans_t transA, magma_trans_t transB, magma_int_t m, magma_int_t n, magma_int_t k, T alpha,    \
      const T* const* dA_array, magma_int_t ldda, const T* const* dB_array, magma_int_t lddb, T beta,      \
      T** dC_array, magma_int_t lddc, magma_int_t batchCount, magma_queue_t queue);                        \
  GABBRO_API void magmablas_##p##gemm_batched_strided(                                                     \
      magma_trans_t transA, magma_trans_t transB, magma_int_t m, magma_int_t n, magma_int_t k, T alpha,    \
      const T* dA, magma_int_t ldda, magma_int_t strideA, const T* dB, magma_int_t lddb,                   \
      magma_int_t strideB, T beta, T* dC, magma_int_t lddc, magma_int_t strideC, magma_int_t batchCount,   \
      magma_queue_t queue);                                                                                \
  GABBRO_API void magmablas_##p##gemm_vbatched(                                                            \
      magma_trans_t transA, magma_trans_t transB, magma_int_t* m, magma_int_t* n, magma_int_t* k, T alpha, \
      const T* const* dA_array, magma_int_t* ldda, const T* const* dB_array, magma_int_t* lddb, T beta,    \
      T** dC_array, magma_int_t* lddc, magma_int_t batchCount, magma_queue_t queue);                       \
  GABBRO_API void magmablas_##p##gemm_vbatched_max(                                                        \
      magma_trans_t transA, magma_trans_t transB, magma_int_t* m, magma_int_t* n, magma_int_t* k, T alpha, \
      const T* const* dA_array, magma_int_t* ldda, const T* const* dB_array, magma_int_t* lddb, T beta,    \
      T** dC_array, magma_int_t* lddc, magma_int_t max_m, magma_int_t max_n, magma_int_t max_k,            \
      magma_int_t batchCount, magma_queue_t queue);                                                        \
  GABBRO_API void magmablas_##p##gemm_vbatched_max_nocheck(                                                \
      magma_trans_t transA, magma_trans_t transB, magma_int_t* m, magma_int_t* n, magma_int_t* k, T alpha, \
      const T* const* dA_array, magma_int_t* ldda, const T* const* dB_array, magma_int_t* lddb, T beta,    \
      T** dC_array, magma_int_t* lddc, magma_int_t max_m, magma_int_t max_n, magma_int_t max_k,            \
      magma_int_t batchCount, magma_queue_t queue);

/// y = alpha op(A) x + beta y.
#define GABBRO_DECLARE_BATCHED_GEMV(p, T)                                                                    \
  GABBRO_API void magmablas_##p##gemv_batched(                                                               \
      magma_trans_t trans, magma_int_t m, magma_int_t n, T alpha, const T* const* dA_array,                  \
      magma_int_t ldda, const T* const* dx_array, magma_int_t incx, T beta, T** dy_array, magma_int_t incy,  \
      magma_int_t batchCount, magma_queue_t queue);                                                          \
  GABBRO_API void magmablas_##p##gemv_batched_strided(                                                       \
      magma_trans_t trans, magma_int_t m, magma_int_t n, T alpha, const T* dA, magma_int_t ldda,             \
      magma_int_t strideA, const T* dx, magma_int_t incx, magma_int_t stridex, T beta, T* dy,                \
      magma_int_t incy, magma_int_t stridey, magma_int_t batchCount, magma_queue_t queue);                   \
  GABBRO_API void magmablas_##p##gemv_vbatched(magma_trans_t trans, magma_int_t* m, magma_int_t* n, T alpha, \
                                               T** dA_array, magma_int_t* ldda, T** dx_array,                \
                                               magma_int_t* incx, T beta, T** dy_array, magma_int_t* incy,   \
                                               magma_int_t batchCount, magma_queue_t queue);                 \
  GABBRO_API void magmablas_##p##gemv_vbatched_max(                                                          \
      magma_trans_t trans, magma_int_t* m, magma_int_t* n, T alpha, T** dA_array, magma_int_t* ldda,         \
      T** dx_array, magma_int_t* incx, T beta, T** dy_array, magma_int_t* incy, magma_int_t batchCount,      \
      magma_int_t max_m, magma_int_t max_n, magma_queue_t queue);                                            \
  GABBRO_API void magmablas_##p##gemv_vbatched_max_nocheck(                                                  \
      magma_trans_t trans, magma_int_t* m, magma_int_t* n, T alpha, T** dA_array, magma_int_t* ldda,         \
      T** dx_array, magma_int_t* incx, T beta, T** dy_array, magma_int_t* incy, magma_int_t batchCount,      \
      magma_int_t max_m, magma_int_t max_n, magma_queue_t queue);

/// C = alpha op(A) op(A)^H + beta C in the `uplo` triangle. `name` is ssyrk, dsyrk, cherk or zherk.
#define GABBRO_DECLARE_BATCHED_HERK(name, T, R)                                                              \
  GABBRO_API void magmablas_##name##_batched(magma_uplo_t uplo, magma_trans_t trans, magma_int_t n,          \
                                             magma_int_t k, R alpha, const T* const* dA_array,               \
                                             magma_int_t ldda, R beta, T** dC_array, magma_int_t lddc,       \
                                             magma_int_t batchCount, magma_queue_t queue);                   \
  GABBRO_API void magma_##name##_batched(magma_uplo_t uplo, magma_trans_t trans, magma_int_t n,              \
                                         magma_int_t k, R alpha, const T* const* dA_array, magma_int_t ldda, \
                                         R beta, T** dC_array, magma_int_t lddc, magma_int_t batchCount,     \
                                         magma_queue_t queue);                                               \
  GABBRO_API void magmablas_##name##_vbatched(magma_uplo_t uplo, magma_trans_t trans, magma_int_t* n,        \
                                              magma_int_t* k, R alpha, const T* const* dA_array,             \
                                              magma_int_t* ldda, R beta, T** dC_array, magma_int_t* lddc,    \
                                              magma_int_t batchCount, magma_queue_t queue);                  \
  GABBRO_API void magmablas_##name##_vbatched_max(                                                           \
      magma_uplo_t uplo, magma_trans_t trans, magma_int_t* n, magma_int_t* k, R alpha,                       \
      const T* const* dA_array, magma_int_t* ldda, R beta, T** dC_array, magma_int_t* lddc,                  \
      magma_int_t batchCount, magma_int_t max_n, magma_int_t max_k, magma_queue_t queue);                    \
  GABBRO_API void magmablas_##name##_vbatched_max_nocheck(                                                   \
      magma_uplo_t uplo, magma_trans_t trans, magma_int_t* n, magma_int_t* k, R alpha,                       \
      const T* const* dA_array, magma_int_t* ldda, R beta, T** dC_array, magma_int_t* lddc,                  \
      magma_int_t batchCount, magma_int_t max_n, magma_int_t max_k, magma_queue_t queue);

#define GABBRO_FOR_EACH_HERK(X) \
  X(ssyrk, float, float)        \
  X(dsyrk, double, double) X(cherk, magmaFloatComplex, float) X(zherk, magmaDoubleComplex, double)

#endif
