#pragma once

// Each `require` throws a std::runtime_error that says where a result is wrong. Rows and columns count from
// 0.

#include <sstream>
#include <stdexcept>
#include <string>

#include "dense.hpp"

namespace gabbro::testing::unit {

std::string text(const auto&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

void require_that(bool condition, const auto&... complaint) {
  if (!condition) throw std::runtime_error(text(complaint...));
}

void require_info(Index info, Index expected);
void require_finite(const Dense& a);
void require_equal(const char* what, const Dense& actual, const Dense& expected);
void require_equal(const Pivots& actual, const Pivots& expected);
void require_valid_pivots(const Pivots& pivots, Index rows);

/// Each entry must be within the rounding error of a sum of `terms` terms whose magnitudes add up to `scale`.
/// The bound holds for every order of summation, and for no method that inverts a block.
void require_close(const char* what, const Dense& actual, const Dense& expected, const Dense& scale,
                   Index terms, Precision precision);

/// The factors must reproduce that part of `a`, and with pivots no multiplier may exceed its pivot.
void require_factors(const Dense& a, const Factors& factors, Precision precision, Part part = Part::kAll);

/// LAPACK's factorisation, in its own storage.
struct Reference {
  Dense packed;
  Pivots pivots;
  Index info = 0;
};

/// kTuned is what users link. kNetlib is reference LAPACK's recursive code, which is right in special cases
/// too.
enum class Lapack : std::uint8_t { kTuned, kNetlib };

Reference lapack_lu(Precision precision, const Dense& a, Lapack which = Lapack::kNetlib);
Reference lapack_cholesky(Precision precision, const Dense& a, Part triangle);
/// `trans` is LAPACK's letter.
Dense lapack_lu_solve(Precision precision, const Reference& lu, char trans, const Dense& b);
Dense lapack_cholesky_solve(Precision precision, const Reference& cholesky, Part triangle, const Dense& b);

}  // namespace gabbro::testing::unit
