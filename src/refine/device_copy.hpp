#pragma once

#include "core/cyclic.hpp"
#include "core/tuning.hpp"
#include "magmablas/operations.hpp"
#include "runtime/courier.hpp"

namespace gabbro {

template <class T>
bool is_worth_a_courier(ConstView<T> matrix, std::optional<Memory> memory) {
  return !memory && matrix.rows() * matrix.cols() * Index{sizeof(T)} > tuning<T>().parcel_bytes;
}

/// A copy in the context's device memory, in order on its critical queue. Of a positive definite matrix,
/// little more than the triangle moves.
template <class T>
MatrixView<T> device_copy(Context& context, ConstView<T> matrix, std::optional<Triangle> triangle = {}) {
  constexpr Index kColumnsAtOnce = 1024;
  const MatrixView<T> copy = context.matrix<T>(Memory::kDevice, matrix.rows(), matrix.cols());
  const std::optional<Memory> memory = backend().memory_at(matrix.data());
  if (is_worth_a_courier<T>(matrix, memory)) {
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

/// Undoes device_copy, after the work on the critical queue. The context must be waited for.
template <class T>
void copy_back(Context& context, MatrixView<T> on_device, MatrixView<T> matrix) {
  if (is_worth_a_courier<T>(matrix, backend().memory_at(matrix.data()))) {
    Courier({&context}).carry(Direction::kToHost, matrix, 0, on_device).wait();
  } else {
    has_written_host_matrix = true;
    context.critical().copy<T>(on_device, matrix);
  }
}

}  // namespace gabbro
