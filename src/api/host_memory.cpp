#include "api/host_memory.hpp"

#include "api/runtime_door.hpp"
#include "core/progress_callback.hpp"
#include "core/tuning.hpp"
#include "magmablas/host/blas.hpp"
#include "magmablas/host/small_factorizations.hpp"
#include "out_of_core/streamer.hpp"
#include "out_of_core/strip_solver.hpp"

namespace gabbro {
namespace {

/// Whether it has less arithmetic than the factorisation of a square matrix of the least order.
template <Scalar T>
bool is_small(const HostProblem<T>& problem) {
  const auto m = static_cast<double>(problem.A.rows());
  const auto n = static_cast<double>(problem.A.cols());
  const auto further_solves = static_cast<double>(problem.B ? problem.B->cols() - 1 : 0);
  const Method<T>& method = problem.method;
  const auto least = static_cast<double>(min_size<T>(method.triangle      ? &Tuning::cholesky_min_size
                                                     : method.tau.empty() ? &Tuning::lu_min_size
                                                                          : &Tuning::qr_min_size));
  return m * n * (std::min(m, n) + 3 * further_solves) < least * least * least;
}

/// Whether to ask the driver what memory a small problem is in. That takes longer than factoring a tiny
/// matrix.
template <Scalar T>
bool needs_a_look(const HostProblem<T>& problem) {
  constexpr Index kTiny = 64;
  const Index cols = problem.A.cols() + (problem.B ? problem.B->cols() : 0);
  return problem.op || problem.A.rows() * cols >= kTiny * kTiny || has_made_async_transfer;
}

template <Scalar T>
void solve_on_cpu(const Method<T>& method, Transposition op, MatrixView<T> factors, MatrixView<T> B) {
  const auto swap_rows = [&](auto&& steps) {
    for (Index j = 0; j < B.cols(); ++j) {
      for (const std::size_t k : steps) std::swap(B(static_cast<Index>(k), j), B(method.pivots[k] - 1, j));
    }
  };
  const auto steps = std::views::iota(std::size_t{0}, method.pivots.size());
  if (op == Transposition::kNone) swap_rows(steps);
  for (const FactorSolve& solve : method.solves(op)) cpu::substitute(solve.view<T>(factors), B);
  if (op != Transposition::kNone) swap_rows(steps | std::views::reverse);
}

template <Scalar T>
void run_on_cpu(SolverCall& call, const HostProblem<T>& problem) {
  const auto& [method, A, position, B, op, devices] = problem;
  if (!op) {
    const Index info = method.triangle      ? cpu::factor_small_cholesky(*method.triangle, A)
                       : method.tau.empty() ? cpu::factor_small_lu(A, method.pivots)
                                            : cpu::factor_small_qr(A, method.tau);
    ProgressReport(1, 1)(0, 1, 1);
    if (!call.report({.info = info, .cpu_panels = 1})) return;
  }
  if (B) solve_on_cpu(method, op.value_or(Transposition::kNone), A, *B);
}

template <Scalar T>
void run_on_devices(SolverCall& call, const HostProblem<T>& problem) {
  const auto& [method, A, position, B, op, devices] = problem;
  Courier courier(call.contexts());
  std::optional<StripSolver<T>> solver;
  if (B) solver.emplace(call.contexts(), courier, method, *B);
  call.take_path("streamed");
  if (op) return solver->solve(*op, A);

  Streamer<T> streamer(call.contexts(), courier, method, A);
  const bool solvable = call.report(streamer.factor()) && solver;
  if (const std::optional<CyclicMatrix<T>> factors = streamer.resident_factors()) {
    if (solvable) solver->solve(Transposition::kNone, *factors);
  } else {
    call.take_path("out-of-core");
    courier.wait();
    if (solvable) solver->solve(Transposition::kNone, A, streamer.rooms());
  }
  courier.wait();
}

}  // namespace

template <Scalar T>
void run_in_host_memory(SolverCall& call, const HostProblem<T>& problem) {
  const Index rows = problem.A.rows();
  const Index cols = problem.B.value_or(problem.A).cols();
  if (rows == 0 || cols == 0) return;
  const Backend& started = backend();
  bool on_cpu = is_small(problem);
  if (!on_cpu || needs_a_look(problem)) {
    const std::optional<Memory> memory = started.memory_at(problem.A.data());
    const std::optional<Memory> b_memory = problem.B ? started.memory_at(problem.B->data()) : std::nullopt;
    if (memory == Memory::kDevice) {
      throw Error(-problem.position, "argument " + std::to_string(problem.position) +
                                         ", A, is in device memory, which only the _gpu routines take");
    }
    on_cpu = on_cpu && b_memory != Memory::kDevice;
    // Only pageable memory is sure to have no transfer still on its way into it.
    if (on_cpu && (memory || b_memory)) backend().default_queue().sync();
  }
  if (on_cpu) {
    call.start_on_cpu(rows, cols);
    return run_on_cpu(call, problem);
  }
  std::optional<int> devices = problem.devices;
  if (const int chosen = devices ? 1 : magma_num_gpus(); chosen > 1) devices = chosen;
  if (call.start_on(devices, rows, cols)) run_on_devices(call, problem);
}

#define GABBRO_INSTANTIATE(T) template void run_in_host_memory<T>(SolverCall&, const HostProblem<T>&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
