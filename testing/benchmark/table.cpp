#include "testing/benchmark/table.hpp"

#include <cstdio>

namespace gabbro::testing::benchmark {
namespace {

/// What a whole solve, or a matrix in host memory, adds to its row.
std::string remarks(const Row& row) {
  std::string text;
  if (row.lapack)
    text += cell("  LAPACK %.4g ms,", 1e3 * row.lapack->seconds) +
            cell(" %.2fx", row.lapack->seconds / row.gabbro.seconds);
  if (row.peak_bytes) text += cell("  peak %.3f GB", *row.peak_bytes / 1e9);
  if (row.problem.steps != Steps::both) return text;
  text += "  " + row.matrix + (row.condition ? cell(" %.0e", row.condition) : "");
  if (row.gabbro.steps) text += "  steps " + std::to_string(*row.gabbro.steps);
  return row.peer ? text + "  peer: " + row.peer->runner : text;
}

}  // namespace

void print_titles() {
  std::printf(
      "%% routine mode          m      n  nrhs        ms TFLOP/s   peer ms  ratio ceiling    error peer err "
      "cpu/dev\n");
}

void print(const Row& row) {
  const Problem& problem = row.problem;
  const Result peer = row.peer.value_or(Result{});
  const auto percent = row.ceiling_fraction ? std::optional(100 * *row.ceiling_fraction) : std::nullopt;
  std::printf("%s %1s %-10s %6ld %6ld %5s %9.3f %7.3f %s %s %s %s %s %7s %s%s\n",
              routine_name(problem).c_str(), option_letter(problem).c_str(), row.gabbro.runner.c_str(),
              problem.a.rows, problem.a.cols,
              problem.solves() ? std::to_string(problem.b.cols).c_str() : "---", 1e3 * row.gabbro.seconds,
              teraflops(problem, row.gabbro.seconds),
              cell("%9.3f", row.peer ? std::optional(1e3 * peer.seconds) : std::nullopt).c_str(),
              cell("%5.2fx", row.ratio()).c_str(), cell("%6.1f%%", percent).c_str(),
              cell("%8.1e", row.gabbro.error).c_str(), cell("%8.1e", peer.error).c_str(),
              row.panels().c_str(), row.status.c_str(), remarks(row).c_str());
  if (row.gabbro.info != 0) std::printf("%% info is %ld\n", row.gabbro.info);
}

}  // namespace gabbro::testing::benchmark
