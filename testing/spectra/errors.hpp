/// How far one member's decomposition is from right, in the terms of MAGMA's testers.
#pragma once

#include <vector>

#include "testing/matrices/matrix.hpp"
#include "testing/spectra/call.hpp"

namespace gabbro::testing::spectra {

using Dense = Matrix<std::complex<double>>;

/// The vectors that were not asked for are empty.
struct Decomposition {
  std::vector<double> values;
  Dense left;
  Dense right;  ///< As rows.
};

/// LAPACK's hegst, with both triangles. `a` and `b` have both too.
Dense standard_form(int type, Dense a, Dense b);

/// The largest of the residual over n |A|, the vectors' distance from orthonormal over their length, and the
/// values' distance from LAPACK's over n times the largest. A generalised problem is judged in its standard
/// form. Infinite if the values are out of order or anything is NaN.
double error_of(const Job& job, Dense a, const Dense& b, Decomposition found);

}  // namespace gabbro::testing::spectra
