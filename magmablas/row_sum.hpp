#pragma once

#include "gabbro/device/scalar.h"

namespace gabbro::steps {

/// A row of A * x, and of |A| * |x|.
template <class T>
struct RowSum {
  T value;
  device::RealPart<T> bound;

  GABBRO_INLINE void add_product(T a, T x) {
    value = device::multiply_add(a, x, value);
    bound = device::multiply_add(size_of(a), size_of(x), bound);
  }
  GABBRO_INLINE RowSum operator+(RowSum other) const { return {value + other.value, bound + other.bound}; }

 private:
  /// From 92% to all of the modulus, with no root and no overflow.
  GABBRO_INLINE static device::RealPart<T> size_of(T x) {
    if constexpr (device::kIsComplex<T>) {
      return fmax(fmax(fabs(x.re), fabs(x.im)), device::RealPart<T>{0.707F} * device::abs1(x));
    } else {
      return fabs(x);
    }
  }
};

}  // namespace gabbro::steps
