#include "magmablas/host/half_rounding.hpp"

#include <cmath>
#include <limits>

namespace gabbro::cpu {
namespace {

/// The nearest FP16 number, with ties to even; x must be within FP16's range.
float nearest_half(float x) {
  constexpr int kFractionBits = 10;
  const int last_bit = std::max(std::ilogb(x), kHalfBottomExponent) - kFractionBits;
  return std::ldexp(std::nearbyint(std::ldexp(x, -last_bit)), last_bit);
}

float rounded(UpdateMath math, float x, int exponent) {
  const float scaled = std::ldexp(x, -exponent);
  const float high = nearest_half(scaled);
  const float low = math == UpdateMath::kHalf ? 0 : nearest_half((scaled - high) * kLowScale);
  const float value = std::ldexp(high + low / kLowScale, exponent);
  return std::isfinite(value) ? value : x;  // The scaled form can round up past FP32's largest number.
}

std::complex<float> rounded(UpdateMath math, std::complex<float> x, int exponent) {
  return {rounded(math, x.real(), exponent), rounded(math, x.imag(), exponent)};
}

template <class T>
void round_row(UpdateMath math, MatrixView<T> row) {
  float largest = 0;
  float least = std::numeric_limits<float>::max();
  for (Index k = 0; k < row.cols(); ++k) {
    const float re = std::abs(std::real(row(0, k)));
    const float im = std::abs(std::imag(row(0, k)));
    if (!std::isfinite(re) || !std::isfinite(im)) return;
    const float size = std::max(re, im);
    largest = std::max(largest, size);
    if (size != 0) least = std::min(least, size);
  }
  if (largest == 0) return;
  const int exponent = std::ilogb(largest) - kHalfTopExponent;
  if (std::ilogb(least) - exponent < kHalfBottomExponent) return;
  for (Index k = 0; k < row.cols(); ++k) row(0, k) = rounded(math, row(0, k), exponent);
}

}  // namespace

template <SingleScalar T>
void round_to_halves(UpdateMath math, MatrixView<T> A) {
  for (Index i = 0; i < A.rows(); ++i) round_row(math, A.rows({i, i + 1}));
}

#define GABBRO_INSTANTIATE(T) template void round_to_halves<T>(UpdateMath, MatrixView<T>);
GABBRO_FOR_EACH_SINGLE(GABBRO_INSTANTIATE)

}  // namespace gabbro::cpu
