#pragma once

#include "guarded_matrix.hpp"

namespace gabbro::testing::unit {

/// How a view shows the matrix in memory.
struct Orientation {
  const char* name;
  bool transposes;
  bool conjugates;

  /// What to store so that the view shows `seen`, and the other way round.
  Dense operator()(const Dense& seen) const {
    const Dense values = conjugates ? transpose(conjugate_transpose(seen)) : seen;
    return transposes ? transpose(values) : values;
  }
  Part operator()(Part lower_or_upper) const {
    return (lower_or_upper == Part::kLower) != transposes ? Part::kLower : Part::kUpper;
  }
  template <class T>
  MatrixView<T> view(GuardedMatrix& matrix) const {
    const MatrixView<T> plain = conjugates ? conjugated(matrix.view<T>()) : matrix.view<T>();
    return transposes ? transposed(plain) : plain;
  }
};
constexpr Orientation kPlain{"N", false, false};
constexpr Orientation kTransposed{"T", true, false};
constexpr Orientation kAdjoined{"H", true, true};
constexpr Orientation kConjugated{"conj", false, true};

}  // namespace gabbro::testing::unit
