#include "testing/testers/tester.hpp"

#include <array>
#include <map>
#include <stdexcept>

namespace gabbro::testing {

std::string Version::description() const {
  constexpr std::array kMeanings{"from host memory",
                                 "panels on the CPU while the update hides them",
                                 "every panel on the device",
                                 "every panel on the CPU",
                                 "every panel on the CPU",
                                 "every panel on the device",
                                 "from pinned host memory",
                                 "from host memory, on --ngpu devices",
                                 "block-cyclic on --ngpu devices",
                                 "random butterflies, then refinement",
                                 "random butterflies alone",
                                 "htgetrf_gpu or shpotrf_gpu",
                                 "hgetrf_gpu",
                                 "refinement of FP32-accurate factors",
                                 "dsgesv_iteref_gpu",
                                 "dhgesv_iteref_gpu or dshposv_gpu",
                                 "the expert call with FP16 updates",
                                 "gabbro_dsolve or gabbro_zsolve"};
  if (method >= Method::qr && mode == Mode::gpu) return "gpu, every panel on the device";
  return mode_name(mode) + (method == Method::lu_nopiv ? " without pivoting, " : ", ") +
         kMeanings.at(static_cast<std::size_t>(mode));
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
      {"gesv_rbt", {{lu, rbt}, {lu, rbt_plain}}},
      {"potrf", {{cholesky, host}}},
      {"potrf_gpu", cholesky_gpu},
      {"posv", {{cholesky, host}}},
      {"posv_gpu", cholesky_gpu},
      {"getrf_m", {{lu, m}}},
      {"gesv_m", {{lu, m}}},
      {"potrf_m", {{cholesky, m}}},
      {"posv_m", {{cholesky, m}}},
      {"getrf_mgpu", {{lu, mgpu}}},
      {"gesv_mgpu", {{lu, mgpu}}},
      {"potrf_mgpu", {{cholesky, mgpu}}},
      {"posv_mgpu", {{cholesky, mgpu}}},
  };
  for (const Precision precision : {Precision::s, Precision::d, Precision::c, Precision::z}) {
    const std::string start = std::string("testing_") + static_cast<char>(precision);
    const std::string un = start + (is_complex(precision) ? "un" : "or");
    const std::vector<Tester> orthogonal_testers{
        {start + "geqrf", precision, Steps::factor, {{qr, host}}},
        {start + "geqrf_gpu", precision, Steps::factor, {{qr, gpu}, {qr, native}, {qr, gpu}}},
        {start + "geqrf_m", precision, Steps::factor, {{qr, m}}},
        {start + "geqrf_mgpu", precision, Steps::factor, {{qr, mgpu}}},
        {start + "gelqf", precision, Steps::factor, {{lq, host}}},
        {start + "gelqf_gpu", precision, Steps::factor, {{lq, gpu}}},
        {start + "gels", precision, Steps::both, {{qr, host}}},
        {start + "gels_gpu", precision, Steps::both, {{qr, gpu}}},
        {un + "mqr", precision, Steps::solve, {{qr, host}}},
        {un + "mqr_gpu", precision, Steps::solve, {{qr, gpu}}},
        {un + "mlq", precision, Steps::solve, {{lq, host}}},
        {un + "gqr", precision, Steps::generate, {{qr, host}}},
        {un + "gqr_gpu", precision, Steps::generate, {{qr, gpu}}},
        {un + "glq", precision, Steps::generate, {{lq, host}}},
    };
    for (const Tester& tester : orthogonal_testers) {
      if (tester.name == name) return tester;
    }
    for (const auto& [routine, versions] : routines) {
      if (name != start + routine) continue;
      return {name, precision, !routine.contains("sv") ? Steps::factor : Steps::both, versions};
    }
  }
  const std::vector<Version> mixed_lu{
      {lu, classical}, {lu, gmres}, {lu, automatic}, {lu, half_gmres}, {lu, solve}};
  const std::vector<Tester> mixed_testers{
      {"testing_dsgesv_gpu", Precision::d, Steps::both, mixed_lu},
      {"testing_dxgesv_gpu", Precision::d, Steps::both, mixed_lu},
      {"testing_zcgesv_gpu", Precision::z, Steps::both, {{lu, classical}, {lu, solve}}},
      {"testing_dsposv_gpu",
       Precision::d,
       Steps::both,
       {{cholesky, classical}, {cholesky, automatic}, {cholesky, half_gmres}, {cholesky, solve}}},
      {"testing_zcposv_gpu", Precision::z, Steps::both, {{cholesky, classical}, {cholesky, solve}}},
      {"testing_hgetrf_gpu", Precision::s, Steps::factor, {{lu, half_sums}, {lu, half}}},
      {"testing_shpotrf_gpu", Precision::s, Steps::factor, {{cholesky, half}}},
  };
  for (const Tester& tester : mixed_testers) {
    if (tester.name == name) return tester;
  }
  throw std::invalid_argument("run this program through one of its links, such as testing_dgetrf_gpu");
}

}  // namespace gabbro::testing
