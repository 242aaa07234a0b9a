#pragma once

// What the generated magmaf_ symbols need to turn Fortran's arguments into those of the C interface.

#include <cstring>

#include "api/converters.hpp"
#include "magma_v2.h"

namespace gabbro::fortran {

/// A device pointer, a queue or an event, which Fortran holds as an integer.
struct Pointer {
  void* address;

  template <class T>
  operator T*() const {
    return static_cast<T*>(address);
  }
};

struct Enumerator {
  magma_int_t value;

  template <class Enum>
  operator Enum() const {
    return static_cast<Enum>(value);
  }
};

/// An unknown letter gives a value that no routine takes, so that it is reported as a bad argument.
inline int option_of(const char* kind, char letter) { return find_option(kind, letter).value_or(-1); }

/// Fortran's complex numbers are less aligned than the interface's.
template <class T>
T value_at(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

// The routines below have no twin of this form in C.

inline void magma_wtime(double* seconds) { *seconds = ::magma_wtime(); }

/// The addresses of entries i and (i, j), counted from 1.
#define GABBRO_DEFINE_OFFSETS(p, T)                                                      \
  inline void magma_##p##off1d(T** entry, T* vector, int64_t inc, int64_t i) {           \
    *entry = vector + (i - 1) * inc;                                                     \
  }                                                                                      \
  inline void magma_##p##off2d(T** entry, T* matrix, int64_t ld, int64_t i, int64_t j) { \
    *entry = matrix + (i - 1) + (j - 1) * ld;                                            \
  }
GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_OFFSETS)
GABBRO_DEFINE_OFFSETS(i, magma_int_t)

}  // namespace gabbro::fortran
