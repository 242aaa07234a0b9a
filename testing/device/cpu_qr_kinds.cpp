#include <complex>

#include "testing/device/qr_cases.hpp"

namespace gabbro::testing::in_kernel {
namespace {

template <class Real, class Complex, class Rows, class Cols, bool RunsLq = false>
void run(char precision, const QrCase& call) {
  if (precision == 's' || precision == 'd')
    return run_qr_case<Real, Rows, Cols, RunsLq>(device::Thread{}, call);
  run_qr_case<Complex, Rows, Cols, RunsLq>(device::Thread{}, call);
}

}  // namespace

std::vector<QrKind> cpu_qr_kinds() {
  using device::AtMost;
  using device::Fixed;
  return {{"CPU, any size", 1, 20, 20, false, "sz", run<float, std::complex<double>, int, int, true>, true},
          {"CPU, in strips", 1, 7, 9, false, "dc", run<double, std::complex<float>, AtMost<7>, AtMost<9>>},
          {"CPU, fixed", 1, 4, 3, true, "s", [](char /*precision*/, const QrCase& call) {
             run_qr_case<float, Fixed<4>, Fixed<3>>(device::Thread{}, call);
           }}};
}

}  // namespace gabbro::testing::in_kernel
