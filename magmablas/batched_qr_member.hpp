#pragma once

// What both back ends do to one member of a QrBatch.

#include "gabbro/device/least_squares.h"
#include "magmablas/batched_qr.hpp"

namespace gabbro {

/// A member of A where the caller has it, turned as the batch says.
template <class T>
GABBRO_INLINE device::Matrix<T> matrix_of(const QrBatch<T>& batch, Index member) {
  const int ld = batch.A.ld.largest;
  return {batch.cols() == 0 ? nullptr : batch.A.data[member], batch.rows(), batch.cols(),
          batch.is_turned() ? ld : 1, batch.is_turned() ? 1 : ld};
}

/// A is matrix_of or a copy of it. Returns info. This is device::gels taken apart, so that a kernel has the
/// factorisation's code once.
template <class Team, class View, class T>
GABBRO_INLINE int work_on_member(Team team, const QrBatch<T>& batch, View A, T* tau, T* sides,
                                 int ld_of_sides) {
  if (batch.task == QrTask::kFormQ) {
    device::ungqr(team, A, tau, batch.reflectors);
    return 0;
  }
  device::detail::Magnitude<device::Number<T>> magnitude;
  if (batch.solves()) magnitude = device::detail::bring_into_range(team, A);
  device::geqrf(team, A, tau);
  if (!batch.solves()) return 0;
  const auto B = device::column_major(sides, int{A.rows}, batch.B.cols.largest, ld_of_sides);
  return device::detail::solve_by_qr(team, A, tau, magnitude, batch.task == QrTask::kLeastNorm,
                                     conjugated(B, batch.is_turned()));
}

}  // namespace gabbro
