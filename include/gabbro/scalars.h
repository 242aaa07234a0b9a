/// Arithmetic that reads the same in every precision: MAGMA_{S,D,C,Z}_MAKE, _ADD, _ONE and the rest.
#ifndef GABBRO_SCALARS_H
#define GABBRO_SCALARS_H

#include "platform.h"

/// Complex arithmetic for host and device code. `f` is the suffix of the C library's functions for `R`.
#define GABBRO_DEFINE_COMPLEX(p, T, R, f)                                                                 \
  GABBRO_HOST_DEVICE static inline T gabbro_##p##_make(R re, R im) {                                      \
    const T result = {re, im};                                                                            \
    return result;                                                                                        \
  }                                                                                                       \
  GABBRO_HOST_DEVICE static inline R gabbro_##p##_abs(T a) { return hypot##f(a.x, a.y); }                 \
  GABBRO_HOST_DEVICE static inline R gabbro_##p##_abs1(T a) { return fabs##f(a.x) + fabs##f(a.y); }       \
  GABBRO_HOST_DEVICE static inline bool gabbro_##p##_equal(T a, T b) { return a.x == b.x && a.y == b.y; } \
  GABBRO_HOST_DEVICE static inline T gabbro_##p##_conj(T a) { return gabbro_##p##_make(a.x, -a.y); }      \
  GABBRO_HOST_DEVICE static inline T gabbro_##p##_negate(T a) { return gabbro_##p##_make(-a.x, -a.y); }   \
  GABBRO_HOST_DEVICE static inline T gabbro_##p##_add(T a, T b) {                                         \
    return gabbro_##p##_make(a.x + b.x, a.y + b.y);                                                       \
  }                                                                                                       \
  GABBRO_HOST_DEVICE static inline T gabbro_##p##_sub(T a, T b) {                                         \
    return gabbro_##p##_make(a.x - b.x, a.y - b.y);                                                       \
  }                                                                                                       \
  GABBRO_HOST_DEVICE static inline T gabbro_##p##_mul(T a, T b) {                                         \
    return gabbro_##p##_make(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                               \
  }                                                                                                       \
  /* Scales by b's larger part first, since |b|^2 overflows long before the quotient does. */             \
  GABBRO_HOST_DEVICE static inline T gabbro_##p##_div(T a, T b) {                                         \
    const R scale = fmax##f(fabs##f(b.x), fabs##f(b.y));                                                  \
    const T unit = gabbro_##p##_make(b.x / scale, -b.y / scale);                                          \
    const T product = gabbro_##p##_mul(gabbro_##p##_make(a.x / scale, a.y / scale), unit);                \
    const R norm = unit.x * unit.x + unit.y * unit.y;                                                     \
    return gabbro_##p##_make(product.x / norm, product.y / norm);                                         \
  }

GABBRO_DEFINE_COMPLEX(c, magmaFloatComplex, float, f)
GABBRO_DEFINE_COMPLEX(z, magmaDoubleComplex, double, )

// A macro cannot define macros, so these are spelt out.
#define MAGMA_S_MAKE(r, i) ((float)(r))
#define MAGMA_S_REAL(a) (a)
#define MAGMA_S_IMAG(a) 0.0f
#define MAGMA_S_ABS(a) fabsf(a)
#define MAGMA_S_ABS1(a) fabsf(a)
#define MAGMA_S_CONJ(a) (a)
#define MAGMA_S_NEGATE(a) (-(a))
#define MAGMA_S_ADD(a, b) ((a) + (b))
#define MAGMA_S_SUB(a, b) ((a) - (b))
#define MAGMA_S_MUL(a, b) ((a) * (b))
#define MAGMA_S_DIV(a, b) ((a) / (b))
#define MAGMA_S_EQUAL(a, b) ((a) == (b))
#define MAGMA_S_ZERO MAGMA_S_MAKE(0, 0)
#define MAGMA_S_ONE MAGMA_S_MAKE(1, 0)
#define MAGMA_S_HALF MAGMA_S_MAKE(0.5, 0)
#define MAGMA_S_NEG_ONE MAGMA_S_MAKE(-1, 0)
#define MAGMA_S_NEG_HALF MAGMA_S_MAKE(-0.5, 0)

#define MAGMA_D_MAKE(r, i) ((double)(r))
#define MAGMA_D_REAL(a) (a)
#define MAGMA_D_IMAG(a) 0.0
#define MAGMA_D_ABS(a) fabs(a)
#define MAGMA_D_ABS1(a) fabs(a)
#define MAGMA_D_CONJ(a) (a)
#define MAGMA_D_NEGATE(a) (-(a))
#define MAGMA_D_ADD(a, b) ((a) + (b))
#define MAGMA_D_SUB(a, b) ((a) - (b))
#define MAGMA_D_MUL(a, b) ((a) * (b))
#define MAGMA_D_DIV(a, b) ((a) / (b))
#define MAGMA_D_EQUAL(a, b) ((a) == (b))
#define MAGMA_D_ZERO MAGMA_D_MAKE(0, 0)
#define MAGMA_D_ONE MAGMA_D_MAKE(1, 0)
#define MAGMA_D_HALF MAGMA_D_MAKE(0.5, 0)
#define MAGMA_D_NEG_ONE MAGMA_D_MAKE(-1, 0)
#define MAGMA_D_NEG_HALF MAGMA_D_MAKE(-0.5, 0)

#define MAGMA_C_MAKE(r, i) gabbro_c_make((float)(r), (float)(i))
#define MAGMA_C_REAL(a) (a).x
#define MAGMA_C_IMAG(a) (a).y
#define MAGMA_C_ABS(a) gabbro_c_abs(a)
#define MAGMA_C_ABS1(a) gabbro_c_abs1(a)
#define MAGMA_C_CONJ(a) gabbro_c_conj(a)
#define MAGMA_C_NEGATE(a) gabbro_c_negate(a)
#define MAGMA_C_ADD(a, b) gabbro_c_add(a, b)
#define MAGMA_C_SUB(a, b) gabbro_c_sub(a, b)
#define MAGMA_C_MUL(a, b) gabbro_c_mul(a, b)
#define MAGMA_C_DIV(a, b) gabbro_c_div(a, b)
#define MAGMA_C_EQUAL(a, b) gabbro_c_equal(a, b)
#define MAGMA_C_ZERO MAGMA_C_MAKE(0, 0)
#define MAGMA_C_ONE MAGMA_C_MAKE(1, 0)
#define MAGMA_C_HALF MAGMA_C_MAKE(0.5, 0)
#define MAGMA_C_NEG_ONE MAGMA_C_MAKE(-1, 0)
#define MAGMA_C_NEG_HALF MAGMA_C_MAKE(-0.5, 0)

#define MAGMA_Z_MAKE(r, i) gabbro_z_make((double)(r), (double)(i))
#define MAGMA_Z_REAL(a) (a).x
#define MAGMA_Z_IMAG(a) (a).y
#define MAGMA_Z_ABS(a) gabbro_z_abs(a)
#define MAGMA_Z_ABS1(a) gabbro_z_abs1(a)
#define MAGMA_Z_CONJ(a) gabbro_z_conj(a)
#define MAGMA_Z_NEGATE(a) gabbro_z_negate(a)
#define MAGMA_Z_ADD(a, b) gabbro_z_add(a, b)
#define MAGMA_Z_SUB(a, b) gabbro_z_sub(a, b)
#define MAGMA_Z_MUL(a, b) gabbro_z_mul(a, b)
#define MAGMA_Z_DIV(a, b) gabbro_z_div(a, b)
#define MAGMA_Z_EQUAL(a, b) gabbro_z_equal(a, b)
#define MAGMA_Z_ZERO MAGMA_Z_MAKE(0, 0)
#define MAGMA_Z_ONE MAGMA_Z_MAKE(1, 0)
#define MAGMA_Z_HALF MAGMA_Z_MAKE(0.5, 0)
#define MAGMA_Z_NEG_ONE MAGMA_Z_MAKE(-1, 0)
#define MAGMA_Z_NEG_HALF MAGMA_Z_MAKE(-0.5, 0)

GABBRO_API const float MAGMA_S_NAN, MAGMA_S_INF;
GABBRO_API const double MAGMA_D_NAN, MAGMA_D_INF;
GABBRO_API const magmaFloatComplex MAGMA_C_NAN, MAGMA_C_INF;
GABBRO_API const magmaDoubleComplex MAGMA_Z_NAN, MAGMA_Z_INF;

GABBRO_API float magma_cabsf(magmaFloatComplex x);
GABBRO_API double magma_cabs(magmaDoubleComplex x);

static inline float magma_ssqrt(float x) { return sqrtf(x); }
static inline double magma_dsqrt(double x) { return sqrt(x); }
GABBRO_API magmaFloatComplex magma_csqrt(magmaFloatComplex x);
GABBRO_API magmaDoubleComplex magma_zsqrt(magmaDoubleComplex x);

#endif
