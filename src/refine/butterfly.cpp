#include "refine/butterfly.hpp"

#include <array>
#include <vector>

#include "lu/factor.hpp"
#include "lu/solve.hpp"
#include "refine/device_copy.hpp"
#include "refine/refiner.hpp"

namespace gabbro {
namespace {

constexpr std::uint32_t kRowSeed = 1;
constexpr std::uint32_t kColumnSeed = 4;

/// Multiplies from the left by an orthogonal butterfly of depth two, or by its inverse.
template <Scalar T>
void mix_rows(Queue& queue, MatrixView<T> A, std::uint32_t seed, bool inverse = false) {
  const auto [upper_half, lower_half] = A.all_rows().halve(1);
  std::array levels{steps::Butterfly{A, seed, inverse},
                    steps::Butterfly{A.rows(upper_half), seed + 1, inverse},
                    steps::Butterfly{A.rows(lower_half), seed + 2, inverse}};
  if (inverse) std::reverse(levels.begin(), levels.end());
  for (const steps::Butterfly& level : levels) refinement_operations<T>().run(queue, level, A.cols());
}

}  // namespace

template <Scalar T>
std::pair<FactorResult, MatrixView<T>> solve_with_butterflies(Context& context, const LinearSystem<T>& system,
                                                              bool refine) {
  Queue& queue = context.critical();
  const MatrixView<T> X = context.matrix<T>(Memory::kDevice, system.order(), system.B.cols());
  const MatrixView<T> work = context.matrix<T>(Memory::kDevice, system.order(), system.B.cols());
  const MatrixView<T> factors = device_copy<T>(context, system.A);
  mix_rows(queue, factors, kRowSeed);
  mix_rows(queue, transposed(factors), kColumnSeed);

  // U * A * V^T is factored, so inverse(A) = V^T * inverse(that) * U.
  const auto approximate = [&](ConstView<T> B, MatrixView<T> Z, steps::Write write) {
    const MatrixView<T> Y = work.cols(B.all_cols());
    queue.copy<T>(B, Y);
    mix_rows(queue, Y, kRowSeed);
    LuSolver<T>(context, {}, Y).solve(Transposition::kNone, factors);
    mix_rows(queue, Y, kColumnSeed, /*inverse=*/true);
    refinement_operations<T>().run(queue, steps::Restore{Y, Z, write}, Y.cols());
  };
  if (const FactorResult result = factor_lu(context, factors, {}, {}); result.info == 0) {
    if (!refine) approximate(system.B, X, steps::Write::kReplace);
    if (!refine || Refiner<T>(context, system.matrix(), {}, X.cols(), {})
                       .solve(approximate, approximate, system.B, X)
                       .converged)
      return {result, X};
  }
  queue.copy<T>(system.A, factors);
  std::vector<magma_int_t> pivots(system.order());
  return {solve_directly(context, system, factors, pivots, X), X};
}

#define GABBRO_INSTANTIATE(T)                                                         \
  template std::pair<FactorResult, MatrixView<T>> solve_with_butterflies<T>(Context&, \
                                                                            const LinearSystem<T>&, bool);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
