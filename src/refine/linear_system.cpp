#include "refine/linear_system.hpp"

#include "cholesky/factor.hpp"
#include "cholesky/solve.hpp"
#include "lu/factor.hpp"
#include "lu/solve.hpp"
#include "magmablas/operations.hpp"
#include "refine/device_copy.hpp"
#include "refine/residuals.hpp"

namespace gabbro {

namespace {

/// The solve does not wait to hear of the factorisation, which makes up for the copies in a small system.
/// `sides` is a copy of B.
template <Scalar T>
FactorResult solve_by_cholesky(Context& context, Triangle triangle, MatrixView<T> factors,
                               MatrixView<T> sides, MatrixView<T> X) {
  return factor_cholesky(context, triangle, factors, {}, [&](const int* info) {
    solve_cholesky<T>(context.critical(), triangle, factors, sides);
    operations<T>().copy(context.critical(), sides, X, info);
  });
}

}  // namespace

template <Scalar T>
std::pair<FactorResult, MatrixView<T>> solve_in_copy(Context& context, const LinearSystem<T>& system,
                                                     std::span<magma_int_t> pivots, MatrixView<T> X) {
  // Up to here a launch takes longer than the copy does.
  constexpr Index kTiny = 128;
  const Index n = system.order();
  if (!system.triangle || n > kTiny || !backend().is_device_memory(system.A.data())) {
    const MatrixView<T> factors = device_copy<T>(context, system.A, system.triangle);
    return {solve_directly(context, system, factors, pivots, X), factors};
  }
  const MatrixView<T> both = context.matrix<T>(Memory::kDevice, n, n + X.cols());
  const auto [square, sides] = both.all_cols().split_after(n);
  refinement_operations<T>().run(context.critical(),
                                 steps::CopySystem{system.A, both, system.B, both.cols(sides)}, both.cols());
  return {solve_by_cholesky(context, *system.triangle, both.cols(square), both.cols(sides), X),
          both.cols(square)};
}

template <Scalar T>
FactorResult solve_directly(Context& context, const LinearSystem<T>& system, MatrixView<T> factors,
                            std::span<magma_int_t> pivots, MatrixView<T> X) {
  if (system.triangle)
    return solve_by_cholesky(context, *system.triangle, factors, device_copy<T>(context, system.B), X);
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
  template FactorResult solve_directly<T>(Context&, const LinearSystem<T>&, MatrixView<T>,                 \
                                          std::span<magma_int_t>, MatrixView<T>);                          \
  template std::pair<FactorResult, MatrixView<T>> solve_in_copy<T>(Context&, const LinearSystem<T>&,       \
                                                                   std::span<magma_int_t>, MatrixView<T>); \
  template double backward_error<T>(Context&, const LinearSystem<T>&, ConstView<T>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
