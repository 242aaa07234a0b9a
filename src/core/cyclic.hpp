#pragma once

#include <limits>
#include <vector>

#include "core/view.hpp"
#include "magma_types.h"

namespace gabbro {

/// Deals blocks of indices to some owners in turn. By default one owner has them all, as one block.
struct CyclicLayout {
  Index block = std::numeric_limits<Index>::max() / 2;
  int owners = 1;

  [[nodiscard]] static CyclicLayout of(Index block, int owners) {
    return owners == 1 ? CyclicLayout{} : CyclicLayout{block, owners};
  }

  [[nodiscard]] GABBRO_HOST_DEVICE int owner_of(Index index) const {
    return static_cast<int>(index / block % owners);
  }

  /// How many of the indices below `end` are the owner's.
  [[nodiscard]] GABBRO_HOST_DEVICE Index count(int owner, Index end) const {
    const Index round = block * owners;
    const Index last = end % round - owner * block;
    return end / round * block + (last < 0 ? 0 : last < block ? last : block);
  }
  /// Where an owner keeps its part of a range.
  [[nodiscard]] Range local(int owner, Range range) const {
    return {count(owner, range.begin), count(owner, range.end)};
  }

  /// The start of a range, as far as it lies in one block.
  [[nodiscard]] Range first_block(Range range) const {
    return range.split_after(block - range.begin % block).first;
  }
  /// The same, as far as it is all this owner's or all others'.
  [[nodiscard]] Range first_run(int owner, Range range) const {
    const Index foreign_blocks = (owner - owner_of(range.begin) + owners) % owners;
    return range.split_after(std::max<Index>(1, foreign_blocks) * block - range.begin % block).first;
  }
  [[nodiscard]] std::vector<Range> blocks(Range range) const {
    std::vector<Range> all;
    for (; !range.empty(); range.begin = all.back().end) all.push_back(first_block(range));
    return all;
  }
};

/// The indices that one owner holds of a range that is dealt from anywhere in a layout. By default, all.
struct Holding {
  CyclicLayout layout{};
  int owner = 0;
  /// The place in the layout of the range's index 0.
  Index shift = 0;

  [[nodiscard]] GABBRO_HOST_DEVICE int owner_of(Index index) const {
    return layout.owners == 1 ? 0 : layout.owner_of(shift + index);
  }
  [[nodiscard]] GABBRO_HOST_DEVICE bool holds(Index index) const { return owner_of(index) == owner; }

  /// How many of the indices below `end` are held, which is where `end` is kept if it is.
  [[nodiscard]] GABBRO_HOST_DEVICE Index below(Index end) const {
    return layout.owners == 1 ? end : layout.count(owner, shift + end) - layout.count(owner, shift);
  }

  /// The index that is kept at a place.
  [[nodiscard]] GABBRO_HOST_DEVICE Index operator[](Index place) const {
    if (layout.owners == 1) return place;
    place += layout.count(owner, shift);
    return (place / layout.block * layout.owners + owner) * layout.block + place % layout.block - shift;
  }
};

/// A range in pieces of one size, of which the last may be shorter.
inline std::vector<Range> pieces(Range range, Index size) {
  std::vector<Range> all;
  for (; !range.empty(); range.begin = all.back().end) all.push_back(range.split_after(size).first);
  return all;
}

inline std::vector<Range> pieces_from_last(Range range, Index size) {
  std::vector<Range> all = pieces(range, size);
  std::reverse(all.begin(), all.end());
  return all;
}

enum class Dealt : std::uint8_t { kColumns, kRows };

/// A matrix whose columns, or rows, are dealt to the owners of its parts.
template <class T>
struct CyclicMatrix {
  Index rows = 0;
  Index cols = 0;
  Dealt dealt = Dealt::kColumns;
  CyclicLayout layout;
  std::vector<MatrixView<T>> parts;

  [[nodiscard]] static CyclicMatrix whole(MatrixView<T> A) { return {A.rows(), A.cols(), {}, {}, {A}}; }

  /// The rows and columns of an owner's part.
  [[nodiscard]] std::pair<Index, Index> shape_of(int owner) const {
    return dealt == Dealt::kRows ? std::pair(layout.count(owner, rows), cols)
                                 : std::pair(rows, layout.count(owner, cols));
  }

  /// What an owner has of a block.
  [[nodiscard]] MatrixView<T> part(int owner, Range row_range, Range col_range) const {
    Range& shared = dealt == Dealt::kRows ? row_range : col_range;
    shared = layout.local(owner, shared);
    return parts[static_cast<std::size_t>(owner)](row_range, col_range);
  }

  friend CyclicMatrix transposed(CyclicMatrix A) {
    std::swap(A.rows, A.cols);
    A.dealt = A.dealt == Dealt::kRows ? Dealt::kColumns : Dealt::kRows;
    for (MatrixView<T>& view : A.parts) view = transposed(view);
    return A;
  }
};

}  // namespace gabbro
