#pragma once

#include "core/cyclic.hpp"
#include "distributed/grid.hpp"

namespace gabbro::distributed {

/// A matrix's rows, or its columns, and the dimension of the grid that they are dealt over.
struct Axis {
  Index size = 0;
  Over over = Over::kNeither;
  Holding held{};

  /// Each rank has them all.
  [[nodiscard]] static Axis whole(Index size) { return {size}; }

  /// Blocks go round from the coordinate `first`.
  [[nodiscard]] static Axis dealt(const Grid& grid, Over over, Index size, Index block, int first) {
    block = std::clamp<Index>(size, 1, block);
    return {size,
            over,
            {CyclicLayout::of(block, grid.size(over)), grid.coordinate(grid.rank(), over), first * block}};
  }

  /// The ranks in line with one have them all.
  [[nodiscard]] static Axis at(const Grid& grid, Over over, Index size, int rank) {
    return dealt(grid, over, size, std::max<Index>(size, 1), grid.coordinate(rank, over));
  }

  [[nodiscard]] Range all() const { return {0, size}; }
  /// Where this rank keeps what it has of a range.
  [[nodiscard]] Range local(Range range) const { return {held.below(range.begin), held.below(range.end)}; }
  [[nodiscard]] Index local_size() const { return held.below(size); }
  [[nodiscard]] Axis part(Range range) const {
    return {range.size(), over, {held.layout, held.owner, held.shift + range.begin}};
  }
};

/// A matrix on a grid. Over a dimension of the grid that neither axis uses, the ranks each have their own.
template <class T>
struct Matrix {
  Axis rows;
  Axis cols;
  /// This rank's part, in device memory.
  MatrixView<T> local;

  Matrix operator()(Range row_range, Range col_range) const {
    return {rows.part(row_range), cols.part(col_range), local(rows.local(row_range), cols.local(col_range))};
  }
  [[nodiscard]] Matrix some_rows(Range range) const { return (*this)(range, cols.all()); }
  [[nodiscard]] Matrix some_cols(Range range) const { return (*this)(rows.all(), range); }

  friend Matrix transposed(const Matrix& A) { return {A.cols, A.rows, transposed(A.local)}; }
  friend Matrix conjugated(const Matrix& A) { return {A.rows, A.cols, conjugated(A.local)}; }
  friend Matrix adjoint(const Matrix& A) { return conjugated(transposed(A)); }
};

/// A matrix that each rank has all of.
template <class T>
Matrix<T> whole(MatrixView<T> A) {
  return {Axis::whole(A.rows()), Axis::whole(A.cols()), A};
}

/// A matrix whose part lies in the top left corner of some workspace.
template <class T>
Matrix<T> laid_in(MatrixView<T> room, const Axis& rows, const Axis& cols) {
  return {rows, cols, room({0, rows.local_size()}, {0, cols.local_size()})};
}

/// The same, where the ranks that hold a row have all of it.
template <class T>
Matrix<T> laid_in(MatrixView<T> room, const Axis& rows, Index cols) {
  return laid_in(room, rows, Axis::whole(cols));
}

/// The same, all on one rank.
template <class T>
Matrix<T> laid_at(const Grid& grid, int rank, MatrixView<T> room, Index rows, Index cols) {
  return laid_in(room, Axis::at(grid, Over::kRows, rows, rank), Axis::at(grid, Over::kColumns, cols, rank));
}

}  // namespace gabbro::distributed
