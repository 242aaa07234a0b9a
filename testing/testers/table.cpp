#include "testing/testers/table.hpp"

#include <magma_v2.h>

#include <cstdio>

namespace gabbro::testing {
namespace {

/// MAGMA's "Gflop/s (sec)" pair.
std::string rate_and_time(const Problem& problem, const std::optional<Result>& result) {
  if (!result || result->runner.empty()) return "     ---   (  ---  )";
  return cell(" %9.2f", 1e3 * teraflops(problem, result->seconds)) + cell(" (%7.2f)", result->seconds);
}

}  // namespace

const char* Table::backward_error_title() const {
  if (tester_.is_orthogonal())
    return tester_.steps == Steps::both ? "|A^H(B-AX)|, relative" : "|A-QR|, |I-Q^HQ|, rel.";
  if (tester_.steps == Steps::both) return "|B-AX|/(N*|A|*|X|)";
  if (options_.checking == Checking::by_solving) return "|Ax-b|/(N*|A|*|x|)";
  return tester_.is_cholesky() ? "|A-LL^H|/(N*|A|)" : "|PA-LU|/(N*|A|)";
}

void Table::print_heading(const std::string& backend) const {
  if (hidden()) return;
  magma_print_environment();
  std::printf("%% Usage: %s [options] [-h|--help]\n%% tolerance %g epsilon = %.2e\n", tester_.name.c_str(),
              options_.tolerance,
              options_.tolerance * unit_roundoff(tester_.precision) * tester_.coarseness());
  for (const Index version : options_.versions) {
    std::printf("%% version %ld on the %s back end: %s\n", version, backend.c_str(),
                tester_.versions[version - 1].description().c_str());
  }
  if (options_.gpu_count != 0) std::printf("%% ngpu %d\n", magma_num_gpus());
  const char* const sizes = tester_.takes_any_shape()      ? "   M     N"
                            : tester_.steps == Steps::both ? "   N  NRHS"
                                                           : "   N";
  int width =
      std::printf("%%%s   CPU Gflop/s (sec)   GPU Gflop/s (sec)   %-24s        ms TFLOP/s  panels CPU/GPU",
                  sizes, options_.compare_factors ? "|R-R_lapack|/|R_lapack|" : backward_error_title());
  if (options_.peer) width += std::printf("  cuSOLVER ms   ratio");
  if (options_.compare_factors) width += std::printf("  %s", backward_error_title());
  std::printf("\n%%%s\n", std::string(width - 1, '=').c_str());
}

void Table::print_row(const Row& row, Index version, std::optional<double> difference) const {
  if (hidden()) return;
  const Problem& problem = row.problem;
  const Result& ours = row.gabbro;
  if (tester_.takes_any_shape()) std::printf("%5ld ", problem.a.rows);
  std::printf("%5ld", problem.a.cols);
  if (problem.solves()) std::printf(" %5ld", problem.b.cols);
  std::printf("%s%s   %s   %-13s", rate_and_time(problem, row.lapack).c_str(),
              rate_and_time(problem, ours).c_str(),
              cell("%8.2e", options_.compare_factors ? difference : ours.error).c_str(), row.status.c_str());
  if (!ours.runner.empty()) {
    std::printf(" %9.3f %7.3f %15s", 1e3 * ours.seconds, teraflops(problem, ours.seconds),
                row.panels().c_str());
    if (row.peer) std::printf(" %12.3f %s", 1e3 * row.peer->seconds, cell("%6.2fx", row.ratio()).c_str());
    if (options_.compare_factors) std::printf("%s", cell("%18.2e", ours.error).c_str());
  }
  if (ours.steps) std::printf("  iter %3ld", *ours.steps);
  if (options_.versions.size() > 1) std::printf("  version %ld", version);
  if (options_.triangles.size() > 1) std::printf("  uplo %c", problem.uplo);
  if (options_.matrices.size() > 1 || is_file(row.matrix)) std::printf("  %s", row.matrix.c_str());
  std::printf("\n");
  for (const std::optional<Result>& other : {row.lapack, row.peer}) {
    if (options_.verbose && other) print_note(other->runner + " has the error " + cell("%.2e", other->error));
  }
}

void Table::print_note(const std::string& text) const {
  std::fprintf(hidden() ? stderr : stdout, "%% %s\n", text.c_str());
}

void Table::end_size() const {
  if (!hidden() && options_.iterations > 1) std::printf("\n");
}

}  // namespace gabbro::testing
