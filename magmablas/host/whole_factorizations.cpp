#include "magmablas/host/whole_factorizations.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.hpp"
#include "core/tuning.hpp"
#include "gabbro/device/cholesky.h"
#include "gabbro/device/lu.h"
#include "magmablas/host/blas.hpp"
#include "magmablas/host/lu_panel.hpp"
#include "magmablas/host/openblas_factorizations.hpp"
#include "magmablas/host/panel_steps.hpp"
#include "magmablas/host/pivots_as.hpp"
#include "magmablas/host/scratch_matrix.hpp"
#include "magmablas/host/threaded_lu.hpp"
#include "magmablas/host/vectorised.hpp"
#include "magmablas/solver_view.hpp"

namespace gabbro::cpu {
namespace {

/// OpenBLAS is the fastest, and is wrong only if a pivot or its reciprocal is not a normal number. Then this
/// returns false.
template <Scalar T>
bool openblas_is_right(MatrixView<T> A, std::span<magma_int_t> pivots) {
  const Range steps{0, std::ssize(pivots)};
  constexpr Index kThreadedEntries = 10000;
  constexpr Index kWeight = 3;  // Threads pay sooner in LU than in the other routines.
  const SerialIfSmall serial(A.rows(), A.cols(), kWeight * steps.size(), kThreadedEntries);
  fill_pivots_as<lapack_int>(pivots, [&](std::span<lapack_int> swaps) { return openblas_getrf(A, swaps); });
  return reciprocals_are_safe(upper(A(steps, steps)));
}

constexpr Index kLargestLuInVectors = 48;

template <Scalar T>
bool suits_loops(MatrixView<T> A) {
  return std::max(A.rows(), A.cols()) <=
         (ComplexScalar<T> ? tuning_table<T>().lu_unblocked : kLargestLuInVectors);
}

/// A real factor's rows or columns, padded to whole vectors. OpenBLAS takes so little longer than a call's
/// own checks at these sizes that the two together would lose to it.
template <class R, Index kPadded>
struct alignas(64) Lines : std::array<std::array<R, kPadded>, kPadded> {
  /// The sum of the first k lines, each times entry k of the other's. Entries before k may be left out.
  template <Index kFrom = 0>
  [[nodiscard]] std::array<R, kPadded> weighted_by(const Lines& other, Index k) const {
    constexpr Index kLanes = 64 / sizeof(R);
    if constexpr (kFrom + kLanes < kPadded) {
      if (k >= kFrom + kLanes) return weighted_by<kFrom + kLanes>(other, k);
    }
    alignas(64) std::array<R, kPadded> sum{};
    for (Index j = 0; j < k; ++j) {
      const R factor = other[j][k];
      for (Index i = kFrom; i < kPadded; ++i) sum[i] += (*this)[j][i] * factor;
    }
    return sum;
  }
};

/// Crout's order: a column of L, then a row of U. `swaps` may be null.
template <Index kPadded, class R>
GABBRO_VECTORISED Index lu_in_vectors(MatrixView<R> A, int* swaps) {
  Lines<R, kPadded> columns;
  Lines<R, kPadded> rows;
  Index info = 0;
  for (Index k = 0; k < std::min(A.rows(), A.cols()); ++k) {
    const std::array<R, kPadded> down = columns.weighted_by(rows, k);
    R* const column = &A(0, k);
    unsigned long long largest = 0;
    for (Index i = k; i < A.rows(); ++i) largest = std::max(largest, device::size_bits(column[i] -= down[i]));
    if (swaps != nullptr) {
      Index chosen = k;
      while (device::size_bits(column[chosen]) != largest) ++chosen;
      swaps[k] = narrow(chosen + 1);
      for (Index j = 0; j < A.cols(); ++j) std::swap(A(k, j), A(chosen, j));
      for (Index j = 0; j < k; ++j) std::swap(columns[j][k], columns[j][chosen]);
    }
    if (A(k, k) != 0) {
      divide(A({k + 1, A.rows()}, {k, k + 1}), A(k, k));
    } else if (info == 0) {
      info = k + 1;
    }
    const std::array<R, kPadded> across = rows.weighted_by(columns, k);
    columns[k] = rows[k] = {};
    for (Index i = k + 1; i < A.rows(); ++i) columns[k][i] = column[i];
    for (Index j = k + 1; j < A.cols(); ++j) rows[k][j] = A(k, j) -= across[j];
  }
  return info;
}

template <Index kPadded, class R>
GABBRO_VECTORISED Index cholesky_in_vectors(MatrixView<R> L) {
  Lines<R, kPadded> columns;
  for (Index k = 0; k < L.cols(); ++k) {
    const std::array<R, kPadded> sum = columns.weighted_by(columns, k);
    const R pivot = L(k, k) - sum[k];
    if (!(pivot > 0)) return k + 1;
    const R root = L(k, k) = std::sqrt(pivot);
    const R scale = 1 / root;
    columns[k] = {};
    for (Index i = k + 1; i < L.rows(); ++i) columns[k][i] = L(i, k) = (L(i, k) - sum[i]) * scale;
  }
  return 0;
}

/// For a matrix that suits_loops.
template <Scalar T>
Index lu_in_loops(MatrixView<T> A, std::span<int> pivots) {
  int* const swaps = pivots.empty() ? nullptr : pivots.data();
  if constexpr (!ComplexScalar<T>) {
    if (const Index size = std::max(A.rows(), A.cols()); size > tuning_table<T>().lu_unblocked)
      return size <= 32 ? lu_in_vectors<32>(A, swaps) : lu_in_vectors<kLargestLuInVectors>(A, swaps);
  }
  return device::getrf(device::Thread{}, solver_view<T>(A), swaps);
}

/// False, with A as it was, if OpenBLAS was not right.
template <Scalar T>
bool try_openblas_lu(MatrixView<T> A, std::span<magma_int_t> pivots) {
  const ScratchMatrix<T> original(A);
  if (openblas_is_right(A, pivots)) return true;
  copy_matrix<T>(original.view(), A);
  return false;
}

/// Ours must be started, and share out blocks of columns. So a slender matrix is left to OpenBLAS's, unless
/// it is tall and its copy would be large.
template <Scalar T>
bool repays_own_threads(MatrixView<T> A) {
  constexpr Index kMostCopiedBytes = 32 << 20;
  return std::min(A.rows(), A.cols()) >= tuning_table<T>().lu_own_threads_from ||
         (A.rows() > A.cols() && A.rows() * A.cols() * Index{sizeof(T)} > kMostCopiedBytes);
}

}  // namespace

template <Scalar T>
Index factor_whole_lu(MatrixView<T> A, std::span<magma_int_t> pivots) {
  if (suits_loops(A))
    return fill_pivots_as<int>(pivots, [&](std::span<int> swaps) { return lu_in_loops(A, swaps); });
  if (pivots.empty()) {
    const SerialIfSmall serial(A.rows(), A.cols(), 1);
    return factor_lu(A, {});
  }
  return !repays_own_threads(A) && try_openblas_lu(A, pivots) ? 0 : factor_lu_on_threads(A, pivots);
}

template <Scalar T>
Index factor_whole_cholesky(Triangle triangle, MatrixView<T> A) {
  const bool is_lower = triangle == Triangle::kLower;
  if (A.rows() <= tuning_table<T>().cholesky_unblocked) {
    return is_lower ? device::potrf(device::Thread{}, device::lower(solver_view<T>(A)))
                    : device::potrf(device::Thread{}, device::upper(solver_view<T>(A)));
  }
  if constexpr (!ComplexScalar<T>) {
    const MatrixView<T> L = is_lower ? A : transposed(A);
    if (A.rows() <= 16) return cholesky_in_vectors<16>(L);
    if (A.rows() <= 32) return cholesky_in_vectors<32>(L);
    if (A.rows() <= 48) return cholesky_in_vectors<48>(L);
    if (A.rows() <= 64) return cholesky_in_vectors<64>(L);
  }
  const SerialIfSmall serial(A.rows(), A.cols(), A.cols());
  const Index info = openblas_potrf(triangle, A);
  // OpenBLAS takes a NaN for positive.
  for (Index k = 0; k < (info == 0 ? A.rows() : info); ++k) {
    if (std::isnan(std::real(A(k, k)))) return k + 1;
  }
  return info;
}

template <Scalar T>
bool factor_copy(std::optional<Triangle> triangle, MatrixView<T> A, std::span<magma_int_t> pivots) {
  if (triangle) return factor_whole_cholesky(*triangle, A) == 0;
  const Range steps{0, std::ssize(pivots)};
  if (!suits_loops(A) && !repays_own_threads(A)) return openblas_is_right(A, pivots);
  return factor_whole_lu(A, pivots) == 0 && reciprocals_are_safe(upper(A(steps, steps)));
}

#define GABBRO_INSTANTIATE(T)                                                                   \
  template Index factor_whole_lu<T>(MatrixView<T>, std::span<magma_int_t>);                     \
  template bool factor_copy<T>(std::optional<Triangle>, MatrixView<T>, std::span<magma_int_t>); \
  template Index factor_whole_cholesky<T>(Triangle, MatrixView<T>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cpu
