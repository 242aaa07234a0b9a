#pragma once

#include "magmablas/batched_qr_member.hpp"
#include "magmablas/cuda/arithmetic.cuh"
#include "magmablas/cuda/launch.cuh"

namespace gabbro::cuda {

/// A block whose size the compiler knows. Warps<N> would reserve all 16 barriers.
template <int Threads>
struct FixedBlock : device::Block {
  static constexpr int kThreads = Threads;
  __device__ static constexpr int size() { return Threads; }
  __device__ static int rank() { return thread_index(); }
};

/// For members of any supported size. T is a DeviceScalar.
template <class T>
void launch_qr_in_place(CudaQueue& queue, const QrBatch<T>& batch);

}  // namespace gabbro::cuda
