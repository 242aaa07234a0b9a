#include "magmablas/batched_tridiagonal.hpp"

#include "gabbro/device/tridiagonal.h"
#include "magma_config.h"
#include "runtime/backend.hpp"
#include "runtime/host_queue.hpp"

namespace gabbro {

template <Scalar T>
void solve_tridiagonal_batch(Queue& queue, const TridiagonalBatch<T>& batch) {
#ifdef MAGMA_HAVE_CUDA
  if (backend().kind() == BackendKind::kCuda) return solve_tridiagonal_batch_on_cuda(queue, batch);
#endif
  host_queue(queue).enqueue([=] {
    const Batch<T>& B = batch.B;
    for (Index member = 0; member < B.count; ++member) {
      batch.info[member] =
          device::gtsv(device::Thread{}, batch.below[member], batch.diagonal[member], batch.above[member],
                       device::column_major(B.data[member], B.rows.largest, B.cols.largest, B.ld.largest));
    }
  });
}

#define GABBRO_INSTANTIATE(T) template void solve_tridiagonal_batch(Queue&, const TridiagonalBatch<T>&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
