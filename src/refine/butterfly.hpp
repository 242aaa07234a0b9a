#pragma once

#include "refine/linear_system.hpp"

namespace gabbro {

/// Solves a general system by LU without pivoting, after mixing A's rows and columns by random butterflies.
/// If that meets a zero pivot, or `refine` is set and the refinement stalls, it solves by LU with pivoting.
/// Returns the solution in workspace, which is valid if the result's info is 0.
template <Scalar T>
std::pair<FactorResult, MatrixView<T>> solve_with_butterflies(Context& context, const LinearSystem<T>& system,
                                                              bool refine);

}  // namespace gabbro
