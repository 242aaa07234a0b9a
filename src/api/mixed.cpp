// MAGMA's mixed-precision solvers.

#include "api/mixed.hpp"

#include <vector>

#include "api/solver_call.hpp"
#include "lu/permutation.hpp"
#include "refine/small_system.hpp"

namespace gabbro {
namespace {

/// The arguments that every solver has. The routines do not agree on their positions.
template <class T>
struct Arguments {
  MatrixView<T> A;
  MatrixView<T> B;
  MatrixView<T> X;
  Single<T>* room;
  magma_int_t* iter;

  struct Positions {
    int n, nrhs, ldda, lddb, lddx;
  };
  void check(Positions at) const {
    *iter = 0;
    require_size(at.n, "n", A.rows());
    require_size(at.nrhs, "nrhs", B.cols());
    require_leading_dimension(at.ldda, "ldda", A.ld(), A.rows());
    require_leading_dimension(at.lddb, "lddb", B.ld(), A.rows());
    require_leading_dimension(at.lddx, "lddx", X.ld(), A.rows());
  }
};

/// Refines, or else solves in double precision.
template <class T>
MixedResult solve(SolverCall& call, const Arguments<T>& arguments, const LinearSystem<T>& system,
                  const MixedPlan& plan, std::span<magma_int_t> pivots, std::optional<int> stall_code) {
  const std::optional<MixedResult> small =
      refine_small_system(call.context(), system, plan, arguments.X, pivots, arguments.room);
  if (small) call.take_path("one-launch");
  const MixedResult result = small ? *small
                                   : solve_by_refinement(call.context().critical(), system, plan, arguments.X,
                                                         pivots, arguments.room);
  call.report(result.refinement.converged
                  ? result.factorization
                  : solve_directly(call.context(), system, arguments.A, pivots, arguments.X));
  *arguments.iter = iter_of(result, stall_code);
  return result;
}

/// Returns the seconds spent on the single-precision factors.
template <class T>
double solve_general(SolverCall& call, const Arguments<T>& arguments, Transposition op, magma_int_t* ipiv,
                     magma_int_t* dipiv, const MixedPlan& plan, std::optional<int> stall_code = {}) {
  const Index n = arguments.A.rows();
  if (!call.start(n, arguments.B.cols())) return 0;
  const MatrixView<magma_int_t> order = call.context().matrix<magma_int_t>(Memory::kPinned, n, 1);
  const std::span pivots(ipiv, static_cast<std::size_t>(n));
  const MixedResult result =
      solve(call, arguments, {arguments.A, arguments.B, {}, op}, plan, pivots, stall_code);
  permutation_of(op, pivots, order.data());
  if (dipiv != nullptr) call.context().critical().copy<magma_int_t>(order, {dipiv, n, 1, n});
  return result.factor_seconds;
}

IterationOptions gmres_options(Index n, Iteration iteration = Iteration::kGmres) {
  return {iteration, std::clamp<Index>(n, kClassicalSteps, 500)};
}

template <class T>
magma_int_t gesv(const char* routine, const Arguments<T>& arguments, magma_trans_t trans, magma_int_t* ipiv,
                 magma_int_t* dipiv, magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    arguments.check({1, 2, 4, 8, 10});
    solve_general(call, arguments, require_transposition(1, trans), ipiv, dipiv, classical_plan(),
                  kClassicalStall);
  });
}

/// `make_plan()` runs once the other arguments have passed.
magma_int_t gesv_iteref(const char* routine, const Arguments<double>& arguments, magma_trans_t trans,
                        magma_int_t* ipiv, magma_int_t* dipiv, magma_int_t* info, double* seconds,
                        const std::function<MixedPlan()>& make_plan) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    require(trans != MagmaConjTrans, 1, "trans", trans);
    const Transposition op = require_transposition(1, trans);
    arguments.check({2, 3, 5, 9, 11});
    const double spent = solve_general(call, arguments, op, ipiv, dipiv, make_plan());
    if (seconds != nullptr) *seconds = spent;
  });
}

UpdateMath require_factorization(magma_refinement_t type) {
  if (type == Magma_PREC_HD)
    throw Error(MAGMA_ERR_NOT_SUPPORTED, "facto_type Magma_PREC_HD is not supported");
  if (type == Magma_PREC_SS || type == Magma_PREC_XSH_S) return UpdateMath::kStrict;
  if (type == Magma_PREC_XSH_STC || type == Magma_PREC_XSH_323232TC) return UpdateMath::kSplitHalf;
  require(type == Magma_PREC_HS || type == Magma_PREC_SHT || type == Magma_PREC_XSH_163232TC ||
              (type >= Magma_PREC_XHS_H && type <= Magma_PREC_XHS_161632TC),
          14, "facto_type", type);
  return UpdateMath::kHalf;
}

MixedPlan expert_plan(Index n, magma_refinement_t factorization, magma_refinement_t solver) {
  constexpr Index kOuterSteps = 10;
  MixedPlan plan{require_factorization(factorization)};
  require(solver >= Magma_REFINE_IRSTRS && solver <= Magma_REFINE_GMGMDTRS, 15, "solver_type", solver);
  // The values count in binary: double-precision solves, an inner GMRES, an outer GMRES.
  const int bits = solver - Magma_REFINE_IRSTRS;
  plan.wide_solves = (bits & 1) != 0;
  plan.iteration = gmres_options(n, (bits & 4) != 0 ? Iteration::kGmres : Iteration::kClassical);
  if ((bits & 2) != 0) plan.iteration = {plan.iteration.iteration, kOuterSteps, true};
  return plan;
}

template <class T>
magma_int_t posv(const char* routine, const Arguments<T>& arguments, magma_uplo_t uplo, magma_int_t* info,
                 const std::function<MixedPlan()>& make_plan, int stall_code = kClassicalStall) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    arguments.check({1, 2, 4, 7, 9});
    const LinearSystem<T> system{arguments.A, arguments.B, require_triangle(1, uplo)};
    const MixedPlan plan = make_plan();
    if (call.start(system.order(), system.B.cols())) solve(call, arguments, system, plan, {}, stall_code);
  });
}

template <class T>
magma_int_t getrs(const char* routine, magma_trans_t trans, MatrixView<Single<T>> factors, magma_int_t* dipiv,
                  MatrixView<T> B, MatrixView<T> X, magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    const Index n = factors.rows();
    const Transposition op = require_transposition(1, trans);
    require_size(2, "n", n);
    require_size(3, "nrhs", B.cols());
    require(factors.ld() >= n, 5, "ldda", factors.ld());
    require(B.ld() >= n, 8, "lddb", B.ld());
    require(X.ld() >= n, 10, "lddx", X.ld());
    if (!call.start(n, B.cols())) return;
    Context& context = call.context();
    const MatrixView<magma_int_t> given = context.matrix<magma_int_t>(Memory::kPinned, n, 1);
    const Mirrored<int> order = context.mirrored<int>(n);
    context.critical().copy<magma_int_t>({dipiv, n, 1, n}, given);
    context.critical().sync();
    for (Index i = 0; i < n; ++i) {
      require(given(i, 0) >= 0 && given(i, 0) < n, 6, "an entry of dipiv", given(i, 0));
      order.host(i, 0) = narrow(given(i, 0));
    }
    context.critical().copy<int>(order.host, order.device);
    ScaledSolve::of_lu(op, order.device.data())
        .run(context.critical(), factors, B, X, steps::Write::kReplace,
             context.matrix<Single<T>>(Memory::kDevice, n, B.cols()),
             context.matrix<double>(Memory::kDevice, B.cols(), 1).data());
  });
}

}  // namespace
}  // namespace gabbro

using namespace gabbro;
using I = magma_int_t;

// clang-format off
#define GABBRO_ARGUMENTS(T, room) \
  Arguments<ScalarFor<T>>{view_of(dA, n, n, ldda), view_of(dB, n, nrhs, lddb), view_of(dX, n, nrhs, lddx), room, iter}
#define GABBRO_GESV_PARAMETERS(T, S) \
  magma_trans_t trans, I n, I nrhs, T* dA, I ldda, I* ipiv, I* dipiv, T* dB, I lddb, T* dX, I lddx, T* /*dworkd*/, S* dworks

#define GABBRO_DEFINE_MIXED(p, T, S) \
  I magma_##p##gesv_gpu(GABBRO_GESV_PARAMETERS(T, S), I* iter, I* info) { \
    return gesv(__func__, GABBRO_ARGUMENTS(T, view_of(dworks, n, n, n).data()), trans, ipiv, dipiv, info); } \
  I magma_##p##posv_gpu(GABBRO_MIXED_POSV_PARAMETERS(T), T*, S* dworks, I* iter, I* info) { \
    return posv(__func__, GABBRO_ARGUMENTS(T, view_of(dworks, n, n, n).data()), uplo, info, \
                [&] { return classical_plan(); }); } \
  I magma_##p##getrs_gpu(magma_trans_t trans, I n, I nrhs, S* dA, I ldda, I* dipiv, T* dB, I lddb, T* dX, I lddx, S*, I* info) { \
    return getrs(__func__, trans, view_of(dA, n, n, ldda), dipiv, view_of(dB, n, nrhs, lddb), view_of(dX, n, nrhs, lddx), info); }
// clang-format on
GABBRO_DEFINE_MIXED(ds, double, float)
GABBRO_DEFINE_MIXED(zc, magmaDoubleComplex, magmaFloatComplex)

I magma_dsgesv_iteref_gpu(GABBRO_GESV_PARAMETERS(double, float), I* iter, I* info) {
  return gesv_iteref(__func__, GABBRO_ARGUMENTS(double, dworks), trans, ipiv, dipiv, info, nullptr, [&] {
    return MixedPlan{UpdateMath::kDefault,
                     {Iteration::kGmres, automatic_plan(n, false).iteration.step_limit}};
  });
}

I magma_dhgesv_iteref_gpu(GABBRO_GESV_PARAMETERS(double, float), I* iter, I* info) {
  return gesv_iteref(__func__, GABBRO_ARGUMENTS(double, dworks), trans, ipiv, dipiv, info, nullptr,
                     [&] { return automatic_plan(n, false); });
}

I magma_dxgesv_gmres_gpu(GABBRO_GESV_PARAMETERS(double, float), magma_refinement_t facto_type,
                         magma_refinement_t solver_type, I* iter, I* info, double* facto_time) {
  return gesv_iteref(__func__, GABBRO_ARGUMENTS(double, dworks), trans, ipiv, dipiv, info, facto_time,
                     [&] { return expert_plan(n, facto_type, solver_type); });
}

I magma_dshposv_gpu(GABBRO_MIXED_POSV_PARAMETERS(double), I* iter, I* info) {
  return posv(__func__, GABBRO_ARGUMENTS(double, nullptr), uplo, info,
              [&] { return automatic_plan(n, true); });
}

I magma_dshposv_native(GABBRO_MIXED_POSV_PARAMETERS(double), I* iter, I* info) {
  return posv(__func__, GABBRO_ARGUMENTS(double, nullptr), uplo, info,
              [&] { return automatic_plan(n, true); });
}

I magma_dshposv_gpu_expert(GABBRO_MIXED_POSV_PARAMETERS(double), double* /*dworkd*/, float* dworks, I* iter,
                           magma_mode_t mode, I use_gmres, I preprocess, float cn, float /*theta*/, I* info) {
  constexpr int kSteps = 100;
  const auto make_plan = [&] {
    return MixedPlan{.math = UpdateMath::kHalf,
                     .iteration = {use_gmres > 0 ? Iteration::kGmres : Iteration::kClassical, kSteps},
                     .panels = require_mode(13, mode),
                     .shift = preprocess > 0 ? cn * 0x1p-11 : 0};
  };
  return posv(__func__, GABBRO_ARGUMENTS(double, dworks), uplo, info, make_plan, -kSteps - 1);
}

void magma_swp2pswp(magma_trans_t trans, I n, I* ipiv, I* newipiv) {
  guarded(__func__, [&] {
    const Transposition op = require_transposition(1, trans);
    require_size(2, "n", n);
    const std::vector<magma_int_t> pivots(ipiv, ipiv + n);
    for (const magma_int_t pivot : pivots) require(pivot >= 1 && pivot <= n, 3, "an entry of ipiv", pivot);
    permutation_of(op, pivots, newipiv);
  });
}
