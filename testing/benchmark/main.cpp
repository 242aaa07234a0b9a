/// gabbro_benchmark: sweeps routines, precisions, modes and sizes beside cuSOLVER and the ceilings.
#include <magma_v2.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <ranges>
#include <stdexcept>

#include "testing/benchmark/ceilings.hpp"
#include "testing/benchmark/options.hpp"
#include "testing/benchmark/peak_memory.hpp"
#include "testing/benchmark/table.hpp"
#include "testing/harness/peer.hpp"
#include "testing/harness/qr.hpp"

namespace gabbro::testing::benchmark {
namespace {

constexpr std::uint64_t kMatrixSeed = 1;
constexpr std::uint64_t kRightHandSideSeed = 2;

bool passed(const Result& result, Precision precision) {
  return result.error && within_tolerance(*result.error, precision);
}

/// `plain_error` is that of the peer without refinement.
const char* status_of(const Row& row, double plain_error) {
  const Precision precision = row.problem.a.precision;
  if (!passed(row.gabbro, precision)) return "failed";
  if (!row.peer) return "ok";
  if (!passed(*row.peer, precision)) return "peer-failed";
  // The tolerance grows with n until, in single precision, it would pass a factor that is 1% wrong.
  const double floor = unit_roundoff(precision) / static_cast<double>(row.problem.a.cols);
  const double usual = std::max(plain_error, floor);
  const double stopping_rule = row.gabbro.steps >= 0 ? floor * std::sqrt(row.problem.a.cols) : 0;
  return row.gabbro.error > std::max(kDefaultTolerance * usual, stopping_rule) ? "inexact" : "ok";
}

/// Such as "dpotrs_L_4096_16"; the mode is not part of it.
std::string label(const Problem& problem) {
  std::string text = routine_name(problem) + '_';
  if (!option_letter(problem).empty()) text += option_letter(problem) + '_';
  text += std::to_string(problem.a.rows);
  if (problem.a.rows != problem.a.cols) text += 'x' + std::to_string(problem.a.cols);
  return problem.solves() ? text + '_' + std::to_string(problem.b.cols) : text;
}

struct HostRooms {
  Buffer a;
  Buffer b;
};

class Benchmark {
 public:
  explicit Benchmark(const Options& options) : options_(options), stopwatch_(device_, options.budget) {
    if (!options.timeline_folder.empty()) std::filesystem::create_directories(options.timeline_folder);
    if (!options.csv.empty()) csv_.emplace(options.csv, device_.backend());
    if (options.peer && device_.is_gpu()) peer_ = make_peer();
  }

  /// True if every row passed.
  bool run() {
    const double start = magma_wtime();
    magma_print_environment();
    print_titles();
    for (const Sweep& sweep : options_.sweeps) {
      for (const std::string& routine : sweep.routines) {
        for (const char precision : sweep.precisions)
          run_routine(sweep, routine, static_cast<Precision>(precision));
      }
    }
    if (rows_ + failures_ == 0)
      throw std::invalid_argument(
          "nothing to run: only getrf and QR take MxN sizes, and only gesv and posv in d or z refine");
    std::printf("%% %d rows, %d failures, %.1f s on the %s back end\n", rows_, failures_,
                magma_wtime() - start, device_.backend().c_str());
    return failures_ == 0;
  }

 private:
  void run_routine(const Sweep& sweep, const std::string& routine, Precision precision) {
    ceilings_.measure(precision, matrix_room_);
    Problem problem;
    problem.method = routine.starts_with("po") ? Method::cholesky : Method::lu;
    const std::map<std::string, Steps> orthogonal{
        {"geqrf", Steps::factor}, {"gels", Steps::both}, {"unmqr", Steps::solve}, {"ungqr", Steps::generate}};
    if (orthogonal.contains(routine)) problem = {Method::qr, orthogonal.at(routine), 'L', 'N', {}, {}};
    for (const Shape& shape : sweep.shapes) {
      if (routine != "getrf" && !problem.is_orthogonal() && shape.rows != shape.cols) continue;
      for (const char uplo : problem.method == Method::cholesky ? sweep.triangles : "L") {
        problem.uplo = uplo;
        try {
          problem.a = {{}, precision, shape.rows, shape.cols};
          run_problem(sweep, routine, problem);
        } catch (const std::runtime_error& error) {
          // One size that does not fit should not cost the rest of the sweep.
          std::printf("%% %c%s %ld x %ld failed: %s\n", static_cast<char>(precision), routine.c_str(),
                      shape.rows, shape.cols, error.what());
          ++failures_;
        }
      }
    }
  }

  void run_problem(const Sweep& sweep, const std::string& routine, Problem problem) {
    const View shape = problem.a;
    const bool on_device =
        peer_ || routine.ends_with("trs") || !std::ranges::all_of(sweep.modes, is_streamed);
    if (on_device) problem.a = matrix_room_.matrix(shape.precision, shape.rows, shape.cols);
    pivots_.resize(problem.pivot_count());
    problem.pivots = pivots_.data();
    if (routine.ends_with("trs")) return run_solves(sweep, problem);

    if (routine.ends_with("trf") || problem.is_orthogonal()) {
      const View b = shape_of_b(problem, sweep.right_hand_sides.front().value_or(shape.cols));
      if (problem.solves()) problem.b = solution_room_.matrix(shape.precision, b.rows, b.cols);
      compare(on_device ? std::optional(generated_trial(problem)) : std::nullopt, problem, sweep.modes);
    } else if (std::ranges::any_of(sweep.modes, is_streamed)) {
      // No copy of the matrix is kept, since one may be all that fits.
      problem.steps = Steps::both;
      for (const std::optional<Index>& count : sweep.right_hand_sides) {
        problem.b = solution_room_.matrix(shape.precision, shape.rows, count.value_or(shape.rows));
        compare(on_device ? std::optional(generated_trial(problem)) : std::nullopt, problem, sweep.modes);
      }
    } else {
      run_whole_solves(sweep, problem);
    }
  }

  void generate(const View& a, Method method) {
    fill_random(device_, a, kMatrixSeed, method == Method::cholesky);
  }

  /// A trial whose input is made anew from its seeds.
  Trial generated_trial(const Problem& problem) {
    if (problem.is_orthogonal()) {
      return make_qr_trial(
          device_, problem, [this](const View& a) { generate(a, Method::qr); },
          [this](const View& b) { fill_random(device_, b, kRightHandSideSeed); });
    }
    const auto restore = [this, problem] {
      generate(problem.a, problem.method);
      fill_random(device_, problem.b, kRightHandSideSeed);
    };
    restore();
    if (!problem.solves()) return {problem, restore, check_factors(device_, problem)};
    return {problem, restore, [this, problem, check = check_solution(device_, problem.a, 'N', problem.b)] {
              generate(problem.a, problem.method);
              return check();
            }};
  }

  Trial host_trial(Problem problem, Mode mode) {
    HostRooms& rooms = mode == Mode::pinned ? pinned_rooms_ : pageable_rooms_;
    problem.a = rooms.a.matrix(problem.a.precision, problem.a.rows, problem.a.cols);
    problem.b = rooms.b.matrix(problem.a.precision, problem.b.rows, problem.b.cols);
    return generated_trial(problem);
  }

  /// Both libraries solve with Gabbro's factors.
  void run_solves(const Sweep& sweep, Problem problem) {
    const Precision precision = problem.a.precision;
    const Index n = problem.a.rows;
    const View original = original_room_.matrix(precision, n, n);
    generate(original, problem.method);
    generate(problem.a, problem.method);
    const Runner factorisation = gabbro_runner(problem, Mode::native);
    factorisation.run();
    if (factorisation.finish() != 0) throw std::runtime_error("the factorisation broke down");

    problem.steps = Steps::solve;
    for (const char trans : problem.method == Method::lu ? sweep.transposes : "N") {
      const bool same_as_transpose = trans == 'C' && !is_complex(precision);
      if (same_as_transpose && sweep.transposes.contains('T')) continue;
      problem.trans = trans;
      for (const std::optional<Index>& count : sweep.right_hand_sides) {
        problem.b = solution_room_.matrix(precision, n, count.value_or(n));
        const auto restore = [&] { fill_random(device_, problem.b, kRightHandSideSeed); };
        restore();
        compare(Trial{problem, restore, check_solution(device_, original, trans, problem.b)}, problem,
                {Mode::gpu});
      }
    }
  }

  void run_whole_solves(const Sweep& sweep, Problem problem) {
    const Index n = problem.a.rows;
    const View original = original_room_.matrix(problem.a.precision, n, n);
    problem.steps = Steps::both;
    const auto restore = [&] {
      device_.copy(original, problem.a);
      fill_random(device_, problem.b, kRightHandSideSeed);
    };
    for (const Kind kind : problem.method == Method::lu ? sweep.kinds : std::vector{Kind::spd}) {
      const bool spectral = kind >= Kind::laplacian;
      for (const double condition : spectral ? sweep.conditions : std::vector{1.0}) {
        fill_kind(device_, original, kind, condition);
        for (const std::optional<Index>& count : sweep.right_hand_sides) {
          problem.b = solution_room_.matrix(problem.a.precision, n, count.value_or(n));
          restore();
          compare(Trial{problem, restore, check_solution(device_, original, 'N', problem.b)}, problem,
                  sweep.modes, kind, spectral ? std::optional(condition) : std::nullopt);
        }
      }
    }
  }

  /// For a whole solve, the peer is the fastest of cuSOLVER's ways that passes the check. Returns the error
  /// of its plain way.
  double measure_peer(const Trial& trial, Row& row) {
    Result fastest = peer_->measure(stopwatch_, trial);
    const double plain_error = fastest.error.value_or(0);
    if (trial.problem.steps == Steps::both && !trial.problem.is_orthogonal()) {
      row.refining_peers = {peer_->measure_refinement(stopwatch_, trial, /*from_half=*/false),
                            peer_->measure_refinement(stopwatch_, trial, /*from_half=*/true)};
    }
    for (const std::optional<Result>& other : row.refining_peers) {
      if (other && other->seconds < fastest.seconds && passed(*other, trial.problem.a.precision))
        fastest = *other;
    }
    row.peer = fastest;
    return plain_error;
  }

  /// What is measured beside a call on host memory: the peer's copies, LAPACK if it is quick, and the peak of
  /// device memory if that is limited.
  void measure_beside_host_call(const Trial& trial, const Runner& runner, const Problem& on_device,
                                Row& row) {
    constexpr double kQuickFlops = 1e11;
    if (row.peer) row.peer->seconds += stopwatch_.time_round_trip(trial.problem, on_device);
    if (flop_count(trial.problem) < kQuickFlops) {
      const Runner lapack = lapack_runner(trial.problem);
      row.lapack = stopwatch_.measure(trial, lapack);
      // A core's speed can change by half from one millisecond to the next, so short calls alternate, and the
      // turn with the median ratio counts.
      constexpr double kShortSeconds = 1e-3;
      std::vector turns(row.lapack->seconds < kShortSeconds ? 9 : 1,
                        std::pair(row.gabbro.seconds, row.lapack->seconds));
      for (auto& [ours, theirs] : turns | std::views::drop(1)) {
        ours = stopwatch_.measure_again(trial, runner, row.gabbro);
        theirs = stopwatch_.measure_again(trial, lapack, *row.lapack);
      }
      std::ranges::sort(turns, {}, [](const auto& turn) { return turn.first / turn.second; });
      std::tie(row.gabbro.seconds, row.lapack->seconds) = turns[turns.size() / 2];
    }
    if (device_.is_gpu() && std::getenv("GABBRO_MEMORY_LIMIT") != nullptr) {
      trial.restore();
      row.peak_bytes = peak_bytes(runner.run);
    }
  }

  /// `on_device` is needed for the peer, and for the modes that take device memory.
  void compare(const std::optional<Trial>& on_device, const Problem& problem, const std::vector<Mode>& modes,
               Kind kind = Kind::uniform, std::optional<double> condition = {}) {
    Row shared;
    shared.problem = problem;
    shared.matrix = kind_name(kind);
    shared.condition = condition;
    const double plain_error = peer_ ? measure_peer(on_device.value(), shared) : 0;
    for (const Mode mode : modes) {
      if (is_mixed(mode) &&
          (problem.steps != Steps::both || problem.is_orthogonal() || !has_mixed_routine(problem, mode)))
        continue;
      if (problem.is_orthogonal() && (mode == Mode::hybrid || ((mode == Mode::m || mode == Mode::mgpu) &&
                                                               problem.steps != Steps::factor)))
        continue;
      const std::string& folder = options_.timeline_folder;
      const std::string timeline =
          folder.empty() ? "" : folder + '/' + label(problem) + '_' + mode_name(mode) + ".json";
      const Trial trial = is_streamed(mode) ? host_trial(problem, mode) : on_device.value();
      const Runner runner = gabbro_runner(trial.problem, mode, options_.block_size);
      Row row = shared;
      row.gabbro = stopwatch_.measure_gabbro(trial, runner, timeline);
      if (is_streamed(mode)) measure_beside_host_call(trial, runner, problem, row);
      row.ceiling_fraction = ceilings_.fraction(problem, row.gabbro.seconds);
      row.status = status_of(row, plain_error);
      ++rows_;
      if (row.status != "ok") ++failures_;
      print(row);
      if (csv_) csv_->write(row);
    }
  }

  const Options& options_;
  Device device_;
  Stopwatch stopwatch_;
  Ceilings ceilings_{device_};
  std::unique_ptr<Peer> peer_;
  std::optional<CsvWriter> csv_;
  Buffer matrix_room_{Memory::device};
  Buffer original_room_{Memory::device};
  Buffer solution_room_{Memory::device};
  HostRooms pageable_rooms_{Buffer(Memory::host, Paging::pageable), Buffer(Memory::host, Paging::pageable)};
  HostRooms pinned_rooms_{Buffer(Memory::host), Buffer(Memory::host)};
  std::vector<int> pivots_;
  int rows_ = 0;
  int failures_ = 0;
};

}  // namespace
}  // namespace gabbro::testing::benchmark

int main(int argc, char** argv) {
  namespace benchmark = gabbro::testing::benchmark;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    const benchmark::Options options = benchmark::parse_options({argv + 1, argv + argc});
    if (options.help) {
      std::fputs(benchmark::usage().c_str(), stdout);
      return 0;
    }
    return benchmark::Benchmark(options).run() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gabbro_benchmark: %s\n", error.what());
    return 1;
  }
}
