/// The testers' command line, which is MAGMA's and a little more.
#pragma once

#include "testing/harness/checks.hpp"
#include "testing/testers/tester.hpp"

namespace gabbro::testing {

enum class Checking { none, usual, by_solving };

struct Size {
  Index m = 0;
  Index n = 0;
};

struct TesterOptions {
  std::vector<Size> sizes;
  std::vector<std::string> matrices;  ///< Generators' names and files.
  std::vector<Index> versions{1};
  std::string triangles = "L";
  char trans = 'N';
  double cond = 0;
  double cond_d = 1;
  Index iterations = 1;
  Index nrhs = 1;
  Index block_size = 0;
  Index align = 32;
  Index device = 0;
  Index gpu_count = 0;  ///< 0 leaves MAGMA_NUM_GPUS alone.
  Index batch = 300;
  bool right_side = false;
  bool unit_diagonal = false;
  bool eigenvectors = false;
  Index problem_type = 1;
  /// gesvd's jobs, as capitals.
  char left_vectors = 'N';
  char right_vectors = 'N';

  Checking checking = Checking::usual;
  double tolerance = kDefaultTolerance;
  bool lapack = false;
  /// Whether the error is the distance from LAPACK's Cholesky factor, as well as the backward error.
  bool compare_factors = false;
  bool peer = false;
  bool pageable = false;
  bool warm_up = true;
  bool verbose = false;
  bool help = false;
  std::string csv;  ///< "-" is standard output.
  std::string timeline;
};

/// No generator's name has a dot or a slash.
inline bool is_file(const std::string& matrix) { return matrix.find_first_of("./") != std::string::npos; }

/// Throws std::invalid_argument.
TesterOptions parse_tester_options(const Tester& tester, const std::vector<std::string>& words);

std::string tester_usage(const Tester& tester);

}  // namespace gabbro::testing
