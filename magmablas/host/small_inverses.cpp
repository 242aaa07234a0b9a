#include "magmablas/host/small_inverses.hpp"

#include <vector>

#include "magmablas/host/openblas_factorizations.hpp"
#include "magmablas/host/scratch_matrix.hpp"

namespace gabbro::cpu {
namespace {

/// OpenBLAS shares out even these routines' smallest blocks.
constexpr Index kThreadedEntries = 0;

}  // namespace

template <Scalar T>
void SmallInverses<T>::trtri(Triangle triangle, Diagonal diagonal, MatrixView<T> A) {
  const lapack_int n = narrow(A.rows()), ld = narrow(A.ld());
  const SerialIfSmall serial(n, n, n, kThreadedEntries);
  GABBRO_CALL_OPENBLAS(trtri, letter(triangle), diagonal == Diagonal::kUnit ? "U" : "N", &n, A.data(), &ld);
}

template <Scalar T>
void SmallInverses<T>::lauum(Triangle triangle, MatrixView<T> A) {
  const lapack_int n = narrow(A.rows()), ld = narrow(A.ld());
  const SerialIfSmall serial(n, n, n, kThreadedEntries);
  GABBRO_CALL_OPENBLAS(lauum, letter(triangle), &n, A.data(), &ld);
}

template <Scalar T>
void SmallInverses<T>::getri(MatrixView<T> A, std::span<const magma_int_t> pivots) {
  constexpr Index kBlock = 64;
  const ScratchMatrix<T> work(A.rows(), std::min(kBlock, A.rows()));
  const std::vector<lapack_int> swaps(pivots.begin(), pivots.end());
  const lapack_int n = narrow(A.rows()), ld = narrow(A.ld()), lwork = narrow(n * work.view().cols());
  const SerialIfSmall serial(n, n, n, kThreadedEntries);
  GABBRO_CALL_OPENBLAS(getri, &n, A.data(), &ld, swaps.data(), work.view().data(), &lwork);
}

#define GABBRO_INSTANTIATE(T) template struct SmallInverses<T>;
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cpu
