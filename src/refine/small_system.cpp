#include "refine/small_system.hpp"

#include "core/progress_callback.hpp"
#include "core/tuning.hpp"
#include "magmablas/small_refinement.hpp"

namespace gabbro {

template <Scalar T>
std::optional<MixedResult> refine_small_system(Context& context, const LinearSystem<T>& system,
                                               const MixedPlan& plan, MatrixView<T> X,
                                               std::span<magma_int_t> pivots, Single<T>* room) {
  const Index n = system.order();
  const bool fits = !X.empty() && X.cols() <= kSmallRefinementColumns &&
                    n <= std::min<Index>(tuning<T>().refine_one_launch_order, kSmallRefinementOrder);
  // Only the expert calls name an update, and they must do as they are told.
  const bool is_allowed = plan.math.value_or(UpdateMath::kDefault) == UpdateMath::kDefault &&
                          plan.iteration.iteration != Iteration::kGmres;
  if (!fits || !is_allowed) return std::nullopt;

  const double tolerance = stopping_tolerance<T>(n);
  auto* const outcome = context.array<SmallRefinementOutcome>(Memory::kPinned, 1);
  Queue& queue = context.critical();
  {
    const Span span(queue, "refinement");
    refine_in_one_launch<T>(queue, {system.A, system.triangle, system.op, system.B, X, room, tolerance,
                                    narrow(plan.iteration.step_limit), outcome});
  }
  queue.sync();
  if (!(outcome->error <= tolerance)) return std::nullopt;
  std::copy_n(outcome->pivots, pivots.size(), pivots.begin());
  ProgressReport(n, n)(0, n, n);
  return MixedResult{.factorization = {.device_panels = 1},
                     .refinement = {true, outcome->steps, outcome->error}};
}

#define GABBRO_INSTANTIATE(T)                                                                  \
  template std::optional<MixedResult> refine_small_system<T>(Context&, const LinearSystem<T>&, \
                                                             const MixedPlan&, MatrixView<T>,  \
                                                             std::span<magma_int_t>, Single<T>*);
GABBRO_INSTANTIATE(double)
GABBRO_INSTANTIATE(std::complex<double>)

}  // namespace gabbro
