#pragma once

#include <cuda_runtime.h>

#include <array>
#include <mutex>

#include "core/error.hpp"
#include "core/settings.hpp"
#include "runtime/cuda_queue.hpp"

namespace gabbro::cuda {

/// A value that is worked out once for each device.
template <class Value>
class PerDevice {
 public:
  template <class Make>
  const Value& get(const CudaQueue& queue, Make make) {
    Slot& slot = slots_.at(static_cast<std::size_t>(gpu_of(queue.device())));
    std::call_once(slot.made, [&] { slot.value = make(); });
    return slot.value;
  }

 private:
  struct Slot {
    std::once_flag made;
    Value value;
  };
  std::array<Slot, 64> slots_{};
};

inline int device_attribute(const CudaQueue& queue, cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, gpu_of(queue.device())));
  return value;
}

inline Index shared_bytes_per_block(const CudaQueue& queue) {
  static PerDevice<int> bytes;
  return bytes.get(queue, [&] { return device_attribute(queue, cudaDevAttrMaxSharedMemoryPerBlockOptin); });
}

inline int multiprocessors(const CudaQueue& queue) {
  static PerDevice<int> count;
  return count.get(queue, [&] { return device_attribute(queue, cudaDevAttrMultiProcessorCount); });
}

/// CUDA never again loads a kernel that once found no memory, so it must not be asked to try.
inline void require_room_for_code(const CudaQueue& queue) {
  constexpr std::size_t kRoom = std::size_t{8} << 20;
  if (queue.is_captured()) return;
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  if (free < kRoom) throw Error(MAGMA_ERR_UNKNOWN, "the GPU has too little free memory to load a kernel");
}

/// Loads a kernel and lifts its limits. Returns whether it was compiled with Hopper's instructions.
template <auto Kernel>
bool prepare(const CudaQueue& queue) {
  static PerDevice<bool> prepared;
  return prepared.get(queue, [&] {
    require_room_for_code(queue);
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, Kernel));
    check(cudaFuncSetAttribute(Kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               device_attribute(queue, cudaDevAttrMaxSharedMemoryPerBlockOptin) -
                                   static_cast<int>(attributes.sharedSizeBytes)));
    const bool hopper = attributes.ptxVersion >= 90;
    if (hopper) check(cudaFuncSetAttribute(Kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    return hopper;
  });
}

template <auto Kernel>
bool can_use_clusters(const CudaQueue& queue) {
  return prepare<Kernel>(queue) && !settings().portable_kernels;
}

/// Later GPUs have the instructions too, but most of them not the speed.
template <auto Kernel>
bool can_use_fp64_tensor_cores(const CudaQueue& queue) {
  return can_use_clusters<Kernel>(queue) && device_attribute(queue, cudaDevAttrComputeCapabilityMajor) == 9;
}

/// Blocks that wait for each other in a cycle must be resident together, as one cluster or a cooperative
/// grid.
enum class Residency : std::uint8_t { kAny, kCluster, kCooperative };

struct Grid {
  Index blocks;
  int threads;
  std::size_t shared_bytes = 0;
  Residency residency = Residency::kAny;
  /// With kCluster, the blocks form this many.
  Index clusters = 1;
  /// The kernel calls await_previous_launch, so on Hopper it may start before that one ends. Only with kAny.
  bool starts_early = false;
};

/// Lets a launch that `starts_early` do so, once every block of this one has called this or ended.
__device__ inline void allow_next_launch() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Returns when the launch before this one has ended, and what it wrote can be read.
__device__ inline void await_previous_launch() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

class LaunchConfig {
 public:
  LaunchConfig(const CudaQueue& queue, const Grid& grid) {
    config_.gridDim = static_cast<unsigned>(narrow(grid.blocks));
    config_.blockDim = static_cast<unsigned>(grid.threads);
    config_.dynamicSmemBytes = grid.shared_bytes;
    config_.stream = queue.stream();
    config_.attrs = &attribute_;
    config_.numAttrs = grid.residency == Residency::kAny && !grid.starts_early ? 0 : 1;
    if (grid.starts_early) {
      attribute_.id = cudaLaunchAttributeProgrammaticStreamSerialization;
      attribute_.val.programmaticStreamSerializationAllowed = 1;
    } else if (grid.residency == Residency::kCluster) {
      attribute_.id = cudaLaunchAttributeClusterDimension;
      attribute_.val.clusterDim = {static_cast<unsigned>(grid.blocks / grid.clusters), 1, 1};
    } else {
      attribute_.id = cudaLaunchAttributeCooperative;
      attribute_.val.cooperative = 1;
    }
  }
  LaunchConfig(const LaunchConfig&) = delete;
  LaunchConfig& operator=(const LaunchConfig&) = delete;

  [[nodiscard]] const cudaLaunchConfig_t* get() const { return &config_; }

 private:
  cudaLaunchAttribute attribute_{};
  cudaLaunchConfig_t config_{};
};

constexpr int kMostClusterBlocks = 16;

/// The most blocks in a cluster, if each takes a whole multiprocessor; 0 where there are no clusters.
template <auto Kernel>
Index largest_cluster(const CudaQueue& queue, int threads) {
  static PerDevice<int> largest;
  const auto ask = [&] {
    int blocks = 0;
    const Grid grid{kMostClusterBlocks, threads,
                    static_cast<std::size_t>(shared_bytes_per_block(queue)) * 3 / 4};
    check(cudaOccupancyMaxPotentialClusterSize(&blocks, Kernel, LaunchConfig(queue, grid).get()));
    return blocks < 2 ? 0 : std::min(blocks, kMostClusterBlocks);
  };
  return can_use_clusters<Kernel>(queue) ? largest.get(queue, ask) : 0;
}

template <auto Kernel, class... Arguments>
void launch(const CudaQueue& queue, Grid grid, Arguments... arguments) {
  grid.starts_early &= can_use_clusters<Kernel>(queue);
  check(cudaLaunchKernelEx(LaunchConfig(queue, grid).get(), Kernel, arguments...));
}

/// The kernel's dynamic shared memory.
template <class Layout>
__device__ Layout& shared_memory() {
  extern __shared__ __align__(128) uint4 shared_chunks[];
  return *reinterpret_cast<Layout*>(shared_chunks);
}

}  // namespace gabbro::cuda
