#pragma once

#include <cstddef>
#include <optional>

namespace gabbro::testing::unit {

/// While it lives, it sees the blocks of device and pinned memory that either back end allocates and frees.
class AllocationWatch {
 public:
  AllocationWatch();
  AllocationWatch(const AllocationWatch&) = delete;
  AllocationWatch& operator=(const AllocationWatch&) = delete;
  ~AllocationWatch();

  /// Grants so many more allocations and refuses the rest; with no count, it grants all.
  static void grant(std::optional<int> count);
  /// The same for `new`, on every thread. It needs no watch.
  static void grant_objects(std::optional<int> count);
  /// Since the last call of `grant`.
  [[nodiscard]] static bool has_refused();
  /// How many of the blocks that it saw allocated have not been freed.
  [[nodiscard]] static std::size_t live_blocks();
};

}  // namespace gabbro::testing::unit
