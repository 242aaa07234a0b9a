#include "refine/refiner.hpp"

#include "refine/progress.hpp"

namespace gabbro {
namespace {

constexpr Index kLongestCycle = 50;
constexpr double kInnerReduction = 1e-4;
/// Classical steps go on while each shrinks the error this much, or the next should be the last: GMRES costs
/// one more pass over A.
constexpr double kGoodRate = 0.02;
/// GMRES aims this far below the tolerance, since its norm is not the stopping rule's.
constexpr double kGmresMargin = 0.5;

}  // namespace

template <Scalar T>
Refiner<T>::Refiner(Context& context, const LinearOperator<T>& A, steps::Scales weights, Index columns,
                    const IterationOptions& options)
    : options_(options), residuals_(context, A, std::min(columns, kRefinedTogether)) {
  const Index n = A.order;
  const Index width = std::min(columns, kRefinedTogether);
  const Index cycle = std::min(n, kLongestCycle);
  if (options.iteration != Iteration::kClassical)
    outer_.emplace(context, residuals_, weights, n, width, std::min(cycle, options.step_limit));
  if (options.inner_gmres) inner_.emplace(context, residuals_, weights, n, width, cycle);
}

template <Scalar T>
Refinement Refiner<T>::solve(const Correction<T>& approximate, const Correction<T>& for_gmres, ConstView<T> B,
                             MatrixView<T> X) {
  Index solves = 0;
  const auto counted = [&solves](const Correction<T>& correction) -> Correction<T> {
    return [&solves, &correction](ConstView<T> R, MatrixView<T> Z, steps::Write write) {
      ++solves;
      correction(R, Z, write);
    };
  };
  const Correction<T> improved = [&](ConstView<T> R, MatrixView<T> Z, steps::Write write) {
    const std::vector<double> reductions(kRefinedTogether, kInnerReduction);
    inner_->solve(counted(for_gmres), R, Z, write, reductions, [](double) { return true; });
  };

  Refinement result;
  for (Range open = B.all_cols(); !open.empty() && result.converged;) {
    const auto [group, rest] = open.split_after(kRefinedTogether);
    solves = 0;
    approximate(B.cols(group), X.cols(group), steps::Write::kReplace);
    const double error = iterate(inner_ ? improved : counted(approximate),
                                 inner_ ? improved : counted(for_gmres), B.cols(group), X.cols(group));
    result = {error <= residuals_.tolerance(), std::max(result.steps, solves),
              steps::larger(result.error, error)};
    open = rest;
  }
  return result;
}

template <Scalar T>
double Refiner<T>::iterate(const Correction<T>& correct, const Correction<T>& precondition, ConstView<T> B,
                           MatrixView<T> X) {
  const double tolerance = residuals_.tolerance();
  double error = residuals_.measure(X, B);
  Progress progress(error / tolerance, options_.step_limit);
  while (!progress.converged() && !progress.stalled()) {
    const bool quick = progress.last_rate() <= std::max(kGoodRate, tolerance / error);
    // GMRES has no finite goal while a row's bound is zero.
    const bool classical =
        !outer_ || std::isinf(error) || (options_.iteration == Iteration::kClassicalThenGmres && quick);
    if (classical) {
      correct(residuals_.vectors(), X, steps::Write::kAdd);
      progress.add_step(0);
    } else {
      std::vector<double> reductions;
      for (const double column : residuals_.errors())
        reductions.push_back(kGmresMargin * tolerance / std::max(column, tolerance));
      outer_->solve(precondition, residuals_.vectors(), X, steps::Write::kAdd, reductions,
                    [&](double excess) {
                      progress.add_step(excess * kGmresMargin);
                      return !progress.stalled();
                    });
    }
    error = residuals_.measure(X, B);
    progress.correct_last(error / tolerance);
  }
  return error;
}

#define GABBRO_INSTANTIATE(T) template class Refiner<T>;
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
