#include "magmablas/host/least_norm.hpp"

#include <lapacke.h>

#include <cmath>
#include <new>
#include <vector>

#include "core/error.hpp"
#include "magmablas/host/openblas_turn.hpp"

namespace gabbro::cpu {

template <Scalar T>
std::optional<int> solve_for_least_norm(ConstView<T> A, MatrixView<T> B, double cutoff) {
  using Wide = std::conditional_t<ComplexScalar<T>, std::complex<double>, double>;
  using Lapacks = std::conditional_t<ComplexScalar<T>, lapack_complex_double, double>;
  bool finite = true;
  const auto widened = [&](ConstView<T> matrix) {
    std::vector<Wide> wide;
    wide.reserve(static_cast<std::size_t>(matrix.rows() * matrix.cols()));
    for (Index j = 0; j < matrix.cols(); ++j)
      wide.insert(wide.end(), &matrix(0, j), &matrix(0, j) + matrix.rows());
    for (const Wide x : wide) finite = finite && std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
    return wide;
  };
  std::vector<Wide> a = widened(A);
  std::vector<Wide> b = widened(B);
  if (!finite) return std::nullopt;

  std::vector<double> singular_values(static_cast<std::size_t>(std::min(A.rows(), A.cols())));
  lapack_int rank = 0;
  const auto turn = openblas_turn();
  const lapack_int info = by_precision<T>(LAPACKE_dgelsd, LAPACKE_dgelsd, LAPACKE_zgelsd, LAPACKE_zgelsd)(
      LAPACK_COL_MAJOR, narrow(A.rows()), narrow(A.cols()), narrow(B.cols()),
      reinterpret_cast<Lapacks*>(a.data()), narrow(A.rows()), reinterpret_cast<Lapacks*>(b.data()),
      narrow(B.rows()), singular_values.data(), cutoff, &rank);
  if (info == LAPACK_WORK_MEMORY_ERROR) throw std::bad_alloc();
  if (info != 0) return std::nullopt;

  const ConstView<Wide> solution(b.data(), B.rows(), B.cols(), B.rows());
  for (Index j = 0; j < B.cols(); ++j) {
    for (Index i = 0; i < B.rows(); ++i) B(i, j) = static_cast<T>(solution(i, j));
  }
  return rank;
}

#define GABBRO_INSTANTIATE(T) \
  template std::optional<int> solve_for_least_norm<T>(ConstView<T>, MatrixView<T>, double);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cpu
