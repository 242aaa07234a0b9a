/// The runtime: start-up, errors, devices, queues, events, memory and timers.
///
/// A function that returns nothing reports a failure with one line on standard error.
#ifndef MAGMA_AUXILIARY_H
#define MAGMA_AUXILIARY_H

#include "magma_types.h"

// Start-up

/// Optional, since the library starts on first use. Calls are counted, and leave the current device alone.
GABBRO_API magma_int_t magma_init(void);
/// The last one releases the pooled resources; a surplus one gives MAGMA_ERR_NOT_INITIALIZED.
GABBRO_API magma_int_t magma_finalize(void);
GABBRO_API void magma_version(magma_int_t* major, magma_int_t* minor, magma_int_t* micro);
/// Describes versions and devices on standard output, in lines that start with `%`.
GABBRO_API void magma_print_environment(void);

// Errors

/// A short static text for any status.
GABBRO_API const char* magma_strerror(magma_int_t status);
/// Writes a line about minus `neg_info` on standard error, and returns.
GABBRO_API void magma_xerbla(const char* name, magma_int_t neg_info);

// Devices

/// MAGMA_NUM_GPUS from the environment (default 1), capped at MagmaMaxGPUs and at the devices present.
GABBRO_API magma_int_t magma_num_gpus(void);
/// Writes the numbers of at most `size` devices, and how many it wrote.
GABBRO_API void magma_getdevices(magma_device_t* devices, magma_int_t size, magma_int_t* num_dev);
/// The current device is per thread, and is CUDA's own.
GABBRO_API void magma_getdevice(magma_device_t* dev);
GABBRO_API void magma_setdevice(magma_device_t dev);
/// 100 * major + 10 * minor of the compute capability, such as 900.
GABBRO_API magma_int_t magma_getdevice_arch(void);
GABBRO_API magma_int_t magma_getdevice_multiprocessor_count(void);
/// Free bytes on the queue's device.
GABBRO_API size_t magma_mem_size(magma_queue_t queue);
GABBRO_API magma_int_t magma_mem_info(size_t* freeMem, size_t* totalMem);
/// 1 for device memory, 0 for host, pinned or managed memory, -1 if unknown.
GABBRO_API magma_int_t magma_is_devptr(const void* ptr);

// Queues

/// A queue on a new blocking stream. Makes `device` current. On failure the queue is null.
#define magma_queue_create(device, queue_ptr) magma_queue_create_internal(device, queue_ptr, GABBRO_CALLER)
/// The same over the caller's stream (null: the default one). Borrows the handles that are not null.
#define magma_queue_create_from_cuda(device, stream, cublas, cusparse, queue_ptr) \
  magma_queue_create_from_cuda_internal(device, stream, cublas, cusparse, queue_ptr, GABBRO_CALLER)
/// Work already queued still completes.
#define magma_queue_destroy(queue) magma_queue_destroy_internal(queue, GABBRO_CALLER)
#define magma_queue_sync(queue) magma_queue_sync_internal(queue, GABBRO_CALLER)

GABBRO_API void magma_queue_create_internal(magma_device_t device, magma_queue_t* queue_ptr,
                                            GABBRO_CALLER_PARAMETERS);
GABBRO_API void magma_queue_create_from_cuda_internal(magma_device_t device, cudaStream_t stream,
                                                      cublasHandle_t cublas, cusparseHandle_t cusparse,
                                                      magma_queue_t* queue_ptr, GABBRO_CALLER_PARAMETERS);
GABBRO_API void magma_queue_destroy_internal(magma_queue_t queue, GABBRO_CALLER_PARAMETERS);
GABBRO_API void magma_queue_sync_internal(magma_queue_t queue, GABBRO_CALLER_PARAMETERS);

GABBRO_API magma_int_t magma_queue_get_device(magma_queue_t queue);
/// These three are null on the host back end.
GABBRO_API cudaStream_t magma_queue_get_cuda_stream(magma_queue_t queue);
GABBRO_API cublasHandle_t magma_queue_get_cublas_handle(magma_queue_t queue);
GABBRO_API cusparseHandle_t magma_queue_get_cusparse_handle(magma_queue_t queue);

// Events

/// On the CUDA back end an event is a cudaEvent_t, and this one works with cudaEventElapsedTime.
GABBRO_API void magma_event_create(magma_event_t* event);
GABBRO_API void magma_event_create_untimed(magma_event_t* event);
GABBRO_API void magma_event_destroy(magma_event_t event);
GABBRO_API void magma_event_record(magma_event_t event, magma_queue_t queue);
GABBRO_API void magma_event_sync(magma_event_t event);
GABBRO_API void magma_queue_wait_event(magma_queue_t queue, magma_event_t event);

// Memory. Zero bytes gives a valid block, and freeing null succeeds.

/// Device memory, interchangeable with cudaMalloc's. Fails with MAGMA_ERR_DEVICE_ALLOC.
GABBRO_API magma_int_t magma_malloc(magma_ptr* ptr, size_t bytes);
/// Host memory pinned for all devices. Fails with MAGMA_ERR_HOST_ALLOC.
GABBRO_API magma_int_t magma_malloc_pinned(void** ptr, size_t bytes);
/// Host memory aligned to 64 bytes. Fails with MAGMA_ERR_HOST_ALLOC.
GABBRO_API magma_int_t magma_malloc_cpu(void** ptr, size_t bytes);

/// These two wait for the device, and give MAGMA_ERR_INVALID_PTR for a pointer of another kind.
#define magma_free(ptr) magma_free_internal(ptr, GABBRO_CALLER)
#define magma_free_pinned(ptr) magma_free_pinned_internal(ptr, GABBRO_CALLER)
GABBRO_API magma_int_t magma_free_internal(magma_ptr ptr, GABBRO_CALLER_PARAMETERS);
GABBRO_API magma_int_t magma_free_pinned_internal(void* ptr, GABBRO_CALLER_PARAMETERS);
GABBRO_API magma_int_t magma_free_cpu(void* ptr);

/// Sets `count` bytes of device memory.
GABBRO_API magma_int_t magma_memset(void* ptr, int value, size_t count);
GABBRO_API magma_int_t magma_memset_async(void* ptr, int value, size_t count, magma_queue_t queue);

/// The typed allocators, such as magma_dmalloc_pinned, count elements. A size that overflows fails.
#define GABBRO_DEFINE_TYPED_ALLOCATOR(p, T, where)                                        \
  static inline magma_int_t magma_##p##malloc##where(T** ptr, size_t n) {                 \
    void* block = NULL;                                                                   \
    const magma_int_t status =                                                            \
        magma_malloc##where(&block, n > SIZE_MAX / sizeof(T) ? SIZE_MAX : n * sizeof(T)); \
    *ptr = (T*)block;                                                                     \
    return status;                                                                        \
  }

#define GABBRO_DEFINE_TYPED_ALLOCATORS(p, T)   \
  GABBRO_DEFINE_TYPED_ALLOCATOR(p, T, )        \
  GABBRO_DEFINE_TYPED_ALLOCATOR(p, T, _pinned) \
  GABBRO_DEFINE_TYPED_ALLOCATOR(p, T, _cpu)

GABBRO_FOR_EACH_ELEMENT(GABBRO_DEFINE_TYPED_ALLOCATORS)

// Timers and rounding

/// Wall-clock seconds; the second waits for the queue first.
GABBRO_API double magma_wtime(void);
GABBRO_API double magma_sync_wtime(magma_queue_t queue);

/// x / y rounded up, and x rounded up to a multiple of y, for x >= 0 and y > 0.
GABBRO_HOST_DEVICE static inline magma_int_t magma_ceildiv(magma_int_t x, magma_int_t y) {
  return x / y + (x % y > 0 ? 1 : 0);
}
GABBRO_HOST_DEVICE static inline magma_int_t magma_roundup(magma_int_t x, magma_int_t y) {
  return magma_ceildiv(x, y) * y;
}

#endif
