#include "magmablas/host/small_factorizations.hpp"

#include <array>
#include <cmath>

#include "core/error.hpp"
#include "core/tuning.hpp"
#include "gabbro/device/cholesky.h"
#include "gabbro/device/lu.h"
#include "magmablas/host/blas.hpp"
#include "magmablas/host/lu_panel.hpp"
#include "magmablas/host/openblas_factorizations.hpp"
#include "magmablas/host/pivots_as.hpp"
#include "magmablas/host/scratch_matrix.hpp"
#include "magmablas/host/vectorised.hpp"

namespace gabbro::cpu {
namespace {

template <Scalar T>
auto for_loops(MatrixView<T> A) {
  return device::column_major(A.data(), narrow(A.rows()), narrow(A.cols()), narrow(A.ld()));
}

/// OpenBLAS is the fastest, and is wrong only if a pivot or its reciprocal is not a normal number. Then this
/// returns false.
template <Scalar T>
bool openblas_is_right(MatrixView<T> A, std::span<magma_int_t> pivots) {
  const Range steps{0, std::ssize(pivots)};
  const SerialIfSmall serial(A.rows(), A.cols(), steps.size());
  fill_pivots_as<lapack_int>(pivots, [&](std::span<lapack_int> swaps) { return openblas_getrf(A, swaps); });
  return reciprocals_are_safe(upper(A(steps, steps)));
}

template <Scalar T>
bool suits_loops(MatrixView<T> A) {
  return std::max(A.rows(), A.cols()) <= tuning_table<T>().lu_unblocked;
}

/// Cholesky of a real lower triangle, in columns that are padded to whole vectors. OpenBLAS takes so little
/// longer than a call's own checks here that the two together would lose to it.
template <Index kPadded, class R>
GABBRO_VECTORISED Index factor_in_vectors(MatrixView<R> L) {
  constexpr Index kLanes = 64 / sizeof(R);
  alignas(64) std::array<std::array<R, kPadded>, kPadded> columns;
  for (Index k = 0; k < L.cols(); ++k) {
    alignas(64) std::array<R, kPadded> sum{};
    for (Index j = 0; j < k; ++j) {
      const R factor = columns[j][k];
      // Whole vectors, unrolled, so that the sums stay in registers.
#pragma GCC unroll 8
      for (Index first = 0; first < kPadded; first += kLanes) {
#pragma GCC unroll 1  // Unrolled, the loop is no longer recognised as a vector product.
        for (Index lane = 0; lane < kLanes; ++lane) sum[first + lane] += columns[j][first + lane] * factor;
      }
    }
    const R pivot = L(k, k) - sum[k];
    if (!(pivot > 0)) return k + 1;
    const R root = L(k, k) = std::sqrt(pivot);
    const R scale = 1 / root;
    columns[k] = {};
    for (Index i = k + 1; i < L.rows(); ++i) columns[k][i] = L(i, k) = (L(i, k) - sum[i]) * scale;
  }
  return 0;
}

template <Scalar T>
Index factor_lu_by_size(MatrixView<T> A, std::span<int> pivots) {
  int* const swaps = pivots.empty() ? nullptr : pivots.data();
  if (suits_loops(A)) return device::getrf(device::Thread{}, for_loops(A), swaps);
  const SerialIfSmall serial(A.rows(), A.cols(), 1);
  return factor_lu(A, pivots);
}

}  // namespace

template <Scalar T>
bool try_openblas_lu(MatrixView<T> A, std::span<magma_int_t> pivots) {
  const ScratchMatrix<T> original(A);
  if (openblas_is_right(A, pivots)) return true;
  copy_matrix<T>(original.view(), A);
  return false;
}

template <Scalar T>
Index factor_small_lu(MatrixView<T> A, std::span<magma_int_t> pivots) {
  if (!pivots.empty() && !suits_loops(A) && try_openblas_lu(A, pivots)) return 0;
  return fill_pivots_as<int>(pivots, [&](std::span<int> swaps) { return factor_lu_by_size(A, swaps); });
}

template <Scalar T>
Index factor_small_cholesky(Triangle triangle, MatrixView<T> A) {
  const bool is_lower = triangle == Triangle::kLower;
  if (A.rows() <= tuning_table<T>().cholesky_unblocked) {
    return is_lower ? device::potrf(device::Thread{}, device::lower(for_loops(A)))
                    : device::potrf(device::Thread{}, device::upper(for_loops(A)));
  }
  if constexpr (!ComplexScalar<T>) {
    const MatrixView<T> L = is_lower ? A : transposed(A);
    if (A.rows() <= 16) return factor_in_vectors<16>(L);
    if (A.rows() <= 32) return factor_in_vectors<32>(L);
    if (A.rows() <= 48) return factor_in_vectors<48>(L);
    if (A.rows() <= 64) return factor_in_vectors<64>(L);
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
  if (triangle) return factor_small_cholesky(*triangle, A) == 0;
  if (!suits_loops(A)) return openblas_is_right(A, pivots);
  const Range steps{0, std::ssize(pivots)};
  return factor_small_lu(A, pivots) == 0 && reciprocals_are_safe(upper(A(steps, steps)));
}

#define GABBRO_INSTANTIATE(T)                                                                   \
  template Index factor_small_lu<T>(MatrixView<T>, std::span<magma_int_t>);                     \
  template bool try_openblas_lu<T>(MatrixView<T>, std::span<magma_int_t>);                      \
  template bool factor_copy<T>(std::optional<Triangle>, MatrixView<T>, std::span<magma_int_t>); \
  template Index factor_small_cholesky<T>(Triangle, MatrixView<T>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cpu
