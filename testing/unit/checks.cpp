#include "checks.hpp"

#include <lapacke.h>

#include <cmath>
#include <iomanip>
#include <limits>
#include <numbers>

namespace gabbro::testing::unit {
namespace {

/// Such as "0-31 64 96-127".
std::string runs_of(const std::vector<bool>& marked) {
  constexpr int kMostRuns = 6;
  std::string result;
  auto begin = std::find(marked.begin(), marked.end(), true);
  for (int run = 0; begin != marked.end(); ++run) {
    if (run == kMostRuns) return result + " ...";
    const auto end = std::find(begin, marked.end(), false);
    result += text(' ', begin - marked.begin(), end - begin > 1 ? text('-', end - marked.begin() - 1) : "");
    begin = std::find(end, marked.end(), true);
  }
  return result;
}

void require_each(const char* what, const Dense& actual, const Dense& expected, auto is_right) {
  std::vector<bool> rows(actual.rows());
  std::vector<bool> cols(actual.cols());
  Index count = 0;
  std::string first;
  for (Index j = 0; j < actual.cols(); ++j) {
    for (Index i = 0; i < actual.rows(); ++i) {
      if (is_right(i, j)) continue;
      rows[i] = cols[j] = true;
      if (count++ > 0) continue;
      first = text(std::setprecision(9), '[', i, ',', j, "] is ", actual(i, j), ", not ", expected(i, j));
    }
  }
  require_that(count == 0, what, ": ", count, " wrong in rows", runs_of(rows), ", columns", runs_of(cols),
               "; ", first);
}

/// Calls `routine(data, ld)` on a copy of `a` in the given precision, and returns that copy.
Dense in_precision(Precision precision, const Dense& a, auto routine) {
  return with_scalar(precision, [&]<class T>(T) {
    Matrix<T> copy = narrowed<T>(a);
    routine(AnyPointer{copy.data()}, copy.ld());
    return widened(copy);
  });
}

char letter(Part triangle) { return triangle == Part::kLower ? 'L' : 'U'; }

}  // namespace

void require_info(Index info, Index expected) {
  require_that(info == expected, "info is ", info, ", not ", expected);
}

void require_finite(const Dense& a) {
  require_each("not finite", a, Dense(a.rows(), a.cols()), [&](Index i, Index j) {
    return std::isfinite(a(i, j).real()) && std::isfinite(a(i, j).imag());
  });
}

void require_equal(const char* what, const Dense& actual, const Dense& expected) {
  require_each(what, actual, expected, [&](Index i, Index j) { return actual(i, j) == expected(i, j); });
}

void require_equal(const Pivots& actual, const Pivots& expected) {
  require_that(actual.size() == expected.size(), "there are ", actual.size(), " pivots");
  for (std::size_t k = 0; k < actual.size(); ++k) {
    require_that(actual[k] == expected[k], "step ", k, " takes row ", actual[k] - 1, ", not ",
                 expected[k] - 1);
  }
}

void require_valid_pivots(const Pivots& pivots, Index rows) {
  for (Index k = 0; k < std::ssize(pivots); ++k) {
    require_that(pivots[k] > k && pivots[k] <= rows, "step ", k, " takes row ", pivots[k] - 1, " of ", rows);
  }
}

void require_close(const char* what, const Dense& actual, const Dense& expected, const Dense& scale,
                   Index terms, Precision precision) {
  // Twice the textbook's bound, since the check rounds too; complex products double it again.
  const double error =
      (is_complex(precision) ? 4 : 2) * static_cast<double>(terms + 2) * unit_roundoff(precision);
  const double underflow =
      is_single(precision) ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
  const Dense difference = magnitudes(actual - expected);
  require_each(what, actual, expected, [&](Index i, Index j) {
    return std::isfinite(difference(i, j).real()) &&
           difference(i, j).real() <= error * (scale(i, j).real() + underflow);
  });
}

void require_factors(const Dense& a, const Factors& factors, Precision precision, Part part) {
  const auto& [left, right, pivots] = factors;
  require_valid_pivots(pivots, a.rows());
  require_finite(left);  // A product would spread a NaN over the rows and columns that are right.
  require_finite(right);
  require_close("product of the factors", only(part, left * right), only(part, with_rows_swapped(a, pivots)),
                magnitudes(left) * magnitudes(right), left.cols(), precision);
  if (pivots.empty()) return;
  // LAPACK compares complex numbers by |re| + |im|.
  const double most = (is_complex(precision) ? std::numbers::sqrt2 : 1) * (1 + 8 * unit_roundoff(precision));
  require_each("multiplier too large", left, filled(left.rows(), left.cols(), most),
               [&l = left, most](Index i, Index j) { return std::norm(l(i, j)) <= most * most; });
}

Reference lapack_lu(Precision precision, const Dense& a, Lapack which) {
  Reference result{{}, Pivots(std::min(a.rows(), a.cols()))};
  result.packed = in_precision(precision, a, [&](AnyPointer data, Index ld) {
    const auto factor = [&](auto... routines) {
      return call_for(precision, routines..., LAPACK_COL_MAJOR, a.rows(), a.cols(), data, ld,
                      result.pivots.data());
    };
    result.info = which == Lapack::kTuned ? factor(GABBRO_SDCZ(LAPACKE_, getrf_work))
                                          : factor(GABBRO_SDCZ(LAPACKE_, getrf2_work));
  });
  return result;
}

Reference lapack_cholesky(Precision precision, const Dense& a, Part triangle) {
  Reference result;
  result.packed = in_precision(precision, only(triangle, a), [&](AnyPointer data, Index ld) {
    result.info = call_for(precision, GABBRO_SDCZ(LAPACKE_, potrf_work), LAPACK_COL_MAJOR, letter(triangle),
                           a.rows(), data, ld);
  });
  return result;
}

Dense lapack_lu_solve(Precision precision, const Reference& lu, char trans, const Dense& b) {
  return in_precision(precision, b, [&](AnyPointer x, Index ldx) {
    in_precision(precision, lu.packed, [&](AnyPointer factors, Index ld) {
      call_for(precision, GABBRO_SDCZ(LAPACKE_, getrs_work), LAPACK_COL_MAJOR, trans, b.rows(), b.cols(),
               factors, ld, lu.pivots.data(), x, ldx);
    });
  });
}

Dense lapack_cholesky_solve(Precision precision, const Reference& cholesky, Part triangle, const Dense& b) {
  return in_precision(precision, b, [&](AnyPointer x, Index ldx) {
    in_precision(precision, cholesky.packed, [&](AnyPointer factor, Index ld) {
      call_for(precision, GABBRO_SDCZ(LAPACKE_, potrs_work), LAPACK_COL_MAJOR, letter(triangle), b.rows(),
               b.cols(), factor, ld, x, ldx);
    });
  });
}

}  // namespace gabbro::testing::unit
