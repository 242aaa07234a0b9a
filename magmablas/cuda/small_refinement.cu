#include "magmablas/cuda/launch.cuh"
#include "magmablas/small_refiner.hpp"

namespace gabbro::cuda {
namespace {

constexpr int kRefinerThreads = kSmallRefinementColumns * device::kWarpSize;

template <class Refiner>
__global__ void __launch_bounds__(kRefinerThreads, 1)
    small_refinement_kernel(const __grid_constant__ Refiner refiner) {
  refiner(shared_memory<typename Refiner::Room>());
}

}  // namespace

template <Scalar T>
void refine_in_one_launch(Queue& queue, const SmallRefinement<T>& system) {
  using Refiner = steps::SmallRefiner<T, device::Block>;
  launch<small_refinement_kernel<Refiner>>(
      cuda_queue(queue), {1, kRefinerThreads, sizeof(typename Refiner::Room)}, Refiner(system));
}

template void refine_in_one_launch(Queue&, const SmallRefinement<double>&);
template void refine_in_one_launch(Queue&, const SmallRefinement<std::complex<double>>&);

}  // namespace gabbro::cuda
