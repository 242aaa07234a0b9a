#pragma once

// What a queue can do to strided stacks, with the work on one entry written once for both back ends.

#include <bit>
#include <cstring>

#include "core/stack.hpp"
#include "magmablas/entry_map.hpp"

namespace gabbro {

/// What the operations find, in device memory. It starts with every bit set.
struct Findings {
  static constexpr unsigned long long kNoKey = ~0ULL;

  /// The least key of any member: its place in the low half, and in the high half 0 if it failed, or else one
  /// more than the bits of its pivots' ratio as a float.
  unsigned long long worst;
  int all_finite;
  int pivots_valid;

  static GABBRO_IN_TEAM unsigned long long key(Index member, bool failed, float ratio) {
    unsigned bits = 0;
    memcpy(&bits, &ratio, sizeof bits);
    return (failed ? 0 : bits + 1ULL) << 32 | static_cast<unsigned long long>(member);
  }
  [[nodiscard]] bool has_worst() const { return worst != kNoKey; }
  [[nodiscard]] Index member() const { return static_cast<Index>(worst & 0xffffffff); }
  [[nodiscard]] bool failed() const { return worst >> 32 == 0; }
  [[nodiscard]] float ratio() const { return std::bit_cast<float>(static_cast<unsigned>(worst >> 32) - 1); }
};

/// An entry as kernels move it: one real part or two.
template <class R, int Parts>
struct alignas(Parts * sizeof(R)) StoredEntry {
  R parts[Parts];
};

/// Copies a stack to a pile of its shape.
struct StackCopy {
  template <Scalar T>
  StackCopy(const Stack<T>& from, const Pile<T>& to, Band band = {}, Findings* found = nullptr)
      : layout(from.layout()),
        source(from.data),
        target(to.data()),
        ld(to.front.ld()),
        stride(to.stride),
        precision(by_precision<T>(0, 1, 2, 3)),
        conjugates(from.conjugated),
        kept(band),
        findings(found) {}

  template <Scalar T>
  static StackCopy identity(const Pile<T>& to) {
    StackCopy copy(to.stack(), to, Band{0, 0});
    copy.source = nullptr;
    return copy;
  }
  template <Scalar T>
  static StackCopy zeros(const Pile<T>& to) {
    StackCopy copy = identity(to);
    copy.kept = Band::none();
    return copy;
  }

  StackLayout layout;
  /// Null stands for ones.
  const void* source;
  void* target;
  Index ld;
  Index stride;
  int precision;
  bool conjugates;
  /// The target gets zeros outside it.
  Band kept;
  /// Unless it is null, it hears of an entry that is not finite.
  Findings* findings;

  /// Calls f with a StoredEntry of the stack's precision.
  template <class F>
  void with_entry(F f) const {
    if (precision == 0) return f(StoredEntry<float, 1>{});
    if (precision == 1) return f(StoredEntry<double, 1>{});
    return precision == 2 ? f(StoredEntry<float, 2>{}) : f(StoredEntry<double, 2>{});
  }

  template <class R, int Parts>
  [[nodiscard]] GABBRO_IN_TEAM StoredEntry<R, Parts> finished(StoredEntry<R, Parts> x) const {
    if (findings != nullptr && !(std::isfinite(x.parts[0]) && std::isfinite(x.parts[Parts - 1])))
      findings->all_finite = 0;
    if (Parts == 2 && conjugates) x.parts[Parts - 1] = -x.parts[Parts - 1];
    return x;
  }
};

/// Copies between the caller's columns of pivots, which count from 0, and packed ones that count from 1. On
/// the way in, a pivot that no factorisation could give is reported, and replaced by one that swaps nothing.
struct PivotCopy {
  Stack<std::int32_t> callers;
  magma_int_t* own;
  /// Null on the way out.
  Findings* findings;

  [[nodiscard]] GABBRO_HOST_DEVICE Index entries() const { return callers.count * callers.rows.length; }

  GABBRO_IN_TEAM void operator()(Index entry) const {
    const Index n = callers.rows.length;
    const Index step = entry % n;
    auto& pivot = const_cast<std::int32_t&>(callers.data[callers.offset(entry / n, step)]);
    if (findings == nullptr) {
      pivot = static_cast<std::int32_t>(own[entry] - 1);
    } else if (pivot >= step && pivot < n) {
      own[entry] = pivot + 1;
    } else {
      own[entry] = static_cast<magma_int_t>(step) + 1;
      findings->pivots_valid = 0;
    }
  }
};

/// A survey merges `terms` tallies for each of `count` members, and turns the result into a key for Findings.
struct Tally {
  double first;
  double second;
};

/// Finds the first member that failed, or else the one whose smallest pivot is least beside its largest.
struct FactorSurvey {
  /// A column for each member.
  steps::Columns diagonals;
  Index count;
  /// For each member; null if none failed.
  const magma_int_t* info;
  /// Greater ratios are of no interest.
  double bound;
  Findings* findings;
  Index terms = diagonals.rows;

  static GABBRO_IN_TEAM Tally nothing() { return {INFINITY, 0}; }
  static GABBRO_IN_TEAM Tally merge(Tally a, Tally b) {
    return {fmin(a.first, b.first), fmax(a.second, b.second)};
  }

  [[nodiscard]] GABBRO_IN_TEAM Tally term(Index member, Index k) const {
    const double size = diagonals.get(k, member).abs1();
    return {size, size};
  }
  [[nodiscard]] GABBRO_IN_TEAM unsigned long long key(Index member, Tally range) const {
    if (info != nullptr && info[member] != 0) return Findings::key(member, true, 0);
    if (!(range.first < bound * range.second)) return Findings::kNoKey;
    return Findings::key(member, false, static_cast<float>(range.first / range.second));
  }
};

/// Multiplies the Frobenius norms of each member's upper triangle and of its inverse. A square that
/// underflows in one overflows in the other, so the product is never too small.
struct RankSurvey {
  /// The members' squares, side by side.
  steps::Columns triangles;
  steps::Columns inverses;
  Index count;
  double* products;
  /// The findings name a member whose product is not below this.
  double limit;
  Findings* findings;
  Index terms = triangles.rows * triangles.rows;

  static GABBRO_IN_TEAM Tally nothing() { return {0, 0}; }
  static GABBRO_IN_TEAM Tally merge(Tally a, Tally b) { return {a.first + b.first, a.second + b.second}; }

  [[nodiscard]] GABBRO_IN_TEAM Tally term(Index member, Index k) const {
    const auto n = static_cast<int>(triangles.rows);
    const int row = static_cast<int>(k) % n;
    const int col = static_cast<int>(k) / n;
    if (row > col) return nothing();
    const auto square = [](steps::Entry x) { return x.re * x.re + x.im * x.im; };
    return {square(triangles.get(row, member * n + col)), square(inverses.get(row, member * n + col))};
  }
  [[nodiscard]] GABBRO_IN_TEAM unsigned long long key(Index member, Tally sums) const {
    products[member] = sqrt(sums.first * sums.second);
    return products[member] < limit ? Findings::kNoKey : Findings::key(member, false, 0);
  }
};

/// These do nothing with an empty stack.
void copy_stack(Queue& queue, const StackCopy& copy);
void copy_pivots(Queue& queue, const PivotCopy& copy);
template <class Survey>
void survey_members(Queue& queue, const Survey& survey);

namespace cpu {
/// On the calling thread.
void copy_stack(const StackCopy& copy);
}  // namespace cpu

namespace cuda {
void copy_stack(Queue& queue, const StackCopy& copy);
void copy_pivots(Queue& queue, const PivotCopy& copy);
template <class Survey>
void survey_members(Queue& queue, const Survey& survey);
}  // namespace cuda

}  // namespace gabbro
