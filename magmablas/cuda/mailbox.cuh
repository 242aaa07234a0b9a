#pragma once

// Signals between the blocks of one launch. A slot is 32 bits of data beside the epoch that wrote them, in
// one 64-bit word, so that seeing the epoch means having the data.

#include <cstring>

#include "magmablas/cuda/arithmetic.cuh"
#include "runtime/cuda_queue.hpp"

namespace gabbro::cuda {

using Slot = std::uint64_t;
constexpr Index kMailboxSlots = Mailbox::kBytes / sizeof(Slot);

/// A value of several slots starts at an even one.
template <class Value>
constexpr int kSlotsFor = sizeof(Value) / sizeof(std::uint32_t);  // NOLINT(bugprone-sizeof-expression)

__device__ inline Slot* slots(const Mailbox& mailbox) { return static_cast<Slot*>(mailbox.slots); }

// Relaxed accesses to Count slots, which is 1 or even.

template <int Count>
__device__ void write_slots(Slot* first, const Slot (&values)[Count]) {
  if constexpr (Count == 1) {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(first), "l"(values[0]) : "memory");
  } else {
#pragma unroll
    for (int w = 0; w < Count; w += 2) {
      asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(first + w), "l"(values[w]),
                   "l"(values[w + 1])
                   : "memory");
    }
  }
}

template <int Count>
__device__ void read_slots(const Slot* first, Slot (&values)[Count]) {
  if constexpr (Count == 1) {
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(values[0]) : "l"(first) : "memory");
  } else {
#pragma unroll
    for (int w = 0; w < Count; w += 2) {
      asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                   : "=l"(values[w]), "=l"(values[w + 1])
                   : "l"(first + w)
                   : "memory");
    }
  }
}

__device__ inline void release_slot(Slot* slot, Slot value) {
  asm volatile("st.release.gpu.global.u64 [%0], %1;" ::"l"(slot), "l"(value) : "memory");
}

__device__ inline Slot acquire_slot(const Slot* slot) {
  Slot value = 0;
  asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(slot) : "memory");
  return value;
}

// `Place` is Slot, or another type with those four functions.

template <class Value, class Place>
__device__ void post(Place* first, std::uint32_t epoch, const Value& value) {
  std::uint32_t words[kSlotsFor<Value>];
  memcpy(words, &value, sizeof(Value));
  Slot values[kSlotsFor<Value>];
#pragma unroll
  for (int w = 0; w < kSlotsFor<Value>; ++w) values[w] = Slot{epoch} << 32 | words[w];
  write_slots(first, values);
}

/// A look at the slots of one value, which may not have been posted yet.
template <class Value>
class Letter {
 public:
  /// Does not wait, even for memory.
  template <class Place>
  __device__ void peek(const Place* first) {
    read_slots(first, seen_);
  }

  /// Peeks again until the value of this epoch is there.
  template <class Place>
  __device__ Value await(const Place* first, std::uint32_t epoch) {
    while (!is_from(epoch)) peek(first);
    std::uint32_t words[kSlotsFor<Value>];
#pragma unroll
    for (int w = 0; w < kSlotsFor<Value>; ++w) words[w] = static_cast<std::uint32_t>(seen_[w]);
    Value value;
    memcpy(&value, words, sizeof(Value));
    return value;
  }

 private:
  [[nodiscard]] __device__ bool is_from(std::uint32_t epoch) const {
    bool complete = true;
#pragma unroll
    for (const Slot slot : seen_) complete &= slot >> 32 == epoch;
    return complete;
  }

  Slot seen_[kSlotsFor<Value>] = {};
};

/// Spins until the value of this epoch is there.
template <class Value>
__device__ Value receive(const Slot* first, std::uint32_t epoch) {
  Letter<Value> letter;
  letter.peek(first);
  return letter.await(first, epoch);
}

/// Publishes a count, and with it all that the block wrote before its last barrier.
template <class Place>
__device__ void announce(Place* slot, std::uint32_t epoch, int count) {
  release_slot(slot, Slot{epoch} << 32 | static_cast<Slot>(count));
}

/// Spins until a count of at least `least` is announced, and returns it.
template <class Place>
__device__ int await(const Place* slot, std::uint32_t epoch, int least) {
  Slot seen[1] = {};
  while (seen[0] < (Slot{epoch} << 32 | static_cast<Slot>(least))) read_slots(slot, seen);
  // Only once, since acquiring empties the L1 cache under the multiprocessor's other blocks.
  return static_cast<int>(static_cast<std::uint32_t>(acquire_slot(slot)));
}

/// Numbers the blocks in the order in which they get here; every block must, once. A block that waits only
/// for lower numbers waits only for blocks that are running, so it cannot hang however few are resident.
__device__ inline int take_ticket(const Mailbox& mailbox) {
  __shared__ int ticket;
  if (thread_index() == 0) ticket = static_cast<int>(atomicInc(mailbox.tickets, gridDim.x - 1));
  __syncthreads();
  return ticket;
}

}  // namespace gabbro::cuda
