#include "refine/linear_system.hpp"

#include "cholesky/factor.hpp"
#include "cholesky/solve.hpp"
#include "lu/factor.hpp"
#include "lu/solve.hpp"
#include "refine/residuals.hpp"

namespace gabbro {

template <Scalar T>
FactorResult solve_directly(Context& context, const LinearSystem<T>& system, MatrixView<T> factors,
                            std::span<int> pivots, MatrixView<T> X) {
  LuSolver<T> solver(context, system.triangle ? std::span<int>() : pivots, X);
  const FactorResult result = system.triangle ? factor_cholesky(context, *system.triangle, factors, {})
                                              : factor_lu(context, factors, pivots, {});
  if (result.info != 0) return result;
  if (X.data() != system.B.data()) context.critical().copy<T>(system.B, X);
  if (system.triangle) {
    solve_cholesky<T>(context.critical(), *system.triangle, factors, X);
  } else {
    solver.solve(system.op, factors);
  }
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
