#include "refine/linear_system.hpp"

#include "cholesky/factor.hpp"
#include "cholesky/solve.hpp"
#include "lu/factor.hpp"
#include "lu/solve.hpp"
#include "refine/residuals.hpp"

namespace gabbro {

template <Scalar T>
std::pair<FactorResult, MatrixView<T>> solve_directly(Context& context, const LinearSystem<T>& system,
                                                      MatrixView<T> factors, std::span<int> pivots) {
  const MatrixView<T> X = device_copy(context, system.B);
  if (system.triangle) {
    const FactorResult result = factor_cholesky(context, *system.triangle, factors, {});
    if (result.info == 0) solve_cholesky<T>(context.critical(), *system.triangle, factors, X);
    return {result, X};
  }
  LuSolver<T> solver(context, pivots, X);
  const FactorResult result = factor_lu(context, factors, pivots, {});
  if (result.info == 0) solver.solve(system.op, factors);
  return {result, X};
}

template <Scalar T>
double backward_error(Context& context, const LinearSystem<T>& system, ConstView<T> X) {
  return Residuals<T>(context, system.matrix(), X.cols()).measure(X, system.B);
}

#define GABBRO_INSTANTIATE(T)                                                                         \
  template std::pair<FactorResult, MatrixView<T>> solve_directly<T>(Context&, const LinearSystem<T>&, \
                                                                    MatrixView<T>, std::span<int>);   \
  template double backward_error<T>(Context&, const LinearSystem<T>&, ConstView<T>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
