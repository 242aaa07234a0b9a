/// The speed that each row of the benchmark is meant to reach on an H100; docs/batched.md lists the targets.
#pragma once

#include "testing/batched/record.hpp"

namespace gabbro::testing::batched {

/// MAGMA 2.10's recorded time on an H100 for this very job, if there is one.
std::optional<double> magma_seconds(const Job& job);

/// The row's speed over its target's, so that 1 or more meets it. None if what it is compared with did not
/// run.
std::optional<double> margin(const Record& row);

}  // namespace gabbro::testing::batched
