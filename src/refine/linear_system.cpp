#include "refine/linear_system.hpp"

#include "cholesky/factor.hpp"
#include "cholesky/solve.hpp"
#include "lu/factor.hpp"
#include "lu/solve.hpp"
#include "magmablas/operations.hpp"
#include "refine/residuals.hpp"

namespace gabbro {

template <Scalar T>
FactorResult solve_directly(Context& context, const LinearSystem<T>& system, MatrixView<T> factors,
                            std::span<int> pivots, MatrixView<T> X) {
  if (system.triangle) {
    // The solve does not wait to hear of the factorisation, which makes up for the copies in a small system.
    Queue& queue = context.critical();
    const MatrixView<T> solution = context.matrix<T>(Memory::kDevice, X.rows(), X.cols());
    return factor_cholesky(context, *system.triangle, factors, {}, [&](const int* info) {
      operations<T>().copy(queue, system.B, solution, nullptr);
      solve_cholesky<T>(queue, *system.triangle, factors, solution);
      operations<T>().copy(queue, solution, X, info);
    });
  }
  LuSolver<T> solver(context, pivots, X);
  const FactorResult result = factor_lu(context, factors, pivots, {});
  if (result.info == 0) solver.solve(system.op, factors, system.B);
  return result;
}

template <Scalar T>
double backward_error(Context& context, const LinearSystem<T>& system, ConstView<T> X) {
  return Residuals<T>(context, system.matrix(), X.cols()).measure(X, system.B);
}

#define GABBRO_INSTANTIATE(T)                                                                              \
  template FactorResult solve_directly<T>(Context&, const LinearSystem<T>&, MatrixView<T>, std::span<int>, \
                                          MatrixView<T>);                                                  \
  template double backward_error<T>(Context&, const LinearSystem<T>&, ConstView<T>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
