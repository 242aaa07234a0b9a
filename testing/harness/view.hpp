/// A matrix of any precision, wherever it lives.
#pragma once

#include <cstddef>

#include "testing/matrices/matrix.hpp"

namespace gabbro::testing {

enum class Memory { host, device };

/// Column-major and not owning.
struct View {
  AnyPointer data;
  Precision precision = Precision::d;
  Index rows = 0;
  Index cols = 0;
  Index ld = 1;
  Memory memory = Memory::host;

  View top_left(Index new_rows, Index new_cols) const {
    return {data, precision, new_rows, new_cols, ld, memory};
  }
};

template <class T>
View view_of(Matrix<T>& a) {
  return {{a.data()}, kPrecisionOf<T>, a.rows(), a.cols(), a.ld(), Memory::host};
}

}  // namespace gabbro::testing
