/// Backward errors at O(n^2) cost. A residual matrix E is never formed, only E V: V is the identity for a
/// small problem, which gives the exact norm, and otherwise one random vector.
#pragma once

#include "testing/harness/algebra.hpp"
#include "testing/harness/problem.hpp"

namespace gabbro::testing {

/// Made before a routine overwrites its input; called after it, it returns the error.
using Check = std::function<double()>;

/// A V with `length` rows such that |E V|_F estimates |E|_F. One column of it costs `cost` operations.
Vectors make_probes(Index length, Index cost);

/// |expected - actual| / (n * first_norm * second_norm); 0 if nothing differs, even for an empty or zero
/// matrix.
double relative_error(Vectors expected, const Vectors& actual, Norm kind, Index n, double first_norm,
                      double second_norm = 1);

/// |PA - LU|_F / (n |A|_F), or the same for A - L L^H, where both triangles of A must be filled.
Check check_factors(Device& device, const Problem& problem);

/// |B - op(A) X| / (n |op(A)| |X|), where X overwrites `b`. When the check is made and when it is called,
/// `a` holds the matrix and not its factors.
Check check_solution(Device& device, const View& a, char trans, const View& b, Norm kind = Norm::infinity);

/// |F - R|_F / |R|_F over one triangle, for two Cholesky factors on the host.
double factor_difference(const View& factor, const View& reference, char uplo);

/// The largest error that passes, in units of LAPACK's epsilon, unless the user gives another.
constexpr double kDefaultTolerance = 30;

/// False for NaN.
inline bool within_tolerance(double error, Precision precision, double tolerance = kDefaultTolerance) {
  return error < tolerance * unit_roundoff(precision);
}

}  // namespace gabbro::testing
