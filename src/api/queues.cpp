// Queues, events and timers.

#include <chrono>
#include <memory>

#include "api/runtime_door.hpp"
#ifdef MAGMA_HAVE_CUDA
#include "runtime/cuda_queue.hpp"
#endif

using namespace gabbro;

namespace {

bool on_host() { return backend().kind() == BackendKind::kHost; }

Queue* adopt([[maybe_unused]] int device, cudaStream_t stream, cublasHandle_t cublas,
             cusparseHandle_t cusparse) {
#ifdef MAGMA_HAVE_CUDA
  if (!on_host()) return new CudaQueue(device, stream, cublas, cusparse);
#endif
  if (stream != nullptr || cublas != nullptr || cusparse != nullptr) {
    throw Error(MAGMA_ERR_NOT_SUPPORTED, "the host back end cannot use a CUDA stream or handle");
  }
  return &backend().default_queue();  // One queue for all that adopt the default stream keeps them in order.
}

magma_event_t create_event(const char* routine, Timing timing) {
  return static_cast<magma_event_t>(
      value_or(routine, EventHandle{}, [&] { return backend().create_event(timing); }));
}

EventHandle checked(int position, magma_event_t event) {
  require(event != nullptr, position, "event", 0);
  return event;
}

}  // namespace

void magma_queue_create_internal(magma_device_t device, magma_queue_t* queue_ptr, GABBRO_IGNORED_CALLER) {
  *queue_ptr = value_or("magma_queue_create", magma_queue_t{}, [&] {
    select_device(device);
    return to_handle(backend().create_queue(QueueRole::kUser).release());
  });
}

void magma_queue_create_from_cuda_internal(magma_device_t device, cudaStream_t stream, cublasHandle_t cublas,
                                           cusparseHandle_t cusparse, magma_queue_t* queue_ptr,
                                           GABBRO_IGNORED_CALLER) {
  *queue_ptr = value_or("magma_queue_create_from_cuda", magma_queue_t{}, [&] {
    select_device(device);
    return to_handle(adopt(device, stream, cublas, cusparse));
  });
}

void magma_queue_destroy_internal(magma_queue_t queue, GABBRO_IGNORED_CALLER) {
  if (queue == nullptr) return;
  guarded("magma_queue_destroy", [&] {
    const Queue* const doomed = &from_handle(queue);
    const DeviceScope scope(doomed->device());  // cuBLAS wants the device that made its handle.
    if (!on_host() || doomed != &backend().default_queue()) delete doomed;
  });
}

void magma_queue_sync_internal(magma_queue_t queue, GABBRO_IGNORED_CALLER) {
  on_queue("magma_queue_sync", queue, [](Queue& awaited) { awaited.sync(); });
}

magma_int_t magma_queue_get_device(magma_queue_t queue) {
  return value_or(__func__, 0, [&] { return from_handle(queue).device(); });
}

#ifdef MAGMA_HAVE_CUDA
#define GABBRO_DEFINE_GETTER(Handle, name, member)                                                  \
  Handle name(magma_queue_t queue) {                                                                \
    return value_or(__func__, Handle{},                                                             \
                    [&] { return on_host() ? nullptr : cuda_queue(from_handle(queue)).member(); }); \
  }
#else
#define GABBRO_DEFINE_GETTER(Handle, name, member) \
  Handle name(magma_queue_t /*queue*/) { return nullptr; }
#endif

GABBRO_DEFINE_GETTER(cudaStream_t, magma_queue_get_cuda_stream, stream)
GABBRO_DEFINE_GETTER(cublasHandle_t, magma_queue_get_cublas_handle, cublas)
GABBRO_DEFINE_GETTER(cusparseHandle_t, magma_queue_get_cusparse_handle, cusparse)

void magma_event_create(magma_event_t* event) { *event = create_event(__func__, Timing::kTimed); }

void magma_event_create_untimed(magma_event_t* event) { *event = create_event(__func__, Timing::kUntimed); }

void magma_event_destroy(magma_event_t event) {
  if (event != nullptr) guarded(__func__, [&] { backend().destroy_event(event); });
}

void magma_event_record(magma_event_t event, magma_queue_t queue) {
  on_queue(__func__, queue, [&](Queue& marked) { marked.record(checked(1, event)); });
}

void magma_event_sync(magma_event_t event) {
  guarded(__func__, [&] { backend().sync_event(checked(1, event)); });
}

void magma_queue_wait_event(magma_queue_t queue, magma_event_t event) {
  on_queue(__func__, queue, [&](Queue& waiting) { waiting.wait(checked(2, event)); });
}

double magma_wtime() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double magma_sync_wtime(magma_queue_t queue) {
  magma_queue_sync(queue);
  return magma_wtime();
}
