#pragma once

// All that libgabbro_lapack.so and the core say to each other.

#include <cstdint>

namespace gabbro::lapack {

enum class Job : std::uint8_t {
  kGetrf,
  kGetrs,
  kGesv,
  kGetri,
  kPotrf,
  kPotrs,
  kPosv,
  kPotri,
  kTrtri,
  kLauum,
  kGeqrf,
  kGelqf,
  kUnmqr,
  kUnmlq,
  kUngqr,
  kUnglq,
  kGels,
  kMixedGesv,
  kMixedPosv,
};

/// The integers of a program's LAPACK, which have 32 or 64 bits under the same symbols.
struct Integers {
  bool wide;

  bool operator==(const Integers&) const = default;
  [[nodiscard]] std::int64_t read(const void* array, std::int64_t i = 0) const {
    return wide ? static_cast<const std::int64_t*>(array)[i] : static_cast<const std::int32_t*>(array)[i];
  }
  void write(std::int64_t value, void* array, std::int64_t i = 0) const {
    if (wide) {
      static_cast<std::int64_t*>(array)[i] = value;
    } else {
      static_cast<std::int32_t*>(array)[i] = static_cast<std::int32_t>(value);
    }
  }
};

struct Operand {
  void* data = nullptr;
  std::int64_t ld = 1;
};

/// A call of a LAPACK routine, by value. What the routine lacks keeps a valid default.
struct Call {
  Job job;
  char precision;
  Integers integers;
  /// Capitals.
  char uplo = 'L', trans = 'N', side = 'L', diag = 'N';
  /// m = n for a square matrix.
  std::int64_t m = 0, n = 0, k = 0, nrhs = 0, lwork = 1;
  /// B is also unmqr's C.
  Operand A{}, B{}, X{};
  void *tau = nullptr, *ipiv = nullptr, *iter = nullptr, *info = nullptr;

  [[nodiscard]] bool is_complex() const { return precision == 'c' || precision == 'z'; }
};

enum class Outcome : std::uint8_t {
  kServed,
  /// The core cannot serve this call or any later one. The inputs are as they were.
  kNoGpu,
  /// This call failed, such as for want of memory, and its inputs are as they were.
  kDeclined,
  /// It failed after some were overwritten.
  kLost,
};

}  // namespace gabbro::lapack

/// The core's entry for a valid call. It is no part of the public interface.
extern "C" __attribute__((visibility("default"))) gabbro::lapack::Outcome gabbro_serve_lapack(
    const gabbro::lapack::Call* call);
