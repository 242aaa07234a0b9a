#pragma once

#include <algorithm>
#include <ranges>

#include "runtime/context.hpp"

namespace gabbro {

/// Device memory from which matrices are cut in turn. A copy starts again where the original stands.
template <class T>
class Room {
 public:
  Room() = default;
  Room(Context& context, Index size) : next_(context.array<T>(Memory::kDevice, size)), left_(size) {}

  /// In elements, for a matrix that is stored as it is seen or transposed.
  [[nodiscard]] static Index size_of(Index rows, Index cols, bool as_transposed = false) {
    if (as_transposed) std::swap(rows, cols);
    return round_up(compact_ld<T>(rows) * cols, kLine);
  }

  /// The most columns, up to `cols`, that fit in `size` elements.
  [[nodiscard]] static Index most_columns(Index size, Index rows, Index cols, bool as_transposed = false) {
    const auto fits = [&](Index count) { return size_of(rows, count, as_transposed) <= size; };
    const auto counts = std::views::iota(1, narrow(cols) + 1);
    return std::ranges::partition_point(counts, fits) - counts.begin();
  }

  [[nodiscard]] Index left() const { return left_; }

  [[nodiscard]] MatrixView<T> cut(Index rows, Index cols, bool as_transposed = false) {
    if (as_transposed) return transposed(cut(cols, rows));
    const Index size = size_of(rows, cols);
    if (size > left_) throw Error(MAGMA_ERR_UNEXPECTED, "a block does not fit in its room");
    left_ -= size;
    return {std::exchange(next_, next_ + size), rows, cols, compact_ld<T>(rows)};
  }

 private:
  static constexpr Index kLine = 128 / sizeof(T);

  T* next_ = nullptr;
  Index left_ = 0;
};

/// The elements that the poorest of the devices may still take.
template <class T>
Index available_elements(const Contexts& contexts) {
  return std::ranges::min(contexts | std::views::transform(&Context::available_bytes)) /
         static_cast<Index>(sizeof(T));
}

}  // namespace gabbro
