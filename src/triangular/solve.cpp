#include "triangular/solve.hpp"

#include "core/tuning.hpp"
#include "magmablas/operations.hpp"

namespace gabbro {

template <Scalar T>
void solve_triangular(Queue& queue, TriangularView<T> A, MatrixView<T> B) {
  const Tuning tuned = tuning<T>();
  if (A.order() <= tuned.solve_leaf || B.cols() <= tuned.solve_few_columns) {
    operations<T>().substitute(queue, A, B);
    return;
  }
  auto [first, second] = B.all_rows().halve(tuned.solve_leaf);
  if (A.triangle == Triangle::kUpper) std::swap(first, second);
  solve_triangular(queue, A.diagonal_block(first), B.rows(first));
  operations<T>().subtract_product(queue, A.matrix(second, first), B.rows(first), B.rows(second));
  solve_triangular(queue, A.diagonal_block(second), B.rows(second));
}

#define GABBRO_INSTANTIATE(T) template void solve_triangular<T>(Queue&, TriangularView<T>, MatrixView<T>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
