#include "api/host_memory.hpp"

#include "api/placement.hpp"
#include "api/runtime_door.hpp"
#include "core/log.hpp"
#include "core/settings.hpp"
#include "magmablas/host/small_qr.hpp"
#include "magmablas/host/whole_factorizations.hpp"
#include "out_of_core/streamer.hpp"
#include "out_of_core/strip_solver.hpp"
#include "triangular/solve_on_cpu.hpp"

namespace gabbro {
namespace {

template <Scalar T>
Workload workload_of(const HostProblem<T>& problem) {
  if (problem.op) {
    // With few columns, the CPU has read the factors before they would have reached a device.
    const double volume =
        static_cast<double>(problem.A.rows() * problem.A.cols()) * static_cast<double>(problem.B->cols());
    return square_workload({(problem.method.triangle ? 6 : 3) * volume}, false);
  }
  const WorkExtent extent = extent_of(problem.A.rows(), problem.A.cols(), problem.B ? problem.B->cols() : 1);
  if (!problem.B && !problem.method.pivots.empty()) return {extent, &Tuning::getrf_min_size, 1};
  return problem.method.tau.empty() ? square_workload(extent, problem.method.triangle.has_value())
                                    : qr_workload(extent);
}

/// Whether to ask the driver what memory a small problem is in. That takes longer than factoring a tiny
/// matrix.
template <Scalar T>
bool needs_a_look(const HostProblem<T>& problem) {
  constexpr Index kTiny = 64;
  const Index cols = problem.A.cols() + (problem.B ? problem.B->cols() : 0);
  return problem.op || problem.A.rows() * cols >= kTiny * kTiny || has_made_async_transfer;
}

/// None, with A as it was, for a large LU without pivots, which would take one thread too long.
template <Scalar T>
std::optional<Index> factor_on_cpu(const Method<T>& method, MatrixView<T> A, bool small) {
  if (method.triangle) return cpu::factor_whole_cholesky(*method.triangle, A);
  if (!method.tau.empty()) {
    cpu::SmallQr<T>(false, method.tau, A.cols()).factor(A);
    return 0;
  }
  if (!small && method.pivots.empty()) return std::nullopt;
  return cpu::factor_whole_lu(A, method.pivots);
}

/// False if it is left to the devices.
template <Scalar T>
bool run_on_cpu(SolverCall& call, const HostProblem<T>& problem, bool small) {
  const auto& [method, A, position, B, op, devices] = problem;
  if (!op) {
    const std::optional<Index> info = factor_on_cpu(method, A, small);
    if (!info) return false;
    if (!call.report_from_cpu(*info)) return true;
  }
  if (B) solve_on_cpu<T>(method.triangle, method.pivots, op.value_or(Transposition::kNone), A, *B);
  return true;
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
  const Workload work = workload_of(problem);
  const bool small = is_small<T>(work);
  // A chosen back end that cannot start is an error at every size, and so is a log that cannot be opened.
  settings().backend == BackendChoice::kAuto ? open_log() : static_cast<void>(backend());
  const bool is_candidate =
      small ? !needs_a_look(problem) ||
                  cpu_may_touch({problem.A.data(), problem.B ? problem.B->data() : nullptr})
            : is_early<T>(work);
  if (is_candidate && run_on_cpu(call, problem, small)) return call.start_on_cpu(rows, cols);
  if (backend().is_device_memory(problem.A.data())) {
    throw Error(-problem.position, "argument " + std::to_string(problem.position) +
                                       ", A, is in device memory, which only the _gpu routines take");
  }
  std::optional<int> devices = problem.devices;
  if (const int chosen = devices ? 1 : magma_num_gpus(); chosen > 1) devices = chosen;
  if (call.start_on(devices, rows, cols)) run_on_devices(call, problem);
}

#define GABBRO_INSTANTIATE(T) template void run_in_host_memory<T>(SolverCall&, const HostProblem<T>&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
