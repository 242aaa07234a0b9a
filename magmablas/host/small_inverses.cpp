#include "magmablas/host/small_inverses.hpp"

#include <array>
#include <vector>

#include "magmablas/host/openblas_factorizations.hpp"
#include "magmablas/host/scratch_matrix.hpp"
#include "magmablas/host/vectorised.hpp"

namespace gabbro::cpu {
namespace {

/// OpenBLAS shares out even these routines' smallest blocks.
constexpr Index kThreadedInverseEntries = 0;

/// Solves X * A = I as LAPACK does, with each of A's triangles in turn, and then swaps X's columns. A column
/// is a few whole vectors, where OpenBLAS would make a call for each. X replaces A, within the triangle if
/// there is only one. False, with A as it was, if X is not finite: the zeros would have turned more entries
/// into NaN than LAPACK does.
template <Index kPadded, class R>
GABBRO_VECTORISED bool invert_in_vectors(MatrixView<R> A, std::initializer_list<TriangularView<R>> triangles,
                                         std::span<const magma_int_t> pivots) {
  using Column = std::array<R, kPadded>;
  const Index n = A.rows();
  alignas(64) std::array<Column, kPadded> X;
  Column faults{};
  for (Index k = 0; k < n; ++k) (X[k] = {})[k] = 1;
  for (const auto& [matrix, triangle, diagonal] : triangles) {
    for (Index step = 0; step < n; ++step) {
      const Index k = triangle == Triangle::kUpper ? step : n - 1 - step;
      const Range solved = triangle == Triangle::kUpper ? Range{0, k} : Range{k + 1, n};
      Column column = X[k];
      for (Index j = solved.begin; j < solved.end; ++j) {
        const R factor = matrix.data()[j + k * matrix.ld()];
        for (Index i = 0; i < kPadded; ++i) column[i] -= factor * X[j][i];
      }
      const R scale = diagonal == Diagonal::kUnit ? 1 : 1 / matrix(k, k);
      for (Index i = 0; i < kPadded; ++i) faults[i] += 0 * (X[k][i] = column[i] * scale);
    }
  }
  if (faults != Column{}) return false;
  for (Index k = std::ssize(pivots) - 1; k >= 0; --k) std::swap(X[k], X[pivots[k] - 1]);
  const TriangularView<R>& first = *triangles.begin();
  const Index unit = first.diagonal == Diagonal::kUnit ? 1 : 0;
  for (Index j = 0; j < n; ++j) {
    const Range part = first.triangle == Triangle::kLower ? Range{j + unit, n} : Range{0, j + 1 - unit};
    const Range rows = triangles.size() == 1 ? part : A.all_rows();
    for (Index i = rows.begin; i < rows.end; ++i) A.data()[i + j * A.ld()] = X[j][i];
  }
  return true;
}

/// Also false if A is complex or too large.
template <Scalar T>
bool try_in_vectors(MatrixView<T> A, std::initializer_list<TriangularView<T>> triangles,
                    std::span<const magma_int_t> pivots = {}) {
  if constexpr (!ComplexScalar<T>) {
    if (A.rows() <= 16) return invert_in_vectors<16>(A, triangles, pivots);
    if (A.rows() <= 48) return invert_in_vectors<48>(A, triangles, pivots);
  }
  return false;
}

}  // namespace

template <Scalar T>
void SmallInverses<T>::trtri(Triangle triangle, Diagonal diagonal, MatrixView<T> A) {
  if (try_in_vectors<T>(A, {{A, triangle, diagonal}})) return;
  const lapack_int n = narrow(A.rows()), ld = narrow(A.ld());
  const SerialIfSmall serial(n, n, n, kThreadedInverseEntries);
  GABBRO_CALL_OPENBLAS(trtri, letter(triangle), diagonal == Diagonal::kUnit ? "U" : "N", &n, A.data(), &ld);
}

template <Scalar T>
void SmallInverses<T>::lauum(Triangle triangle, MatrixView<T> A) {
  const lapack_int n = narrow(A.rows()), ld = narrow(A.ld());
  const SerialIfSmall serial(n, n, n, kThreadedInverseEntries);
  GABBRO_CALL_OPENBLAS(lauum, letter(triangle), &n, A.data(), &ld);
}

template <Scalar T>
void SmallInverses<T>::getri(MatrixView<T> A, std::span<const magma_int_t> pivots) {
  if (try_in_vectors<T>(A, {upper(A), lower(A, Diagonal::kUnit)}, pivots)) return;
  constexpr Index kBlock = 64;
  const ScratchMatrix<T> work(A.rows(), std::min(kBlock, A.rows()));
  const std::vector<lapack_int> swaps(pivots.begin(), pivots.end());
  const lapack_int n = narrow(A.rows()), ld = narrow(A.ld()), lwork = narrow(n * work.view().cols());
  const SerialIfSmall serial(n, n, n, kThreadedInverseEntries);
  GABBRO_CALL_OPENBLAS(getri, &n, A.data(), &ld, swaps.data(), work.view().data(), &lwork);
}

#define GABBRO_INSTANTIATE(T) template struct SmallInverses<T>;
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cpu
