// The constants and functions of single numbers that the interface exports.

#include <magma_operators.h>
#include <magma_v2.h>

#include <cmath>
#include <complex>

const float MAGMA_S_NAN = NAN;
const float MAGMA_S_INF = INFINITY;
const double MAGMA_D_NAN = NAN;
const double MAGMA_D_INF = INFINITY;
const magmaFloatComplex MAGMA_C_NAN = {NAN, NAN};
const magmaFloatComplex MAGMA_C_INF = {INFINITY, INFINITY};
const magmaDoubleComplex MAGMA_Z_NAN = {NAN, NAN};
const magmaDoubleComplex MAGMA_Z_INF = {INFINITY, INFINITY};

namespace {

template <typename Complex>
Complex square_root(Complex x) {
  const auto root = std::sqrt(std::complex(x.x, x.y));
  return {root.real(), root.imag()};
}

}  // namespace

float magma_cabsf(magmaFloatComplex x) { return MAGMA_C_ABS(x); }
double magma_cabs(magmaDoubleComplex x) { return MAGMA_Z_ABS(x); }
magmaFloatComplex magma_csqrt(magmaFloatComplex x) { return square_root(x); }
magmaDoubleComplex magma_zsqrt(magmaDoubleComplex x) { return square_root(x); }

#define GABBRO_DEFINE_CLASSIFIERS(p, T)                                             \
  int magma_##p##_isnan(T x) { return std::isnan(real(x)) || std::isnan(imag(x)); } \
  int magma_##p##_isinf(T x) { return std::isinf(real(x)) || std::isinf(imag(x)); } \
  int magma_##p##_isnan_inf(T x) { return !std::isfinite(real(x)) || !std::isfinite(imag(x)); }

GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_CLASSIFIERS)
