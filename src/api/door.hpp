#pragma once

// What every C entry shares: argument checks, the translation of handles, and turning exceptions into codes.

#include <algorithm>
#include <complex>
#include <type_traits>

#include "core/error.hpp"
#include "core/view.hpp"
#include "magma_v2.h"
#include "runtime/backend.hpp"

namespace gabbro {

/// Throws the error for a bad argument, counted from 1.
[[noreturn]] void reject_argument(int position, const char* name, long long value);

inline void require(bool valid, int position, const char* name, long long value) {
  if (!valid) reject_argument(position, name, value);
}
/// Kernels count rows and columns in 32 bits, whatever the width of magma_int_t.
inline void require_size(int position, const char* name, Index size) {
  require(size >= 0 && std::in_range<int>(size), position, name, size);
}
inline void require_leading_dimension(int position, const char* name, Index ld, Index rows) {
  require(ld >= std::max<Index>(1, rows) && std::in_range<int>(ld), position, name, ld);
}

/// Writes one line to standard error, sets gabbro_last_error and returns the code.
int report_failure(const char* routine, int code, const char* cause) noexcept;
/// The same for what a catch block caught.
magma_int_t report_exception(const char* routine) noexcept;

/// Runs the body of a C entry. Returns the body's status (0 if it has none), or the code of what it threw.
template <class Body>
magma_int_t guarded(const char* routine, Body&& body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return MAGMA_SUCCESS;
    } else {
      return static_cast<magma_int_t>(body());
    }
  } catch (...) {
    return report_exception(routine);
  }
}

/// The cause of this thread's last failure.
const char* last_error() noexcept;

/// A magma_queue_t is a Queue; null stands for the default stream.
inline magma_queue_t to_handle(Queue* queue) { return reinterpret_cast<magma_queue_t>(queue); }
inline Queue& from_handle(magma_queue_t queue) {
  return queue == nullptr ? backend().default_queue() : *reinterpret_cast<Queue*>(queue);
}

/// The library's scalar for one of the interface's; the two have the same layout.
template <class C>
using ScalarFor =
    std::conditional_t<std::is_same_v<C, magmaFloatComplex>, std::complex<float>,
                       std::conditional_t<std::is_same_v<C, magmaDoubleComplex>, std::complex<double>, C>>;

template <class C>
MatrixView<ScalarFor<C>> view_of(C* data, Index rows, Index cols, Index ld) {
  return {reinterpret_cast<ScalarFor<C>*>(data), rows, cols, ld};
}

}  // namespace gabbro
