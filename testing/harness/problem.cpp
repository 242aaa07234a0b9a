#include "testing/harness/problem.hpp"

namespace gabbro::testing {

namespace {

/// The leading terms, for real arithmetic.
double orthogonal_flops(const Problem& problem) {
  const auto m = static_cast<double>(std::max(problem.a.rows, problem.a.cols));
  const auto n = static_cast<double>(problem.pivot_count());
  const auto others = static_cast<double>(problem.method == Method::qr ? problem.b.cols : problem.b.rows);
  if (problem.steps == Steps::solve) return others * n * (4 * m - 2 * n);
  return 2 * n * n * (m - n / 3) + (problem.solves() ? others * n * (4 * m - n) : 0);
}

}  // namespace

std::string routine_name(const Problem& problem) {
  std::string name(1, static_cast<char>(problem.a.precision));
  if (problem.is_orthogonal()) {
    const std::string form = problem.method == Method::qr ? "qr" : "lq";
    if (problem.factors()) return problem.solves() ? name + "gels" : name + "ge" + form + 'f';
    return name + (is_complex(problem.a.precision) ? "un" : "or") + (problem.solves() ? 'm' : 'g') + form;
  }
  name += problem.method == Method::cholesky ? "po" : "ge";
  name += !problem.solves() ? "trf" : problem.factors() ? "sv" : "trs";
  return problem.method == Method::lu_nopiv ? name + "_nopiv" : name;
}

std::string option_letter(const Problem& problem) {
  if (problem.method == Method::cholesky) return {problem.uplo};
  return problem.factors() || problem.is_orthogonal() ? std::string() : std::string{problem.trans};
}

double flop_count(const Problem& problem) {
  if (problem.solves() && problem.b.cols == 0) return 0;  // A driver then does not factor either.
  if (problem.is_orthogonal()) return (is_complex(problem.a.precision) ? 4 : 1) * orthogonal_flops(problem);
  const auto m = static_cast<double>(std::max(problem.a.rows, problem.a.cols));
  const auto n = static_cast<double>(problem.pivot_count());
  const bool cholesky = problem.method == Method::cholesky;
  double products = 0;
  double sums = 0;
  if (problem.factors()) {
    const double leading = cholesky ? n * n * n / 6 : m * n * n / 2 - n * n * n / 6;
    products = leading + (cholesky ? n * n / 2 + n / 3 : (m - n) * n / 2 + 2 * n / 3);
    sums = leading + (cholesky ? -n / 6 : -m * n / 2 + n / 6);
  }
  if (problem.solves()) {
    const auto nrhs = static_cast<double>(problem.b.cols);
    products += nrhs * n * (cholesky ? n + 1 : n);
    sums += nrhs * n * (n - 1);
  }
  return is_complex(problem.a.precision) ? 6 * products + 2 * sums : products + sums;
}

}  // namespace gabbro::testing
