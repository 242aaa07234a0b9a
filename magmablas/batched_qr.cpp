#include <array>

#include "magma_config.h"
#include "magmablas/batched_qr_member.hpp"
#include "runtime/backend.hpp"
#include "runtime/host_queue.hpp"

namespace gabbro {

template <Scalar T>
void run_qr_batch(Queue& queue, const QrBatch<T>& batch) {
#ifdef MAGMA_HAVE_CUDA
  if (backend().kind() == BackendKind::kCuda) return run_qr_batch_on_cuda(queue, batch);
#endif
  host_queue(queue).enqueue([=] {
    std::array<T, kLargestBatchedQr> own_tau{};
    for (Index member = 0; member < batch.A.count; ++member) {
      const int info = work_on_member(device::Thread{}, batch, matrix_of(batch, member),
                                      batch.tau.exist() ? batch.tau[member] : own_tau.data(),
                                      batch.B.data[member], batch.B.ld.largest);
      if (batch.info != nullptr) batch.info[member] = info;
    }
  });
}

#define GABBRO_INSTANTIATE(T) template void run_qr_batch(Queue&, const QrBatch<T>&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
