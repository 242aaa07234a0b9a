#pragma once

#include <cstdint>

namespace gabbro {

/// Starting the GPU takes about as long as the CPU takes for dgetrf at this order. Effort is counted in its
/// cubes.
inline constexpr std::uint64_t kStartingOrder = 6144;
inline constexpr std::uint64_t kStartingEffort = kStartingOrder * kStartingOrder * kStartingOrder;

}  // namespace gabbro
