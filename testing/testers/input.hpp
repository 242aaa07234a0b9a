/// A tester's original A and B, generated or read.
#pragma once

#include <memory>

#include "testing/matrices/generate.hpp"
#include "testing/testers/options.hpp"

namespace gabbro::testing {

struct Input {
  std::string name;
  View a;
  View b;
  bool hermitian = false;  ///< Known only to the Cholesky testers.
  std::shared_ptr<void> storage;
};

/// A file has its own size. B is random.
Input make_input(const Tester& tester, const TesterOptions& options, const std::string& matrix, Size size,
                 Seed& seed);

}  // namespace gabbro::testing
