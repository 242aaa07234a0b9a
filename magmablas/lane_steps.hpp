#pragma once

// Work on one short column by a warp, or on the CPU by one thread.

#include "gabbro/device/matrix.h"
#include "magmablas/team_columns.hpp"

namespace gabbro::steps {

/// The lanes as a team for the column steps that take no sum.
template <class Lanes>
struct InLanes {
  template <class Read, class Use>
  GABBRO_IN_TEAM static void each(Index begin, Index end, Read read, Use use) {
    for (Index i = begin + Lanes::rank(); i < end; i += Lanes::size()) use(i, read(i));
  }
  GABBRO_IN_TEAM static double largest(double x) {
    for (int reach = Lanes::size() / 2; reach > 0; reach /= 2)
      x = larger(x, Lanes::from_rank(x, Lanes::rank() ^ reach));
    return x;
  }
  GABBRO_IN_TEAM static bool leads() { return Lanes::rank() == 0; }

  /// Runs a step, after which each lane may read what it wrote.
  template <class Step>
  GABBRO_IN_TEAM static void run(const Step& step, Index col = 0) {
    step(InLanes{}, col);
    Lanes::sync();
  }
};

/// Solves with L's lower triangle. Only the column is kept in registers: device::trsm would load the triangle
/// too, which for one column takes twice as long.
template <class Lanes, int kMostRows, class S>
GABBRO_IN_TEAM void substitute_in_lanes(device::Matrix<S> L, bool is_unit,
                                        device::Matrix<S, int, device::Fixed<1>> X) {
  constexpr int kRows = kMostRows / Lanes::size();
  const auto row = [&](int r) { return r * Lanes::size() + Lanes::rank(); };
  const auto place = [&](int r) { return device::smaller(row(r), L.rows - 1); };
  S x[kRows];
  device::Divisor<S> by_diagonal[kRows];
  GABBRO_UNROLL
  for (int r = 0; r < kRows; ++r) {
    x[r] = X.get(place(r), 0);
    by_diagonal[r] = is_unit ? device::Divisor<S>::one() : device::Divisor<S>::of(L.get(place(r), place(r)));
  }
  GABBRO_UNROLL
  for (int slot = 0; slot < kRows; ++slot) {
    const int top = slot * Lanes::size();
    for (int k = top; k < device::smaller(top + Lanes::size(), L.rows); ++k) {
      const S solved = Lanes::from_rank(by_diagonal[slot](x[slot]), k - top);
      GABBRO_UNROLL
      for (int r = slot; r < kRows; ++r)
        x[r] = device::select(row(r) > k, device::multiply_add(-L.get(place(r), k), solved, x[r]), x[r]);
    }
  }
  Lanes::sync();
  GABBRO_UNROLL
  for (int r = 0; r < kRows; ++r) {
    if (row(r) < L.rows) X.set(row(r), 0, by_diagonal[r](x[r]));
  }
  Lanes::sync();
}

}  // namespace gabbro::steps
