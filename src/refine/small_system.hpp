#pragma once

#include "refine/ladder.hpp"

namespace gabbro {

/// solve_by_refinement in one launch, for an X in device memory. None, with nothing written, unless the
/// system is small, the plan starts with classical steps on strict factors, and those steps converge.
template <Scalar T>
std::optional<MixedResult> refine_small_system(Context& context, const LinearSystem<T>& system,
                                               const MixedPlan& plan, MatrixView<T> X,
                                               std::span<magma_int_t> pivots, Single<T>* room);

}  // namespace gabbro
