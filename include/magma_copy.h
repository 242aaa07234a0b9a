/// Transfers: `set` is host to device, `get` device to host and `copy` device to device.
///
/// A plain transfer runs on the queue and waits for it; an `_async` one only enqueues. Host memory may be
/// pageable. A null queue is the default stream. Zero sizes do nothing.
#ifndef MAGMA_COPY_H
#define MAGMA_COPY_H

#include "magma_types.h"

/// Declares magma_{set,get,copy}{vector,matrix}{,_async}_internal, the symbols behind the macros below.
#define GABBRO_DECLARE_TRANSFER(verb, async)                                                               \
  GABBRO_API void magma_##verb##vector##async##_internal(                                                  \
      magma_int_t n, magma_int_t elemSize, const void* src, magma_int_t incx, void* dst, magma_int_t incy, \
      magma_queue_t queue, GABBRO_CALLER_PARAMETERS);                                                      \
  GABBRO_API void magma_##verb##matrix##async##_internal(                                                  \
      magma_int_t m, magma_int_t n, magma_int_t elemSize, const void* src, magma_int_t ld_src, void* dst,  \
      magma_int_t ld_dst, magma_queue_t queue, GABBRO_CALLER_PARAMETERS);

GABBRO_DECLARE_TRANSFER(set, )
GABBRO_DECLARE_TRANSFER(set, _async)
GABBRO_DECLARE_TRANSFER(get, )
GABBRO_DECLARE_TRANSFER(get, _async)
GABBRO_DECLARE_TRANSFER(copy, )
GABBRO_DECLARE_TRANSFER(copy, _async)

// Arguments: (n, elemSize, src, incx, dst, incy, queue).
#define magma_setvector(...) magma_setvector_internal(__VA_ARGS__, GABBRO_CALLER)
#define magma_setvector_async(...) magma_setvector_async_internal(__VA_ARGS__, GABBRO_CALLER)
#define magma_getvector(...) magma_getvector_internal(__VA_ARGS__, GABBRO_CALLER)
#define magma_getvector_async(...) magma_getvector_async_internal(__VA_ARGS__, GABBRO_CALLER)
#define magma_copyvector(...) magma_copyvector_internal(__VA_ARGS__, GABBRO_CALLER)
#define magma_copyvector_async(...) magma_copyvector_async_internal(__VA_ARGS__, GABBRO_CALLER)

// Arguments: (m, n, elemSize, src, ld_src, dst, ld_dst, queue).
#define magma_setmatrix(...) magma_setmatrix_internal(__VA_ARGS__, GABBRO_CALLER)
#define magma_setmatrix_async(...) magma_setmatrix_async_internal(__VA_ARGS__, GABBRO_CALLER)
#define magma_getmatrix(...) magma_getmatrix_internal(__VA_ARGS__, GABBRO_CALLER)
#define magma_getmatrix_async(...) magma_getmatrix_async_internal(__VA_ARGS__, GABBRO_CALLER)
#define magma_copymatrix(...) magma_copymatrix_internal(__VA_ARGS__, GABBRO_CALLER)
#define magma_copymatrix_async(...) magma_copymatrix_async_internal(__VA_ARGS__, GABBRO_CALLER)

/// The typed forms, such as magma_dsetmatrix and magma_igetvector_async, drop `elemSize`.
#define GABBRO_DEFINE_TYPED_TRANSFER(p, T, verb, async)                                                    \
  static inline void magma_##p##verb##vector##async(magma_int_t n, const T* src, magma_int_t incx, T* dst, \
                                                    magma_int_t incy, magma_queue_t queue) {               \
    magma_##verb##vector##async(n, sizeof(T), src, incx, dst, incy, queue);                                \
  }                                                                                                        \
  static inline void magma_##p##verb##matrix##async(magma_int_t m, magma_int_t n, const T* src,            \
                                                    magma_int_t ld_src, T* dst, magma_int_t ld_dst,        \
                                                    magma_queue_t queue) {                                 \
    magma_##verb##matrix##async(m, n, sizeof(T), src, ld_src, dst, ld_dst, queue);                         \
  }

#define GABBRO_DEFINE_TYPED_TRANSFERS(p, T)       \
  GABBRO_DEFINE_TYPED_TRANSFER(p, T, set, )       \
  GABBRO_DEFINE_TYPED_TRANSFER(p, T, set, _async) \
  GABBRO_DEFINE_TYPED_TRANSFER(p, T, get, )       \
  GABBRO_DEFINE_TYPED_TRANSFER(p, T, get, _async) \
  GABBRO_DEFINE_TYPED_TRANSFER(p, T, copy, )      \
  GABBRO_DEFINE_TYPED_TRANSFER(p, T, copy, _async)

GABBRO_FOR_EACH_ELEMENT(GABBRO_DEFINE_TYPED_TRANSFERS)

#endif
