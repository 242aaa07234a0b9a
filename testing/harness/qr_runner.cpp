#include <lapacke.h>
#include <magma_v2.h>

#include <limits>
#include <memory>

#include "testing/harness/qr.hpp"

namespace gabbro::testing {
namespace {

#define GABBRO_ORTHOGONAL(prefix, name) \
  prefix##sor##name, prefix##dor##name, prefix##cun##name, prefix##zun##name

/// Gabbro reads only the workspace's length.
constexpr magma_int_t kAmpleWork = std::numeric_limits<magma_int_t>::max();

Index call_gabbro(const Problem& problem, Mode mode) {
  const View& a = problem.a;
  const View& b = problem.b;
  const Index k = problem.pivot_count();
  const bool host = a.memory == Memory::host;
  const bool lq = problem.method == Method::lq;
  const auto call = [&](auto... arguments) {
    magma_int_t info = 0;
    return call_for(a.precision, arguments..., &info);
  };
  const auto factor = [&](auto s, auto d, auto c, auto z, auto... rest) {
    return call(s, d, c, z, a.rows, a.cols, a.data, a.ld, problem.tau, rest...);
  };
  const auto multiply = [&](auto s, auto d, auto c, auto z, auto... rest) {
    return call(s, d, c, z, lq ? MagmaRight : MagmaLeft, problem.trans == 'N' ? MagmaConjTrans : MagmaNoTrans,
                b.rows, b.cols, k, a.data, a.ld, problem.tau, b.data, b.ld, nullptr, kAmpleWork, rest...);
  };
  const auto gels = [&](auto... routines) {
    return call(routines..., MagmaNoTrans, a.rows, a.cols, b.cols, a.data, a.ld, b.data, b.ld, nullptr,
                kAmpleWork);
  };

  if (problem.steps == Steps::both)
    return host ? gels(GABBRO_SDCZ(magma_, gels)) : gels(GABBRO_SDCZ(magma_, gels_gpu));
  if (problem.steps == Steps::solve) {
    if (lq) return multiply(GABBRO_ORTHOGONAL(magma_, mlq));
    return host ? multiply(GABBRO_ORTHOGONAL(magma_, mqr))
                : multiply(GABBRO_ORTHOGONAL(magma_, mqr_gpu), nullptr, 0);
  }
  if (problem.steps == Steps::generate) {
    if (lq)
      return call(GABBRO_ORTHOGONAL(magma_, glq), k, a.cols, k, a.data, a.ld, problem.tau, nullptr,
                  kAmpleWork);
    return host ? call(GABBRO_ORTHOGONAL(magma_, gqr2), a.rows, k, k, a.data, a.ld, problem.tau)
                : call(GABBRO_ORTHOGONAL(magma_, gqr_gpu), a.rows, k, k, a.data, a.ld, problem.tau, nullptr,
                       0);
  }
  if (lq)
    return host ? factor(GABBRO_SDCZ(magma_, gelqf), nullptr, kAmpleWork)
                : factor(GABBRO_SDCZ(magma_, gelqf_gpu), nullptr, kAmpleWork);
  if (host) return factor(GABBRO_SDCZ(magma_, geqrf), nullptr, kAmpleWork);
  return mode == Mode::native ? factor(GABBRO_SDCZ(magma_, geqrf_native))
                              : factor(GABBRO_SDCZ(magma_, geqrf_gpu), nullptr);
}

Index call_lapack(const Problem& problem) {
  const View& a = problem.a;
  const View& b = problem.b;
  const Index k = problem.pivot_count();
  const bool lq = problem.method == Method::lq;
  const char adjoint = is_complex(a.precision) ? 'C' : 'T';
  const auto call = [&](auto s, auto d, auto c, auto z, auto... arguments) {
    return call_for(a.precision, s, d, c, z, LAPACK_COL_MAJOR, arguments...);
  };
  if (problem.steps == Steps::both)
    return call(GABBRO_SDCZ(LAPACKE_, gels), 'N', a.rows, a.cols, b.cols, a.data, a.ld, b.data, b.ld);
  if (problem.steps == Steps::solve) {
    return lq ? call(GABBRO_ORTHOGONAL(LAPACKE_, mlq), 'R', adjoint, b.rows, b.cols, k, a.data, a.ld,
                     problem.tau, b.data, b.ld)
              : call(GABBRO_ORTHOGONAL(LAPACKE_, mqr), 'L', adjoint, b.rows, b.cols, k, a.data, a.ld,
                     problem.tau, b.data, b.ld);
  }
  if (problem.steps == Steps::generate) {
    return lq ? call(GABBRO_ORTHOGONAL(LAPACKE_, glq), k, a.cols, k, a.data, a.ld, problem.tau)
              : call(GABBRO_ORTHOGONAL(LAPACKE_, gqr), a.rows, k, k, a.data, a.ld, problem.tau);
  }
  return lq ? call(GABBRO_SDCZ(LAPACKE_, gelqf), a.rows, a.cols, a.data, a.ld, problem.tau)
            : call(GABBRO_SDCZ(LAPACKE_, geqrf), a.rows, a.cols, a.data, a.ld, problem.tau);
}

}  // namespace

Runner qr_runner(const Problem& problem, Mode mode) {
  const auto info = std::make_shared<Index>();
  return {mode_name(mode), [=] { *info = call_gabbro(problem, mode); },
          [=] {
            require_success(*info, "run " + routine_name(problem));
            return *info;
          }};
}

Runner lapack_qr_runner(const Problem& problem) {
  const auto info = std::make_shared<Index>();
  return {"LAPACK", [=] { *info = call_lapack(problem); }, [=] { return *info; }};
}

}  // namespace gabbro::testing
