#pragma once

// What the two ways of exchanging pivots between the blocks of an LU panel have in common.

#include <cstring>

#include "magmablas/cuda/barrier.cuh"
#include "magmablas/cuda/pivot_search.cuh"

namespace gabbro::cuda {

constexpr int kPanelThreads = 256;
constexpr int kPanelWarps = kPanelThreads / kWarpSize;
constexpr int kMostPanelCols = 128;

template <class T, int Count>
struct alignas(16) RowPart {
  T values[Count];
  __device__ T& operator[](int i) { return values[i]; }
  __device__ const T& operator[](int i) const { return values[i]; }
};

/// The outcome of an election: the pivot row's position, and its entries in the current batch of columns.
template <class T, int Batch>
struct Pivot {
  /// For the cluster's use.
  unsigned key;
  int position;
  /// quick_reciprocal of the pivot.
  T reciprocal;
  RowPart<T, Batch> row;
};

/// Messages move in pieces of this type.
using Chunk = uint4;
template <class Value>
constexpr int kChunksIn = sizeof(Value) / sizeof(Chunk);

template <class Value>
__device__ auto& chunk(Value& value, int index) {
  return reinterpret_cast<std::conditional_t<std::is_const_v<Value>, const Chunk, Chunk>*>(&value)[index];
}

/// A barrier for the first `warps` warps of a block, which own its rows.
__device__ inline void sync_owners(int warps) {
  asm volatile("bar.sync 1, %0;" ::"r"(warps * kWarpSize) : "memory");
}

template <class Visit>
__device__ void for_each_bit(unsigned bits, Visit visit) {
#pragma unroll 1
  for (; bits != 0; bits &= bits - 1) visit(__ffs(static_cast<int>(bits)) - 1);
}

}  // namespace gabbro::cuda
