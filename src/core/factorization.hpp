#pragma once

#include <cstdint>
#include <functional>
#include <limits>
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
  /// Bounds the blocks, and so the workspace.
  Index widest_block = std::numeric_limits<Index>::max();
  /// Whether it will be used as a StagedFactorization.
  bool in_stages = false;

  [[nodiscard]] static FactorOptions staged(Index widest) {
    // Packing pads its operands to this depth, which so tight a bound could not afford.
    constexpr Index kLeastPacked = 64;
    return {PanelPlace::kDevice, std::nullopt,
            widest < kLeastPacked ? UpdateMath::kStrict : UpdateMath::kDefault, widest, true};
  }
};

/// Hears that the steps below some number are finished: LU's rows of U, or Cholesky's columns of L.
using StepObserver = std::function<void(Index steps)>;

struct FactorResult {
  /// LAPACK's: 0, or the first step that failed, counted from 1.
  Index info = 0;
  Index cpu_panels = 0;
  Index device_panels = 0;

  /// Adds the result for the matrix that remains after `offset` steps.
  void append(const FactorResult& later, Index offset) {
    if (later.info != 0) record_failure(offset + later.info);
    cpu_panels += later.cpu_panels;
    device_panels += later.device_panels;
  }

  void record_failure(Index step) {
    if (step != 0 && (info == 0 || step < info)) info = step;
  }
};

}  // namespace gabbro
