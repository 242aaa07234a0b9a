/// The four precisions as run-time values, so that one body of code serves s, d, c and z.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

namespace gabbro::testing {

using Index = std::int64_t;

enum class Precision : char { s = 's', d = 'd', c = 'c', z = 'z' };

constexpr bool is_complex(Precision precision) {
  return precision == Precision::c || precision == Precision::z;
}
constexpr bool is_single(Precision precision) {
  return precision == Precision::s || precision == Precision::c;
}
constexpr int element_size(Precision precision) {
  return (is_single(precision) ? 4 : 8) * (is_complex(precision) ? 2 : 1);
}
/// LAPACK's epsilon: half the distance from 1 to the next number.
constexpr double unit_roundoff(Precision precision) { return is_single(precision) ? 0x1p-24 : 0x1p-53; }

template <class T>
using RealOf = decltype(std::abs(T{}));

template <class T>
constexpr Precision kPrecisionOf = std::is_same_v<T, float>                 ? Precision::s
                                   : std::is_same_v<T, double>              ? Precision::d
                                   : std::is_same_v<T, std::complex<float>> ? Precision::c
                                                                            : Precision::z;

/// The complex conjugate; unlike std::conj it leaves a real number real.
template <class T>
T conjugate(T value) {
  if constexpr (is_complex(kPrecisionOf<T>)) return std::conj(value);
  return value;
}

/// The nearest T; a real one drops the imaginary part.
template <class T>
T narrowed(std::complex<double> value) {
  if constexpr (is_complex(kPrecisionOf<T>)) {
    return static_cast<T>(value);
  } else {
    return static_cast<T>(value.real());
  }
}

/// Converts to whichever element pointer a C routine wants: each library has its own complex type.
struct AnyPointer {
  void* address = nullptr;

  template <class T>
  operator T*() const {  // NOLINT(google-explicit-constructor)
    return static_cast<T*>(address);
  }
};

/// Calls the one of four routines that belongs to `precision`.
template <class S, class D, class C, class Z, class... Arguments>
auto call_for(Precision precision, S s, D d, C c, Z z, Arguments... arguments) {
  if (precision == Precision::s) return s(arguments...);
  if (precision == Precision::d) return d(arguments...);
  if (precision == Precision::c) return c(arguments...);
  return z(arguments...);
}

/// The four routines for `call_for` whose names differ only in the precision's letter.
#define GABBRO_SDCZ(prefix, suffix) prefix##s##suffix, prefix##d##suffix, prefix##c##suffix, prefix##z##suffix

}  // namespace gabbro::testing
