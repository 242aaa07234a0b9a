#include <lapacke.h>

#include <memory>

#include "testing/harness/qr.hpp"

namespace gabbro::testing {
namespace {

// The `_work` forms skip LAPACKE's scan for NaN, which would be timed.

Index factor(const Problem& problem) {
  const View& a = problem.a;
  if (problem.method == Method::cholesky) {
    return call_for(a.precision, GABBRO_SDCZ(LAPACKE_, potrf_work), LAPACK_COL_MAJOR, problem.uplo, a.rows,
                    a.data, a.ld);
  }
  return call_for(a.precision, GABBRO_SDCZ(LAPACKE_, getrf_work), LAPACK_COL_MAJOR, a.rows, a.cols, a.data,
                  a.ld, problem.pivots);
}

Index solve(const Problem& problem) {
  const View& a = problem.a;
  const View& b = problem.b;
  if (problem.method == Method::cholesky) {
    return call_for(a.precision, GABBRO_SDCZ(LAPACKE_, potrs_work), LAPACK_COL_MAJOR, problem.uplo, a.rows,
                    b.cols, a.data, a.ld, b.data, b.ld);
  }
  return call_for(a.precision, GABBRO_SDCZ(LAPACKE_, getrs_work), LAPACK_COL_MAJOR, problem.trans, a.rows,
                  b.cols, a.data, a.ld, problem.pivots, b.data, b.ld);
}

}  // namespace

Runner lapack_runner(const Problem& problem) {
  if (problem.is_orthogonal()) return lapack_qr_runner(problem);
  const auto info = std::make_shared<Index>();
  const auto run = [problem, info] {
    *info = problem.factors() ? factor(problem) : 0;
    if (problem.solves() && *info == 0) *info = solve(problem);
  };
  return {"LAPACK", run, [info] { return *info; }};
}

}  // namespace gabbro::testing
