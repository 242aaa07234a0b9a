#pragma once

// Stacks of matrices that someone else owns. These are plain values, which kernels take as arguments.

#include "core/batch.hpp"
#include "core/error.hpp"

namespace gabbro {

/// Where the entries of a stack lie, as array libraries say it: with any stride for each axis.
struct StackLayout {
  static constexpr int kMostAxes = 8;
  struct Axis {
    Index length = 1;
    Index stride = 0;
  };

  Axis rows;
  Axis cols;
  /// The members that are in view, of all that the leading axes hold.
  Index first = 0;
  Index count = 1;
  /// The leading axes, innermost first.
  int depth = 1;
  Axis axes[kMostAxes]{};

  [[nodiscard]] bool empty() const { return count == 0 || rows.length == 0 || cols.length == 0; }

  [[nodiscard]] GABBRO_HOST_DEVICE Index offset(Index member, Index row = 0, Index col = 0) const {
    Index sum = row * rows.stride + col * cols.stride;
    member += first;
    for (int axis = 0; axis + 1 < depth; ++axis) {
      sum += member % axes[axis].length * axes[axis].stride;
      member /= axes[axis].length;
    }
    return sum + member * axes[depth - 1].stride;
  }
};

/// A read-only stack in any layout.
template <class T>
struct Stack : StackLayout {
  const T* data = nullptr;
  bool conjugated = false;

  [[nodiscard]] const StackLayout& layout() const { return *this; }
  [[nodiscard]] Stack part(Range members) const {
    Stack some = *this;
    some.first += members.begin;
    some.count = members.size();
    return some;
  }
  [[nodiscard]] Stack member(Index k) const { return part({k, k + 1}); }

  friend Stack transposed(Stack stack) {
    std::swap(stack.rows, stack.cols);
    return stack;
  }
  friend Stack adjoint(Stack stack) {
    stack.conjugated = !stack.conjugated;
    return transposed(stack);
  }
};

/// Column-major matrices that are `stride` elements apart: the layout that the algorithms take.
template <class T>
struct Pile {
  MatrixView<T> front;
  Index stride = 0;
  Index count = 0;

  static Pile packed(T* data, Index rows, Index cols, Index count) {
    return {{data, rows, cols, std::max<Index>(rows, 1)}, rows * cols, count};
  }

  [[nodiscard]] T* data() const { return front.data(); }
  [[nodiscard]] Index rows() const { return front.rows(); }
  [[nodiscard]] Index cols() const { return front.cols(); }

  MatrixView<T> operator[](Index k) const { return {data() + k * stride, rows(), cols(), front.ld()}; }
  [[nodiscard]] Pile part(Range members) const { return {(*this)[members.begin], stride, members.size()}; }
  [[nodiscard]] Pile member(Index k) const { return part({k, k + 1}); }
  /// The top left corner of each member.
  [[nodiscard]] Pile corner(Index height, Index width) const {
    return {front({0, height}, {0, width}), stride, count};
  }
  /// Members whose columns follow each other evenly, as one matrix.
  [[nodiscard]] Pile side_by_side() const {
    return {{data(), rows(), cols() * count, front.ld()}, stride * count, 1};
  }

  [[nodiscard]] Addresses<T> addresses() const { return {nullptr, data(), stride}; }
  [[nodiscard]] Batch<T> batch() const {
    return {addresses(), {narrow(rows())}, {narrow(cols())}, {narrow(front.ld())}, narrow(count)};
  }
  [[nodiscard]] Stack<T> stack() const {
    return {{{rows(), 1}, {cols(), front.ld()}, 0, count, 1, {{count, stride}}}, data()};
  }
};

}  // namespace gabbro
