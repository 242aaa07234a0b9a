#pragma once

// The one entry-wise operation on matrices, written once for both back ends. It fills, copies, transposes,
// casts and adds, in a matrix or a trapezoid of it.

#include <cfloat>
#include <cstdint>

#include "magmablas/team_columns.hpp"
#include "runtime/queue.hpp"

namespace gabbro {

/// The entries whose column less their row is from `lowest` to `highest`.
struct Band {
  Index lowest = INT64_MIN;
  Index highest = INT64_MAX;

  static constexpr Band none() { return {INT64_MAX, INT64_MIN}; }

  /// What is stored of a triangle, seen in a block of it that starts at (`top`, `left`).
  static constexpr Band of(Triangle triangle, Diagonal diagonal = Diagonal::kStored, Index top = 0,
                           Index left = 0) {
    const Index gap = diagonal == Diagonal::kUnit ? 1 : 0;
    return triangle == Triangle::kLower ? Band{.highest = top - left - gap}
                                        : Band{.lowest = top - left + gap};
  }

  [[nodiscard]] GABBRO_IN_TEAM bool holds(Index row, Index col) const {
    return col - row >= lowest && col - row <= highest;
  }
};

/// What becomes of the entries of the source that were read.
enum class Leftover : std::uint8_t { kKept, kZeros, kTargets };

/// target = alpha * x + beta * target in the band `written`, where x is the source in the band `read` and a
/// constant elsewhere. Nothing outside the bands is touched, and a term whose factor is 0 may hold NaN.
struct EntryMap {
  using Entry = steps::Entry;

  /// Two views of one shape and any precisions. The target is neither transposed nor conjugated.
  struct Matrices {
    template <class S, class T>
    Matrices(MatrixView<S> from, MatrixView<T> to) : Matrices(from, to, to.cols(), from.is_conjugated()) {}
    Matrices(steps::Columns from, steps::Columns to, Index count, bool conjugated)
        : source(from), target(to), cols(count), conjugates(conjugated) {}

    steps::Columns source;
    steps::Columns target;
    Index cols;
    bool conjugates;
  };

  Matrices matrices;
  Band written{};
  /// Within `written`.
  Band read = written;
  /// The column less the row of the entries that count as the diagonal.
  Index diagonal = 0;
  Entry off_diagonal{0, 0};
  Entry on_diagonal{0, 0};
  Entry alpha{1, 0};
  Entry beta{0, 0};
  bool real_diagonal = false;
  Leftover leftover = Leftover::kKept;
  /// Unless it is null, it is set to 1 if a part of an entry is beyond single precision's range.
  int* beyond_single = nullptr;

  // An entry goes through these three in turn, each given the result of the one before.

  [[nodiscard]] GABBRO_IN_TEAM Entry take(Index row, Index col) const {
    if (read.holds(row, col)) return matrices.source.get(row, col);
    return col - row == diagonal ? on_diagonal : off_diagonal;
  }

  [[nodiscard]] GABBRO_IN_TEAM Entry put(Index row, Index col, Entry x) const {
    if (!written.holds(row, col)) return {};
    const bool adds = beta.abs1() != 0;
    const Entry old = adds || leftover == Leftover::kTargets ? matrices.target.get(row, col) : Entry{};
    if (matrices.conjugates && read.holds(row, col)) x = x.conjugate();
    x = adds ? times(alpha, x) + times(beta, old) : times(alpha, x);
    if (real_diagonal && col - row == diagonal) x.im = 0;
    if (beyond_single != nullptr && (fabs(x.re) > FLT_MAX || fabs(x.im) > FLT_MAX)) *beyond_single = 1;
    matrices.target.set(row, col, x);
    return matrices.conjugates ? old.conjugate() : old;
  }

  GABBRO_IN_TEAM void leave(Index row, Index col, Entry old) const {
    if (leftover != Leftover::kKept && read.holds(row, col))
      matrices.source.set(row, col, leftover == Leftover::kTargets ? old : Entry{});
  }

 private:
  /// A real factor must not turn an infinity in one part into a NaN in the other.
  static GABBRO_IN_TEAM Entry times(Entry factor, Entry x) {
    if (factor.im != 0) return factor * x;
    return factor.re == 0 ? Entry{} : x * factor.re;
  }
};

/// Runs on any queue, a user's too. An empty map does nothing.
void map_entries(Queue& queue, const EntryMap& map);

namespace cuda {
void map_entries(Queue& queue, const EntryMap& map);
}  // namespace cuda

}  // namespace gabbro
