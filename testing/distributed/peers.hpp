#pragma once

#include <functional>

#include "testing/distributed/trial.hpp"

namespace gabbro::testing {

/// What a grid of one rank is timed beside: Gabbro's GPU-only factorisation, or cuSOLVER's tridiagonal
/// reduction. It returns finished, and is empty if there is none. A must outlive it.
std::function<void()> peer_of(const GridCase& which, DealtMatrix& A);

}  // namespace gabbro::testing
