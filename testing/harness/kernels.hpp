/// The harness's element-wise work. Each kernel is called once for every (row, col) of a grid, on the
/// GPU or on the host, and so reads matrices where they are.
#pragma once

#include <gabbro/platform.h>

#include <cmath>
#include <variant>

#include "testing/harness/view.hpp"

namespace gabbro::testing {

/// An element of any precision, laid out as std::complex<double>.
struct Wide {
  double re = 0;
  double im = 0;
};

GABBRO_HOST_DEVICE inline Wide load(const View& a, Index i, Index j) {
  const Index at = i + j * a.ld;
  const auto* const singles = static_cast<const float*>(a.data.address);
  const auto* const doubles = static_cast<const double*>(a.data.address);
  if (a.precision == Precision::s) return {singles[at], 0};
  if (a.precision == Precision::d) return {doubles[at], 0};
  if (a.precision == Precision::c) return {singles[2 * at], singles[2 * at + 1]};
  return {doubles[2 * at], doubles[2 * at + 1]};
}

GABBRO_HOST_DEVICE inline void store(const View& a, Index i, Index j, Wide value) {
  const bool pair = a.precision == Precision::c || a.precision == Precision::z;
  const Index at = (i + j * a.ld) * (pair ? 2 : 1);
  if (a.precision == Precision::s || a.precision == Precision::c) {
    auto* const singles = static_cast<float*>(a.data.address);
    singles[at] = static_cast<float>(value.re);
    if (pair) singles[at + 1] = static_cast<float>(value.im);
  } else {
    auto* const doubles = static_cast<double*>(a.data.address);
    doubles[at] = value.re;
    if (pair) doubles[at + 1] = value.im;
  }
}

/// Fills `a` with numbers uniform on (-1, 1) that depend only on the seed and the position, so that
/// filling it again restores it.
struct RandomFill {
  View a;
  std::uint64_t seed = 0;
  double hermitian_diagonal = 0;  ///< If not zero, the matrix is Hermitian with this diagonal.

  GABBRO_HOST_DEVICE void operator()(Index row, Index col) const {
    const bool hermitian = hermitian_diagonal != 0;
    Wide value{hermitian_diagonal, 0};
    if (hermitian && row < col) {
      value = draw(col, row);
      value.im = -value.im;
    } else if (!hermitian || row > col) {
      value = draw(row, col);
    }
    store(a, row, col, value);
  }

  /// Every bit of the mantissa is random, since the power that a GPU draws, and so its clock, depends on it.
  GABBRO_HOST_DEVICE Wide draw(Index i, Index j) const {
    const std::uint64_t position = (seed << 56) + 2 * static_cast<std::uint64_t>(i + j * a.rows);
    return {uniform(position + 1), uniform(position + 2)};
  }

  /// The SplitMix64 generator's number at `position`.
  GABBRO_HOST_DEVICE static double uniform(std::uint64_t position) {
    std::uint64_t bits = position * 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return static_cast<double>(static_cast<std::int64_t>(bits ^ (bits >> 31))) * 0x1p-63;
  }
};

/// Uniform on (-1, 1) or on (0, 1); standard normal; uniform with the diagonal n; and a geometric spectrum
/// between two orthogonal matrices, or between one and its transpose.
enum class Kind { uniform, positive, normal, dominant, laplacian, svd, spd };

/// Fills a square matrix; for a kind with a spectrum, with that on the diagonal in a scrambled order.
struct KindFill {
  RandomFill random;
  Kind kind = Kind::uniform;
  double condition = 1;

  GABBRO_HOST_DEVICE void operator()(Index row, Index col) const {
    constexpr Index kPrime = 2654435761;
    const Index n = random.a.rows;
    Wide value = random.draw(row, col);
    if (kind == Kind::positive) value = {fabs(value.re), fabs(value.im)};
    if (kind == Kind::dominant && row == col) value = {static_cast<double>(n), 0};
    if (kind == Kind::laplacian) value = {laplacian(row, col), 0};
    if (kind == Kind::normal) {
      const double radius = sqrt(-2 * log(fmax(fabs(value.re), 0x1p-63)));
      value = {radius * cos(M_PI * value.im), radius * sin(M_PI * value.im)};
    }
    if (kind >= Kind::svd) {
      const double position = static_cast<double>(row * kPrime % n) / fmax(static_cast<double>(n - 1), 1.0);
      value = {row == col ? pow(condition, -position) : 0, 0};
    }
    store(random.a, row, col, value);
  }

  /// Separate random graphs, shifted by amounts from 1 down to 1 / condition: dominant, and yet
  /// ill-conditioned.
  GABBRO_HOST_DEVICE double laplacian(Index row, Index col) const {
    constexpr Index kGraphs = 64;
    if (row % kGraphs != col % kGraphs) return 0;
    if (row != col) return -fabs(random.draw(row, col).re);
    double degree = 0;
    for (Index other = row % kGraphs; other < random.a.cols; other += kGraphs)
      degree += other == row ? 0 : fabs(random.draw(row, other).re);
    return fmax(degree, 1.0) * (1 + pow(condition, -static_cast<double>(row % kGraphs) / (kGraphs - 1)));
  }
};

/// One level of a random butterfly: rotates the rows, or the columns, whose indices differ in one bit.
struct RandomRotations {
  View a;
  Index bit = 1;
  bool of_columns = false;
  std::uint64_t seed = 0;

  GABBRO_HOST_DEVICE void operator()(Index row, Index col) const {
    const Index index = of_columns ? col : row;
    if ((index & bit) != 0 || index + bit >= a.rows) return;
    const double draw = RandomFill::uniform((seed << 56) + static_cast<std::uint64_t>(bit * a.rows + index));
    const double tangent = draw + copysign(0.5, draw);
    const double c = 1 / sqrt(1 + tangent * tangent);
    const double s = tangent * c;
    const Index other_row = of_columns ? row : row + bit;
    const Index other_col = of_columns ? col + bit : col;
    const Wide x = load(a, row, col);
    const Wide y = load(a, other_row, other_col);
    store(a, row, col, {c * x.re + s * y.re, c * x.im + s * y.im});
    store(a, other_row, other_col, {c * y.re - s * x.re, c * y.im - s * x.im});
  }
};

enum class Part { all, lower, unit_lower, upper };

/// One part of scale * op(A), where op is 'N', 'T' or 'C'.
struct Operand {
  View a;
  char op = 'N';
  Part part = Part::all;
  double scale = 1;

  GABBRO_HOST_DEVICE Index rows() const { return op == 'N' ? a.rows : a.cols; }
  GABBRO_HOST_DEVICE Index cols() const { return op == 'N' ? a.cols : a.rows; }

  GABBRO_HOST_DEVICE Wide operator()(Index row, Index col) const {
    if (part == Part::unit_lower && row == col) return {scale, 0};
    const Wide value = op == 'N' ? load(a, row, col) : load(a, col, row);
    return {scale * value.re, (op == 'C' ? -scale : scale) * value.im};
  }
};

enum class Term { product, magnitude, square };

/// Sums a term over one of the `chunks` pieces of a row, in double precision. Column c + chunks * v of
/// `sums` belongs to piece c and, for a product, to column v of `x`.
struct PartialRowSums {
  Operand operand;
  Term term = Term::product;
  View x;
  View sums;
  Index chunks = 1;

  GABBRO_HOST_DEVICE void operator()(Index row, Index slot) const {
    const Index chunk = slot % chunks;
    const Index vector = slot / chunks;
    Index begin = operand.cols() * chunk / chunks;
    Index end = operand.cols() * (chunk + 1) / chunks;
    if (operand.part == Part::upper && begin < row) begin = row;
    if ((operand.part == Part::lower || operand.part == Part::unit_lower) && end > row) end = row + 1;

    Wide sum;
    for (Index col = begin; col < end; ++col) {
      const Wide entry = operand(row, col);
      if (term == Term::product) {
        const Wide factor = load(x, col, vector);
        sum.re += entry.re * factor.re - entry.im * factor.im;
        sum.im += entry.re * factor.im + entry.im * factor.re;
      } else if (term == Term::square) {
        sum.re += entry.re * entry.re + entry.im * entry.im;
      } else {
        sum.re += entry.im == 0 ? fabs(entry.re) : hypot(entry.re, entry.im);
      }
    }
    store(sums, row, slot, sum);
  }
};

/// Adds up the pieces that PartialRowSums left.
struct TotalRowSums {
  View sums;
  Index chunks = 1;
  View totals;

  GABBRO_HOST_DEVICE void operator()(Index row, Index vector) const {
    Wide total;
    for (Index chunk = 0; chunk < chunks; ++chunk) {
      const Wide sum = load(sums, row, chunk + chunks * vector);
      total.re += sum.re;
      total.im += sum.im;
    }
    store(totals, row, vector, total);
  }
};

using Kernel = std::variant<RandomFill, KindFill, RandomRotations, PartialRowSums, TotalRowSums>;

}  // namespace gabbro::testing
