/// The testers of the inverses, each through a link, and under this program's own name their benchmark.
#include <magma_v2.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "testing/harness/named_program.hpp"
#include "testing/harness/report.hpp"
#include "testing/inverse/inversion.hpp"
#include "testing/testers/input.hpp"

namespace gabbro::testing {
namespace {

constexpr const char* kBenchmark = "gabbro_inverse_benchmark";
constexpr const char* kUsage = R"(
Times and checks getri, trtri, potri or lauum, on the LU or Cholesky factors of a matrix. gabbro_inverse_benchmark
runs all four in every precision, on random matrices with ldda = n, and on a GPU beside cuSOLVER.
The exit status is the number of rows that did not end in "ok", 125 at most.

The options are those of testing_dpotrf_gpu --help, without --csv and --timeline. -DU gives trtri a unit diagonal.
)";
constexpr std::array kRoutineNames{"getri", "trtri", "potri", "lauum"};
/// Real operations over n^3, as LAPACK Working Note 41 counts them.
constexpr std::array kFlops{4.0 / 3, 1.0 / 3, 2.0 / 3, 1.0 / 3};

class Sweep {
 public:
  Sweep(const TesterOptions& options, bool benchmark) : options_(options), benchmark_(benchmark) {
    if (options.peer && !device_.is_gpu()) throw std::invalid_argument("--peer: cuSOLVER needs a GPU");
    magma_print_environment();
    std::printf(
        "%%    N   CPU Gflop/s (sec)   GPU Gflop/s (sec)   error      status          ms  cuSOLVER ms   "
        "ratio\n");
  }

  void run(const Tester& tester, Routine routine, bool unit_diagonal) {
    for (const std::string& matrix : options_.matrices) {
      for (const Size& size : is_file(matrix) ? std::vector<Size>(1) : options_.sizes) {
        for (Index i = 0; i < options_.iterations; ++i) {
          Inversion problem{routine, 'L', unit_diagonal, make_matrix(tester, matrix, size), {}, {}};
          problem.factors = like(problem.a, factors_);
          problem.x = like(problem.a, result_);
          for (const char uplo : tester.is_cholesky() ? options_.triangles : "L") {
            problem.uplo = uplo;
            run_row(problem);
          }
        }
      }
    }
  }

  /// Returns the exit status.
  int finish() const {
    std::printf("%% %d rows, %d failures\n", rows_, failures_);
    return std::min(failures_, kLargestExitStatus);
  }

 private:
  View like(const View& a, Buffer& buffer) const {
    return buffer.matrix(a.precision, a.rows, a.cols, benchmark_ ? 1 : options_.align);
  }

  View make_matrix(const Tester& tester, const std::string& matrix, Size size) {
    if (benchmark_) {
      const View a = matrix_.matrix(tester.precision, size.n, size.n);
      fill_random(device_, a, 1, tester.is_cholesky());
      return a;
    }
    const Input input = make_input(tester, options_, matrix, {size.n, size.n}, seed_);
    if (input.a.rows != input.a.cols) throw std::invalid_argument(matrix + " is not square");
    if (tester.is_cholesky() && !input.hermitian) throw std::invalid_argument(matrix + " is not Hermitian");
    const View a = like(input.a, matrix_);
    device_.copy(input.a, a);
    return a;
  }

  Result measure(const Runner& runner, const Inversion& problem, std::optional<Residual> side) {
    Result result;
    result.seconds = stopwatch_.time(runner.prepare, runner.run);
    result.info = runner.finish();
    if (side && result.info == 0) result.error = inversion_error(device_, problem, *side);
    return result;
  }

  void run_row(Inversion& problem) {
    const Precision precision = problem.a.precision;
    const bool is_getri = problem.routine == Routine::getri;
    const auto passes = [&](const Result& result) {
      return result.error && within_tolerance(*result.error, precision, options_.tolerance);
    };
    std::optional<Result> ours;
    std::optional<Result> lapack;
    std::optional<Result> peer;
    std::string status = is_getri ? "singular" : "indefinite";
    if (factor(device_, problem) == 0) {
      ours = measure(gabbro_inversion(device_, problem), problem, Residual::left);
      status = passes(*ours) ? "ok" : "failed";
      if (options_.lapack) {
        Inversion on_host = problem;
        on_host.x = like(problem.a, on_host_);
        lapack = measure(lapack_inversion(device_, on_host), on_host, {});
      }
      if ((options_.peer || benchmark_) && device_.is_gpu() && problem.a.rows > 0) {
        peer = measure(cusolver_inversion(device_, problem), problem,
                       is_getri ? Residual::right : Residual::left);
        if (!passes(*peer) && status == "ok") status = "peer-failed";
      }
    }
    ++rows_;
    if (status != "ok") ++failures_;
    print_row(problem, status, ours, lapack, peer);
  }

  static void print_row(const Inversion& problem, const std::string& status,
                        const std::optional<Result>& ours, const std::optional<Result>& lapack,
                        const std::optional<Result>& peer) {
    const auto routine = static_cast<std::size_t>(problem.routine);
    const double gigaflops =
        kFlops.at(routine) * std::pow(problem.a.rows, 3) * (is_complex(problem.a.precision) ? 4e-9 : 1e-9);
    std::printf("%6ld", problem.a.rows);
    for (const std::optional<Result>& result : {lapack, ours}) {
      if (result) {
        std::printf(" %9.2f (%7.2f)", gigaflops / std::max(result->seconds, 1e-9), result->seconds);
      } else {
        std::printf("     ---   (  ---  )");
      }
    }
    std::printf("   %s   %-11s", cell("%8.2e", ours ? ours->error : std::nullopt).c_str(), status.c_str());
    if (ours) std::printf(" %8.3f", 1e3 * ours->seconds);
    if (peer) std::printf(" %10.3f %6.2fx", 1e3 * peer->seconds, peer->seconds / ours->seconds);
    std::printf("  %c%s %c%s\n", static_cast<char>(problem.a.precision), kRoutineNames.at(routine),
                problem.routine == Routine::getri ? ' ' : problem.uplo, problem.unit_diagonal ? " unit" : "");
  }

  const TesterOptions& options_;
  bool benchmark_;
  Device device_{static_cast<int>(options_.device)};
  Stopwatch stopwatch_{device_, 0.005, options_.warm_up};
  Buffer matrix_{Memory::device};
  Buffer factors_{Memory::device};
  Buffer result_{Memory::device};
  Buffer on_host_{Memory::host};
  Seed seed_;
  int rows_ = 0;
  int failures_ = 0;
};

int run_program(const std::string& name, const std::vector<std::string>& words) {
  std::vector<std::pair<Tester, Routine>> chosen;
  for (const Routine routine : {Routine::getri, Routine::trtri, Routine::potri, Routine::lauum}) {
    for (const Precision precision : {Precision::s, Precision::d, Precision::c, Precision::z}) {
      const std::string own = std::string("testing_") + static_cast<char>(precision) +
                              kRoutineNames.at(static_cast<std::size_t>(routine)) + "_gpu";
      const Method method = routine == Routine::getri ? Method::lu : Method::cholesky;
      if (name == own || name == kBenchmark)
        chosen.push_back({{own, precision, Steps::factor, {{method, Mode::gpu}}}, routine});
    }
  }
  if (chosen.empty())
    throw std::invalid_argument("run this program by its own name, or a link such as testing_dgetri_gpu");
  const TesterOptions options = parse_tester_options(chosen.back().first, words);
  if (options.help) {
    std::printf("Usage: %s [options]%s", name.c_str(), kUsage);
    return 0;
  }
  if (!options.csv.empty() || !options.timeline.empty())
    throw std::invalid_argument("it has no --csv or --timeline");
  if (options.block_size != 0) setenv("GABBRO_BLOCK_SIZE", std::to_string(options.block_size).c_str(), 1);

  Sweep sweep(options, name == kBenchmark);
  for (const auto& [tester, routine] : chosen)
    sweep.run(tester, routine, options.unit_diagonal && routine == Routine::trtri);
  return sweep.finish();
}

}  // namespace
}  // namespace gabbro::testing

int main(int argc, char** argv) {
  return gabbro::testing::run_by_name(argc, argv, gabbro::testing::run_program);
}
