#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace gabbro {

/// Sizes and offsets are 64-bit inside the library and narrowed only at a vendor call.
using Index = std::int64_t;

template <class T>
concept ComplexScalar = std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double> || ComplexScalar<T>;

template <class T>
struct RealOf {
  using Type = T;
};
template <class R>
struct RealOf<std::complex<R>> {
  using Type = R;
};
template <class T>
using Real = typename RealOf<T>::Type;

template <Scalar T>
using Single = std::conditional_t<ComplexScalar<T>, std::complex<float>, float>;

/// Picks the one of four values or functions that belongs to T's precision.
template <Scalar T>
constexpr auto by_precision([[maybe_unused]] auto s, [[maybe_unused]] auto d, [[maybe_unused]] auto c,
                            [[maybe_unused]] auto z) {
  if constexpr (std::same_as<T, float>) {
    return s;
  } else if constexpr (std::same_as<T, double>) {
    return d;
  } else if constexpr (std::same_as<T, std::complex<float>>) {
    return c;
  } else {
    return z;
  }
}

template <Scalar T>
T conjugate(T x) {
  if constexpr (ComplexScalar<T>) {
    return std::conj(x);
  } else {
    return x;
  }
}

template <std::integral I>
constexpr I ceil_div(I x, std::type_identity_t<I> y) {
  return (x + y - 1) / y;
}

template <std::integral I>
constexpr I round_up(I x, std::type_identity_t<I> y) {
  return ceil_div(x, y) * y;
}

}  // namespace gabbro

/// Expands MACRO(T) for the four precisions, to instantiate a template in its source file.
#define GABBRO_FOR_EACH_SCALAR(MACRO) \
  MACRO(float) MACRO(double) MACRO(std::complex<float>) MACRO(std::complex<double>)
