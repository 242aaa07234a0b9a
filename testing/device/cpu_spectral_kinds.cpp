#include <complex>

#include "testing/device/spectral_cases.hpp"

namespace gabbro::testing::in_kernel {
namespace {

template <class T>
int typed_workspace(const spectra::Job& job) {
  using spectra::Routine;
  if (job.routine == Routine::htev) return device::entries_for_reals<T>(device::htev_workspace(job.n));
  if (job.routine == Routine::bdsvd) return device::entries_for_reals<T>(device::bdsvd_workspace(job.n));
  if (job.routine == Routine::hegst) return device::hegst_workspace(job.n);
  return job.is_svd() ? device::gesvd_workspace<T>(job.m, job.n) : device::heev_workspace<T>(job.n);
}

template <class T>
SpectralKind cpu_kind() {
  return {"CPU", kPrecisionOf<T>, [](const spectra::Call& call, void* work) {
            for (int member = 0; member < call.count; ++member)
              run_member(device::Thread{}, call, member, static_cast<T*>(work) + member * workspace_of(call));
          }};
}

}  // namespace

int workspace_of(const spectra::Job& job) {
  return is_complex(job.precision) ? typed_workspace<std::complex<float>>(job) : typed_workspace<float>(job);
}

std::vector<SpectralKind> cpu_spectral_kinds() {
  return {cpu_kind<float>(), cpu_kind<double>(), cpu_kind<std::complex<float>>(),
          cpu_kind<std::complex<double>>()};
}

}  // namespace gabbro::testing::in_kernel
