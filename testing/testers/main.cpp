/// Every testing_* program: the name of the link that starts it picks the routine and the precision.
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "testing/harness/named_program.hpp"
#include "testing/harness/peer.hpp"
#include "testing/harness/progress_bar.hpp"
#include "testing/testers/table.hpp"
#include "testing/testers/working_copy.hpp"

namespace gabbro::testing {
namespace {

/// Seconds for which a fast call is repeated.
constexpr double kBudget = 0.02;

class TestRun {
 public:
  TestRun(const Tester& tester, const TesterOptions& options) : tester_(tester), options_(options) {
    if (options.peer && !device_.is_gpu()) {
      throw std::invalid_argument("--peer: cuSOLVER needs a GPU, and the back end is " + device_.backend());
    }
    if (options.peer) peer_ = make_peer();
    if (!options.csv.empty()) csv_.emplace(options.csv, device_.backend());
  }

  /// Returns the number of failures.
  int run() {
    table_.print_heading(device_.backend());
    for (const std::string& matrix : options_.matrices) {
      for (const Size& size : is_file(matrix) ? std::vector<Size>(1) : options_.sizes) {
        for (Index i = 0; i < options_.iterations; ++i)
          run_input(make_input(tester_, options_, matrix, size, seed_));
        table_.end_size();
      }
    }
    return failures_;
  }

 private:
  void run_input(const Input& input) {
    for (const char uplo : options_.triangles) {
      for (const Index version : options_.versions) {
        const auto [method, mode] = tester_.versions[version - 1];
        Row row;
        const bool transposes = is_mixed(mode) && mode != Mode::solve && method == Method::lu;
        row.problem = {method, tester_.steps, uplo, transposes ? options_.trans : 'N', input.a, input.b};
        row.matrix = input.name;
        std::optional<double> difference;
        if (!tester_.takes_any_shape() && input.a.rows != input.a.cols) {
          row.status = "not-square";
        } else if (tester_.is_cholesky() && !input.hermitian) {
          row.status = "not-hermitian";
        } else {
          difference = measure(input, mode, row);
          row.status = row.gabbro.info != 0 ? explain_breakdown(input, row) : judge(row, difference);
        }
        if (row.status != "ok" && row.status != "unchecked") ++failures_;
        table_.print_row(row, version, difference);
        if (csv_) csv_->write(row);
      }
    }
  }

  /// Fills in the row's results, and returns the distance from LAPACK's factor if that was asked for.
  std::optional<double> measure(const Input& input, Mode mode, Row& row) {
    const Trial trial = (takes_host_memory(mode) ? on_host_ : on_device_).make_trial(input, row.problem);
    const Runner runner = gabbro_runner(trial.problem, mode, options_.block_size);
    row.problem.b = trial.problem.b;
    row.gabbro = stopwatch_.measure_gabbro(trial, runner, options_.timeline);

    std::optional<double> difference;
    if (options_.lapack) {
      const Trial reference = lapack_trial(input, row.problem);
      row.lapack = stopwatch_.measure(reference, lapack_runner(reference.problem));
      if (options_.compare_factors && row.gabbro.info == 0) {
        const View factor = takes_host_memory(mode) ? trial.problem.a : on_host_.hold(trial.problem.a);
        difference = factor_difference(factor, reference.problem.a, row.problem.uplo);
      }
    }
    if (peer_ && takes_host_memory(mode)) {
      const Trial copy = on_device_.make_trial(input, row.problem);
      row.peer = peer_->measure(stopwatch_, copy);
      row.peer->seconds += stopwatch_.time_round_trip(trial.problem, copy.problem);
    } else if (peer_) {
      row.peer = peer_->measure(stopwatch_, trial);
    }
    return difference;
  }

  Trial lapack_trial(const Input& input, Problem problem) {
    if (problem.method == Method::lu_nopiv) problem.method = Method::lu;
    return for_lapack_.make_trial(input, problem);
  }

  const char* judge(const Row& row, std::optional<double> difference) const {
    if (!row.gabbro.error) return "unchecked";
    const auto passes = [&](double error) {
      return within_tolerance(error, tester_.precision, options_.tolerance * tester_.coarseness());
    };
    return passes(*row.gabbro.error) && passes(difference.value_or(0)) ? "ok" : "failed";
  }

  /// The matrix is blamed for a positive info only if LAPACK breaks down on it too.
  const char* explain_breakdown(const Input& input, const Row& row) {
    const Runner lapack = lapack_runner(lapack_trial(input, row.problem).problem);
    lapack.run();
    const Index lapack_info = lapack.finish();
    const std::string info = std::to_string(row.gabbro.info);
    const std::string meaning =
        tester_.is_cholesky()
            ? "the leading minor of order " + info + " is not positive definite"
            : (tester_.is_orthogonal() ? "R(" : "U(") + info + "," + info + ") is exactly zero";
    table_.print_note(routine_name(row.problem) + " returned info " + info + ": " + meaning +
                      "; LAPACK's info is " + std::to_string(lapack_info));
    return lapack_info <= 0 ? "failed" : tester_.is_cholesky() ? "indefinite" : "singular";
  }

  const Tester& tester_;
  const TesterOptions& options_;
  Device device_{static_cast<int>(options_.device)};
  Stopwatch stopwatch_{device_, kBudget, options_.warm_up};
  Table table_{tester_, options_};
  WorkingCopy on_device_{device_, options_, Memory::device};
  WorkingCopy on_host_{device_, options_, Memory::host};
  WorkingCopy for_lapack_{device_, options_, Memory::host};
  std::unique_ptr<Peer> peer_;
  std::optional<CsvWriter> csv_;
  ProgressBar progress_bar_;
  Seed seed_;
  int failures_ = 0;
};

int run_tester(const std::string& name, const std::vector<std::string>& words) {
  const Tester tester = find_tester(name);
  const TesterOptions options = parse_tester_options(tester, words);
  if (options.help) {
    std::fputs(tester_usage(tester).c_str(), stdout);
    return 0;
  }
  // Most entry points have no argument for these.
  if (options.block_size != 0) setenv("GABBRO_BLOCK_SIZE", std::to_string(options.block_size).c_str(), 1);
  if (options.gpu_count != 0)
    setenv("MAGMA_NUM_GPUS", std::to_string(std::abs(options.gpu_count)).c_str(), 1);
  return std::min(TestRun(tester, options).run(), kLargestExitStatus);
}

}  // namespace
}  // namespace gabbro::testing

int main(int argc, char** argv) {
  return gabbro::testing::run_by_name(argc, argv, gabbro::testing::run_tester);
}
