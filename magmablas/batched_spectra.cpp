#include "magmablas/batched_spectra.hpp"

#include <vector>

#include "magma_config.h"
#include "magmablas/spectral_steps.hpp"
#include "runtime/backend.hpp"
#include "runtime/host_queue.hpp"

namespace gabbro {
namespace {

/// The work for one thread, with its room taken.
template <template <class> class Problems, Scalar T>
auto task_for(const Problems<T>& problems) {
  const RoomLayout layout = room_layout(problems);
  return [=, room = std::vector<T>(layout.end)]() mutable {
    for (int member = 0; member < problems.A.count; ++member)
      solve_member(device::Thread{}, problems, member, true, room.data(), layout);
  };
}

}  // namespace

template <template <class> class Problems, Scalar T>
void cpu::solve_members(const Problems<T>& problems) {
  task_for(problems)();
}

template <template <class> class Problems, Scalar T>
void solve_members(Queue& queue, const Problems<T>& problems) {
  if constexpr (std::is_same_v<Problems<T>, SvdBatch<T>>) {
    if (SlenderSvdBatch<T>::suits(problems)) return solve_members(queue, SlenderSvdBatch<T>{problems});
  }
#ifdef MAGMA_HAVE_CUDA
  if (backend().kind() == BackendKind::kCuda) return cuda::launch_members(queue, problems);
#endif
  host_queue(queue).enqueue(task_for(problems));
}

#define GABBRO_INSTANTIATE(T)                                \
  template void cpu::solve_members(const EigenBatch<T>&);    \
  template void cpu::solve_members(const SvdBatch<T>&);      \
  template void solve_members(Queue&, const EigenBatch<T>&); \
  template void solve_members(Queue&, const SvdBatch<T>&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
