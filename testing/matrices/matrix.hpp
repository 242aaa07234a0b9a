/// A column-major matrix in host memory.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <memory>
#include <new>
#include <stdexcept>

#include "testing/matrices/precision.hpp"

namespace gabbro::testing {

/// Owns rows x cols elements without padding; copies are deep.
template <class T>
class Matrix {
 public:
  Matrix() = default;

  /// A matrix of zeros.
  Matrix(Index rows, Index cols) : rows_(rows), cols_(cols) {
    if (size() > std::numeric_limits<Index>::max() / Index{sizeof(T)}) throw std::bad_alloc();
    // calloc's pages cost nothing until they are written, however large the matrix.
    data_.reset(static_cast<T*>(std::calloc(std::max<Index>(size(), 1), sizeof(T))));
    if (!data_) throw std::bad_alloc();
  }

  Matrix(const Matrix& other) : Matrix(other.rows_, other.cols_) {
    std::copy(other.begin(), other.end(), begin());
  }
  Matrix& operator=(const Matrix& other) {
    if (this != &other) *this = Matrix(other);
    return *this;
  }
  Matrix(Matrix&&) noexcept = default;
  Matrix& operator=(Matrix&&) noexcept = default;
  ~Matrix() = default;

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Index size() const { return rows_ * cols_; }
  /// The leading dimension, which LAPACK wants positive even with no rows.
  Index ld() const { return std::max<Index>(rows_, 1); }

  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  T* begin() { return data(); }
  const T* begin() const { return data(); }
  T* end() { return data() + size(); }
  const T* end() const { return data() + size(); }

  T& operator()(Index i, Index j) { return data()[offset(i, j)]; }
  const T& operator()(Index i, Index j) const { return data()[offset(i, j)]; }

  bool operator==(const Matrix& other) const {
    return rows_ == other.rows_ && cols_ == other.cols_ && std::equal(begin(), end(), other.begin());
  }

 private:
  /// Checked, since no sanitizer sees the shapes that only a GPU's tests take.
  Index offset(Index i, Index j) const {
    if (i < 0 || i >= rows_ || j < 0 || j >= cols_) throw std::out_of_range("an entry outside its matrix");
    return i + j * rows_;
  }

  struct Free {
    void operator()(T* block) const { std::free(block); }
  };

  Index rows_ = 0;
  Index cols_ = 0;
  std::unique_ptr<T, Free> data_;
};

/// Whether `a` equals its conjugate transpose exactly.
template <class T>
bool is_hermitian(const Matrix<T>& a) {
  if (a.rows() != a.cols()) return false;
  for (Index col = 0; col < a.cols(); ++col) {
    for (Index row = col; row < a.rows(); ++row) {
      if (a(row, col) != conjugate(a(col, row))) return false;
    }
  }
  return true;
}

}  // namespace gabbro::testing
