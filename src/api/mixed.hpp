#pragma once

// What MAGMA's mixed-precision solvers share with LAPACK's.

#include <cmath>

#include "refine/ladder.hpp"

namespace gabbro {

constexpr int kClassicalSteps = 30;
constexpr int kClassicalStall = -kClassicalSteps - 1;

inline MixedPlan classical_plan() { return {UpdateMath::kDefault, {Iteration::kClassical, kClassicalSteps}}; }

/// The steps taken, or why double precision must take over. Without a `stall_code`, a stall gives minus the
/// steps.
inline int iter_of(const MixedResult& result, std::optional<int> stall_code) {
  constexpr int kNotFinite = -2;
  constexpr int kFactorizationFailed = -3;
  const int steps = narrow(result.refinement.steps);
  if (result.refinement.converged) return steps;
  if (result.factorization.info != 0) return kFactorizationFailed;
  return std::isnan(result.refinement.error) ? kNotFinite : stall_code.value_or(-std::max(steps, 1));
}

}  // namespace gabbro
