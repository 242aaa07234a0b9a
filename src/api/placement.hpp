#pragma once

// Whether a call on host memory is better off on the CPU.

#include <initializer_list>

#include "core/tuning.hpp"

namespace gabbro {

struct WorkExtent {
  /// The cube of the order, or its like for another shape.
  double volume;
  /// How many times slower than its best the CPU is on this shape, however many threads it has.
  double least_slowness = 1;
};

struct Workload {
  WorkExtent extent;
  /// The order from which a device is faster.
  Index Tuning::* least_order;
  /// The CPU's time, as a multiple of LU's at the same volume.
  double effort;
};

inline constexpr double kCholeskyEffort = 0.5;
inline constexpr double kQrEffort = 4;

/// Of a factorisation and its solves.
inline WorkExtent extent_of(Index rows, Index cols, Index right_hand_sides = 1) {
  // With less arithmetic for each entry, the cores wait for memory.
  constexpr double kFullDepth = 1024;
  const Index depth = std::min(rows, cols) + 3 * std::max<Index>(right_hand_sides - 1, 0);
  return {static_cast<double>(rows) * static_cast<double>(cols) * static_cast<double>(depth),
          kFullDepth / static_cast<double>(std::max<Index>(depth, 1))};
}

inline Workload square_workload(WorkExtent extent, bool is_cholesky) {
  return is_cholesky ? Workload{extent, &Tuning::cholesky_min_size, kCholeskyEffort}
                     : Workload{extent, &Tuning::lu_min_size, 1};
}
inline Workload qr_workload(WorkExtent extent) { return {extent, &Tuning::qr_min_size, kQrEffort}; }

template <Scalar T>
bool is_small(const Workload& work) {
  const auto least = static_cast<double>(min_size<T>(work.least_order));
  return work.extent.volume < least * least * least;
}

/// Whether the GPU has yet to start, and the calls so far, with this one, cost the CPU less than starting it.
template <Scalar T>
bool is_early(const Workload& work);

/// False if any is in device memory. Otherwise it waits for what may still be on its way into them.
bool cpu_may_touch(std::initializer_list<const void*> arrays);

template <Scalar T>
bool belongs_on_cpu(const Workload& work, std::initializer_list<const void*> arrays) {
  return (is_small<T>(work) || is_early<T>(work)) && cpu_may_touch(arrays);
}

}  // namespace gabbro
