/// C++ operators for magmaFloatComplex and magmaDoubleComplex, in host and device code. Empty in C.
#ifndef MAGMA_OPERATORS_H
#define MAGMA_OPERATORS_H

#include "magma_types.h"

#ifdef __cplusplus

/// `op` and `op=` between complex numbers, and with a real number on either side.
#define GABBRO_DEFINE_ARITHMETIC(P, T, R, op, assign, NAME)                                        \
  GABBRO_HOST_DEVICE static inline T operator op(T a, T b) { return MAGMA_##P##_##NAME(a, b); }    \
  GABBRO_HOST_DEVICE static inline T operator op(T a, R b) { return a op MAGMA_##P##_MAKE(b, 0); } \
  GABBRO_HOST_DEVICE static inline T operator op(R a, T b) { return MAGMA_##P##_MAKE(a, 0) op b; } \
  GABBRO_HOST_DEVICE static inline T& operator assign(T& a, T b) { return a = a op b; }            \
  GABBRO_HOST_DEVICE static inline T& operator assign(T& a, R b) { return a = a op b; }

#define GABBRO_DEFINE_EQUALITY(Left, Right)                           \
  GABBRO_HOST_DEVICE static inline bool operator==(Left a, Right b) { \
    return real(a) == real(b) && imag(a) == imag(b);                  \
  }                                                                   \
  GABBRO_HOST_DEVICE static inline bool operator!=(Left a, Right b) { return !(a == b); }

/// Functions that real and complex numbers share, so that one template serves both.
#define GABBRO_DEFINE_PARTS(P, T, R)                                                    \
  GABBRO_HOST_DEVICE static inline R real(T a) { return MAGMA_##P##_REAL(a); }          \
  GABBRO_HOST_DEVICE static inline R imag(T a) { return (void)a, MAGMA_##P##_IMAG(a); } \
  GABBRO_HOST_DEVICE static inline T conj(T a) { return MAGMA_##P##_CONJ(a); }          \
  GABBRO_HOST_DEVICE static inline R abs1(T a) { return MAGMA_##P##_ABS1(a); }

#define GABBRO_DEFINE_OPERATORS(P, T, R)                                              \
  GABBRO_DEFINE_PARTS(P, T, R)                                                        \
  GABBRO_DEFINE_ARITHMETIC(P, T, R, +, +=, ADD)                                       \
  GABBRO_DEFINE_ARITHMETIC(P, T, R, -, -=, SUB)                                       \
  GABBRO_DEFINE_ARITHMETIC(P, T, R, *, *=, MUL)                                       \
  GABBRO_DEFINE_ARITHMETIC(P, T, R, /, /=, DIV)                                       \
  GABBRO_DEFINE_EQUALITY(T, T)                                                        \
  GABBRO_DEFINE_EQUALITY(T, R)                                                        \
  GABBRO_DEFINE_EQUALITY(R, T)                                                        \
  GABBRO_HOST_DEVICE static inline T operator-(T a) { return MAGMA_##P##_NEGATE(a); } \
  GABBRO_HOST_DEVICE static inline R fabs(T a) { return MAGMA_##P##_ABS(a); }

GABBRO_DEFINE_PARTS(S, float, float)
GABBRO_DEFINE_PARTS(D, double, double)
GABBRO_DEFINE_OPERATORS(C, magmaFloatComplex, float)
GABBRO_DEFINE_OPERATORS(Z, magmaDoubleComplex, double)

#endif
#endif
