#pragma once

#include <cstdint>
#include <optional>

#include "core/scalar.hpp"

namespace gabbro {

/// Where a factorisation's panels are factored.
enum class PanelPlace : std::uint8_t {
  kDevice,
  kCpu,
  /// On the CPU for as long as the device's update hides them, going by the tuning table and the core count.
  kWhereHidden,
};

/// The arithmetic of a single-precision factorisation's trailing updates. Double precision is always strict.
enum class UpdateMath : std::uint8_t {
  /// kSplitHalf where it is faster, unless the settings ask for kStrict.
  kDefault,
  /// The matrix's own precision.
  kStrict,
  /// Each operand is the sum of two FP16 parts: FP32's accuracy on FP16 tensor cores.
  kSplitHalf,
  /// FP16 operands and FP32 sums.
  kHalf,
};

struct FactorOptions {
  PanelPlace panels = PanelPlace::kWhereHidden;
  /// Replaces the tuned block sizes.
  std::optional<Index> block_size = std::nullopt;
  UpdateMath math = UpdateMath::kDefault;
};

struct FactorResult {
  /// LAPACK's: 0, or the first step that failed, counted from 1.
  Index info = 0;
  Index cpu_panels = 0;
  Index device_panels = 0;

  void record_failure(Index step) {
    if (step != 0 && (info == 0 || step < info)) info = step;
  }
};

}  // namespace gabbro
