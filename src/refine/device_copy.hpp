#pragma once

#include "core/cyclic.hpp"
#include "core/tuning.hpp"
#include "magmablas/operations.hpp"
#include "runtime/courier.hpp"

namespace gabbro {

/// A copy in the context's device memory, in order on its critical queue. Of a positive definite matrix,
/// little more than the triangle moves.
template <class T>
MatrixView<T> device_copy(Context& context, ConstView<T> matrix, std::optional<Triangle> triangle = {}) {
  constexpr Index kColumnsAtOnce = 1024;
  const MatrixView<T> copy = context.matrix<T>(Memory::kDevice, matrix.rows(), matrix.cols());
  const std::optional<Memory> memory = backend().memory_at(matrix.data());
  if (!memory && matrix.rows() * matrix.cols() * Index{sizeof(T)} > tuning<T>().parcel_bytes) {
    const MatrixView<T> source(const_cast<T*>(matrix.data()), matrix.rows(), matrix.cols(), matrix.ld());
    Courier({&context}).carry(Direction::kToDevice, source, 0, copy, triangle).wait();
  } else if (memory == Memory::kDevice && matrix.cols() <= kColumnsAtOnce) {
    // A kernel starts sooner than a copy, which shows in a small solve.
    operations<T>().copy(context.critical(), matrix, copy, nullptr);
  } else {
    for (const Range cols : pieces(matrix.all_cols(), triangle ? kColumnsAtOnce : matrix.cols())) {
      const Range rows{triangle == Triangle::kLower ? cols.begin : 0,
                       triangle == Triangle::kUpper ? cols.end : matrix.rows()};
      context.critical().copy<T>(matrix(rows, cols), copy(rows, cols));
    }
  }
  return copy;
}

}  // namespace gabbro
