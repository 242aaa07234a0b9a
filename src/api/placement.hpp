#pragma once

// Whether a call on host memory is better off on the CPU.

#include <initializer_list>

#include "core/tuning.hpp"

namespace gabbro {

struct Workload {
  /// The cube of the order, or its like for another shape.
  double volume;
  /// The order from which a device is faster.
  Index Tuning::*least_order;
  /// The CPU's time, as a multiple of LU's at the same volume.
  double effort;
};

inline constexpr double kCholeskyEffort = 0.5;
inline constexpr double kQrEffort = 4;

/// Of a factorisation and its solves.
inline double volume_of(Index rows, Index cols, Index right_hand_sides = 1) {
  const Index depth = std::min(rows, cols) + 3 * std::max<Index>(right_hand_sides - 1, 0);
  return static_cast<double>(rows) * static_cast<double>(cols) * static_cast<double>(depth);
}

inline Workload square_workload(double volume, bool is_cholesky) {
  return is_cholesky ? Workload{volume, &Tuning::cholesky_min_size, kCholeskyEffort}
                     : Workload{volume, &Tuning::lu_min_size, 1};
}
inline Workload qr_workload(double volume) { return {volume, &Tuning::qr_min_size, kQrEffort}; }

template <Scalar T>
bool is_small(const Workload& work);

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
