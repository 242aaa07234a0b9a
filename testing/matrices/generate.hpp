/// The testers' matrix generators. docs/testers.md lists the names.
#pragma once

#include <string>

#include "testing/matrices/matrix.hpp"

namespace gabbro::testing {

struct MatrixSpec {
  std::string name = "rand";  ///< A type and its suffixes, such as "svd_geo" or "rand_dominant".
  double cond = 0;            ///< Condition number of the spectrum; 0 means 1 / sqrt(epsilon).
  double cond_d = 1;          ///< Condition number of a further diagonal scaling.
  bool hermitian = false;     ///< Mirror the lower triangle, so that "rand_dominant" is positive definite.
};

/// The state of LAPACK's larnv, an odd number below 2^48. The default is LAPACK's seed (0, 0, 0, 1).
struct Seed {
  std::uint64_t state = 1;
};

/// Throws std::invalid_argument, listing the valid names, unless `name` is a generator's.
void check_matrix_name(const std::string& name);

/// Makes a matrix of float, double or their std::complex, and advances `seed` past the numbers drawn.
/// The result does not depend on the number of cores. Throws std::invalid_argument for a bad `spec`.
template <class T>
Matrix<T> generate_matrix(const MatrixSpec& spec, Index rows, Index cols, Seed& seed);

/// The same, from the default seed.
template <class T>
Matrix<T> generate_matrix(const MatrixSpec& spec, Index rows, Index cols) {
  Seed seed;
  return generate_matrix<T>(spec, rows, cols, seed);
}

}  // namespace gabbro::testing
