#include "api/solver_call.hpp"

#include <format>

#include "core/log.hpp"
#include "core/progress_callback.hpp"
#include "core/settings.hpp"
#include "runtime/dormancy.hpp"

namespace gabbro {
namespace {

thread_local FactorResult last_result;

}  // namespace

bool WorkArguments::answer_query() const {
  if (*host_bytes >= 0 && *device_bytes >= 0) return false;
  *host_bytes = *device_bytes = 0;
  return true;
}

SolverCall::SolverCall(const char* routine) : routine_(routine) {
  // Reading the clock would double the time of a tiny call.
  if (settings().log) started_ = std::chrono::steady_clock::now();
}

bool SolverCall::start(Index rows, Index cols, const std::optional<WorkArguments>& work) {
  if (!start_on(std::nullopt, rows, cols)) return false;
  for (int q = 0; work && q < work->queue_count; ++q)
    context().critical().follow(from_handle(work->queues[q]));
  return true;
}

bool SolverCall::start_on(std::optional<int> devices, Index rows, Index cols) {
  if (rows == 0 || cols == 0) return false;
  rows_ = rows;
  cols_ = cols;
  contexts_.emplace(devices);
  return true;
}

void SolverCall::start_on_cpu(Index rows, Index cols) {
  rows_ = rows;
  cols_ = cols;
  path_ = "cpu";
}

bool SolverCall::report(const FactorResult& result) {
  last_result = result_ = result;
  return result.info == 0;
}

bool SolverCall::report_from_cpu(Index info) {
  ProgressReport(1, 1)(0, 1, 1);
  return report({.info = info, .cpu_panels = 1});
}

Index SolverCall::finish() {
  if (rows_ == 0) return 0;
  if (contexts_) {
    for (Context* context : contexts()) context->finish();
  }
  if (settings().log) {
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - started_;
    write_log(std::format(
        "{} size={}x{} backend={} path={} devices={} cpu_panels={} device_panels={} info={} ms={:g}",
        routine_, rows_, cols_, is_dormant() ? "none" : backend().name(), path_,
        contexts_ ? contexts().size() : 0, result_.cpu_panels, result_.device_panels, result_.info,
        elapsed.count()));
  }
  return result_.info;
}

const FactorResult& last_factorization() { return last_result; }

}  // namespace gabbro
