#pragma once

// OpenBLAS on views, run by the calling thread. Each means what the operation of the same name does.

#include "core/view.hpp"

namespace gabbro::cpu {

template <Scalar T>
void subtract_product(ConstView<T> A, ConstView<T> B, MatrixView<T> C);

template <Scalar T>
void multiply(ConstView<T> A, ConstView<T> B, MatrixView<T> C);

template <Scalar T>
void subtract_hermitian_product(ConstView<T> A, MatrixView<T> C);

template <Scalar T>
void substitute(TriangularView<T> A, MatrixView<T> B);

template <Scalar T>
void swap_rows(MatrixView<T> A, const int* pivots, Range steps);

/// OpenBLAS multiplies by the reciprocals of a diagonal, which overflow where dividing would not.
template <Scalar T>
bool reciprocals_are_safe(TriangularView<T> A);

/// While any of these exists OpenBLAS runs each call on the calling thread alone; then it gets its count
/// back.
class SerialBlas {
 public:
  SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas();
};

}  // namespace gabbro::cpu
