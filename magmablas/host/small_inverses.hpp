#pragma once

// Inverses of host matrices that are not worth sending to a device, as LAPACK's routines of these names give
// them. A diagonal's reciprocals must be safe.

#include <span>

#include "core/view.hpp"
#include "magma_types.h"

namespace gabbro::cpu {

template <Scalar T>
struct SmallInverses {
  static void trtri(Triangle triangle, Diagonal diagonal, MatrixView<T> A);
  static void lauum(Triangle triangle, MatrixView<T> A);
  static void getri(MatrixView<T> A, std::span<const magma_int_t> pivots);
};

}  // namespace gabbro::cpu
