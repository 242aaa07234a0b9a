#pragma once

#include <cuda.h>

#include "core/view.hpp"

namespace gabbro::cuda {

/// Whether Hopper's copy engine can read a view: column-major, with every column on a 16-byte boundary.
template <class T>
bool is_mappable(MatrixView<T> A) {
  return !A.is_transposed() && (reinterpret_cast<std::uintptr_t>(A.data()) | A.ld() * sizeof(T)) % 16 == 0;
}

/// Describes a mappable view, as stored, to be copied in boxes of the given shape with zeros beyond its
/// edges. A complex entry counts as two rows in the copies' coordinates.
template <Scalar T>
CUtensorMap tensor_map(ConstView<T> A, int box_rows, int box_cols);

}  // namespace gabbro::cuda
