#pragma once

// The vector work of refinement, norms and row swaps, written once for both back ends. A step runs for each
// column on a team, which is a thread block or one CPU thread:
//   team.each(begin, end, read, use)  calls use(i, read(i)) for each index, with several reads in flight.
//                                     Given the same `begin`, an index always goes to the same member.
//   team.sum(x), team.largest(x)      combine the members' values in a fixed order, and give all the result.
//   team.leads()                      is true for one member.
//   Team::Sum                         is the type in which a member adds up a long column.

#include <cstdint>

#include "magmablas/team_columns.hpp"

namespace gabbro::steps {

template <class Team, class Size>
GABBRO_IN_TEAM double largest_of(const Team& team, Index count, Size size) {
  double largest = 0;
  team.each(0, count, size, [&](Index, double value) { largest = larger(largest, value); });
  return team.largest(largest);
}

template <class Team, class Term>
GABBRO_IN_TEAM Entry sum_of(const Team& team, Index count, Term term) {
  Entry sum{};
  team.each(0, count, term, [&](Index, Entry value) { sum = sum + value; });
  return {team.sum(sum.re), team.sum(sum.im)};
}

template <class Team, class Value>
GABBRO_IN_TEAM void assign(const Team& team, const Columns& target, Index col, Value value) {
  team.each(0, target.rows, value, [&](Index i, Entry entry) { target.set(i, col, entry); });
}

struct Fill {
  Columns target;
  double value;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index col) const {
    assign(team, target, col, [&](Index) { return Entry{value, 0}; });
  }
};

/// Copies a square matrix and its right-hand sides in one launch. It runs for the columns of both.
struct CopySystem {
  Columns A;
  Columns A_copy;
  Columns B;
  Columns B_copy;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index col) const {
    const bool in_b = col >= A.rows;
    if (in_b) col -= A.rows;
    assign(team, in_b ? B_copy : A_copy, col, [&](Index i) { return (in_b ? B : A).get(i, col); });
  }
};

/// Powers of two that bring the rows' mean magnitudes near 1. It runs for one column.
struct ScaleRows {
  Columns A;
  const double* means;
  double* scales;
  /// Gets the largest ratio of a row's sum of magnitudes to its diagonal entry.
  double* spread;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index /*col*/) const {
    team.each(
        0, A.rows, [&](Index i) { return means[i]; },
        [&](Index i, double mean) { scales[i] = unit_scale(mean); });
    const double ratio = largest_of(team, A.rows, [&](Index i) { return means[i] / A.get(i, i).modulus(); });
    if (team.leads()) *spread = ratio * static_cast<double>(A.rows);
  }
};

/// Powers of two that, on both sides, bring the diagonal near 1. It runs for one column.
struct ScaleDiagonal {
  Columns A;
  double* scales;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index /*col*/) const {
    team.each(
        0, A.rows, [&](Index i) { return A.get(i, i).re; },
        [&](Index i, double diagonal) { scales[i] = unit_scale(sqrt(fabs(diagonal))); });
  }
};

/// Scales a column-major matrix in double precision and rounds it to single. Of a Hermitian one it takes a
/// triangle, with the row scales on both sides. Of a general one it also chooses the column scales.
template <bool kComplex>
struct RoundMatrix {
  Columns source;
  Columns target;
  const double* row_scales;
  /// Null for a Hermitian matrix.
  double* col_scales;
  Triangle triangle;
  double diagonal_factor;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index col) const {
    const double largest = round(team, col, col_scales == nullptr ? row_scales[col] : 1);
    if (col_scales == nullptr) return;
    // Few columns are too small, and only those are read twice.
    const double scale = largest < 0x1p-4 ? unit_scale(largest) : 1;
    if (scale != 1) round(team, col, scale);
    if (team.leads()) col_scales[col] = scale;
  }

 private:
  /// Returns the column's largest entry.
  template <class Team>
  GABBRO_IN_TEAM double round(const Team& team, Index col, double scale) const {
    // As constants, these take the branches out of a loop that must run at the speed of memory.
    Columns from = source;
    Columns to = target;
    from.single = false;
    to.single = true;
    from.complex = to.complex = kComplex;
    from.row_stride = to.row_stride = 1;

    const bool hermitian = col_scales == nullptr;
    double largest = 0;
    team.each(
        hermitian && triangle == Triangle::kLower ? col : 0,
        hermitian && triangle == Triangle::kUpper ? col + 1 : from.rows,
        [&](Index i) { return from.get(i, col) * row_scales[i]; },
        [&](Index i, Entry entry) {
          largest = fmax(largest, kComplex ? entry.abs1() : fabs(entry.re));
          to.set(i, col, entry * (i == col ? scale * diagonal_factor : scale));
        });
    return team.largest(largest);
  }
};

/// Scales and then reorders the rows, and brings each column near 1 by a power of two that goes to `gains`.
struct Normalize {
  Columns source;
  Scales scales;
  RowOrder order;
  Columns target;
  double* gains;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index col) const {
    const auto scaled = [&](Index i) { return source.get(i, col) * scales[i]; };
    const double gain = unit_scale(largest_of(team, source.rows, [&](Index i) { return scaled(i).abs1(); }));
    assign(team, target, col, [&](Index i) { return scaled(order[i]) * gain; });
    if (team.leads()) gains[col] = gain;
  }
};

enum class Write : std::uint8_t { kReplace, kAdd };

/// Reorders and then scales the rows, and undoes Normalize's gains.
struct Restore {
  Columns source;
  Columns target;
  Write write = Write::kReplace;
  RowOrder order{};
  Scales scales{};
  Scales gains{};

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index col) const {
    const double loss = 1 / gains[col];
    assign(team, target, col, [&](Index i) {
      const Entry entry = source.get(order[i], col) * loss * scales[i];
      return write == Write::kAdd ? target.get(i, col) + entry : entry;
    });
  }
};

/// Each column's largest ratio of a residual to its bound; NaN unless all are finite. A column within the
/// tolerance is set to zero, so that no correction changes its solution again.
struct JudgeResidual {
  Columns residual;
  Columns bounds;
  double tolerance;
  double* errors;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index col) const {
    const double error = largest_of(team, residual.rows, [&](Index i) -> double {
      const double size = residual.get(i, col).modulus();
      const double bound = bounds.get(i, col).re;
      if (!std::isfinite(size) || !std::isfinite(bound)) return NAN;
      return size == 0 ? 0 : size / bound;
    });
    if (error <= tolerance) assign(team, residual, col, [](Index) { return Entry{}; });
    if (team.leads()) errors[col] = error;
  }
};

/// Modified Gram-Schmidt in a weighted inner product, for `width` bases whose vectors alternate in `basis`.
/// It makes vector `last` of each orthonormal to the earlier ones, and stores last + 1 coefficients.
struct Orthonormalize {
  Columns basis;
  Index width;
  Index last;
  Scales weights;
  Columns coefficients;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index col) const {
    const Index own = last * width + col;
    const auto weighted = [&](Index i, Index vector) { return basis.get(i, vector) * weights[i]; };
    for (Index k = 0; k < last; ++k) {
      const Index other = k * width + col;
      const Entry share = sum_of(team, basis.rows,
                                 [&](Index i) { return weighted(i, other).conjugate() * weighted(i, own); });
      assign(team, basis, own, [&](Index i) { return basis.get(i, own) - basis.get(i, other) * share; });
      if (team.leads()) coefficients.set(k, col, share);
    }
    const double gain =
        unit_scale(largest_of(team, basis.rows, [&](Index i) { return weighted(i, own).abs1(); }));
    const double length = sqrt(sum_of(team, basis.rows, [&](Index i) {
                                 const Entry entry = weighted(i, own) * gain;
                                 return entry.conjugate() * entry;
                               }).re);
    if (length > 0)
      assign(team, basis, own, [&](Index i) { return basis.get(i, own) * gain * (1 / length); });
    if (team.leads()) coefficients.set(last, col, {length / gain, 0});
  }
};

/// A linear combination of each of `width` bases. A vector whose coefficient is zero may hold anything.
struct Combine {
  Columns basis;
  Index width;
  Columns coefficients;
  Columns target;
  Write write;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index col) const {
    assign(team, target, col, [&](Index i) {
      Entry sum{};
      for (Index k = 0; k < coefficients.rows; ++k) {
        const Entry share = coefficients.get(k, col);
        if (share.abs1() != 0) sum = sum + basis.get(i, k * width + col) * share;
      }
      return write == Write::kAdd ? target.get(i, col) + sum : sum;
    });
  }
};

/// Rotates each row of the upper half with its partner in the lower half, by a random angle near 45 degrees
/// that depends on the seed and the row alone.
struct Butterfly {
  Columns target;
  std::uint32_t seed;
  bool inverse;

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index col) const {
    const Index half = (target.rows + 1) / 2;
    team.each(
        0, target.rows - half, [&](Index i) { return target.get(i, col); },
        [&](Index i, Entry upper) {
          const auto position = static_cast<std::uint64_t>(i) + (std::uint64_t{seed} << 32);
          const std::uint64_t bits = position * 0x9E3779B97F4A7C15;
          const double tangent = 0.75 + static_cast<double>((bits ^ (bits >> 32)) * bits) * 0x1p-65;
          const double cosine = 1 / sqrt(1 + tangent * tangent);
          const double sine = (inverse ? -tangent : tangent) * cosine;
          const Entry lower = target.get(i + half, col);
          target.set(i, col, upper * cosine + lower * sine);
          target.set(i + half, col, lower * cosine - upper * sine);
        });
  }
};

enum class Gauge : std::uint8_t { kSum, kLargest, kLength };

/// Each column's norm, after its rows are divided by `divisors`. `sizes` may start where a single column
/// does.
struct Measure {
  Columns A;
  Gauge gauge;
  Columns sizes;
  /// Whether A's lower triangle stands for a Hermitian matrix.
  bool hermitian = false;
  Scales divisors{};

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index col) const {
    const auto modulus = [&](Index i) {
      const bool mirrored = hermitian && i < col;
      const Entry entry = A.get(mirrored ? col : i, mirrored ? i : col);
      const bool is_real = !A.complex || (hermitian && i == col);
      // hypot hides a NaN behind an infinity.
      const double size = is_real ? fabs(entry.re) : std::isnan(entry.abs1()) ? NAN : entry.modulus();
      return divisors.factors == nullptr ? size : size / divisors[i];
    };
    double size = gauge == Gauge::kSum ? 0 : largest_of(team, A.rows, modulus);
    if (gauge != Gauge::kLargest) {
      const double gain = unit_scale(size);
      size = sum_of(team, A.rows, [&](Index i) {
               const double term = modulus(i) * gain;
               return Entry{gauge == Gauge::kSum ? term : term * term, 0};
             }).re;
      if (gauge == Gauge::kLength) size = sqrt(size) / gain;
    }
    if (team.leads()) sizes.set(col, 0, {size, 0});
  }
};

/// Swaps pairs of columns in turn. It carries its own list, and runs for each strip of kStrip rows.
struct SwapColumns {
  static constexpr int kMost = 64;
  static constexpr Index kStrip = 512;
  Columns A;
  int count = 0;
  int pairs[kMost][2] = {};

  template <class Team>
  GABBRO_IN_TEAM void operator()(const Team& team, Index strip) const {
    const Index top = strip * kStrip;
    for (int k = 0; k < count; ++k) {
      team.each(
          top, top + kStrip < A.rows ? top + kStrip : A.rows, [&](Index i) { return A.get(i, pairs[k][0]); },
          [&](Index i, Entry first) {
            A.set(i, pairs[k][0], A.get(i, pairs[k][1]));
            A.set(i, pairs[k][1], first);
          });
    }
  }
};

}  // namespace gabbro::steps
