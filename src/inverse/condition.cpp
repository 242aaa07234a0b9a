#include "inverse/condition.hpp"

#include <functional>
#include <vector>

#include "triangular/factor_solves.hpp"
#include "triangular/solve.hpp"

namespace gabbro {
namespace {

using Vector = std::vector<std::complex<double>>;
/// Multiplies by a matrix or by its adjoint.
using Product = std::function<Vector(bool adjoined, Vector x)>;

/// A lower bound on a matrix's 1-norm, by Hager's ascent with Higham's safeguards (N. J. Higham, "FORTRAN
/// codes for estimating the one-norm of a real or complex matrix, with applications to condition estimation",
/// 1988). It is not finite if a product is not.
double estimate_norm(std::size_t n, const Product& multiply) {
  constexpr int kMostAscents = 4;
  const auto length = static_cast<double>(n);
  double estimate = 0;
  Vector y;
  // Tries a vector whose norm is 1, and returns whether it did better.
  const auto improves = [&](const Vector& x) {
    y = multiply(false, x);
    double norm = 0;
    for (const auto entry : y) norm += std::abs(entry);
    return norm > std::exchange(estimate, steps::larger(estimate, norm));
  };

  improves(Vector(n, 1 / length));
  if (n == 1) return estimate;
  std::optional<std::size_t> column;
  for (int ascent = 0; ascent < kMostAscents; ++ascent) {
    for (auto& entry : y) entry = entry == 0.0 ? 1.0 : entry / std::abs(entry);
    const Vector slopes = multiply(true, y);
    std::size_t steepest = column.value_or(0);
    for (std::size_t i = 0; i < n; ++i) {
      if (std::abs(slopes[i]) > std::abs(slopes[steepest])) steepest = i;
    }
    if (std::exchange(column, steepest) == steepest) break;
    Vector unit(n);
    unit[steepest] = 1;
    if (!improves(unit)) break;
  }

  // Catches the matrices on which the ascent is known to stall.
  Vector alternating(n);
  for (std::size_t i = 0; i < n; ++i)
    alternating[i] = (i % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(i) / (length - 1)) / (1.5 * length);
  improves(alternating);
  return estimate;
}

/// The 1-norm of diag(after) * inverse(op(L * U)) * diag(before), where `before` has A's size and `after` is
/// near 1.
template <Scalar T>
double inverse_norm(Context& context, PackedFactors<T> factors, Transposition op,
                    const std::vector<double>& before, const std::vector<double>& after) {
  Queue& queue = context.critical();
  const Index n = factors.entries.rows();
  const Mirrored<T> work = context.mirrored<T>(n);
  // A right-hand side near the root of A's size keeps both solves in range when A is huge or tiny.
  const double root = std::sqrt(*std::max_element(before.begin(), before.end()));
  return estimate_norm(before.size(), [&](bool adjoined, Vector x) {
    const double shift = adjoined ? root : 1 / root;
    for (Index i = 0; i < n; ++i) {
      const std::complex<double> entry = x[i] * ((adjoined ? after : before)[i] * shift);
      work.host(i, 0) = static_cast<T>(by_precision<T>(entry.real(), entry.real(), entry, entry));
    }
    queue.copy<T>(work.host, work.device);
    const bool plain = adjoined == (op != Transposition::kNone);
    for (const FactorSolve& solve : factors.triangle
                                        ? cholesky_solves(*factors.triangle)
                                        : lu_solves(plain ? Transposition::kNone : Transposition::kAdjoint))
      solve_triangular(queue, solve.view<T>(factors.entries), work.device);
    queue.copy<T>(work.device, work.host);
    queue.sync();
    for (Index i = 0; i < n; ++i)
      x[i] = std::complex<double>(work.host(i, 0)) * ((adjoined ? before : after)[i] / shift);
    return x;
  });
}

double reciprocal_of(double condition) { return condition > 0 ? 1 / condition : 0; }

}  // namespace

template <Scalar T>
double estimate_rcond(Context& context, PackedFactors<T> factors, Transposition op, double norm) {
  if (norm == 0) return 0;
  const std::size_t n = factors.entries.rows();
  return reciprocal_of(inverse_norm(context, factors, op, std::vector(n, norm), std::vector(n, 1.0)));
}

template <Scalar T>
double balanced_rcond(Context& context, SystemMatrix<T> A, PackedFactors<T> factors,
                      std::span<const magma_int_t> pivots) {
  Queue& queue = context.critical();
  const Index n = A.entries.rows();
  const auto measure = [&](ConstView<T> matrix, steps::Gauge gauge, const double* divisors) {
    const Mirrored<double> sizes = context.mirrored<double>(n);
    refinement_operations<T>().run(queue,
                                   steps::Measure{matrix, gauge, sizes.device, A.hermitian, {divisors}}, n);
    queue.copy<double>(sizes.device, sizes.host);
    return sizes;
  };
  const auto rows = measure(A.hermitian ? A.entries : transposed(A.entries), steps::Gauge::kLargest, nullptr);
  const auto cols = measure(A.entries, steps::Gauge::kLargest, rows.device.data());
  const auto sums = measure(A.entries, steps::Gauge::kSum, rows.device.data());
  queue.sync();

  double norm = 0;
  for (Index j = 0; j < n; ++j) norm = steps::larger(norm, sums.host(j, 0) / cols.host(j, 0));
  // The swaps only reorder the inverse's columns, which leaves its norm alone if the scales follow them.
  std::vector<double> row_sizes(rows.host.data(), rows.host.data() + n);
  for (Index k = 0; k < n && !factors.triangle; ++k) std::swap(row_sizes[k], row_sizes[pivots[k] - 1]);
  return reciprocal_of(norm * inverse_norm(context, factors, Transposition::kNone, row_sizes,
                                           {cols.host.data(), cols.host.data() + n}));
}

#define GABBRO_INSTANTIATE(T) \
  template double estimate_rcond<T>(Context&, PackedFactors<T>, Transposition, double);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)
template double balanced_rcond(Context&, SystemMatrix<double>, PackedFactors<double>,
                               std::span<const magma_int_t>);
template double balanced_rcond(Context&, SystemMatrix<std::complex<double>>,
                               PackedFactors<std::complex<double>>, std::span<const magma_int_t>);

}  // namespace gabbro
