#include "draw.hpp"

#include "testing/harness/checks.hpp"

namespace gabbro::testing::unit {

constexpr Index kCondition = 100;

void Judge::require_near(const Dense& actual, const Dense& expected, Index roundoffs) const {
  const double tolerance = static_cast<double>(roundoffs) * unit_roundoff(precision);
  const double error = frobenius_norm(actual - expected);
  require_that(error <= tolerance * frobenius_norm(expected), "off by ", error / frobenius_norm(expected),
               ", more than ", tolerance);
}

void Judge::require_solution(const Dense& a, const Dense& b, const Dense& x) const {
  // Pivoting alone bounds the error by norms, not entry by entry.
  const Dense scale = filled(a.rows(), a.rows(), 1) * (magnitudes(a) * magnitudes(x));
  require_close("A X", a * x, b, scale, 2 * a.rows(), precision);
}

void Judge::require_inverse(const Dense& a, const Dense& found, Part part) const {
  const Dense expected = lapack_lu_solve(Precision::z, lapack_lu(Precision::z, a), 'N', identity(a.rows()));
  require_near(found, only(part, expected), kCondition * (30 + a.rows()));
}

void Judge::require_qr(const Dense& a, const Dense& q, const Dense& r, Index terms) const {
  require_near(q * r, a, 30 + 2 * terms);
  require_near(conjugate_transpose(q) * q, identity(q.cols()), 30 + 2 * terms);
}

void Judge::require_qr(const Dense& a, const Reflectors& found, Index terms) const {
  const Index k = found.tau.rows();
  require_qr(a, lapack_q(found, k), only(Part::kUpper, leading_block(found.packed, k, a.cols())), terms);
}

void Judge::require_least_squares(const Dense& a, bool adjoined, const Dense& b, const Dense& x) const {
  const Index unknowns = adjoined ? a.rows() : a.cols();
  // With a residual, the error grows as the square of the condition number.
  require_near(leading_block(x, unknowns, b.cols()),
               leading_block(lapack_least_squares(a, adjoined ? 'C' : 'N', b), unknowns, b.cols()),
               30 * kCondition * kCondition);
}

void Judge::require_spectrum(const spectra::Job& job, const Dense& a, const Dense& b, const Dense& values,
                             const Dense& left, const Dense& right) const {
  spectra::Decomposition found{{}, left, right};
  for (const Value value : values) found.values.push_back(value.real());
  const double error = spectra::error_of(job, a, b, found);
  require_that(within_tolerance(error, precision), "an error of ", error / unit_roundoff(precision),
               " epsilon");
}

Dense Draw::matrix(std::initializer_list<const char*> kinds, Index rows, Index cols, bool hermitian) {
  const char* const kind = kinds.begin()[pick(std::ssize(kinds))];
  notes_ += text(' ', kind, ' ', Shape{rows, cols});
  const MatrixSpec spec{.name = kind, .cond = kCondition, .hermitian = hermitian};
  return with_scalar(precision_,
                     [&]<class T>(T) { return widened(generate_matrix<T>(spec, rows, cols, entries_)); });
}

Dense Draw::general(Index rows, Index cols) {
  return matrix({"rand", "rands", "randn", "svd_geo", "svd_cluster0", "rands_small", "rands_large"}, rows,
                cols);
}

Dense Draw::any_rank(Index rows, Index cols) {
  return pick(4) == 0 ? matrix({"ones", "jordan", "identity"}, rows, cols)
                      : matrix({"rand", "randn", "svd_geo"}, rows, cols);
}

Dense Draw::well_conditioned(Index rows, Index cols) {
  return matrix({"svd_geo", "svd_arith", "svd_cluster1"}, rows, cols);
}

Dense Draw::dominant(Index rows, Index cols) {
  // Doubled, since LAPACK compares complex numbers by |re| + |im|, and would still pivot now and then.
  const Dense a = matrix({"rands_dominant", "randn_dominant"}, rows, cols);
  return tabulate(rows, cols, [&](Index i, Index j) { return i == j ? 2.0 * a(i, j) : a(i, j); });
}

Dense Draw::positive_definite(Index order) {
  return matrix({"poev_geo", "poev_cluster1", "poev_arith_large"}, order, order, true);
}

Reflectors Draw::reflectors(Index rows, Index cols) {
  const auto rounded = [&](const Dense& a) {
    return GuardedMatrix(precision_, a, Place::kHost, Layout::kTight).read();
  };
  const Reflectors exact = lapack_qr(matrix({"rands"}, rows, cols));
  return {rounded(exact.packed), rounded(exact.tau)};
}

Draw::Operand Draw::hold(const Dense& values, Place place, Part part) {
  const Operand held = std::make_shared<GuardedMatrix>(precision_, values, place, layout_, part);
  unchanged_.emplace_back([held] { held->require_unchanged(); });
  return held;
}

}  // namespace gabbro::testing::unit
