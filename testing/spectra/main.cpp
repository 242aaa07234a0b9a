/// The testers of the batched eigenvalue and SVD routines, and their benchmark: the name of the link that
/// starts the program picks which.
#include <magma_v2.h>

#include "testing/batched/sweep.hpp"
#include "testing/harness/arguments.hpp"
#include "testing/harness/named_program.hpp"
#include "testing/spectra/workload.hpp"
#include "testing/testers/input.hpp"

namespace gabbro::testing::spectra {
namespace {

constexpr double kBudget = 0.004;
constexpr Index kDistinctMatrices = 300;
constexpr const char* kBenchmark = "gabbro_spectra_benchmark";

constexpr const char* kUsage = R"( [options]
Times batched eigenvalues or SVDs and checks every member. The exit status is the number of runs that did not
end in "ok", 125 at most.

  -n, -N, --range M[,N]      add sizes; each part is a number or START:END:STEP (8:64:8)
  --batch K                  matrices in a batch (300); beyond 300 they repeat
  --matrix NAME|FILE.mtx     a generator, such as rand, svd_geo or heev_cluster1, or a file; repeatable
  --cond X, --condD X        condition numbers of a generator's spectrum and of its diagonal scaling
  --version V[,V...]         1: _batched; 2: _batched_strided
  -L, -U, --uplo L,U         the triangle, or both in turn (lower)
  -JN, -JV, --itype K        without (the default) or with eigenvectors; hegv's type (1)
  --jobu X, --jobv X         singular vectors: n, s, o or a (n)
  --align K, --dev K         ldda is a multiple of K (32); the device (0)
  --tol X, --niter K         pass errors below X epsilon (30); batches of each size (1)
  --peer                     also time cuSOLVER's batched routines and a copy on the same data
  --csv [FILE]               also write CSV to FILE, or only CSV to standard output
  --warmup, --nowarmup       report the median after a warm-up (the default), or time the first call

gabbro_spectra_benchmark starts from "--align 1 -JV --jobu s --jobv s --matrix rands" and batches that fill
the GPU, times the peers if there is one, and takes two more lists:
  -r heev,hegv,gesvd         routines (heev,gesvd)
  -p s,d,c,z                 precisions (d)
)";

std::string name_of(const Job& job) {
  const std::string symmetry = is_complex(job.precision) ? "he" : "sy";
  return static_cast<char>(job.precision) +
         (job.is_svd() ? "gesvd" : symmetry + (job.has_b() ? "gv" : "ev")) + "_batched";
}

std::string letters_of(const Job& job) {
  if (job.is_svd()) return {job.left, job.right};
  return std::string{job.left == 'N' ? 'N' : 'V', job.uplo} + (job.has_b() ? std::to_string(job.type) : "");
}

/// The tester of one matrix whose options and inputs suit this job.
Tester counterpart(const Job& job) {
  return {name_of(job), job.precision, Steps::factor,
          std::vector<Version>(2, {job.is_svd() ? Method::qr : Method::cholesky, Mode::gpu}), "8:64:8"};
}

Dense widened(const View& a) {
  Dense result(a.rows, a.cols);
  const auto as = [&]<class T>(T) {
    return [&](const T* entries) { std::copy_n(entries, result.size(), result.begin()); };
  };
  call_for(a.precision, as(float{}), as(double{}), as(std::complex<float>{}), as(std::complex<double>{}),
           a.data);
  return result;
}

class Run {
 public:
  explicit Run(TesterOptions options, bool is_benchmark) : options_(std::move(options)) {
    if (is_benchmark) options_.peer = device_.is_gpu();
    if (options_.peer && !device_.is_gpu())
      throw std::invalid_argument("--peer: cuSOLVER needs a GPU, and the back end is " + device_.backend());
    if (!options_.csv.empty()) {
      csv_.emplace(options_.csv);
      csv_->write("routine,options,matrix,m,n,count,backend,runner,ms,error,info,status");
    }
    if (options_.csv == "-") return;
    magma_print_environment();
    std::printf("%% tolerance %g epsilon, for the worst member; times in ms\n", options_.tolerance);
    std::printf("%% %-20s %4s %4s %7s %9s %9s %-6s%s\n", "routine", "M", "N", "count", "Gabbro", "error", "",
                options_.peer
                    ? "     copy   ratio to the fastest peer within the tolerance; each peer's time and error"
                    : "");
  }

  void run(Job job) {
    job.left = job.is_svd() ? options_.left_vectors : options_.eigenvectors ? 'O' : 'N';
    job.right = job.is_svd() ? options_.right_vectors : 'N';
    job.type = static_cast<int>(options_.problem_type);
    for (const std::string& matrix : options_.matrices) {
      for (const Size& size : is_file(matrix) ? std::vector<Size>(1) : options_.sizes) {
        for (Index i = 0; i < options_.iterations; ++i) run_size(job, matrix, size);
      }
    }
  }

  int failures() const { return failures_; }

 private:
  void run_size(Job job, const std::string& matrix, Size size) {
    const Tester tester = counterpart(job);
    const int count = static_cast<int>(
        options_.batch > 0 ? options_.batch
                           : batched::filling_count(static_cast<int>(std::max(size.m, size.n))));
    std::vector<Dense> a;
    std::vector<Dense> b;
    while (std::ssize(a) < (is_file(matrix) ? 1 : std::min<Index>(count, kDistinctMatrices))) {
      const Input input = make_input(tester, options_, matrix, size, seed_);
      if (!job.is_svd() && !input.hermitian) throw std::invalid_argument(matrix + " is not Hermitian");
      a.push_back(widened(input.a));
      if (job.has_b())
        b.push_back(widened(make_input(tester, {}, "rands_dominant", {input.a.rows, input.a.cols}, seed_).a));
    }
    job.m = static_cast<int>(a[0].rows());
    job.n = static_cast<int>(a[0].cols());
    for (const char uplo : job.is_svd() ? "L" : options_.triangles) {
      for (const Index version : options_.versions) {
        job.uplo = uplo;
        workload_.prepare(job, version == 2, count, static_cast<int>(options_.align), a, b);
        measure(matrix);
      }
    }
  }

  bool is_right(const Result& result) const {
    return result.info == 0 &&
           within_tolerance(*result.error, workload_.call().precision, options_.tolerance);
  }

  void measure(const std::string& matrix) {
    const Call& call = workload_.call();
    std::vector<Result> results{workload_.measure(stopwatch_, workload_.gabbro())};
    failures_ += is_right(results[0]) ? 0 : 1;
    std::string rest = results[0].info == 0 ? "" : "  info " + std::to_string(results[0].info);
    if (options_.peer) rest += measure_peers(results);
    if (options_.matrices.size() > 1 || is_file(matrix)) rest += "  " + matrix;
    if (call.strided) rest += "  strided";
    if (options_.csv != "-") {
      std::printf("%-22s %4d %4d %7d %9.4f %9.1e %-6s%s\n", (name_of(call) + ' ' + letters_of(call)).c_str(),
                  call.m, call.n, call.count, 1e3 * results[0].seconds, *results[0].error,
                  is_right(results[0]) ? "ok" : "failed", rest.c_str());
    }
    for (const Result& result : csv_ ? results : std::vector<Result>()) {
      csv_->write(name_of(call) + (call.strided ? "_strided," : ",") + letters_of(call) + ',' + matrix +
                  cell(",%.0f", call.m) + cell(",%.0f", call.n) + cell(",%.0f,", call.count) +
                  device_.backend() + ',' + result.runner + cell(",%.5f", 1e3 * result.seconds) +
                  cell(",%.2e", result.error) + cell(",%.0f,", result.info) +
                  (is_right(result) ? "ok" : "failed"));
    }
  }

  /// Adds their results, and returns their part of the row.
  std::string measure_peers([[maybe_unused]] std::vector<Result>& results) {
    std::optional<double> ratio;
    std::string each;
#ifdef MAGMA_HAVE_CUDA
    for (const Contender& peer : gpu_peers(workload_.call())) {
      try {
        const Result& result = results.emplace_back(workload_.measure(stopwatch_, peer, false));
        if (is_right(result)) ratio = std::min(ratio.value_or(INFINITY), result.seconds / results[0].seconds);
        each += "  " + peer.name + cell(" %.3f", 1e3 * result.seconds) + cell(" %.1e", result.error);
      } catch (const std::runtime_error& error) {
        each += "  " + peer.name + " (" + error.what() + ')';
      }
    }
#endif
    return cell(" %8.4f", 1e3 * workload_.time_copy(stopwatch_)) + cell(" %7.2f", ratio) + each;
  }

  TesterOptions options_;
  Device device_{static_cast<int>(options_.device)};
  Stopwatch stopwatch_{device_, kBudget, options_.warm_up};
  Workload workload_{device_};
  std::optional<LineFile> csv_;
  Seed seed_;
  int failures_ = 0;
};

/// Takes a list that only the benchmark has out of the words.
std::vector<std::string> take_list(std::vector<std::string>& words, const char* option, const char* choices,
                                   const char* usual) {
  const auto place = std::find(words.begin(), words.end(), option);
  if (place == words.end()) return split(usual, ',');
  const auto end = place + (place + 1 == words.end() ? 1 : 2);
  Arguments arguments({place, end});
  words.erase(place, end);
  arguments.next_option();
  return arguments.values_from(choices);
}

int run_program(const std::string& name, const std::vector<std::string>& given) {
  std::vector<std::string> words = given;
  const bool is_benchmark = name == kBenchmark;
  std::vector<Job> jobs;
  std::vector<std::string> routines{"heev", "hegv", "gesvd"};
  std::vector<std::string> precisions{"s", "d", "c", "z"};
  if (is_benchmark) {
    routines = take_list(words, "-r", "heev hegv gesvd", "heev,gesvd");
    precisions = take_list(words, "-p", "s d c z", "d");
  }
  for (const std::string& routine : routines) {
    for (const std::string& letter : precisions) {
      const Job job{routine == "heev"   ? Routine::heev
                    : routine == "hegv" ? Routine::hegv
                                        : Routine::gesvd,
                    static_cast<Precision>(letter[0])};
      if (is_benchmark || name == "testing_" + name_of(job)) jobs.push_back(job);
    }
  }
  if (jobs.empty())
    throw std::invalid_argument(
        "run this program by its own name or a link's, such as testing_dsyev_batched");

  const auto has = [&](const char* option) { return std::count(words.begin(), words.end(), option) > 0; };
  if (is_benchmark) words.insert(words.begin(), {"--align", "1", "-JV", "--jobu", "s", "--jobv", "s"});
  if (!has("--matrix")) words.insert(words.begin(), {"--matrix", is_benchmark ? "rands" : "rand"});
  TesterOptions options = parse_tester_options(counterpart(jobs[0]), words);
  if (is_benchmark && !has("--batch")) options.batch = 0;
  if (options.help) {
    std::printf("Usage: %s%s", name.c_str(), kUsage);
    return 0;
  }
  Run run(options, is_benchmark);
  for (const Job& job : jobs) run.run(job);
  return std::min(run.failures(), kLargestExitStatus);
}

}  // namespace
}  // namespace gabbro::testing::spectra

int main(int argc, char** argv) {
  return gabbro::testing::run_by_name(argc, argv, gabbro::testing::spectra::run_program);
}
