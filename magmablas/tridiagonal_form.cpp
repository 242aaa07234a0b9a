#include "magmablas/tridiagonal_form.hpp"

#include "magma_config.h"
#include "magmablas/host/openblas_factorizations.hpp"
#include "runtime/host_queue.hpp"

namespace gabbro {

template <Scalar T>
Index largest_tridiagonal_form([[maybe_unused]] Queue& queue, Index wanted) {
#ifdef MAGMA_HAVE_CUDA
  if (backend().kind() == BackendKind::kCuda) return cuda::largest_tridiagonal_form<T>(queue, wanted);
#endif
  return wanted;
}

template <Scalar T>
void reduce_to_tridiagonal(Queue& queue, const TridiagonalForm<T>& form, T* room) {
  if (form.A.empty()) return;
#ifdef MAGMA_HAVE_CUDA
  if (backend().kind() == BackendKind::kCuda) return cuda::reduce_to_tridiagonal(queue, form, room);
#endif
  host_queue(queue, {form.A.data(), room}).enqueue([=] {
    using namespace cpu;
    const lapack_int n = narrow(form.A.rows()), ld = narrow(form.A.ld());
    GABBRO_CALL_REAL_OR_COMPLEX(sytrd, hetrd, letter(form.triangle), &n, form.A.data(), &ld, form.d, form.e,
                                form.tau, room, &n);
  });
}

#define GABBRO_INSTANTIATE(T)                                \
  template Index largest_tridiagonal_form<T>(Queue&, Index); \
  template void reduce_to_tridiagonal<T>(Queue&, const TridiagonalForm<T>&, T*);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
