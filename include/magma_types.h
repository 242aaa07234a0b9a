/// Types, limits and status codes. The scalar macros and the enums are in the two headers included here.
#ifndef MAGMA_TYPES_H
#define MAGMA_TYPES_H

#include "gabbro/options.h"
#include "gabbro/scalars.h"

// The version of MAGMA's interface. Some clients refuse a two-digit part.
#define MAGMA_VERSION_MAJOR 2
#define MAGMA_VERSION_MINOR 9
#define MAGMA_VERSION_MICRO 0
#define MAGMA_VERSION_STAGE "gabbro"

#define MagmaMaxGPUs 8
#define MagmaMaxAccelerators 8
#define MagmaMaxSubs 16
#define MagmaBigTileSize 1000000

// The symbols are the same for both widths, so a mismatch would link and then corrupt the pivots.
#ifdef GABBRO_ILP64
#ifndef MAGMA_ILP64
#define MAGMA_ILP64
#endif
typedef long long magma_int_t;
#elif defined(MAGMA_ILP64) || defined(MKL_ILP64)
#error "MAGMA_ILP64 and MKL_ILP64 need a Gabbro that was built with -DGABBRO_ILP64=ON."
#else
typedef int magma_int_t;
#endif

typedef int magma_index_t;
typedef unsigned int magma_uindex_t;
typedef double real_Double_t;

typedef magma_int_t magma_device_t;
typedef struct magma_queue* magma_queue_t;
typedef cudaEvent_t magma_event_t;

/// Plain pointers whose names say that they point to device memory, such as magmaDouble_ptr.
#define GABBRO_DECLARE_DEVICE_POINTERS(name, T) \
  typedef T* name##_ptr;                        \
  typedef const T* name##_const_ptr;

GABBRO_DECLARE_DEVICE_POINTERS(magma, void)
GABBRO_DECLARE_DEVICE_POINTERS(magmaInt, magma_int_t)
GABBRO_DECLARE_DEVICE_POINTERS(magmaIndex, magma_index_t)
GABBRO_DECLARE_DEVICE_POINTERS(magmaUIndex, magma_uindex_t)
GABBRO_DECLARE_DEVICE_POINTERS(magmaFloat, float)
GABBRO_DECLARE_DEVICE_POINTERS(magmaDouble, double)
GABBRO_DECLARE_DEVICE_POINTERS(magmaFloatComplex, magmaFloatComplex)
GABBRO_DECLARE_DEVICE_POINTERS(magmaDoubleComplex, magmaDoubleComplex)
GABBRO_DECLARE_DEVICE_POINTERS(magmaHalf, magmaHalf)

/// Expands X(prefix, type) for the four precisions.
#define GABBRO_FOR_EACH_PRECISION(X) X(s, float) X(d, double) X(c, magmaFloatComplex) X(z, magmaDoubleComplex)

/// Expands X(prefix, type) for everything that has typed allocators and transfers.
#define GABBRO_FOR_EACH_ELEMENT(X) \
  GABBRO_FOR_EACH_PRECISION(X) X(i, magma_int_t) X(index_, magma_index_t) X(uindex_, magma_uindex_t)

#define MAGMA_SUCCESS 0
#define MAGMA_ERR (-100)
#define MAGMA_ERR_NOT_INITIALIZED (-101)
#define MAGMA_ERR_REINITIALIZED (-102)
#define MAGMA_ERR_NOT_SUPPORTED (-103)
#define MAGMA_ERR_ILLEGAL_VALUE (-104)
#define MAGMA_ERR_NOT_FOUND (-105)
#define MAGMA_ERR_ALLOCATION (-106)
#define MAGMA_ERR_INTERNAL_LIMIT (-107)
#define MAGMA_ERR_UNALLOCATED (-108)
#define MAGMA_ERR_FILESYSTEM (-109)
#define MAGMA_ERR_UNEXPECTED (-110)
#define MAGMA_ERR_SEQUENCE_FLUSHED (-111)
#define MAGMA_ERR_HOST_ALLOC (-112)
#define MAGMA_ERR_DEVICE_ALLOC (-113)
#define MAGMA_ERR_CUDASTREAM (-114)
#define MAGMA_ERR_INVALID_PTR (-115)
#define MAGMA_ERR_UNKNOWN (-116)
#define MAGMA_ERR_NOT_IMPLEMENTED (-117)
#define MAGMA_ERR_NAN (-118)

#endif
