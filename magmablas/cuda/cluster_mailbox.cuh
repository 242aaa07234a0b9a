#pragma once

// A mailbox without workspace: a cluster keeps it in its first block's shared memory.

#include "magmablas/cuda/barrier.cuh"
#include "magmablas/cuda/mailbox.cuh"

namespace gabbro::cuda {

/// Every access is an atomic operation, since racecheck takes relaxed loads and stores there for races.
struct ClusterSlot {
  Slot bits;
};

struct ClusterMailbox {
  ClusterSlot* slots;
  std::uint32_t epoch;
};

__device__ inline ClusterSlot* slots(const ClusterMailbox& mailbox) { return mailbox.slots; }

/// Every block passes the same `room`, and the first must outlast the others' use of it.
__device__ inline ClusterMailbox open_cluster_mailbox(ClusterSlot* room, int count) {
  for (int k = thread_index(); k < count; k += device::Block::size()) room[k] = {};
  sync_cluster();
  GABBRO_HOPPER_ASM("mapa.u64 %0, %0, 0;" : "+l"(room));
  return {room, 1};
}

template <int Count>
__device__ void write_slots(ClusterSlot* first, const Slot (&values)[Count]) {
#pragma unroll
  for (int w = 0; w < Count; ++w)
    asm volatile("atom.relaxed.gpu.exch.b64 _, [%0], %1;" ::"l"(first + w), "l"(values[w]) : "memory");
}

template <int Count>
__device__ void read_slots(const ClusterSlot* first, Slot (&values)[Count]) {
#pragma unroll
  for (int w = 0; w < Count; ++w)
    asm volatile("atom.relaxed.gpu.cas.b64 %0, [%1], 0, 0;" : "=l"(values[w]) : "l"(first + w) : "memory");
}

__device__ inline void release_slot(ClusterSlot* slot, Slot value) {
  asm volatile("atom.release.gpu.exch.b64 _, [%0], %1;" ::"l"(slot), "l"(value) : "memory");
}

__device__ inline Slot acquire_slot(const ClusterSlot* slot) {
  Slot value = 0;
  asm volatile("atom.acquire.gpu.cas.b64 %0, [%1], 0, 0;" : "=l"(value) : "l"(slot) : "memory");
  return value;
}

}  // namespace gabbro::cuda
