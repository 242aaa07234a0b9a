#include <complex>

#include "testing/device/cases.hpp"

namespace gabbro::testing::in_kernel {
namespace {

template <class T, class Size>
void run_in_turn(const Case* cases) {
  for (int k = 0; k < kCasesAtOnce; ++k)
    run_case<T>(device::Thread{}, cases[k], view_of<T, Size, Size>(cases[k].a));
}

template <class Size>
void run(char precision, const Case* cases) {
  if (precision == 's') run_in_turn<float, Size>(cases);
  if (precision == 'd') run_in_turn<double, Size>(cases);
  if (precision == 'c') run_in_turn<std::complex<float>, Size>(cases);
  if (precision == 'z') run_in_turn<std::complex<double>, Size>(cases);
}

}  // namespace

std::vector<Kind> cpu_kinds() {
  return {{"CPU, any size", 1, 0, 20, true, run<int>},
          {"CPU, fixed", 1, 3, 3, true, run<device::Fixed<3>>},
          {"CPU, bounded", 1, 0, 5, true, run<device::AtMost<5>>}};
}

}  // namespace gabbro::testing::in_kernel
