#pragma once

// The vector work of one column of a reduction to tridiagonal form (Dongarra, Hammarling and Sorensen, 1989).
// The updates that a panel has put off are Z * swapped(Z)^H, where Z holds each v beside its w and swapped(Z)
// each w beside its v.

#include "magmablas/reflector_steps.hpp"

namespace gabbro::steps {

/// Records the diagonal entry, and turns the rest of its column into a reflector's vector, with its 1.
struct StartReduction {
  Columns diagonal;
  /// From the diagonal outward.
  Columns v;
  Columns d;
  Columns e;
  Columns tau;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index /*col*/) const {
    if (v.rows > 0) Reflect{v, tau, 0}.make(team, 0);
    if (!team.leads()) return;
    const Entry entry{diagonal.get(0, 0).re, 0};
    diagonal.set(0, 0, entry);
    d.set(0, 0, entry);
    if (v.rows == 0) return;
    e.set(0, 0, v.get(0, 0));
    v.set(0, 0, {1, 0});
  }
};

/// shares = A^H * v. It runs for each column of A.
struct Project {
  Columns A;
  Columns v;
  Columns shares;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index col) const {
    const Entry sum = sum_of(team, A.rows, [&](Index i) { return A.get(i, col).conjugate() * v.get(i, 0); });
    if (team.leads()) shares.set(col, 0, sum);
  }
};

/// Makes w from y = A * v, and adds the pair to Z and swapped(Z). The rows start at v's 1.
struct FinishReduction {
  Columns v;
  Columns y;
  Columns tau;
  Columns e;
  Columns Z;
  Columns swapped;
  /// Gets the adjoint of swapped(Z)'s first row, which updates the next column. The pair ends it.
  Columns shares;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index /*col*/) const {
    struct Pair {
      Entry v;
      Entry w;
    };
    const Entry scalar = tau.get(0, 0);
    const Entry along = sum_of(team, v.rows, [&](Index i) { return y.get(i, 0).conjugate() * v.get(i, 0); }) *
                        (scalar * scalar.conjugate()).re * -0.5;
    const Index last = shares.rows - 1;
    team.each(
        0, v.rows,
        [&](Index i) {
          const Entry entry = v.get(i, 0);
          return Pair{entry, scalar * y.get(i, 0) + along * entry};
        },
        [&](Index i, Pair pair) {
          Z.set(i, last - 1, pair.v);
          Z.set(i, last, pair.w);
          swapped.set(i, last - 1, pair.w);
          swapped.set(i, last, pair.v);
        });
    team.sum(0);  // The next reads go to other members.
    assign(team, shares, 0, [&](Index k) { return swapped.get(0, k).conjugate(); });
    if (team.leads()) v.set(0, 0, e.get(0, 0));
  }
};

}  // namespace gabbro::steps
