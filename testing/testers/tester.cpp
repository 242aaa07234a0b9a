#include "testing/testers/tester.hpp"

#include <array>
#include <map>
#include <stdexcept>

namespace gabbro::testing {

std::string Version::description() const {
  constexpr std::array kPanels{
      "the library places the panels", "panels on the CPU while the update hides them",
      "every panel on the device",     "every panel on the CPU",
      "every panel on the CPU",        "every panel on the device"};
  return mode_name(mode) + (method == Method::lu_nopiv ? " without pivoting, " : ", ") +
         kPanels.at(static_cast<std::size_t>(mode));
}

Tester find_tester(const std::string& name) {
  using enum Method;
  using enum Mode;
  const std::vector<Version> lu_gpu{
      {lu, gpu}, {lu_nopiv, gpu}, {lu, native}, {lu, work_hybrid}, {lu, work_native}};
  const std::vector<Version> cholesky_gpu{
      {cholesky, gpu}, {cholesky, native}, {cholesky, work_hybrid}, {cholesky, work_native}};
  const std::map<std::string, std::vector<Version>> routines{
      {"getrf", {{lu, host}, {lu_nopiv, host}}},
      {"getrf_gpu", lu_gpu},
      {"gesv", {{lu, host}}},
      {"gesv_gpu", lu_gpu},
      {"potrf", {{cholesky, host}}},
      {"potrf_gpu", cholesky_gpu},
      {"posv", {{cholesky, host}}},
      {"posv_gpu", cholesky_gpu},
  };
  for (const auto& [routine, versions] : routines) {
    for (const Precision precision : {Precision::s, Precision::d, Precision::c, Precision::z}) {
      if (name != "testing_" + (static_cast<char>(precision) + routine)) continue;
      return {name, precision, routine.find("sv") == std::string::npos ? Steps::factor : Steps::both,
              versions};
    }
  }
  throw std::invalid_argument("run this program through one of its links, such as testing_dgetrf_gpu");
}

}  // namespace gabbro::testing
