#pragma once

// The kernels of FP16 updates. They take views that are not empty.
//
// A packed row starts with a chunk whose first word is the exponent that undoes its scaling, or kUnpacked.
// Then, for each eight entries, come the high chunks (real, imaginary) and, when split, the low ones.

#include <limits>

#include "magmablas/cuda/kernels.hpp"
#include "magmablas/half_format.hpp"

namespace gabbro::cuda {

/// Marks a row that FP16 cannot hold.
constexpr int kUnpacked = std::numeric_limits<int>::max();
/// Packed rows are padded with zeros to a multiple of this many entries.
constexpr int kPackedDepthUnit = 64;

/// The chunks in a packed row of `depth` entries.
template <Scalar T>
Index packed_width(UpdateMath math, Index depth) {
  return 1 + round_up(depth, kPackedDepthUnit) / HalfChunk::kSize * (math == UpdateMath::kHalf ? 1 : 2) *
                 (ComplexScalar<T> ? 2 : 1);
}

/// Packs A's entries as they are stored: conjugation is left to the product.
template <SingleScalar T>
void pack_halves(CudaQueue& queue, UpdateMath math, ConstView<T> A, MatrixView<HalfChunk> packed);

/// C -= A * transposed(B) in a part of C.
template <SingleScalar T>
void subtract_half_product(CudaQueue& queue, const UpdateOperand<T>& A, const UpdateOperand<T>& B,
                           MatrixView<T> C, Part part);

/// Whether three FP16 products take this device less time than one in FP32.
bool splitting_pays(CudaQueue& queue);

}  // namespace gabbro::cuda
