#pragma once

#include <optional>

#include "core/view.hpp"

namespace gabbro::cpu {

/// LAPACK's gelsd in double precision: overwrites B, which has max(m, n) rows, with the least X that
/// minimises |A * X - B|. Singular values up to `cutoff` times the largest count as 0. Returns the rank, or
/// nothing if the data are not finite or the singular values were not found.
template <Scalar T>
std::optional<int> solve_for_least_norm(ConstView<T> A, MatrixView<T> B, double cutoff);

}  // namespace gabbro::cpu
