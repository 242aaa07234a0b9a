#pragma once

// Checks the size arrays of a varying batch where they are, and finds their largest entries.

#include <climits>
#include <span>
#include <vector>

#include "core/batch.hpp"
#include "runtime/queue.hpp"

namespace gabbro {

struct Finding {
  int largest = 0;
  int first_bad = INT_MAX;
  magma_int_t bad_value = 0;

  [[nodiscard]] GABBRO_HOST_DEVICE bool is_bad() const { return first_bad != INT_MAX; }
  GABBRO_HOST_DEVICE void include(const Finding& other) {
    if (other.largest > largest) largest = other.largest;
    if (other.first_bad >= first_bad) return;
    first_bad = other.first_bad;
    bad_value = other.bad_value;
  }
};

struct SizeRule {
  enum Kind : std::uint8_t { kSize, kLeadingDimension, kIncrement };

  Kind kind;
  const magma_int_t* values;
  /// What a leading dimension must reach. An empty member's may be 0.
  const magma_int_t* rows = nullptr;

  /// Looks at every `step`th member from `first`.
  [[nodiscard]] GABBRO_HOST_DEVICE Finding inspect(Index first, Index step, Index count) const {
    Finding finding;
    for (Index member = first; member < count; member += step) {
      const magma_int_t value = values[member];
      const auto narrowed = static_cast<int>(value);
      const bool holds = narrowed == value &&
                         (kind == kIncrement ? value != 0 : value >= (kind == kSize ? 0 : rows[member]));
      finding.include({narrowed, holds ? INT_MAX : static_cast<int>(member), value});
    }
    return finding;
  }
};

/// A finding for each rule, after the queue's earlier work. It waits for the queue.
std::vector<Finding> survey(Queue& queue, std::span<const SizeRule> rules, int count);

namespace cuda {

constexpr int kMostSurveyRules = 6;
constexpr int kSurveyThreads = 256;

/// Enqueues the same in `parts` parts for each rule, whose findings go side by side to pinned memory.
void survey(Queue& queue, std::span<const SizeRule> rules, int count, int parts, Finding* findings);

}  // namespace cuda
}  // namespace gabbro
