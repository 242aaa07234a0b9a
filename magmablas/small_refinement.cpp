#include "magmablas/small_refinement.hpp"

#include "magma_config.h"
#include "magmablas/small_refiner.hpp"
#include "runtime/backend.hpp"
#include "runtime/host_queue.hpp"

namespace gabbro {

template <Scalar T>
void refine_in_one_launch(Queue& queue, const SmallRefinement<T>& system) {
#ifdef MAGMA_HAVE_CUDA
  if (backend().kind() == BackendKind::kCuda) return cuda::refine_in_one_launch(queue, system);
#endif
  using Refiner = steps::SmallRefiner<T, device::Thread>;
  host_queue(queue, {system.A.data(), system.B.data(), system.X.data()}).enqueue([refiner = Refiner(system)] {
    typename Refiner::Room room;
    refiner(room);
  });
}

template void refine_in_one_launch(Queue&, const SmallRefinement<double>&);
template void refine_in_one_launch(Queue&, const SmallRefinement<std::complex<double>>&);

}  // namespace gabbro
