/// An inverse, or lauum's product, as each library computes it, and its check.
#pragma once

#include <vector>

#include "testing/harness/checks.hpp"

namespace gabbro::testing {

enum class Routine { getri, trtri, potri, lauum };

struct Inversion {
  Routine routine = Routine::getri;
  char uplo = 'L';
  bool unit_diagonal = false;
  View a;        ///< The matrix, with both triangles.
  View factors;  ///< Its LU or Cholesky factors, which are the routine's input.
  View x;        ///< Where the routine works.
  std::vector<int> pivots{};
};

/// Fills `factors` and `pivots`, and returns LAPACK's info.
Index factor(Device& device, Inversion& problem);

/// A runner's `prepare` puts the input in `x`. LAPACK's needs that in host memory.
Runner gabbro_inversion(Device& device, Inversion& problem);
Runner lapack_inversion(Device& device, const Inversion& problem);
/// For getri it solves A X = I.
Runner cusolver_inversion(Device& device, const Inversion& problem);

/// The side on which the inverse multiplies the matrix in a residual.
enum class Residual { left, right };

/// |I - X A|_F / (sqrt(n) |A|_F |X|_F) or, for lauum, |X - L^H L|_F / (sqrt(n) |X|_F), from one random
/// vector. It fills the other triangle of a Hermitian X.
double inversion_error(Device& device, const Inversion& problem, Residual side);

}  // namespace gabbro::testing
