#include "stacks/on_cpu.hpp"

#include <cmath>
#include <vector>

#include "magmablas/batched_spectra.hpp"
#include "magmablas/host/small_inverses.hpp"
#include "magmablas/host/small_qr.hpp"
#include "magmablas/host/vectorised.hpp"
#include "magmablas/host/whole_factorizations.hpp"
#include "triangular/solve_on_cpu.hpp"

namespace gabbro {
namespace {

using cpu::ScratchMatrix;

template <class R>
bool is_finite(R x) {
  return std::abs(x) <= std::numeric_limits<R>::max();
}

template <class R>
GABBRO_VECTORISED bool are_finite(const R* values, Index count) {
  int faults = 0;
  for (Index k = 0; k < count; ++k) faults |= !is_finite(values[k]);
  return faults == 0;
}

/// Copies one member to the top of `target`. False if it is not finite.
template <Scalar T>
bool load(const Stack<T>& A, Index member, MatrixView<T> target) {
  const T* const source = A.data + A.offset(member);
  const Index rows = A.rows.length;
  constexpr Index kShortColumn = 8;
  if (A.rows.stride == 1 && !A.conjugated && rows > kShortColumn) {
    cpu::copy_matrix<T>({source, rows, A.cols.length, A.cols.stride}, target);
    const Index together = target.ld() == rows ? A.cols.length : 1;
    for (Index j = 0; j < A.cols.length; j += together) {
      if (!are_finite(reinterpret_cast<const Real<T>*>(&target(0, j)),
                      together * rows * (ComplexScalar<T> ? 2 : 1)))
        return false;
    }
    return true;
  }
  // In strips of rows, so that a row-major source stays in the cache.
  constexpr Index kStrip = 64;
  for (Index top = 0; top < rows; top += kStrip) {
    for (Index j = 0; j < A.cols.length; ++j) {
      for (Index i = top; i < std::min(top + kStrip, rows); ++i) {
        const T x = source[i * A.rows.stride + j * A.cols.stride];
        if (!is_finite(std::real(x)) || !is_finite(std::imag(x))) return false;
        target.data()[i + j * target.ld()] = A.conjugated ? conjugate(x) : x;
      }
    }
  }
  return true;
}

template <class T>
Pile<T> pile_like(T* data, const StackLayout& shape) {
  return Pile<T>::packed(data, shape.rows.length, shape.cols.length, shape.count);
}

bool for_each_member(const StackLayout& A, const auto& succeeds) {
  return !A.empty() && std::ranges::all_of(std::views::iota(Index{0}, A.count), succeeds);
}

/// Has `solve(k, factors, sides)` work on a copy of each of A's members, and on its right-hand sides in X.
template <Scalar T>
bool for_each_system(const Stack<T>& A, const Stack<T>& B, const Pile<T>& X, const auto& solve) {
  if (!for_each_member(B, [&](Index k) { return load(B, k, X[k]); })) return false;
  const Pile<T> sides = A.count == 1 ? X.side_by_side() : X;
  const ScratchMatrix<T> copy(A.rows.length, A.cols.length);
  return for_each_member(A,
                         [&](Index k) { return load(A, k, copy.view()) && solve(k, copy.view(), sides[k]); });
}

/// Also false if the pivots are uneven enough to call for a condition estimate.
template <Scalar T>
bool factor_evenly(std::optional<Triangle> triangle, MatrixView<T> A, std::span<magma_int_t> pivots) {
  if (!cpu::factor_copy(triangle, A, pivots)) return false;
  double least = INFINITY;
  double greatest = 0;
  for (Index k = 0; k < A.rows(); ++k) {
    const double size = std::abs(std::real(A(k, k))) + std::abs(std::imag(A(k, k)));
    least = std::min(least, size);
    greatest = std::max(greatest, size);
  }
  return least >= greatest * suspect_pivot_ratio<T>(A.rows(), triangle.has_value());
}

/// With zeros in the rest of `target`.
template <Scalar T>
void copy_triangle(Triangle triangle, ConstView<T> source, MatrixView<T> target) {
  for (Index j = 0; j < target.cols(); ++j) {
    for (Index i = 0; i < target.rows(); ++i)
      target(i, j) = (triangle == Triangle::kUpper ? i <= j : i >= j) ? source(i, j) : T{};
  }
}

/// |T| |inverse(T)| in the Frobenius norm, as the device finds it.
template <Scalar T>
double condition_bound(Triangle triangle, ConstView<T> factors, MatrixView<T> room) {
  const auto squares = [&] {
    double sum = 0;
    for (const T x : std::span(room.data(), static_cast<std::size_t>(room.rows() * room.cols())))
      sum += std::norm(std::complex<double>(x));
    return sum;
  };
  copy_triangle<T>(triangle, factors, room);
  if (!cpu::reciprocals_are_safe(upper(room))) return INFINITY;
  const double before = squares();
  cpu::SmallInverses<T>::trtri(triangle, Diagonal::kStored, room);
  return std::sqrt(before * squares());
}

}  // namespace

template <Scalar T>
bool CpuStacks<T>::solve(std::optional<Triangle> triangle, const Stack<T>& A, const Stack<T>& B, T* X) {
  std::vector<magma_int_t> pivots(triangle ? 0 : A.rows.length);
  return for_each_system(A, B, pile_like(X, B), [&](Index, MatrixView<T> factors, MatrixView<T> sides) {
    if (!factor_evenly(triangle, factors, pivots)) return false;
    solve_on_cpu<T>(triangle, pivots, Transposition::kNone, factors, sides);
    return true;
  });
}

template <Scalar T>
bool CpuStacks<T>::invert(const Stack<T>& A, T* X) {
  std::vector<magma_int_t> pivots(A.rows.length);
  return for_each_member(A, [&](Index k) {
    const MatrixView<T> inverse = pile_like(X, A)[k];
    if (!load(A, k, inverse) || !factor_evenly<T>({}, inverse, pivots)) return false;
    cpu::SmallInverses<T>::getri(inverse, pivots);
    return true;
  });
}

template <Scalar T>
bool CpuStacks<T>::factor_lu(const Stack<T>& A, T* LU, int* pivots) {
  std::vector<magma_int_t> from_one(std::min(A.rows.length, A.cols.length));
  return for_each_member(A, [&](Index k) {
    const MatrixView<T> factors = pile_like(LU, A)[k];
    if (!load(A, k, factors) || !cpu::factor_copy<T>({}, factors, from_one)) return false;
    for (const magma_int_t pivot : from_one) *pivots++ = narrow(pivot - 1);
    return true;
  });
}

template <Scalar T>
bool CpuStacks<T>::solve_lu(Transposition op, const Stack<T>& LU, const Stack<int>& pivots, const Stack<T>& B,
                            T* X) {
  std::vector<magma_int_t> from_one(LU.rows.length);
  return for_each_system(LU, B, pile_like(X, B), [&](Index k, MatrixView<T> factors, MatrixView<T> sides) {
    Findings found{.worst = 0, .all_finite = 1, .pivots_valid = 1};
    const PivotCopy copy{pivots.member(k), from_one.data(), &found};
    for (Index step = 0; step < copy.entries(); ++step) copy(step);
    if (found.pivots_valid != 0) solve_on_cpu<T>({}, from_one, op, factors, sides);
    return found.pivots_valid != 0;
  });
}

template <Scalar T>
bool CpuStacks<T>::factor_cholesky(Triangle triangle, const Stack<T>& A, T* factor) {
  const Pile<T> factors = pile_like(factor, A);
  return for_each_member(
      A, [&](Index k) { return load(A, k, factors[k]) && cpu::factor_copy<T>(triangle, factors[k], {}); });
}

template <Scalar T>
bool CpuStacks<T>::solve_cholesky(Triangle triangle, const Stack<T>& factor, const Stack<T>& B, T* X) {
  return for_each_system(factor, B, pile_like(X, B), [&](Index, MatrixView<T> factors, MatrixView<T> sides) {
    solve_on_cpu<T>(triangle, {}, Transposition::kNone, factors, sides);
    return true;
  });
}

template <Scalar T>
bool CpuStacks<T>::factor_qr(const Stack<T>& A, Index inner, OrthogonalStacks<T>::Factors results) {
  const Index m = A.rows.length;
  const Index n = A.cols.length;
  const Index width = results.Q == nullptr ? n : std::max(n, inner);
  const ScratchMatrix<T> room(m, width);
  const MatrixView<T> factors = room.view().cols({0, n});
  std::vector<T> tau(std::min(m, n));
  const cpu::SmallQr<T> qr(false, tau, width);
  return for_each_member(A, [&](Index k) {
    if (!load(A, k, factors)) return false;
    qr.factor(factors);
    if (results.R != nullptr)
      copy_triangle<T>(Triangle::kUpper, factors, Pile<T>::packed(results.R, inner, n, A.count)[k]);
    if (results.reflectors != nullptr) cpu::copy_matrix<T>(factors, pile_like(results.reflectors, A)[k]);
    if (results.tau != nullptr) std::ranges::copy(tau, results.tau + k * std::ssize(tau));
    if (results.Q == nullptr) return true;
    const MatrixView<T> Q = Pile<T>::packed(results.Q, m, inner, A.count)[k];
    cpu::copy_matrix<T>(factors.cols({0, std::ssize(tau)}), Q);
    qr.generate(Q);
    return true;
  });
}

template <Scalar T>
bool CpuStacks<T>::least_squares(const Stack<T>& A, const Stack<T>& B, double cutoff, T* X, int* ranks) {
  const auto [shorter, longer] = std::minmax(A.rows.length, A.cols.length);
  const bool is_wide = A.rows.length < A.cols.length;
  const double limit = RankRule<T>(cutoff, longer).trusted_below;
  const ScratchMatrix<T> room(shorter, shorter);
  std::vector<T> tau(shorter);
  const cpu::SmallQr<T> qr(is_wide, tau, std::max(shorter, B.cols.length * B.count));
  std::fill_n(ranks, B.count, narrow(shorter));
  const Pile<T> solutions = Pile<T>::packed(X, longer, B.cols.length, B.count);
  return for_each_system(A, B, solutions, [&](Index, MatrixView<T> factors, MatrixView<T> sides) {
    qr.factor(factors);
    return condition_bound<T>(is_wide ? Triangle::kLower : Triangle::kUpper, factors, room.view()) < limit &&
           qr.solve(false, factors, sides) == 0;
  });
}

template <Scalar T>
bool CpuStacks<T>::solve_eigenproblem(int type, Triangle triangle, const Stack<T>& A, const Stack<T>& B,
                                      Real<T>* values, T* vectors) {
  const Index n = A.rows.length;
  const ScratchMatrix<T> room(n, 2 * n);
  const Pile<T> pair = Pile<T>::packed(room.view().data(), n, n, 2);
  return for_each_member(A, [&](Index k) {
    const Pile<T> work = vectors == nullptr ? pair.member(0) : pile_like(vectors, A).member(k);
    if (!load(A, k, work[0]) || (type != 0 && !load(B, k, pair[1]))) return false;
    magma_int_t info = 0;
    cpu::solve_members(EigenBatch<T>{.A = work.batch(),
                                     .B = type == 0 ? Batch<T>{} : pair.member(1).batch(),
                                     .values = {nullptr, values + k * n, n},
                                     .info = &info,
                                     .type = type,
                                     .is_lower = triangle == Triangle::kLower,
                                     .has_vectors = vectors != nullptr});
    return info == 0;
  });
}

template <Scalar T>
bool CpuStacks<T>::decompose(const Stack<T>& A, bool full, T* U, Real<T>* values, T* VT) {
  const Index m = A.rows.length;
  const Index n = A.cols.length;
  const Index steps = std::min(m, n);
  const ScratchMatrix<T> copy(m, n);
  return for_each_member(A, [&](Index k) {
    const auto vectors = [&](T* data, Index rows, Index cols) {
      return data == nullptr ? Batch<T>{} : Pile<T>::packed(data, rows, cols, A.count).member(k).batch();
    };
    if (!load(A, k, copy.view())) return false;
    magma_int_t info = 0;
    cpu::solve_members(SvdBatch<T>{.A = Pile<T>{copy.view(), m * n, 1}.batch(),
                                   .U = vectors(U, m, full ? m : steps),
                                   .VT = vectors(VT, full ? n : steps, n),
                                   .values = {nullptr, values + k * steps, steps},
                                   .info = &info});
    return info == 0;
  });
}

#define GABBRO_INSTANTIATE(T) template struct CpuStacks<T>;
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
