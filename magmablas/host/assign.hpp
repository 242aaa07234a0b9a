#pragma once

#include "core/view.hpp"

namespace gabbro {

/// Sets each entry to `entry(row, col)`.
template <class T, class Entry>
void assign(MatrixView<T> target, Entry entry) {
  for (Index j = 0; j < target.cols(); ++j) {
    for (Index i = 0; i < target.rows(); ++i) target(i, j) = entry(i, j);
  }
}

}  // namespace gabbro
