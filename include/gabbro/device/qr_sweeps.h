#pragma once

// One thread's part of the shifted QR iteration on a tridiagonal or bidiagonal matrix (Francis 1961; Golub
// and Kahan 1965). The rotations of a sweep are a serial chain, so each step is arranged to be short.

#include "scalar.h"

// A workspace holds other types before these.
#ifdef __GNUC__
#define GABBRO_MAY_ALIAS [[gnu::may_alias]]
#else
#define GABBRO_MAY_ALIAS
#endif

#ifdef __CUDA_ARCH__
#define GABBRO_UNROLL_TWICE _Pragma("unroll 2")
#else
#define GABBRO_UNROLL_TWICE
#endif

namespace gabbro::device::detail {

/// Brings numbers up to some size near 1, and back. It takes two steps, since the whole factor can overflow.
template <class R>
struct UnitScale {
  R down, up;

  GABBRO_INLINE static UnitScale of(R size) {
    const int half = size > 0 && isfinite(size) ? ilogb(size) / 2 : 0;
    return {scalbn(R{1}, -half), scalbn(R{1}, half)};
  }
  template <class T>
  [[nodiscard]] GABBRO_INLINE T apply(T x) const {
    return (x * down) * down;
  }
  [[nodiscard]] GABBRO_INLINE R undo(R x) const { return (x * up) * up; }
};

/// The sweeps see a matrix of about this size. A float then holds the fourth power of its largest entry, and
/// the square of a bulge's product with any entry that counts.
template <class R>
inline constexpr R kSweptSize = 0x1p22;

/// What keeps a bulge of this sign from vanishing, which spares the rotations a test. It is far below the
/// rounding errors.
template <class R>
GABBRO_INLINE R least_bulge(R sign) {
  return copysign(kIsDouble<R> ? R(0x1p-400) : R(0x1p-58), sign);
}

/// A column of the band.
template <class R>
struct alignas(2 * sizeof(R)) GABBRO_MAY_ALIAS BandColumn {
  R above, diagonal;
};

template <class R>
struct alignas(2 * sizeof(R)) GABBRO_MAY_ALIAS Rotation {
  R c, s;
};

/// The rotation that turns (x, y) onto the first axis, for a y whose square does not underflow.
template <class R>
struct Turn {
  R c, s;
  R length, by_length;

  GABBRO_INLINE static Turn of(R x, R y) {
    const R square = multiply_add(x, x, y * y);
    const R by_length = quick_rsqrt(square);
    return {x * by_length, y * by_length, square * by_length, by_length};
  }
  [[nodiscard]] GABBRO_INLINE Rotation<R> rotation() const { return {c, s}; }
};

/// How far Wilkinson's shift for [a b; b c] lies below c, given a - c and a b that is not zero.
template <class R>
GABBRO_INLINE R wilkinson_offset(R gap, R b) {
  const R half = gap / 2;
  return b * b * quick_reciprocal(half + copysign(Turn<R>::of(half, b).length, half));
}

/// The rows and columns that a sweep works on.
struct GABBRO_MAY_ALIAS Span {
  int first, last;
};

// A sweep logs kSides rotations for each step. It reads a column past the span, and leaves rubbish above the
// first. It returns whether the span may now have an entry within the noise, other than the last one above
// the diagonal.

struct TridiagonalForm {
  static constexpr int kSides = 1;
  /// An entry is dropped below so many roundings of the largest.
  static constexpr int kNoise = 2;

  /// The diagonal changes by small corrections, as in Martin and Wilkinson's implicit algorithm (1968).
  template <class R>
  GABBRO_INLINE static bool sweep(BandColumn<R>* band, Span span, R noise, bool /*is_singular*/,
                                  Rotation<R>* log) {
    const auto [first, last] = span;
    const BandColumn<R> corner = band[last];
    BandColumn<R> next = band[first + 1];
    R diagonal = band[first].diagonal;
    R x = (diagonal - corner.diagonal) +
          wilkinson_offset(band[last - 1].diagonal - corner.diagonal, corner.above);
    R beside = next.above;
    R bulge = beside;
    bool splits = false;
    GABBRO_UNROLL_TWICE
    for (int k = first; k < last; ++k) {
      const BandColumn<R> ahead = band[k + 2];
      const auto turn = Turn<R>::of(x, bulge);
      const R mixed = multiply_add(next.diagonal - diagonal, bulge, 2 * beside * x) * turn.by_length;
      const R spill = bulge * ahead.above;
      x = multiply_add(turn.c, mixed, -beside);
      bulge = multiply_add(spill, turn.by_length, least_bulge(spill));
      beside = turn.c * ahead.above;
      band[k] = {turn.length, multiply_add(turn.s, mixed, diagonal)};
      log[k] = turn.rotation();
      splits |= turn.length <= noise;
      diagonal = multiply_add(-turn.s, mixed, next.diagonal);
      next = ahead;
    }
    band[last] = {x, diagonal};
    return splits;
  }
};

struct BidiagonalForm {
  static constexpr int kSides = 2;
  static constexpr int kNoise = 4;

  template <class R>
  GABBRO_INLINE static bool sweep(BandColumn<R>* band, Span span, R noise, bool is_singular,
                                  Rotation<R>* log) {
    if (is_singular) return sweep_out_zero(band, span, noise, log);
    const auto [first, last] = span;

    // The shift is that of B^T B. Differences of squares are factored, to stay accurate within a cluster.
    const BandColumn<R> corner = band[last];
    const BandColumn<R> before = band[last - 1];
    const auto beyond_corner = [&](BandColumn<R> other) {
      return (other.diagonal - corner.diagonal) * (other.diagonal + corner.diagonal) +
             (other.above - corner.above) * (other.above + corner.above);
    };
    const R offset = wilkinson_offset(beyond_corner(before), before.diagonal * corner.above);
    BandColumn<R> next = band[first + 1];
    R diagonal = band[first].diagonal;
    R beside = next.above;
    R x = (beyond_corner(band[first]) + offset) / kSweptSize<R>;
    R bulge = diagonal * beside / kSweptSize<R>;
    bool splits = false;
    GABBRO_UNROLL_TWICE
    for (int k = first; k < last; ++k) {
      const BandColumn<R> ahead = band[k + 2];
      // The second rotation needs only the direction of the first, so the two overlap.
      const auto right = Turn<R>::of(x, bulge);
      const auto left = Turn<R>::of(multiply_add(x, diagonal, bulge * beside), bulge * next.diagonal);
      const R upper_entry = right.c * beside - right.s * diagonal;
      const R lower_entry = right.c * next.diagonal;
      const BandColumn<R> done{right.length, left.length * right.by_length};
      x = left.c * upper_entry + left.s * lower_entry;
      diagonal = left.c * lower_entry - left.s * upper_entry;
      bulge = multiply_add(left.s, ahead.above, least_bulge(left.s * ahead.above));
      beside = left.c * ahead.above;
      band[k] = done;
      log[2 * k] = left.rotation();
      log[2 * k + 1] = right.rotation();
      splits |= ((done.above <= noise) & (k > first)) | (done.diagonal <= noise);
      next = ahead;
    }
    band[last] = {x, diagonal};
    return splits | (fabs(diagonal) <= noise);
  }

  /// A zero on the diagonal would stop the bulge. Demmel and Kahan's sweep without a shift (1990) takes it to
  /// the corner.
  template <class R>
  GABBRO_INLINE static bool sweep_out_zero(BandColumn<R>* band, Span span, R noise, Rotation<R>* log) {
    const auto diagonal = [&](int k) { return fabs(band[k].diagonal) <= noise ? R{0} : band[k].diagonal; };
    Rotation<R> left{1, 0};
    R cosine = 1;
    GABBRO_KEEP_ROLLED
    for (int k = span.first; k < span.last; ++k) {
      const auto right = Turn<R>::of(cosine * diagonal(k), band[k + 1].above);
      const R bulge = right.s * diagonal(k + 1);
      const auto next_left = Turn<R>::of(left.c * right.length, bulge + least_bulge(bulge));
      band[k] = {left.s * right.length, next_left.length};
      log[2 * k] = left = next_left.rotation();
      log[2 * k + 1] = right.rotation();
      cosine = right.c;
    }
    const R corner = cosine * diagonal(span.last);
    band[span.last] = {left.s * corner, left.c * corner};
    return true;
  }
};

/// Picks the spans, from the last row up.
template <class Form, class R>
class Chase {
 public:
  /// Scales the diagonal d, and e above it, into `band`, which has room for n + 1 columns. If an entry is not
  /// finite, all values become NaN.
  GABBRO_INLINE Chase(int n, const R* d, const R* e, BandColumn<R>* band)
      : band_(band), order_(n), sweeps_left_(kSweepsEach * n) {
    R largest = 0;
    R poison = 0;
    GABBRO_KEEP_ROLLED
    for (int k = 0; k < n; ++k) {
      const R above = k > 0 ? e[k - 1] : 0;
      largest = fmax(largest, fmax(fabs(d[k]), fabs(above)));
      poison += 0 * d[k] + 0 * above;
    }
    scale_ = UnitScale<R>::of(largest);
    const auto scaled = [&](R x) { return scale_.apply(x) * kSweptSize<R>; };
    noise_ = scaled(largest) * (Form::kNoise * (kIsDouble<R> ? R(0x1p-53) : R(0x1p-24)));
    GABBRO_KEEP_ROLLED
    for (int k = 0; k < n; ++k) band[k] = {k > 0 ? scaled(e[k - 1]) : 0, scaled(d[k]) + poison};
    if (n > 0) band[n] = {};
    info_ = poison == 0 ? 0 : n;
    span_ = {n, poison == 0 ? larger(n - 1, 0) : 0};
  }

  /// Makes a sweep, unless the iteration is over: then the span ends at 0.
  GABBRO_INLINE Span advance(Rotation<R>* log) {
    while (span_.last > 0 && fabs(band_[span_.last].above) <= noise_) --span_.last;
    if (span_.last > 0 && sweeps_left_-- == 0) {
      info_ = span_.last;
      span_.last = 0;
    }
    if (span_.last == 0) return span_;
    bool is_singular = false;
    if (may_split_ || span_.first >= span_.last) {
      GABBRO_KEEP_ROLLED
      for (span_.first = span_.last;; --span_.first) {
        const BandColumn<R> column = band_[span_.first];
        is_singular |= fabs(column.diagonal) <= noise_;
        if (span_.first == 0 || fabs(column.above) <= noise_) break;
      }
      band_[span_.first].above = 0;
    }
    may_split_ = Form::sweep(band_, span_, noise_, is_singular, log);
    band_[span_.first].above = 0;
    return span_;
  }

  /// Scales the diagonal back, and returns the status.
  [[nodiscard]] GABBRO_INLINE int finish() const {
    GABBRO_KEEP_ROLLED
    for (int k = 0; k < order_; ++k) band_[k].diagonal = scale_.undo(band_[k].diagonal / kSweptSize<R>);
    return info_;
  }

 private:
  /// LAPACK's limit. A value takes two on average.
  static constexpr int kSweepsEach = 30;

  BandColumn<R>* band_;
  int order_;
  int sweeps_left_;
  UnitScale<R> scale_;
  R noise_;
  Span span_;
  bool may_split_ = true;
  int info_;
};

}  // namespace gabbro::device::detail
