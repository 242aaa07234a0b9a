#pragma once

#include "core/error.hpp"
#include "core/view.hpp"
#include "gabbro/device/matrix.h"

namespace gabbro {

/// A view that is neither transposed nor conjugated, as the in-kernel solvers take it.
template <class Entry, class T>
device::Matrix<Entry> solver_view(MatrixView<T> A) {
  static_assert(sizeof(Entry) == sizeof(T));
  return device::column_major(reinterpret_cast<Entry*>(A.data()), narrow(A.rows()), narrow(A.cols()),
                              narrow(A.ld()));
}

}  // namespace gabbro
