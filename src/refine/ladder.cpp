#include "refine/ladder.hpp"

#include <chrono>
#include <vector>

#include "cholesky/factor.hpp"
#include "core/settings.hpp"
#include "core/tuning.hpp"
#include "lu/factor.hpp"
#include "lu/permutation.hpp"
#include "magmablas/update.hpp"

namespace gabbro {
namespace {

/// A row whose sum of magnitudes is at most this many times its diagonal entry is dominant, or nearly.
constexpr double kDominantSpread = 2.25;

struct Rung {
  UpdateMath math;
  bool pivoting = true;
};

template <Scalar T>
class Ladder {
  using S = Single<T>;

 public:
  Ladder(Context& context, const LinearSystem<T>& system, const MixedPlan& plan, S* room)
      : context_(context),
        system_(system),
        plan_(plan),
        factors_(room != nullptr ? MatrixView<S>(room, n_, n_, n_) : take<S>(n_, n_)),
        refiner_(context, system.matrix(), {system.op == Transposition::kNone ? row_scales_ : col_scales_},
                 system.B.cols(), plan.iteration) {
    if (plan.wide_solves) wide_factors_ = take<T>(n_, n_);
  }

  MixedResult climb() {
    choose_row_scales();
    MixedResult result;
    for (const Rung rung : rungs()) {
      const auto start = std::chrono::steady_clock::now();
      result.math = rung.math;
      result.factorization = factor(rung);
      result.factor_seconds +=
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      result.refinement = result.factorization.info == 0 ? refine(rung) : Refinement{.converged = false};
      if (result.refinement.converged) break;
    }
    return result;
  }

  [[nodiscard]] ConstView<T> solution() const { return X_; }
  [[nodiscard]] const std::vector<magma_int_t>& pivots() const { return pivots_; }

 private:
  template <class Element>
  MatrixView<Element> take(Index rows, Index cols = 1) {
    return context_.matrix<Element>(Memory::kDevice, rows, cols);
  }

  void choose_row_scales() {
    const Span span(queue_, "scaling");
    if (system_.triangle) {
      ops_.run(queue_, steps::ScaleDiagonal{system_.A, row_scales_}, 1);
      return;
    }
    // The rows' mean magnitudes are the bounds of a product, and wait where the column scales will be.
    const MatrixView<T> x = X_.cols({0, 1});
    ops_.run(queue_, steps::Fill{x, 1 / static_cast<double>(n_)}, 1);
    ops_.residual(queue_, {system_.A}, x, {}, wide_work_.cols({0, 1}), {col_scales_, n_, 1, n_});
    ops_.run(queue_, steps::ScaleRows{system_.A, col_scales_, row_scales_, spread_.device.data()}, 1);
  }

  std::vector<Rung> rungs() {
    const auto split_above = system_.triangle ? &Tuning::split_update_above : &Tuning::refine_split_lu_above;
    const Rung accurate{choose_math<S>(queue_, plan_.math.value_or(UpdateMath::kDefault), n_, split_above)};
    if (plan_.math || accurate.math == UpdateMath::kStrict || !half_should_converge()) return {accurate};
    return {{UpdateMath::kHalf, false}, {accurate.math, false}};
  }

  /// FP16 factors of an ordinary general matrix need more steps than they save. A dominant diagonal makes
  /// them good, and pivoting needless.
  bool half_should_converge() {
    if (system_.triangle) return n_ > tuning<T>().refine_half_cholesky_above;
    queue_.copy<double>(spread_.device, spread_.host);
    queue_.sync();
    return spread_.host(0, 0) <= kDominantSpread;
  }

  FactorResult factor(Rung rung) {
    {
      const Span span(queue_, "scaling");
      ops_.run(queue_,
               steps::RoundMatrix<ComplexScalar<T>>{
                   system_.A, factors_, row_scales_, system_.triangle ? nullptr : col_scales_,
                   system_.triangle.value_or(Triangle::kLower), 1 + plan_.shift},
               n_);
    }
    const FactorOptions options{.panels = plan_.panels, .math = rung.math};
    if (system_.triangle) return factor_cholesky(context_, *system_.triangle, factors_, options);

    std::ranges::iota(pivots_, 1);
    const FactorResult result =
        factor_lu(context_, factors_, rung.pivoting ? pivots_ : std::span<magma_int_t>(), options);
    permutation_of(system_.op, pivots_, order_.host.data());
    queue_.copy<int>(order_.host, order_.device);
    return result;
  }

  Refinement refine(Rung rung) {
    widened_ = false;
    const Correction<T> single = solve_with<S>(factors_, work_);
    const Correction<T> wide = [&](ConstView<T> B, MatrixView<T> X, steps::Write write) {
      (widen() ? solve_with<T>(wide_factors_, wide_work_) : single)(B, X, write);
    };
    // The rounding in single-precision solves is as large as the error of accurate factors. It differs from
    // step to step, so GMRES cannot remove it.
    const bool gmres_gains = !plan_.math && rung.math != UpdateMath::kHalf;
    return refiner_.solve(plan_.wide_solves ? wide : single, plan_.wide_solves || gmres_gains ? wide : single,
                          system_.B, X_);
  }

  /// Copies the factors to double precision at their first use. False if there is no room.
  bool widen() {
    if (std::exchange(widened_, true)) return !wide_factors_.empty();
    try {
      if (wide_factors_.empty()) wide_factors_ = take<T>(n_, n_);
    } catch (const Error& error) {
      if (error.code() != MAGMA_ERR_DEVICE_ALLOC) throw;
      return false;
    }
    ops_.run(queue_, steps::Restore{factors_, wide_factors_}, n_);
    return true;
  }

  template <Scalar F>
  Correction<T> solve_with(ConstView<F> factors, MatrixView<F> work) {
    const ScaledSolve solve =
        system_.triangle ? ScaledSolve::of_cholesky(*system_.triangle, {row_scales_})
                         : ScaledSolve::of_lu(system_.op, order_.device.data(), {row_scales_}, {col_scales_});
    return [this, solve, factors, work](ConstView<T> B, MatrixView<T> X, steps::Write write) {
      solve.run(queue_, factors, B, X, write, work.cols(B.all_cols()), gains_);
    };
  }

  const RefinementOperations<T>& ops_ = refinement_operations<T>();
  Context& context_;
  const LinearSystem<T>& system_;
  const MixedPlan& plan_;
  Queue& queue_ = context_.critical();
  Index n_ = system_.order();
  Index width_ = std::min(system_.B.cols(), kRefinedTogether);
  double* row_scales_ = take<double>(n_).data();
  double* col_scales_ = take<double>(n_).data();
  double* gains_ = take<double>(width_).data();
  Mirrored<double> spread_ = context_.mirrored<double>(1);
  std::vector<magma_int_t> pivots_ = std::vector<magma_int_t>(n_);
  Mirrored<int> order_ = context_.mirrored<int>(n_);
  MatrixView<T> X_ = take<T>(n_, system_.B.cols());
  MatrixView<S> work_ = take<S>(n_, width_);
  MatrixView<T> wide_work_ = take<T>(n_, width_);
  MatrixView<S> factors_;
  MatrixView<T> wide_factors_;
  bool widened_ = false;
  Refiner<T> refiner_;
};

}  // namespace

MixedPlan automatic_plan(Index order, bool positive_definite) {
  // A step reads n^2 entries and a factorisation makes n^3 products, Cholesky half as many as LU.
  const Tuning tuned = tuning<double>();
  const Index affordable = order / tuned.refine_order_per_step / (positive_definite ? 2 : 1);
  return {.iteration = {.step_limit = std::max(tuned.refine_least_steps, affordable)}};
}

template <Scalar T>
bool refinement_pays(const LinearSystem<T>& system) {
  const Tuning tuned = tuning<T>();
  // Without FP16 tensor cores, single precision is hardly faster than double.
  const bool tensor_cores = backend().kind() == BackendKind::kCuda && !strict_math();
  const Index least = system.triangle ? tuned.refine_cholesky_from : tuned.refine_lu_from;
  return (tensor_cores || tuned.refine_anywhere) &&
         system.order() >= least + (system.B.cols() - 1) * tuned.refine_order_per_column;
}

template <Scalar T>
MixedResult solve_by_refinement(Queue& after, const LinearSystem<T>& system, const MixedPlan& plan,
                                MatrixView<T> X, std::span<magma_int_t> pivots, Single<T>* room) {
  Context context;
  context.critical().follow(after);
  Ladder<T> ladder(context, system, plan, room);
  const MixedResult result = ladder.climb();
  if (result.refinement.converged) {
    context.critical().copy<T>(ladder.solution(), X);
    std::copy_n(ladder.pivots().begin(), pivots.size(), pivots.begin());
  }
  context.critical().sync();
  return result;
}

#define GABBRO_INSTANTIATE(T)                                                                   \
  template bool refinement_pays<T>(const LinearSystem<T>&);                                     \
  template MixedResult solve_by_refinement<T>(Queue&, const LinearSystem<T>&, const MixedPlan&, \
                                              MatrixView<T>, std::span<magma_int_t>, Single<T>*);
GABBRO_INSTANTIATE(double)
GABBRO_INSTANTIATE(std::complex<double>)

}  // namespace gabbro
