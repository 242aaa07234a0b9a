#include "magmablas/host/cholesky_panel.hpp"

#include <cmath>

#include "magmablas/host/blas.hpp"

namespace gabbro::cpu {

template <Scalar T>
Index factor_cholesky(MatrixView<T> A) {
  if (A.rows() == 1) {
    const Real<T> pivot = std::real(A(0, 0));
    A(0, 0) = pivot > 0 ? std::sqrt(pivot) : pivot;
    return pivot > 0 ? 0 : 1;
  }
  const auto [first, second] = A.all_rows().halve(1);
  if (const Index info = factor_cholesky(A(first, first)); info != 0) return info;
  substitute(conjugated(lower(A(first, first))), transposed(A(second, first)));
  subtract_hermitian_product<T>(A(second, first), A(second, second));
  const Index info = factor_cholesky(A(second, second));
  return info == 0 ? 0 : second.begin + info;
}

#define GABBRO_INSTANTIATE(T) template Index factor_cholesky<T>(MatrixView<T>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cpu
