#include "magmablas/host/lu_panel.hpp"

#include <cmath>

#include "magmablas/host/blas.hpp"

namespace gabbro::cpu {

int panel_threads() { return 1; }

template <Scalar T>
Index factor_lu_panel(MatrixView<T> A, int* pivots, Index offset) {
  const auto size = [](T x) { return std::abs(std::real(x)) + std::abs(std::imag(x)); };
  Index info = 0;
  for (Index k = 0; k < A.cols(); ++k) {
    const Range step{k, k + 1}, below{k + 1, A.rows()}, right{k + 1, A.cols()};
    if (pivots != nullptr) {
      Index best = k;
      for (Index i = k + 1; i < A.rows(); ++i) best = size(A(i, k)) > size(A(best, k)) ? i : best;
      for (Index j = 0; j < A.cols(); ++j) std::swap(A(k, j), A(best, j));
      pivots[k] = static_cast<int>(offset + best);
    }
    if (A(k, k) != T{0}) {
      for (Index i = k + 1; i < A.rows(); ++i) A(i, k) /= A(k, k);
    } else if (info == 0) {
      info = k + 1;
    }
    subtract_product<T>(A(below, step), A(step, right), A(below, right));
  }
  return info;
}

#define GABBRO_INSTANTIATE(T) template Index factor_lu_panel<T>(MatrixView<T>, int*, Index);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cpu
