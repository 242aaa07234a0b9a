#pragma once

// The element-wise work on one rank's part of a distributed matrix, as column steps.

#include "core/cyclic.hpp"
#include "magmablas/column_steps.hpp"

namespace gabbro::steps {

/// Copies some rows and columns of one matrix to some of another. It runs for each of those columns.
struct CopySelected {
  struct Selection {
    Columns matrix;
    RowOrder rows;
    RowOrder cols;
  };
  Selection source;
  Selection target;
  Index row_count;
  bool conjugates;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index col) const {
    const Index from = source.cols[col];
    const Index to = target.cols[col];
    team.each(
        0, row_count, [&](Index i) { return source.matrix.get(source.rows[i], from); },
        [&](Index i, Entry x) { target.matrix.set(target.rows[i], to, conjugates ? x.conjugate() : x); });
  }
};

/// Writes the rows that a rank holds to their places in a whole matrix, and zeros between them.
struct Embed {
  Columns part;
  Holding rows;
  Columns whole;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index col) const {
    assign(team, whole, col, [&](Index i) { return rows.holds(i) ? part.get(rows.below(i), col) : Entry{}; });
  }
};

/// Adds a tile to a rank's part of a Hermitian matrix's lower triangle, from the place (`top`, `left`).
struct AddLower {
  Columns tile;
  Columns part;
  Holding rows;
  Holding cols;
  Index top;
  Index left;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index col) const {
    const Index diagonal = rows.below(cols[left + col]) - top;
    const Index below = rows.below(cols[left + col] + 1) - top;
    team.each(
        diagonal < 0 ? 0 : diagonal, tile.rows,
        [&](Index i) { return part.get(top + i, left + col) + tile.get(i, col); },
        [&](Index i, Entry sum) { part.set(top + i, left + col, i < below ? Entry{sum.re, 0} : sum); });
  }
};

}  // namespace gabbro::steps
