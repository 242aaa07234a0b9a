// Set, get and copy of vectors and matrices. A queue finds the direction from the pointers, so the three are
// one.

#include <cstddef>
#include <cstdint>

#include "api/runtime_door.hpp"

namespace gabbro {
namespace {

enum class Return : std::uint8_t { kFinished, kEnqueued };

/// One side of a transfer, whose stride is the entry's argument number `position`.
struct Stride {
  int position;
  const char* name;
  Index elements;
};

void transfer(Queue& queue, Return when, Index rows, Index cols, Index element_bytes, const void* source,
              Stride source_stride, void* target, Stride target_stride) {
  if (rows == 0 || cols == 0) return;
  const auto bytes = [&](Index elements) { return static_cast<std::size_t>(elements * element_bytes); };
  const auto pitch = [&](Stride stride) {
    if (cols == 1) return bytes(rows);  // The stride is never used, so any will do.
    require_leading_dimension(stride.position, stride.name, stride.elements, rows);
    return bytes(stride.elements);
  };
  if (when == Return::kEnqueued) has_made_async_transfer = true;
  queue.copy({source, pitch(source_stride), target, pitch(target_stride), bytes(rows),
              static_cast<std::size_t>(cols)});
  if (when == Return::kFinished) queue.sync();
}

void transfer_vector(const char* routine, Return when, Index n, Index element_bytes, const void* x,
                     Index incx, void* y, Index incy, magma_queue_t handle) {
  on_queue(routine, handle, [&](Queue& queue) {
    require(n >= 0, 1, "n", n);  // With 64-bit integers, a whole matrix may pass as one vector.
    require(element_bytes > 0, 2, "elemSize", element_bytes);
    transfer(queue, when, 1, n, element_bytes, x, {4, "incx", incx}, y, {6, "incy", incy});
  });
}

void transfer_matrix(const char* routine, Return when, Index m, Index n, Index element_bytes,
                     const void* source, Index ld_source, void* target, Index ld_target,
                     magma_queue_t handle) {
  on_queue(routine, handle, [&](Queue& queue) {
    require_size(1, "m", m);
    require_size(2, "n", n);
    require(element_bytes > 0, 3, "elemSize", element_bytes);
    transfer(queue, when, m, n, element_bytes, source, {5, "ld_src", ld_source}, target,
             {7, "ld_dst", ld_target});
  });
}

}  // namespace
}  // namespace gabbro

#define GABBRO_DEFINE_TRANSFER(verb, async, when)                                                            \
  void magma_##verb##vector##async##_internal(magma_int_t n, magma_int_t elemSize, const void* src,          \
                                              magma_int_t incx, void* dst, magma_int_t incy,                 \
                                              magma_queue_t queue, GABBRO_IGNORED_CALLER) {                  \
    gabbro::transfer_vector("magma_" #verb "vector" #async, when, n, elemSize, src, incx, dst, incy, queue); \
  }                                                                                                          \
  void magma_##verb##matrix##async##_internal(                                                               \
      magma_int_t m, magma_int_t n, magma_int_t elemSize, const void* src, magma_int_t ld_src, void* dst,    \
      magma_int_t ld_dst, magma_queue_t queue, GABBRO_IGNORED_CALLER) {                                      \
    gabbro::transfer_matrix("magma_" #verb "matrix" #async, when, m, n, elemSize, src, ld_src, dst, ld_dst,  \
                            queue);                                                                          \
  }

#define GABBRO_DEFINE_TRANSFERS(verb)                       \
  GABBRO_DEFINE_TRANSFER(verb, , gabbro::Return::kFinished) \
  GABBRO_DEFINE_TRANSFER(verb, _async, gabbro::Return::kEnqueued)

GABBRO_DEFINE_TRANSFERS(set)
GABBRO_DEFINE_TRANSFERS(get)
GABBRO_DEFINE_TRANSFERS(copy)
