#pragma once

// Real and complex arithmetic under one set of names. Products skip C99's recovery of infinities, as BLAS
// does. NVRTC has no standard library, so these headers use none there.

#ifndef __CUDACC_RTC__
#include <math.h>
#include <string.h>
#endif

#ifdef __CUDACC__
#define GABBRO_INLINE __host__ __device__ __forceinline__
#define GABBRO_OUT_OF_LINE __host__ __device__ __noinline__ inline
#else
#define GABBRO_INLINE inline
#define GABBRO_OUT_OF_LINE inline
#endif

#ifdef __CUDA_ARCH__
#define GABBRO_UNROLL _Pragma("unroll")
#define GABBRO_KEEP_ROLLED _Pragma("unroll 1")
#else
#define GABBRO_UNROLL
#define GABBRO_KEEP_ROLLED
#endif

namespace gabbro::device {

template <class R>
struct alignas(2 * sizeof(R)) Complex {
  R re, im;
};

namespace detail {

template <class T>
inline constexpr bool kIsClass = __is_class(T);

template <class T, bool IsClass = kIsClass<T>, int Bytes = sizeof(T)>
struct ScalarTraits {
  static_assert(Bytes == 0, "Gabbro: entries must be float, double, or a complex type made of two of them");
};
template <class Value, class Part>
struct MadeOf {
  using Number = Value;
  using Real = Part;
};
template <>
struct ScalarTraits<float> : MadeOf<float, float> {};
template <>
struct ScalarTraits<double> : MadeOf<double, double> {};
template <>
struct ScalarTraits<const float> : MadeOf<float, float> {};
template <>
struct ScalarTraits<const double> : MadeOf<double, double> {};
template <class T>
struct ScalarTraits<T, true, 8> : MadeOf<Complex<float>, float> {};
template <class T>
struct ScalarTraits<T, true, 16> : MadeOf<Complex<double>, double> {};

}  // namespace detail

/// The type in which entries stored as T are computed: cuDoubleComplex and std::complex become Complex.
template <class T>
using Number = typename detail::ScalarTraits<T>::Number;
template <class T>
using RealPart = typename detail::ScalarTraits<T>::Real;
template <class T>
constexpr bool kIsComplex = sizeof(T) != sizeof(RealPart<T>);
template <class T>
constexpr bool kIsDouble = sizeof(RealPart<T>) == sizeof(double);

template <class To, class From>
GABBRO_INLINE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

GABBRO_INLINE constexpr int smaller(int a, int b) { return a < b ? a : b; }
GABBRO_INLINE constexpr int larger(int a, int b) { return a < b ? b : a; }

template <class T>
GABBRO_INLINE T from_real(RealPart<T> x) {
  if constexpr (kIsComplex<T>) {
    return {x, 0};
  } else {
    return x;
  }
}

template <class T>
GABBRO_INLINE RealPart<T> real(T x) {
  if constexpr (kIsComplex<T>) {
    return x.re;
  } else {
    return x;
  }
}

/// By value and part by part, which the compiler does without a branch.
template <class T>
GABBRO_INLINE T select(bool first, T a, T b) {
  if constexpr (detail::kIsClass<T>) {
    return {first ? a.re : b.re, first ? a.im : b.im};
  } else {
    return first ? a : b;
  }
}

template <class T>
GABBRO_INLINE T conj_if([[maybe_unused]] bool conjugate, T x) {
  if constexpr (kIsComplex<T>) x.im = conjugate ? -x.im : x.im;
  return x;
}

/// |re| + |im|, the size by which LAPACK picks pivots.
template <class T>
GABBRO_INLINE RealPart<T> abs1(T x) {
  if constexpr (kIsComplex<T>) {
    return fabs(x.re) + fabs(x.im);
  } else {
    return fabs(x);
  }
}

template <class R>
GABBRO_INLINE Complex<R> operator+(Complex<R> a, Complex<R> b) {
  return {a.re + b.re, a.im + b.im};
}
template <class R>
GABBRO_INLINE Complex<R> operator-(Complex<R> a, Complex<R> b) {
  return {a.re - b.re, a.im - b.im};
}
template <class R>
GABBRO_INLINE Complex<R> operator-(Complex<R> a) {
  return {-a.re, -a.im};
}
template <class R>
GABBRO_INLINE Complex<R> operator*(Complex<R> a, R b) {
  return {a.re * b, a.im * b};
}
template <class R>
GABBRO_INLINE Complex<R> operator*(Complex<R> a, Complex<R> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/// c + a * b.
template <class T>
GABBRO_INLINE T multiply_add(T a, T b, T c) {
  if constexpr (kIsComplex<T>) {
    return {multiply_add(-a.im, b.im, multiply_add(a.re, b.re, c.re)),
            multiply_add(a.im, b.re, multiply_add(a.re, b.im, c.im))};
  } else {
#ifdef __CUDA_ARCH__
    return fma(a, b, c);
#else
    return a * b + c;  // fma is a slow call unless the build targets a CPU that has it
#endif
  }
}

/// Whether quick_reciprocal is accurate for a number of this abs1; false for zero and NaN.
template <class T>
GABBRO_INLINE bool in_quick_range(RealPart<T> size) {
  if constexpr (kIsDouble<T>) {
    return (size >= 0x1p-500) & (size <= 0x1p500);
  } else {
    return (size >= 0x1p-60F) & (size <= 0x1p60F);
  }
}

/// Newton's iteration with no branch, so that it can overlap other work.
template <class T>
GABBRO_INLINE T quick_reciprocal(T x) {
  if constexpr (kIsComplex<T>) {
    return conj_if(true, x) * quick_reciprocal(x.re * x.re + x.im * x.im);
  } else {
#ifdef __CUDA_ARCH__
    T r;
    if constexpr (kIsDouble<T>) {
      asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
      const T error = fma(-x, r, T{1});
      r = fma(r, fma(error, error, error), r);
    } else {
      asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
    }
    return fma(r, fma(-x, r, T{1}), r);
#else
    return 1 / x;
#endif
  }
}

/// 1 / sqrt(x) with no branch, for a normal positive number.
template <class R>
GABBRO_INLINE R quick_rsqrt(R x) {
#ifdef __CUDA_ARCH__
  R r;
  if constexpr (kIsDouble<R>) {  // NOLINT(bugprone-branch-clone): the instructions differ
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
  } else {
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
  }
  const R error = fma(-x * r, r, R{1});
  return fma(fma(error, R{0.375}, R{0.5}), error * r, r);
#else
  return 1 / sqrt(x);
#endif
}

/// 1 / sqrt(pivot) over the whole range, with no branch; 0 unless the pivot is positive and finite.
template <class R>
GABBRO_INLINE R pivot_scale(R pivot) {
  constexpr R kRoot = kIsDouble<R> ? 0x1p64 : 0x1p32;
  const bool tiny = pivot < 1 / kRoot / kRoot;
  const R scale = quick_rsqrt(tiny ? pivot * (kRoot * kRoot) : pivot) * (tiny ? kRoot : 1);
  return pivot > 0 && isfinite(pivot) ? scale : 0;
}

/// A power of two that brings x near 1 if it is outside the quick range, and 1 otherwise.
template <class T>
GABBRO_INLINE RealPart<T> range_scale(T x) {
  if (in_quick_range<T>(abs1(x))) return 1;
  constexpr int kLargest = kIsDouble<T> ? 1000 : 120;
  return scalbn(RealPart<T>{1}, -larger(-kLargest, smaller(kLargest, ilogb(abs1(x)))));
}

/// a / b over the whole range of exponents. It is slow, and kept out of its callers' loops.
template <class T>
GABBRO_OUT_OF_LINE T divide(T a, T b) {
  if constexpr (kIsComplex<T>) {
    const RealPart<T> scale = range_scale(b);
    b = b * scale;
    const T product = (a * scale) * conj_if(true, b);
    const RealPart<T> norm = (b * conj_if(true, b)).re;
    return {product.re / norm, product.im / norm};
  } else {
    return a / b;
  }
}

/// entry / pivot where quick_reciprocal does not serve. LAPACK leaves the entries below a zero pivot.
template <class T>
GABBRO_OUT_OF_LINE T careful_multiplier(T entry, T pivot) {
  return abs1(pivot) == 0 ? entry : divide(entry, pivot);
}

/// An entry below a pivot as it goes into L.
template <class T>
GABBRO_INLINE T multiplier(T entry, T pivot) {
  T quotient = entry * quick_reciprocal(pivot);
  if (!in_quick_range<T>(abs1(pivot))) quotient = careful_multiplier(entry, pivot);
  return quotient;
}

/// Division by one number as two products, which overflow only where the quotient does.
template <class T>
struct Divisor {
  T reciprocal;
  RealPart<T> scale;

  GABBRO_INLINE static Divisor one() { return {from_real<T>(1), 1}; }
  GABBRO_INLINE static Divisor of(T x) {
    return in_quick_range<T>(abs1(x)) ? Divisor{quick_reciprocal(x), 1} : of_any_size(x);
  }
  GABBRO_OUT_OF_LINE static Divisor of_any_size(T x) {
    const RealPart<T> factor = range_scale(x);
    return {divide(from_real<T>(1), x * factor), factor};
  }
  GABBRO_INLINE T operator()(T x) const { return (x * scale) * reciprocal; }
};

/// The bits of abs1(x) without the sign, which order as the sizes do; NaN is the largest.
template <class T>
GABBRO_INLINE unsigned long long size_bits(T x) {
  const RealPart<T> size = kIsComplex<T> ? abs1(x) : real(x);
  if constexpr (kIsDouble<T>) {
    return same_bits<unsigned long long>(size) << 1;
  } else {
    return static_cast<unsigned long long>(same_bits<unsigned>(size)) << 33;
  }
}

}  // namespace gabbro::device
