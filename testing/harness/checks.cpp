#include "testing/harness/checks.hpp"

#include <limits>
#include <utility>

#include "testing/matrices/generate.hpp"

namespace gabbro::testing {

Vectors make_probes(Index length, Index cost) {
  constexpr Index kAffordable = 1 << 21;
  if (length <= 1 || cost <= kAffordable / length) {
    return generate_matrix<std::complex<double>>({"identity"}, length, length);
  }
  // Random phases leave no column of E with less weight than another.
  Vectors probe = generate_matrix<std::complex<double>>({"randn"}, length, 1);
  for (auto& entry : probe) entry /= std::abs(entry);
  return probe;
}

double relative_error(Vectors expected, const Vectors& actual, Norm kind, Index n, double first_norm,
                      double second_norm) {
  std::transform(expected.begin(), expected.end(), actual.begin(), expected.begin(), std::minus<>());
  const double residual = norm(std::move(expected), kind);
  return residual == 0 ? 0 : residual / second_norm / first_norm / static_cast<double>(n);
}

namespace {

/// False if a pivot is not one that LAPACK could have chosen.
bool swap_rows(Vectors& x, const int* pivots, Index count) {
  for (Index row = 0; row < count; ++row) {
    const Index other = pivots[row] - Index{1};
    if (other < row || other >= x.rows()) return false;
    for (Index col = 0; col < x.cols(); ++col) std::swap(x(row, col), x(other, col));
  }
  return true;
}

/// The left and right factors that the routine leaves in A, with a product of scale * P A.
std::pair<Operand, Operand> factors_of(const Problem& problem, double scale) {
  const View& a = problem.a;
  if (problem.method == Method::cholesky) {
    const bool lower = problem.uplo == 'L';
    return {{a, lower ? 'N' : 'C', Part::lower, std::sqrt(scale)},
            {a, lower ? 'C' : 'N', Part::upper, std::sqrt(scale)}};
  }
  return {{a.top_left(a.rows, problem.pivot_count()), 'N', Part::unit_lower},
          {a.top_left(problem.pivot_count(), a.cols), 'N', Part::upper, scale}};
}

}  // namespace

Check check_factors(Device& device, const Problem& problem) {
  const Operand a{problem.a, 'N', Part::all, balancing_scale(device, problem.a)};
  const double a_norm = norm(device, a, Norm::frobenius);
  const Vectors probes = make_probes(a.cols(), std::max<Index>(a.rows(), 1) * a.cols());
  const Vectors a_probed = multiply(device, a, probes);
  return [=, &device] {
    Vectors expected = a_probed;
    if (problem.method == Method::lu && !swap_rows(expected, problem.pivots, problem.pivot_count())) {
      return std::numeric_limits<double>::quiet_NaN();
    }
    const auto [left, right] = factors_of(problem, a.scale);
    const Vectors actual = multiply(device, left, multiply(device, right, probes));
    return relative_error(std::move(expected), actual, Norm::frobenius, a.cols(), a_norm);
  };
}

Check check_solution(Device& device, const View& a, char trans, const View& b, Norm kind) {
  const Operand matrix{a, trans, Part::all, balancing_scale(device, a)};
  const double a_norm = norm(device, matrix, kind);
  const Vectors probes = make_probes(b.cols, std::max<Index>(a.rows, 1) * (a.cols + b.cols));
  const Vectors b_probed = multiply(device, {b, 'N', Part::all, matrix.scale}, probes);
  return [=, &device] {
    const Vectors x = multiply(device, {b}, probes);
    return relative_error(b_probed, multiply(device, matrix, x), kind, a.rows, a_norm, norm(x, kind));
  };
}

double factor_difference(const View& factor, const View& reference, char uplo) {
  long double difference = 0;  // The wider exponent holds the square of any double.
  long double size = 0;
  for (Index col = 0; col < factor.cols; ++col) {
    for (Index row = uplo == 'L' ? col : 0; row < (uplo == 'L' ? factor.rows : col + 1); ++row) {
      const Wide ours = load(factor, row, col);
      const Wide theirs = load(reference, row, col);
      difference += std::norm(std::complex<long double>(ours.re - theirs.re, ours.im - theirs.im));
      size += std::norm(std::complex<long double>(theirs.re, theirs.im));
    }
  }
  return difference == 0 ? 0 : static_cast<double>(std::sqrt(difference / size));
}

}  // namespace gabbro::testing
