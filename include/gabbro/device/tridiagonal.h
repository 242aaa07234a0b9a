#pragma once

// Tridiagonal solves, by elimination with partial pivoting.

#include "team.h"

namespace gabbro::device {

/// Overwrites B with the X of A * X = B. A has B.rows entries on its `diagonal` and one fewer `below` and
/// `above` it; all three are overwritten, as by LAPACK. The team shares out the columns of B. Returns 0, or
/// the number of the first pivot that is exactly zero, and then B is of no use.
template <class Team, class Entry, class Sides>
GABBRO_INLINE int gtsv(Team team, Entry* below, Entry* diagonal, Entry* above, Sides B) {
  using T = Number<Entry>;
  const int n = B.rows;
  const auto dl = column(below, n - 1);
  const auto d = column(diagonal, n);
  const auto du = column(above, n - 1);
  int info = 0;
  team.sync();

  if (n == 0) return 0;

  // A swap fills a second diagonal above, which takes the place of the one below.
  // The row that the next step needs stays in registers.
  T upper_row[] = {d.get(0, 0), n > 1 ? du.get(0, 0) : T{}, T{}};
  for (int k = 0; k < n - 1; ++k) {
    const T lower_row[] = {dl.get(k, 0), d.get(k + 1, 0), k < n - 2 ? du.get(k + 1, 0) : T{}};
    const bool swap = abs1(lower_row[0]) > abs1(upper_row[0]);
    const auto pivot_row = [&](int j) { return select(swap, lower_row[j], upper_row[j]); };
    const auto other_row = [&](int j) { return select(swap, upper_row[j], lower_row[j]); };
    if (info == 0 && abs1(pivot_row(0)) == 0) info = k + 1;
    const T l = multiplier(other_row(0), pivot_row(0));
    team.sync();
    if (team.rank() == 0) {
      d.set(k, 0, pivot_row(0));
      du.set(k, 0, pivot_row(1));
      dl.set(k, 0, pivot_row(2));
    }
    GABBRO_KEEP_ROLLED
    for (int j = team.rank(); j < B.cols; j += team.size()) {
      const T kept = B.get(swap ? k + 1 : k, j);
      B.set(k + 1, j, multiply_add(-l, kept, B.get(swap ? k : k + 1, j)));
      B.set(k, j, kept);
    }
    const T next[] = {multiply_add(-l, pivot_row(1), other_row(1)),
                      multiply_add(-l, pivot_row(2), other_row(2))};
    upper_row[0] = next[0];
    upper_row[1] = next[1];
  }
  if (info == 0 && abs1(upper_row[0]) == 0) info = n;
  team.sync();
  if (team.rank() == 0) d.set(n - 1, 0, upper_row[0]);
  team.sync();

  GABBRO_KEEP_ROLLED
  for (int j = team.rank(); j < B.cols; j += team.size()) {
    T later[2] = {};
    for (int k = n - 1; k >= 0; --k) {
      T x = B.get(k, j);
      if (k < n - 1) x = multiply_add(-du.get(k, 0), later[0], x);
      if (k < n - 2) x = multiply_add(-dl.get(k, 0), later[1], x);
      later[1] = later[0];
      B.set(k, j, later[0] = Divisor<T>::of(d.get(k, 0))(x));
    }
  }
  team.sync();
  return info;
}

}  // namespace gabbro::device
