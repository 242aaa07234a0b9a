#include <cuComplex.h>

#include "testing/device/launch.cuh"
#include "testing/device/spectral_cases.hpp"

namespace gabbro::testing::in_kernel {
namespace {

/// The teams share one block, unless each is a block.
template <class T, class Team>
__global__ void spectral_kernel(spectra::Call call, T* work, int work_entries) {
  const int member = static_cast<int>(blockIdx.x + threadIdx.y);
  run_member(Team{}, call, member, work + member * work_entries);
}

template <class T, class Team, int Threads>
void run(const spectra::Call& call, void* work) {
  const int blocks = std::is_same_v<Team, device::Block> ? call.count : 1;
  spectral_kernel<T, Team>
      <<<blocks, dim3(Threads, call.count / blocks)>>>(call, static_cast<T*>(work), workspace_of(call));
  finish();
}

}  // namespace

// Each kernel takes seconds to compile, so the teams take a precision each. The batched routines have all
// four.
std::vector<SpectralKind> gpu_spectral_kinds() {
  return {{"thread", Precision::s, run<float, device::Thread, 1>},
          {"8 lanes", Precision::d, run<double, device::Lanes<8>, 8>},
          {"block", Precision::c, run<cuFloatComplex, device::Block, 64>}};
}

}  // namespace gabbro::testing::in_kernel
