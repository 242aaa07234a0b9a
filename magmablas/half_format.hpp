#pragma once

// How an update's operands are held in FP16, on every back end.
//
// Each row is scaled by a power of two that brings its largest entry to the top of FP16's range. A scaled
// entry x becomes high = fp16(x) and, when split, low = fp16((x - high) * kLowScale). A row that has an entry
// too small for FP16 to hold in full, or one that is not finite, is left to FP32 arithmetic.

#include <cstdint>

#include "core/factorization.hpp"
#include "core/view.hpp"

namespace gabbro {

template <class T>
concept SingleScalar = Scalar<T> && std::same_as<Real<T>, float>;

/// The exponent of a scaled row's largest entry.
constexpr int kHalfTopExponent = 14;
/// That of FP16's least normal number.
constexpr int kHalfBottomExponent = -14;
constexpr float kLowScale = 2048;

/// Eight FP16 numbers that follow each other in a row.
struct alignas(16) HalfChunk {
  static constexpr int kSize = 8;
  std::uint32_t pairs[kSize / 2];
};

/// The rows of an operand. The CUDA back end packs those of FP16 updates: a row of chunks for each.
template <Scalar T>
struct UpdateOperand {
  MatrixView<const T> values;
  UpdateMath math = UpdateMath::kStrict;
  MatrixView<const HalfChunk> packed = {};

  [[nodiscard]] Index rows() const { return values.rows(); }
  [[nodiscard]] UpdateOperand rows(Range range) const {
    return {values.rows(range), math, packed.rows(range)};
  }
  friend UpdateOperand conjugated(const UpdateOperand& operand) {
    return {conjugated(operand.values), operand.math, operand.packed};
  }
};

}  // namespace gabbro

#define GABBRO_FOR_EACH_SINGLE(MACRO) MACRO(float) MACRO(std::complex<float>)
