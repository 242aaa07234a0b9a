// A triangular solve with one right-hand side, or a few with a small triangle: a block for each strip.

#include "core/tuning.hpp"
#include "magmablas/cuda/kernels.hpp"
#include "magmablas/cuda/vector_strip.cuh"

namespace gabbro::cuda {
namespace vector_strip {
namespace {

template <class T>
__global__ void __launch_bounds__(kThreads, sizeof(T) == 16 ? 1 : 2)
    vector_kernel(const __grid_constant__ LowerSystem<T> system, const __grid_constant__ Mailbox mailbox) {
  Strip<T>(system, mailbox, take_ticket(mailbox)).solve();
}

}  // namespace
}  // namespace vector_strip

template <Scalar T>
bool substitute_vectors(CudaQueue& queue, TriangularView<T> A, MatrixView<T> B) {
  using namespace vector_strip;
  using D = DeviceScalar<T>;
  const Index strips = ceil_div(A.order(), kStrip) * B.cols();
  if (B.cols() * slots_for<D>(A.order()) > kMailboxSlots) return false;
  if (B.cols() > 1 && strips > tuning<T>().solve_vector_strips) return false;
  launch<vector_kernel<D>>(queue, {strips, kThreads, sizeof(VectorShared<D>)}, lower_system(A, B),
                           queue.mailbox(1));
  return true;
}

#define GABBRO_INSTANTIATE(T) \
  template bool substitute_vectors<T>(CudaQueue&, TriangularView<T>, MatrixView<T>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
