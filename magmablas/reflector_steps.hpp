#pragma once

// The element-wise work of QR, as column steps. A reflector is I - tau * v * v^H, where v starts with a 1
// that is not stored.

#include "core/cyclic.hpp"
#include "gabbro/device/reflector.h"
#include "magmablas/column_steps.hpp"

namespace gabbro::steps {

/// Householder QR, one launch for each column: applies the reflector before column `next` to the columns from
/// `next` on, and makes that column's own. No size overflows or underflows in it.
struct Reflect {
  Columns A;
  Columns tau;
  Index next;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index col) const {
    if (next > 0) apply(team, next - 1, next + col);
    if (col == 0) make(team, next);
  }

  template <class Team>
  GABBRO_IN_TEAM void apply(const Team& team, Index k, Index col) const {
    const Entry scalar = tau.get(k, 0);
    if (scalar.abs1() == 0) return;
    const auto v = [&](Index i) { return i == k ? Entry{1, 0} : A.get(i, k); };
    const Entry weight = scalar.conjugate() * sum_of(team, A.rows - k, [&](Index i) {
                           return v(k + i).conjugate() * A.get(k + i, col);
                         });
    team.each(
        k, A.rows, [&](Index i) { return A.get(i, col) - v(i) * weight; },
        [&](Index i, Entry entry) { A.set(i, col, entry); });
    team.sum(0);  // The next reads go to other members.
  }

  template <class Team>
  GABBRO_IN_TEAM void make(const Team& team, Index k) const {
    using device::same_bits;
    using Value = device::Complex<double>;
    using Reflector = device::detail::Reflector<Value>;
    const auto size = [](Entry entry) { return larger(fabs(entry.re), fabs(entry.im)); };
    const Entry first = A.get(k, k);
    const double below = largest_of(team, A.rows - k - 1, [&](Index i) { return size(A.get(k + 1 + i, k)); });
    if (below == 0 && first.im == 0) {
      if (team.leads()) tau.set(k, 0, {});
      return;
    }
    const double scale = unit_scale(larger(below, size(first)));
    const Entry squares = sum_of(team, A.rows - k - 1, [&](Index i) {
      return Entry{Reflector::careful_square(same_bits<Value>(A.get(k + 1 + i, k)), scale), 0};
    });
    const auto H = Reflector::of(same_bits<Value>(first * scale), squares.re);
    team.each(
        k, A.rows, [&](Index i) { return A.get(i, k) * scale * same_bits<Entry>(H.to_vector); },
        [&](Index i, Entry entry) { A.set(i, k, i == k ? Entry{H.beta / scale, 0} : entry); });
    if (team.leads()) tau.set(k, 0, same_bits<Entry>(H.tau));
  }
};

/// Unless they were rejected, stores a panel's rebuilt reflectors, and above them S * (first * second)^H.
/// Each scalar is fitted to its rounded vector, so that the reflector is as unitary as Householder's.
struct StoreRebuilt {
  /// The two Cholesky factors, and V below U.
  Columns first;
  Columns second;
  Columns rebuilt;
  Columns A;
  Columns tau;
  const int* rejected;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index col) const {
    if (*rejected != 0) return;
    const auto store = [&](Index i, Entry entry) { A.set(i, col, entry); };
    const Entry scalar = tau.get(col, 0);
    typename Team::Sum share = 0;
    team.each(
        col + 1, A.rows, [&](Index i) { return rebuilt.get(i, col); },
        [&](Index i, Entry entry) {
          store(i, entry);
          share += (entry * entry.conjugate()).re;
        });
    const double squares = 1 + team.sum(share);
    if (team.leads() && scalar.abs1() != 0)
      tau.set(col, 0, scalar * (2 * scalar.re / ((scalar * scalar.conjugate()).re * squares)));

    // `each` repeats its reads, so the long sum is in the part that it does once.
    team.each(
        0, col + 1, [&](Index i) { return rebuilt.get(i, i).re >= 0 ? -1.0 : 1.0; },
        [&](Index i, double sign) {
          Entry sum{};
          for (Index k = i; k <= col; ++k) sum = sum + first.get(col, k) * second.get(k, i);
          store(i, sum.conjugate() * sign);
        });
  }
};

/// Writes the reflectors' vectors out in full. One whose scalar is 0 becomes zeros, whatever is stored.
struct ExtractReflectors {
  Columns packed;
  bool conjugates;
  Columns tau;
  Columns V;
  Holding rows{};

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index col) const {
    const bool reflects = tau.get(col, 0).abs1() != 0;
    const Index diagonal = rows.below(col);
    const Index below = rows.below(col + 1);
    assign(team, V, col, [&](Index i) {
      const Entry entry = packed.get(i, col);
      if (!reflects || i < below) return Entry{reflects && i == diagonal ? 1.0 : 0.0, 0};
      return conjugates ? entry.conjugate() : entry;
    });
  }
};

/// Multiplies the rows of V^H * V by the scalars, and makes a diagonal matrix of them.
struct WeighGram {
  Columns gram;
  Columns tau;
  Columns diagonal;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index col) const {
    assign(team, gram, col, [&](Index i) { return tau.get(i, 0) * gram.get(i, col); });
    assign(team, diagonal, col, [&](Index i) { return i == col ? tau.get(i, 0) : Entry{}; });
  }
};

}  // namespace gabbro::steps
