// The solvers that leave A as it is: gabbro_dsolve, gabbro_zsolve and gesv_rbt.

#include <array>
#include <vector>

#include "api/placement.hpp"
#include "api/solver_call.hpp"
#include "gabbro/gabbro.h"
#include "inverse/condition.hpp"
#include "magmablas/host/scratch_matrix.hpp"
#include "magmablas/host/whole_factorizations.hpp"
#include "refine/butterfly.hpp"
#include "refine/device_copy.hpp"
#include "refine/ladder.hpp"
#include "triangular/solve_on_cpu.hpp"

namespace gabbro {
namespace {

template <class T>
void check_system(MatrixView<T> A, MatrixView<T> B) {
  require_size(2, "n", A.rows());
  require_size(3, "nrhs", B.cols());
  require_leading_dimension(5, "lda", A.ld(), A.rows());
  require_leading_dimension(7, "ldb", B.ld(), A.rows());
}

gabbro_method_t method_of(UpdateMath math) {
  if (math == UpdateMath::kHalf) return GabbroMethodHalf;
  return math == UpdateMath::kSplitHalf ? GabbroMethodSplitHalf : GabbroMethodSingle;
}

template <class T>
ConstView<T> on_device(Context& context, MatrixView<const T> matrix, std::optional<Triangle> triangle = {}) {
  if (backend().is_device_memory(matrix.data())) return matrix;
  return device_copy<T>(context, matrix, triangle);
}

template <class T>
void solve_checked(SolverCall& call, LinearSystem<T> system, MatrixView<T> X, gabbro_solve_report_t* report,
                   double* rcond) {
  Context& context = call.context();
  system.B = on_device(context, system.B);
  const bool refines = rcond == nullptr && refinement_pays(system);
  const bool assesses = report != nullptr || rcond != nullptr;
  // Unless something reads A again, the copy that is factored can come straight from the host.
  if (refines || assesses) system.A = on_device(context, system.A, system.triangle);

  if (refines) {
    const MixedPlan plan = automatic_plan(system.order(), system.triangle.has_value());
    const auto [math, factorization, refinement, seconds] =
        solve_by_refinement<T>(context.critical(), system, plan, X, {}, nullptr);
    if (report != nullptr) report->steps = narrow(refinement.steps);
    if (refinement.converged) {
      call.report(factorization);
      if (report != nullptr) *report = {method_of(math), report->steps, refinement.error};
      return;
    }
  }
  std::vector<magma_int_t> pivots(system.order());
  // The report reads B again, which X may be, and can still fail.
  const bool in_place = !assesses && backend().is_device_memory(X.data());
  const MatrixView<T> solution = in_place ? X : context.matrix<T>(Memory::kDevice, X.rows(), X.cols());
  const auto [result, factors] = solve_in_copy(context, system, pivots, solution);
  if (!call.report(result)) return;
  if (report != nullptr) report->backward_error = backward_error(context, system, solution);
  if (rcond != nullptr)
    *rcond = balanced_rcond<T>(context, system.matrix(), {factors, system.triangle}, pivots);
  call.to_caller(solution, X);
}

/// False, with X as it was, if that is left to the device, which also reports every failure.
template <class T>
bool run_on_cpu(const LinearSystem<T>& system, MatrixView<T> X) {
  const auto& [A, B, triangle, op] = system;
  if (!belongs_on_cpu<T>(square_workload(extent_of(A.rows(), A.cols(), B.cols()), triangle.has_value()),
                         {A.data(), B.data(), X.data()}))
    return false;
  const cpu::ScratchMatrix<T> factors(A);
  std::vector<magma_int_t> pivots(triangle ? 0 : A.rows());
  if (!cpu::factor_copy(triangle, factors.view(), pivots)) return false;
  if (X.data() != B.data()) cpu::copy_matrix<T>(B, X);
  solve_on_cpu<T>(triangle, pivots, op, factors.view(), X);
  return true;
}

template <class C>
magma_int_t solve(const char* routine, magma_uplo_t uplo, Index n, Index nrhs, const C* a, Index lda,
                  const C* b, Index ldb, C* x, Index ldx, gabbro_solve_report_t* report, double* rcond) {
  using T = ScalarFor<C>;
  const ConstView<T> A(reinterpret_cast<const T*>(a), n, n, lda);
  const ConstView<T> B(reinterpret_cast<const T*>(b), n, nrhs, ldb);
  if (report != nullptr) *report = {GabbroMethodDouble, 0, NAN};
  if (rcond != nullptr) *rcond = 0;
  magma_int_t info = 0;
  return SolverCall::run(routine, &info, [&](SolverCall& call) {
    LinearSystem<T> system{A, B};
    if (uplo != MagmaFull) system.triangle = require_triangle(1, uplo);
    check_system(A, B);
    require_leading_dimension(9, "ldx", ldx, n);
    if (n == 0 || nrhs == 0) {
      if (report != nullptr) report->backward_error = 0;
      if (rcond != nullptr) *rcond = n == 0 ? 1 : NAN;
      return;
    }
    require(a != nullptr, 4, "A", 0);
    require(b != nullptr, 6, "B", 0);
    require(x != nullptr, 8, "X", 0);
    const MatrixView<T> X = view_of(x, n, nrhs, ldx);
    if (report == nullptr && rcond == nullptr && run_on_cpu(system, X)) {
      call.start_on_cpu(n, nrhs);
      call.report_from_cpu();
    } else if (call.start(n, nrhs)) {
      solve_checked<T>(call, system, X, report, rcond);
    }
  });
}

template <class T>
magma_int_t gesv_rbt(const char* routine, magma_bool_t refine, MatrixView<T> A, MatrixView<T> B,
                     magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    require(refine == MagmaTrue || refine == MagmaFalse, 1, "refine", refine);
    check_system(A, B);
    if (!call.start(B.rows(), B.cols())) return;
    const LinearSystem<T> system{device_copy<T>(call.context(), A), device_copy<T>(call.context(), B)};
    const auto [result, X] = solve_with_butterflies(call.context(), system, refine == MagmaTrue);
    if (call.report(result)) call.to_caller(X, B);
  });
}

}  // namespace
}  // namespace gabbro

using namespace gabbro;
using I = magma_int_t;

// clang-format off
#define GABBRO_DEFINE_SOLVE(p, T) \
  I gabbro_##p##solve(magma_uplo_t uplo, I n, I nrhs, const T* A, I lda, const T* B, I ldb, T* X, I ldx, \
                      gabbro_solve_report_t* report) { \
    return solve(__func__, uplo, n, nrhs, A, lda, B, ldb, X, ldx, report, nullptr); } \
  I gabbro_##p##solve_rcond(magma_uplo_t uplo, I n, I nrhs, const T* A, I lda, const T* B, I ldb, T* X, I ldx, \
                            gabbro_solve_report_t* report, double* rcond) { \
    return solve(__func__, uplo, n, nrhs, A, lda, B, ldb, X, ldx, report, rcond); }
#define GABBRO_DEFINE_RBT(p, T) \
  I magma_##p##gesv_rbt(magma_bool_t refine, I n, I nrhs, T* A, I lda, T* B, I ldb, I* info) { \
    return gesv_rbt(__func__, refine, view_of(A, n, n, lda), view_of(B, n, nrhs, ldb), info); }
// clang-format on
GABBRO_DEFINE_SOLVE(d, double)
GABBRO_DEFINE_SOLVE(z, magmaDoubleComplex)
GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_RBT)

const char* gabbro_method_name(gabbro_method_t method) {
  constexpr std::array kNames{"FP64", "FP32", "split FP16", "FP16"};
  return method >= 0 && method < std::ssize(kNames) ? kNames.at(method) : "unknown";
}
