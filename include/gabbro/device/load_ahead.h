#pragma once

// Quick loops over the entries of a row or a column.

#include "matrix.h"

namespace gabbro::device::detail {

/// Entries at even steps. With the step in bytes, an address takes one instruction.
template <class T>
struct Line {
  T* first;
  Offset step_bytes;
  bool is_conjugated;

  [[nodiscard]] GABBRO_INLINE Number<T> get(int k) const {
    return conj_if(is_conjugated, same_bits<Number<T>>(*at(k)));
  }
  GABBRO_INLINE void set(int k, Number<T> value) const {
    *at(k) = same_bits<T>(conj_if(is_conjugated, value));
  }
  [[nodiscard]] GABBRO_INLINE T* at(int k) const { return (T*)((const char*)first + k * step_bytes); }
};

/// Every so many entries of a column, from a row on.
template <class T, class Rows, class Cols>
GABBRO_INLINE Line<T> along_column(Matrix<T, Rows, Cols> A, int col, int row = 0, int every = 1) {
  return {A.at(row, col), Offset{A.row_stride} * every * Offset{sizeof(T)}, A.is_conjugated};
}
template <class View>
GABBRO_INLINE auto along_row(View A, int row) {
  return along_column(transposed(A), row);
}

/// Calls use(k, load(k)) for each k in turn. A compiler cannot move a load ahead of a store that might alias
/// it, so this does, to have four in flight.
template <class Load, class Use>
GABBRO_INLINE void load_ahead(int begin, int end, Load load, Use use) {
  int k = begin;
  GABBRO_KEEP_ROLLED
  for (; k + 4 <= end; k += 4) {
    const decltype(load(k)) loaded[] = {load(k), load(k + 1), load(k + 2), load(k + 3)};
    GABBRO_UNROLL
    for (int step = 0; step < 4; ++step) use(k + step, loaded[step]);
  }
  GABBRO_KEEP_ROLLED
  for (; k < end; ++k) use(k, load(k));
}

}  // namespace gabbro::device::detail
