// The device arrays of pointers that batched routines take.

#include "magmablas/pointer_arrays.hpp"

#include "api/runtime_door.hpp"

namespace gabbro {
namespace {

template <class T>
constexpr Index kBytes = sizeof(T);

template <class T>
void set(const char* routine, T** out, T* dA, Index lda, Index row, Index column, Index stride, Index count,
         magma_queue_t handle) {
  if (count <= 0) return;
  on_queue(routine, handle, [&](Queue& queue) {
    set_pointers(queue, reinterpret_cast<void**>(out), dA + row + column * lda, stride * kBytes<T>, count);
  });
}

template <class T>
void displace(const char* routine, T** out, T** in, Index lda, Index row, Index column, Index count,
              magma_queue_t handle) {
  if (count <= 0) return;
  on_queue(routine, handle, [&](Queue& queue) {
    displace_pointers(queue, reinterpret_cast<void**>(out), reinterpret_cast<void**>(in),
                      (row + column * lda) * kBytes<T>, count);
  });
}

}  // namespace
}  // namespace gabbro

#define GABBRO_DEFINE_POINTER_ARRAYS(p, T)                                                                \
  void magma_##p##set_pointer(T** out_array, T* dA, magma_int_t lda, magma_int_t row, magma_int_t column, \
                              magma_int_t batch_offset, magma_int_t batchCount, magma_queue_t queue) {    \
    gabbro::set(__func__, out_array, dA, lda, row, column, batch_offset, batchCount, queue);              \
  }                                                                                                       \
  void magma_##p##displace_pointers(T** out_array, T** in_array, magma_int_t lda, magma_int_t row,        \
                                    magma_int_t column, magma_int_t batchCount, magma_queue_t queue) {    \
    gabbro::displace(__func__, out_array, in_array, lda, row, column, batchCount, queue);                 \
  }

GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_POINTER_ARRAYS)
GABBRO_DEFINE_POINTER_ARRAYS(i, magma_int_t)
