#pragma once

// The in-kernel solvers' arithmetic for the library's scalars, and a thread's place in its grid.

#include <complex>
#include <cstdint>
#include <type_traits>

#include "gabbro/device/team.h"

namespace gabbro::cuda {

using device::abs1;
using device::careful_multiplier;
using device::Complex;
using device::conj_if;
using device::divide;
using device::Divisor;
using device::from_real;
using device::in_quick_range;
using device::kAllLanes;
using device::kIsComplex;
using device::kIsDouble;
using device::kWarpSize;
using device::multiply_add;
using device::pivot_scale;
using device::quick_reciprocal;
using device::real;
using device::RealPart;
using device::select;
using device::size_bits;

template <class T>
struct Traits {
  using Device = T;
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

template <class R>
__device__ bool is_normal(R size) {
  return (size >= (kIsDouble<R> ? R(0x1p-1022) : R(0x1p-126))) & isfinite(size);
}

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
  return device::Warp::from_rank(x, lane);
}

/// Over each kLanes consecutive lanes, with the same bits in all of them.
template <int kLanes = kWarpSize, class T>
__device__ T warp_sum(T x) {
  for (int reach = kLanes / 2; reach > 0; reach /= 2)
    x = x + device::Lanes<kLanes>::from_rank(x, lane_index() ^ reach);
  return x;
}

}  // namespace gabbro::cuda
