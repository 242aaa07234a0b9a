#include "testing/harness/measure.hpp"

#include <gabbro/gabbro.h>

#include <cmath>
#include <vector>

namespace gabbro::testing {
namespace {

constexpr std::size_t kMostRuns = 101;
/// Work that takes any GPU so long that loading a kernel or growing a pool hardly shows.
constexpr double kSlowFlops = 1e13;

}  // namespace

double Stopwatch::time(const std::function<void()>& restore, const std::function<void()>& run, bool slow,
                       bool blocking) const {
  const auto run_once = [&] {
    restore();
    device_.synchronize();
    const double start = magma_wtime();
    run();
    if (!blocking) device_.synchronize();
    return magma_wtime() - start;
  };
  const double first = run_once();
  if (!warm_up_ || (slow && first > budget_)) return first;

  std::vector<double> times;
  const double deadline = magma_wtime() + budget_;
  while (times.empty() || (times.size() < kMostRuns && magma_wtime() < deadline)) times.push_back(run_once());
  std::sort(times.begin(), times.end());
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

Result Stopwatch::measure(const Trial& trial, const Runner& runner) {
  const Problem& problem = trial.problem;
  const bool warm =
      !warm_routines_.insert(runner.name + routine_name(problem) + option_letter(problem)).second;
  const auto restore = [&] {
    trial.restore();
    // An earlier run's pivots must not pass for this one's.
    if (problem.factors() && problem.method == Method::lu)
      std::fill_n(problem.pivots, problem.pivot_count(), 0);
    if (runner.prepare) runner.prepare();
  };
  Result result;
  result.runner = runner.name;
  result.seconds =
      time(restore, runner.run, warm && flop_count(problem) >= kSlowFlops, problem.a.memory == Memory::host);
  result.info = runner.finish();
  if (runner.steps) result.steps = runner.steps();
  if (trial.check && result.info == 0) result.error = trial.check();
  return result;
}

double Stopwatch::measure_again(const Trial& trial, const Runner& runner, Result& result) {
  const Result again = measure(trial, runner);
  if (again.info != 0) result.info = again.info;
  if (again.error && (std::isnan(*again.error) || again.error > result.error)) result.error = again.error;
  return again.seconds;
}

double Stopwatch::time_round_trip(const Problem& on_host, const Problem& on_device) const {
  const auto there_and_back = [&] {
    for (const auto& [near, far] : {std::pair(on_host.a, on_device.a), {on_host.b, on_device.b}}) {
      device_.copy(near, far);
      device_.copy(far, near);
    }
  };
  return time([] {}, there_and_back, true);
}

Result Stopwatch::measure_gabbro(const Trial& trial, const Runner& runner, const std::string& timeline) {
  Result result = measure(trial, runner);
  if (trial.problem.factors()) {
    magma_int_t on_cpu = 0;
    magma_int_t on_device = 0;
    gabbro_last_panels(&on_cpu, &on_device);
    result.panels = {on_cpu, on_device};
  }
  if (!timeline.empty()) {
    trial.restore();
    if (runner.prepare) runner.prepare();
    gabbro_timeline_start();
    runner.run();
    require_success(gabbro_timeline_write(timeline.c_str()), "write the timeline " + timeline);
  }
  return result;
}

}  // namespace gabbro::testing
