/// What the public headers need from the compiler and from CUDA, or in CUDA's place.
#ifndef GABBRO_PLATFORM_H
#define GABBRO_PLATFORM_H

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "magma_config.h"

#ifdef __cplusplus
#define GABBRO_API extern "C" __attribute__((visibility("default")))
/// A C caller can pass any int as an enum, so C++ must be able to hold and reject it.
#define GABBRO_ANY_INT : int
#else
#define GABBRO_API extern __attribute__((visibility("default")))
#define GABBRO_ANY_INT
#endif

#ifdef __CUDACC__
#define GABBRO_HOST_DEVICE __host__ __device__
#else
#define GABBRO_HOST_DEVICE
#endif

/// The place of a call, which ends the argument list of every `_internal` symbol.
#define GABBRO_CALLER __func__, __FILE__, __LINE__
#define GABBRO_CALLER_PARAMETERS const char *func, const char *file, int line

#ifdef MAGMA_HAVE_CUDA

#include <cublas_v2.h>
#include <cuda.h>

// This header uses its own deprecated types, which would bury a client in warnings.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <cusparse_v2.h>
#pragma GCC diagnostic pop

typedef cuFloatComplex magmaFloatComplex;
typedef cuDoubleComplex magmaDoubleComplex;

#else  // The same layouts and handle types as CUDA's, so that one binary interface serves both builds.

typedef struct __attribute__((aligned(8))) {
  float x, y;
} magmaFloatComplex;

typedef struct __attribute__((aligned(16))) {
  double x, y;
} magmaDoubleComplex;

typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
typedef struct cublasContext* cublasHandle_t;
typedef struct cusparseContext* cusparseHandle_t;

#endif

#if defined(MAGMA_HAVE_CUDA) && defined(__cplusplus)
#include <cuda_fp16.h>
typedef __half magmaHalf;
#else
typedef short magmaHalf;
#endif

#endif
