#pragma once

// Real and complex arithmetic under one set of names. Products skip C99's recovery of infinities, as BLAS
// does.

#include <complex>
#include <cstdint>
#include <type_traits>

namespace gabbro::cuda {

template <class R>
struct alignas(2 * sizeof(R)) Complex {
  R re, im;
};

template <class T>
struct Traits {
  using Device = T;
  using Real = T;
};
template <class R>
struct Traits<Complex<R>> {
  using Real = R;
};
template <class R>
struct Traits<std::complex<R>> {
  using Device = Complex<R>;
};
template <class T>
struct Traits<const T> {
  using Device = const typename Traits<T>::Device;
};

/// The kernels' type for one of the library's scalars.
template <class T>
using DeviceScalar = typename Traits<T>::Device;
template <class T>
using RealPart = typename Traits<T>::Real;
template <class T>
constexpr bool kIsComplex = !std::is_same_v<T, RealPart<T>>;
template <class T>
constexpr bool kIsDouble = std::is_same_v<RealPart<T>, double>;

template <class T>
__device__ T from_real(RealPart<T> x) {
  return T{x};
}

template <class T>
__device__ RealPart<T> real(T x) {
  if constexpr (kIsComplex<T>) {
    return x.re;
  } else {
    return x;
  }
}

/// By value and part by part, which the compiler does without a branch.
template <class T>
__device__ T select(bool first, T a, T b) {
  if constexpr (kIsComplex<T>) {
    return {first ? a.re : b.re, first ? a.im : b.im};
  } else {
    return first ? a : b;
  }
}

template <class T>
__device__ T conj_if(bool conjugate, T x) {
  if constexpr (kIsComplex<T>) x.im = conjugate ? -x.im : x.im;
  return x;
}

/// |re| + |im|, the size by which LAPACK picks pivots.
template <class T>
__device__ RealPart<T> abs1(T x) {
  if constexpr (kIsComplex<T>) {
    return fabs(x.re) + fabs(x.im);
  } else {
    return fabs(x);
  }
}

template <class R>
__device__ Complex<R> operator+(Complex<R> a, Complex<R> b) {
  return {a.re + b.re, a.im + b.im};
}
template <class R>
__device__ Complex<R> operator-(Complex<R> a, Complex<R> b) {
  return {a.re - b.re, a.im - b.im};
}
template <class R>
__device__ Complex<R> operator-(Complex<R> a) {
  return {-a.re, -a.im};
}
template <class R>
__device__ Complex<R> operator*(Complex<R> a, R b) {
  return {a.re * b, a.im * b};
}
template <class R>
__device__ Complex<R> operator*(Complex<R> a, Complex<R> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/// c + a * b.
template <class T>
__device__ T multiply_add(T a, T b, T c) {
  if constexpr (kIsComplex<T>) {
    return {fma(-a.im, b.im, fma(a.re, b.re, c.re)), fma(a.im, b.re, fma(a.re, b.im, c.im))};
  } else {
    return fma(a, b, c);
  }
}

template <class R>
__device__ bool is_normal(R size) {
  return (size >= (kIsDouble<R> ? R(0x1p-1022) : R(0x1p-126))) & isfinite(size);
}

/// Whether quick_reciprocal is accurate for a number of this abs1; false for zero and NaN.
template <class T>
__device__ bool in_quick_range(RealPart<T> size) {
  if constexpr (kIsDouble<T>) {
    return (size >= 0x1p-500) & (size <= 0x1p500);
  } else {
    return (size >= 0x1p-60F) & (size <= 0x1p60F);
  }
}

/// Newton's iteration with no branch, so that it can overlap other work.
template <class T>
__device__ T quick_reciprocal(T x) {
  if constexpr (kIsComplex<T>) {
    return conj_if(true, x) * quick_reciprocal(x.re * x.re + x.im * x.im);
  } else {
    T r;
    if constexpr (kIsDouble<T>) {
      asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
      const T error = fma(-x, r, T{1});
      r = fma(r, fma(error, error, error), r);
    } else {
      asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
    }
    return fma(r, fma(-x, r, T{1}), r);
  }
}

/// 1 / sqrt(x) with no branch, for a normal positive number.
template <class R>
__device__ R quick_rsqrt(R x) {
  R r;
  if constexpr (kIsDouble<R>) {
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
  } else {
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
  }
  const R error = fma(-x * r, r, R{1});
  return fma(fma(error, R{0.375}, R{0.5}), error * r, r);
}

/// A power of two that brings x near 1 if it is outside the quick range, and 1 otherwise.
template <class T>
__device__ RealPart<T> range_scale(T x) {
  if (in_quick_range<T>(abs1(x))) return 1;
  constexpr int kLargest = kIsDouble<T> ? 1000 : 120;
  return scalbn(RealPart<T>{1}, -max(-kLargest, min(kLargest, ilogb(abs1(x)))));
}

/// a / b over the whole range of exponents. It is slow, and kept out of its callers' loops.
template <class T>
__device__ __noinline__ T divide(T a, T b) {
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

/// Division by one number as two products, which overflow only where the quotient does.
template <class T>
struct Divisor {
  T reciprocal;
  RealPart<T> scale;

  __device__ static Divisor one() { return {from_real<T>(1), 1}; }
  __device__ static Divisor of(T x) {
    if (in_quick_range<T>(abs1(x))) return {quick_reciprocal(x), 1};
    const RealPart<T> scale = range_scale(x);
    return {divide(from_real<T>(1), x * scale), scale};
  }
  __device__ T operator()(T x) const { return (x * scale) * reciprocal; }
};

constexpr int kWarpSize = 32;
constexpr unsigned kAllLanes = 0xffffffff;

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int block_index() { return static_cast<int>(blockIdx.x); }
__device__ inline int block_count() { return static_cast<int>(gridDim.x); }
__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % kWarpSize); }
__device__ inline int warp_index() { return static_cast<int>(threadIdx.x / kWarpSize); }

/// The same, in a way that tells the compiler that the lanes agree, so that branches on it need no
/// reconvergence.
__device__ inline int uniform_warp_index() { return __shfl_sync(kAllLanes, warp_index(), 0); }

template <class T>
__device__ T from_lane(T x, int lane) {
  if constexpr (kIsComplex<T>) {
    return {from_lane(x.re, lane), from_lane(x.im, lane)};
  } else {
    return __shfl_sync(kAllLanes, x, lane);
  }
}

}  // namespace gabbro::cuda
