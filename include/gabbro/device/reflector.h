#pragma once

// The scalars of one Householder reflector, from the sums that a team has formed.

#include "scalar.h"

namespace gabbro::device::detail {

/// sum + |x|^2.
template <class T>
GABBRO_INLINE RealPart<T> add_square(T x, RealPart<T> sum) {
  if constexpr (kIsComplex<T>) {
    return add_square(x.im, add_square(x.re, sum));
  } else {
    return multiply_add(x, x, sum);
  }
}

/// The reflector whose adjoint turns a vector, a head and a tail, into (beta, 0, ..., 0). Squares that would
/// overflow or underflow are summed again with a fixed scale, after Blue (ACM TOMS 4, 1978).
template <class T>
struct Reflector {
  using R = RealPart<T>;

  T tau;
  R beta;
  /// Turns an entry of the scaled tail into v's.
  T to_vector;

  /// Whether the plain sum of the tail's squares will not do. If it is 0, it may have underflowed.
  GABBRO_INLINE static bool needs_care(T head, R tail_squares, bool has_tail) {
    const R squares = add_square(head, tail_squares);
    return (squares < kFewestSquares) | (squares > kMostSquares) | (has_tail & (tail_squares == 0));
  }
  GABBRO_INLINE static R scale_for(T head, R tail_squares) {
    const R squares = add_square(head, tail_squares);
    return squares < kFewestSquares ? kScale : squares > kMostSquares ? 1 / kScale : 1;
  }
  /// |x * scale|^2, which is 0 only if x is.
  GABBRO_INLINE static R careful_square(T x, R scale) {
    const R square = add_square(x * scale, R{0});
    return square < kLeastNormal && abs1(x) != 0 ? kLeastNormal : square;
  }

  /// `tail_squares` are those of the scaled tail.
  GABBRO_INLINE static Reflector of(T head, R tail_squares, R scale = 1) {
    const T scaled = head * scale;
    const R squares = add_square(scaled, tail_squares);
    const R by_norm = quick_rsqrt(squares);
    const R rough = squares * by_norm;
    const R norm =
        copysign(multiply_add(multiply_add(-rough, rough, squares), by_norm / 2, rough), real(head));
    const T pivot = scaled + from_real<T>(norm);
    const bool reflects = tail_squares != 0 || (kIsComplex<T> && abs1(head - from_real<T>(real(head))) != 0);
    const R unscale = scale == 1 ? 1 : scale > 1 ? 1 / kScale : kScale;
    return {select(reflects, from_real<T>(1) + scaled * copysign(by_norm, real(head)), T{}),
            reflects ? -norm * unscale : real(head), select(reflects, quick_reciprocal(pivot), T{})};
  }

 private:
  static constexpr R kFewestSquares = kIsDouble<T> ? 0x1p-800 : 0x1p-80;
  static constexpr R kMostSquares = kIsDouble<T> ? 0x1p800 : 0x1p100;
  static constexpr R kScale = kIsDouble<T> ? 0x1p600 : 0x1p90;
  static constexpr R kLeastNormal = kIsDouble<T> ? 0x1p-1022 : 0x1p-126;
};

}  // namespace gabbro::device::detail
