/// What a tester's name, such as testing_dgetrf_gpu, stands for.
#pragma once

#include <string>
#include <vector>

#include "testing/harness/runners.hpp"

namespace gabbro::testing {

/// What one value of --version runs.
struct Version {
  Method method;
  Mode mode;

  /// The entry point and where its panels go.
  std::string description() const;
};

struct Tester {
  std::string name;
  Precision precision = Precision::d;
  Steps steps = Steps::factor;
  std::vector<Version> versions;  ///< From --version 1 on.
  const char* default_sizes = "1088:10304:1024";

  bool is_cholesky() const { return versions.front().method == Method::cholesky; }
  /// Epsilon of the factorisation's products, over that of its matrix.
  double coarseness() const { return is_half(versions.front().mode) ? 0x1p13 : 1; }
  bool is_orthogonal() const { return versions.front().method >= Method::qr; }
  bool takes_any_shape() const { return is_orthogonal() || (steps == Steps::factor && !is_cholesky()); }
};

/// Throws std::invalid_argument if no tester has this name.
Tester find_tester(const std::string& name);

}  // namespace gabbro::testing
