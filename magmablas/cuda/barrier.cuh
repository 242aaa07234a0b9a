#pragma once

#include <cstdint>

namespace gabbro::cuda {

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define GABBRO_HOPPER_ASM(...) asm volatile(__VA_ARGS__)
#else
/// Hopper's instructions are left out of the code for earlier GPUs, which the launchers never run it on.
#define GABBRO_HOPPER_ASM(...) __trap()
#endif

__device__ inline void sync_cluster() {
  GABBRO_HOPPER_ASM("barrier.cluster.arrive; barrier.cluster.wait;" :: : "memory");
}

/// Hopper's barrier in shared memory. A phase ends when its arrivals, and the bytes that they announced, are
/// in.
class PhaseBarrier {
 public:
  /// A barrier of the block or cluster must follow before any use.
  __device__ void initialize([[maybe_unused]] int arrivals) {
    GABBRO_HOPPER_ASM(
        "mbarrier.init.shared::cta.b64 [%0], %1; fence.mbarrier_init.release.cluster;" ::"r"(address()),
        "r"(arrivals) : "memory");
  }

  __device__ void arrive() {
    GABBRO_HOPPER_ASM("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
  }

  __device__ void arrive_expecting_if([[maybe_unused]] bool wanted, [[maybe_unused]] int bytes) {
    GABBRO_HOPPER_ASM(
        "{ .reg .pred wanted; setp.ne.s32 wanted, %0, 0; @wanted mbarrier.arrive.expect_tx.shared::cta.b64 "
        "_, [%1], %2; }" ::"r"(static_cast<int>(wanted)),
        "r"(address()), "r"(bytes) : "memory");
  }

  /// Waits for the end of a phase, counted from 0; it must be the current one or the one before.
  __device__ void wait([[maybe_unused]] int phase) const {
    GABBRO_HOPPER_ASM(
        "{ .reg .pred done;\n"
        "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
        "@!done bra again; }" ::"r"(address()),
        "r"(phase & 1) : "memory");
  }

  [[nodiscard]] __device__ unsigned address() const { return shared_address(&state_); }

 private:
  std::uint64_t state_;
};

}  // namespace gabbro::cuda
