/// The benchmark's rows on standard output.
#pragma once

#include "testing/harness/report.hpp"

namespace gabbro::testing::benchmark {

void print_titles();
void print(const Row& row);

}  // namespace gabbro::testing::benchmark
