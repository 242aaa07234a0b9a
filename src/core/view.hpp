#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "core/scalar.hpp"

namespace gabbro {

/// The indices begin, begin + 1, ..., end - 1.
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return end - begin; }
  [[nodiscard]] bool empty() const { return end <= begin; }
  [[nodiscard]] Range relative_to(Index origin) const { return {begin - origin, end - origin}; }

  /// The first `count` indices (all, if there are fewer) and the rest.
  [[nodiscard]] std::pair<Range, Range> split_after(Index count) const {
    const Index middle = begin + std::min(count, size());
    return {{begin, middle}, {middle, end}};
  }

  /// Two parts of about equal size, the first a multiple of `unit` so that both stay aligned.
  [[nodiscard]] std::pair<Range, Range> halve(Index unit) const {
    return split_after(ceil_div(size(), 2 * unit) * unit);
  }
};

/// A matrix in column-major storage that someone else owns, perhaps seen transposed or conjugated.
/// Shapes and indices are those of the matrix as seen.
template <class T>
class MatrixView {
 public:
  MatrixView() = default;
  MatrixView(T* data, Index rows, Index cols, Index ld) : data_(data), rows_(rows), cols_(cols), ld_(ld) {}

  template <class U>
    requires std::is_same_v<T, const U>
  MatrixView(const MatrixView<U>& other)  // NOLINT(google-explicit-constructor)
      : data_(other.data()),
        rows_(other.rows()),
        cols_(other.cols()),
        ld_(other.ld()),
        transposed_(other.is_transposed()),
        conjugated_(other.is_conjugated()) {}

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Index ld() const { return ld_; }
  [[nodiscard]] Range all_rows() const { return {0, rows_}; }
  [[nodiscard]] Range all_cols() const { return {0, cols_}; }
  [[nodiscard]] bool empty() const { return rows_ == 0 || cols_ == 0; }
  [[nodiscard]] bool is_transposed() const { return transposed_; }
  [[nodiscard]] bool is_conjugated() const { return conjugated_; }
  [[nodiscard]] Index row_stride() const { return transposed_ ? ld_ : 1; }
  [[nodiscard]] Index col_stride() const { return transposed_ ? 1 : ld_; }

  /// The stored element: conjugation is not applied. Only for memory that the CPU can reach.
  T& operator()(Index row, Index col) const { return data_[row * row_stride() + col * col_stride()]; }

  MatrixView operator()(Range rows, Range cols) const {
    MatrixView block = *this;
    block.rows_ = rows.size();
    block.cols_ = cols.size();
    if (!block.empty()) block.data_ += rows.begin * row_stride() + cols.begin * col_stride();
    return block;
  }
  [[nodiscard]] MatrixView rows(Range range) const { return (*this)(range, all_cols()); }
  [[nodiscard]] MatrixView cols(Range range) const { return (*this)(all_rows(), range); }

  friend MatrixView transposed(MatrixView view) {
    std::swap(view.rows_, view.cols_);
    view.transposed_ = !view.transposed_;
    return view;
  }
  friend MatrixView conjugated(MatrixView view) {
    if constexpr (ComplexScalar<std::remove_const_t<T>>) view.conjugated_ = !view.conjugated_;
    return view;
  }
  friend MatrixView adjoint(MatrixView view) { return conjugated(transposed(view)); }

  /// The same elements as they lie in memory.
  friend MatrixView stored(MatrixView view) {
    if (view.transposed_) view = transposed(view);
    view.conjugated_ = false;
    return view;
  }

 private:
  T* data_ = nullptr;
  Index rows_ = 0;
  Index cols_ = 0;
  Index ld_ = 1;
  bool transposed_ = false;
  bool conjugated_ = false;
};

/// A read-only view. It takes no part in template deduction, so a writable view converts to it.
template <class T>
using ConstView = MatrixView<const std::type_identity_t<T>>;

enum class Triangle : std::uint8_t { kLower, kUpper };
enum class Diagonal : std::uint8_t { kStored, kUnit };
enum class Side : std::uint8_t { kLeft, kRight };

constexpr Triangle opposite(Triangle triangle) {
  return triangle == Triangle::kLower ? Triangle::kUpper : Triangle::kLower;
}

/// One triangle of a square matrix, as seen; the other is never read.
template <class T>
struct TriangularView {
  MatrixView<const T> matrix;
  Triangle triangle = Triangle::kLower;
  Diagonal diagonal = Diagonal::kStored;

  [[nodiscard]] Index order() const { return matrix.rows(); }
  [[nodiscard]] TriangularView diagonal_block(Range range) const {
    return {matrix(range, range), triangle, diagonal};
  }

  friend TriangularView transposed(TriangularView view) {
    return {transposed(view.matrix), opposite(view.triangle), view.diagonal};
  }
  friend TriangularView conjugated(TriangularView view) {
    return {conjugated(view.matrix), view.triangle, view.diagonal};
  }
  friend TriangularView adjoint(TriangularView view) { return conjugated(transposed(view)); }
};

template <class T>
TriangularView<std::remove_const_t<T>> lower(MatrixView<T> matrix, Diagonal diagonal = Diagonal::kStored) {
  return {matrix, Triangle::kLower, diagonal};
}

template <class T>
TriangularView<std::remove_const_t<T>> upper(MatrixView<T> matrix) {
  return {matrix, Triangle::kUpper, Diagonal::kStored};
}

/// What a solve applies to its matrix.
enum class Transposition : std::uint8_t { kNone, kTranspose, kAdjoint };

template <class View>
View apply(Transposition transposition, View view) {
  if (transposition == Transposition::kNone) return view;
  return transposition == Transposition::kTranspose ? transposed(view) : adjoint(view);
}

}  // namespace gabbro
