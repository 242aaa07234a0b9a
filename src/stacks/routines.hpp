#pragma once

// The routines behind gabbro/stacks.h. Their stacks are the caller's, with shapes that agree and the same
// count, except that one matrix may serve a whole stack of right-hand sides. Their results are packed,
// and vectors or factors that are null are not wanted.

#include <cmath>
#include <limits>
#include <optional>

#include "magmablas/refinement_operations.hpp"
#include "stacks/job.hpp"

namespace gabbro {

template <Scalar T>
struct SquareStacks {
  /// `triangle` holds a positive definite A.
  static void solve(StackJob& job, std::optional<Triangle> triangle, Stack<T> A, Stack<T> B, T* X);
  static void invert(StackJob& job, Stack<T> A, T* X);
  static void factor_lu(StackJob& job, Stack<T> A, T* LU, int* pivots);
  static void solve_lu(StackJob& job, Transposition op, Stack<T> LU, Stack<int> pivots, Stack<T> B, T* X);
  static void factor_cholesky(StackJob& job, Triangle triangle, Stack<T> A, T* factor);
  static void solve_cholesky(StackJob& job, Triangle triangle, Stack<T> factor, Stack<T> B, T* X);
};

template <Scalar T>
struct OrthogonalStacks {
  struct Factors {
    T* Q;
    T* R;
    T* reflectors;
    T* tau;
  };
  static void factor_qr(StackJob& job, Stack<T> A, Index inner, Factors results);
  static void least_squares(StackJob& job, Stack<T> A, Stack<T> B, double cutoff, T* X, int* ranks);
};

template <Scalar T>
struct SpectralStacks {
  /// hegv of this type, or for 0 heev, which ignores B.
  static void solve_eigenproblem(StackJob& job, int type, Triangle triangle, Stack<T> A, Stack<T> B,
                                 Real<T>* values, T* vectors);
  static void decompose(StackJob& job, Stack<T> A, bool full, T* U, Real<T>* values, T* VT);
};

/// A matrix whose smallest pivot is below this share of its largest may be singular to working precision.
template <Scalar T>
double suspect_pivot_ratio(Index order, bool is_cholesky, double margin = 4) {
  const double ratio = margin * std::numeric_limits<Real<T>>::epsilon() * static_cast<double>(order);
  return is_cholesky ? std::sqrt(ratio) : ratio;
}

template <Scalar T>
struct RankRule {
  /// Room for the rounding of the data, or of a factorisation.
  static constexpr double kRounding = 8.0 * std::numeric_limits<Real<T>>::epsilon();

  /// The default is NumPy's in double precision. That would be far too large with single precision's epsilon,
  /// and the singular values are found in double precision, so there it need only exceed the rounding.
  RankRule(double asked, Index longer_side)
      : cutoff(asked >= 0 ? asked
                          : std::max(kRounding, static_cast<double>(longer_side) *
                                                    std::numeric_limits<double>::epsilon())) {}

  double cutoff;
  /// A lower condition number proves full rank.
  double trusted_below = 1 / (cutoff + kRounding);
};

/// The norms of the first `count` columns, once the critical queue has got that far.
template <Scalar T>
std::vector<double> measure_columns(Context& context, steps::Columns A, Index count, steps::Gauge gauge,
                                    bool hermitian = false) {
  const MatrixView<double> sizes = context.matrix<double>(Memory::kDevice, count, 1);
  refinement_operations<T>().run(context.critical(), steps::Measure{A, gauge, sizes, hermitian}, count);
  std::vector<double> on_host(static_cast<std::size_t>(count));
  context.critical().copy<double>(sizes, {on_host.data(), count, 1, count});
  return on_host;
}

}  // namespace gabbro
