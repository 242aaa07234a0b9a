/// Every batched testing_* program: the name of the link that starts it picks the routine and the precision.
#include <magma_v2.h>

#include <algorithm>
#include <random>
#include <stdexcept>

#include "testing/batched/record.hpp"
#include "testing/harness/arguments.hpp"
#include "testing/harness/named_program.hpp"
#include "testing/harness/report.hpp"
#include "testing/testers/input.hpp"

namespace gabbro::testing::batched {
namespace {

constexpr double kBudget = 0.02;

constexpr const char* kUsage = R"( [options]
Times one batched routine and checks every member. The exit status is the number of runs that did not end in
"ok", 125 at most.

  -n, -N, --range M[,N]      add sizes; each part is a number or START:END:STEP (32:512:32). In a vbatched
                             tester these are the largest, and each member's are random
  --batch K                  matrices in a batch (300)
  --matrix NAME|FILE.mtx     a generator, such as rand, svd_geo or rand_dominant, or a file; repeatable
  --cond X, --condD X        condition numbers of a generator's spectrum and of its diagonal scaling
  --version V[,V...]         1: the tester's own form; 2: _batched_strided, or _vbatched_max_nocheck
  -L, -U, --uplo L,U         the triangle, or both in turn (lower)
  -T, -C                     getrs and trsm solve with the (conjugate) transpose
  --nrhs K, --niter K        right-hand sides (1); batches of each size (1)
  --align K, --dev K         ldda is a multiple of K (32); the device (0)
  --tol X                    pass errors below X epsilon (30)
  -l, --lapack, --nolapack   also time the CPU's LAPACK on a factorisation or a driver
  --peer                     also time cuBLAS and cuSOLVER on the same data
  --csv [FILE]               also write CSV to FILE, or only CSV to standard output
  --warmup, --nowarmup       report the median after a warm-up (the default), or time the first call
)";

Job find_job(const std::string& name) {
  for (const Precision precision : {Precision::s, Precision::d, Precision::c, Precision::z}) {
    for (int routine = 0; routine <= static_cast<int>(Routine::trsm); ++routine) {
      for (const Form form : {Form::batched, Form::vbatched}) {
        for (const bool pivoting : {true, false}) {
          Job job{{static_cast<Routine>(routine), form, pivoting}, precision};
          if (job.exists() && name == "testing_" + Record{job}.routine()) return job;
        }
      }
    }
  }
  throw std::invalid_argument("run this program through one of its links, such as testing_dgetrf_batched");
}

Form form_of(const Job& job, Index version) {
  return version == 1 ? job.form : is_varying(job.form) ? Form::nocheck : Form::strided;
}

/// The tester of one matrix whose options and inputs suit this job.
Tester counterpart(const std::string& name, const Job& job) {
  const Method method = is_cholesky(job.routine) || job.routine == Routine::trsm ? Method::cholesky
                        : is_qr(job.routine)                                     ? Method::qr
                        : job.pivoting                                           ? Method::lu
                                                                                 : Method::lu_nopiv;
  const bool has_second = Variant{job.routine, form_of(job, 2), job.pivoting}.exists();
  return {name, job.precision, only_factors(job.routine) ? Steps::factor : Steps::both,
          std::vector<Version>(has_second ? 2 : 1, {method, Mode::gpu}), "32:512:32"};
}

class TestRun {
 public:
  TestRun(Job job, const Tester& tester, const TesterOptions& options)
      : job_(std::move(job)), tester_(tester), options_(options) {
    if (options.peer && !device_.is_gpu())
      throw std::invalid_argument("--peer: cuBLAS needs a GPU, and the back end is " + device_.backend());
    if (!options.csv.empty()) csv_.emplace(options.csv, device_.backend());
  }

  /// Returns the number of failures.
  int run() {
    print_heading();
    for (const std::string& matrix : options_.matrices) {
      for (const Size& size : is_file(matrix) ? std::vector<Size>(1) : options_.sizes) {
        for (Index i = 0; i < options_.iterations; ++i) run_size(matrix, size);
        if (options_.iterations > 1 && prints_table()) std::printf("\n");
      }
    }
    return failures_;
  }

 private:
  bool prints_table() const { return options_.csv != "-"; }

  void run_size(const std::string& matrix, Size size) {
    std::optional<Input> file;
    if (is_file(matrix)) {
      file = make_input(tester_, options_, matrix, size, seed_);
      size = {file->a.rows, file->a.cols};
      if (!tester_.takes_any_shape() && size.m != size.n)
        throw std::invalid_argument(matrix + " is not square");
      if (tester_.is_cholesky() && !file->hermitian)
        throw std::invalid_argument(matrix + " is not Hermitian");
    }
    const auto customize = [&](const View& a) {
      device_.copy((file ? *file : make_input(tester_, options_, matrix, {a.rows, a.cols}, seed_)).a, a);
    };
    Record record{job_};
    record.job.shapes = shapes(size, is_varying(job_.form) && !file);
    for (const char uplo : options_.triangles) {
      for (const Index version : options_.versions) {
        record.job.uplo = uplo;
        record.job.form = form_of(job_, version);
        workload_.prepare(record.job, customize);
        measure(record);
        if (record.status != "ok") ++failures_;
        print_row(record, matrix);
        if (csv_) csv_->write(record);
      }
    }
  }

  /// The first member has the largest size.
  std::vector<Shape> shapes(Size size, bool varying) {
    const bool any_shape = tester_.takes_any_shape();
    std::vector<Shape> each(varying ? job_.count : 1,
                            {static_cast<int>(any_shape ? size.m : size.n), static_cast<int>(size.n)});
    const auto up_to = [&](int most) { return most == 0 ? 0 : 1 + static_cast<int>(random_() % most); };
    for (std::size_t member = 1; member < each.size(); ++member) {
      const int cols = up_to(each[0].cols);
      each[member] = {any_shape ? up_to(each[0].rows) : cols, cols};
    }
    return each;
  }

  void measure(Record& record) {
    record.gabbro = workload_.measure(stopwatch_, workload_.gabbro());
    if (options_.peer) record.peer = measure_peers(workload_, stopwatch_);
    const bool broke_down = record.gabbro.info > 0;
    Index lapack_info = 0;
    if (broke_down || (options_.lapack && factors(job_.routine) && job_.routine != Routine::gtsv))
      record.lapack_seconds = run_lapack(record.job, lapack_info);
    // The matrices are blamed for a positive info only if LAPACK breaks down on one too.
    if (broke_down && lapack_info > 0) {
      record.status = tester_.is_cholesky() ? "indefinite" : "singular";
    } else {
      record.status = within_tolerance(record.gabbro.error.value_or(NAN), job_.precision, options_.tolerance)
                          ? "ok"
                          : "failed";
    }
  }

  /// Returns the seconds for all members, and raises `info` to the largest of theirs.
  double run_lapack(const Job& job, Index& info) {
    double seconds = 0;
    std::vector<int> pivots(job.largest().rows);
    std::vector<std::complex<double>> tau(job.largest().rows);
    for (Index member = 0; member < job.count; ++member) {
      Problem problem = job.problem(member);
      if (problem.method == Method::lu_nopiv) problem.method = Method::lu;
      if (!problem.factors()) problem.steps = Steps::factor;
      problem.pivots = pivots.data();
      problem.tau = {tau.data()};
      problem.a = host_a_.matrix(job.precision, problem.a.rows, problem.a.cols);
      problem.b = host_b_.matrix(job.precision, problem.b.rows, problem.b.cols);
      device_.copy(workload_.original(member), problem.a);
      if (problem.solves()) device_.copy(workload_.original_rhs(member), problem.b);
      const Runner lapack = lapack_runner(problem);
      seconds -= magma_wtime();
      lapack.run();
      seconds += magma_wtime();
      info = std::max(info, lapack.finish());
    }
    return seconds;
  }

  const char* error_title() const {
    if (job_.routine == Routine::getrf) return "|PA-LU|/(N*|A|)";
    if (job_.routine == Routine::geqrf) return "|A-QR|/(N*|A|)";
    if (job_.routine == Routine::potrf) return "|A-LL^H|/(N*|A|)";
    return job_.routine == Routine::getri ? "|I-AX|/(N*|A|*|X|)" : "|B-AX|/(N*|A|*|X|)";
  }

  void print_heading() const {
    if (!prints_table()) return;
    magma_print_environment();
    std::printf("%% Usage: %s [options] [-h|--help]\n%% tolerance %g epsilon, for the worst member\n",
                tester_.name.c_str(), options_.tolerance);
    const int width =
        std::printf("%% BatchCount%s     N%s    CPU Gflop/s (ms)    GPU Gflop/s (ms)   %-22s%s\n",
                    tester_.takes_any_shape() ? "     M" : "", job_.takes_nrhs() ? "  NRHS" : "",
                    error_title(), options_.peer ? "   peer ms   ratio" : "");
    std::printf("%%%s\n", std::string(width - 2, '=').c_str());
  }

  void print_row(const Record& record, const std::string& matrix) const {
    if (!prints_table()) return;
    const Job& job = record.job;
    const auto rate_and_time = [&](std::optional<double> seconds) {
      return seconds ? cell(" %9.2f", job.flops() / *seconds / 1e9) + cell(" (%7.2f)", 1e3 * *seconds)
                     : "     ---   (  ---  )";
    };
    std::string line = cell("%12.0f", job.count);
    if (tester_.takes_any_shape()) line += cell(" %5.0f", job.largest().rows);
    line += cell(" %5.0f", job.largest().cols) + (job_.takes_nrhs() ? cell(" %5.0f", job.nrhs) : "");
    line += rate_and_time(record.lapack_seconds) + rate_and_time(record.gabbro.seconds) +
            cell("   %8.2e", record.gabbro.error);
    std::printf("%s   %-11s", line.c_str(), record.status.c_str());
    if (record.peer)
      std::printf("%10.3f %6.2fx %s", 1e3 * record.peer->seconds, *record.ratio(),
                  record.peer->runner.c_str());
    if (record.gabbro.info != 0) std::printf("  info %ld", record.gabbro.info);
    if (options_.versions.size() > 1) std::printf("  %s", job.name().c_str());
    if (options_.triangles.size() > 1) std::printf("  uplo %c", job.uplo);
    if (options_.matrices.size() > 1 || is_file(matrix)) std::printf("  %s", matrix.c_str());
    std::printf("\n");
  }

  Job job_;
  const Tester& tester_;
  const TesterOptions& options_;
  Device device_{static_cast<int>(options_.device)};
  Stopwatch stopwatch_{device_, kBudget, options_.warm_up};
  Workload workload_{device_};
  Buffer host_a_{Memory::host};
  Buffer host_b_{Memory::host};
  std::optional<RecordWriter> csv_;
  Seed seed_;
  std::minstd_rand random_;
  int failures_ = 0;
};

int run_tester(const std::string& name, const std::vector<std::string>& words) {
  Job job = find_job(name);
  const Tester tester = counterpart(name, job);
  TesterOptions options = parse_tester_options(tester, words);
  if (job.routine == Routine::trsm && (options.right_side || options.unit_diagonal)) {
    throw std::invalid_argument(std::string(options.right_side ? "-SR" : "-DU") +
                                ": this tester solves from the left, with a stored diagonal");
  }
  if (options.help) {
    std::printf("Usage: %s%s", name.c_str(), kUsage);
    return 0;
  }
  job.count = static_cast<int>(options.batch);
  job.trans = options.trans;
  job.nrhs = static_cast<int>(options.nrhs);
  job.align = static_cast<int>(options.align);
  return std::min(TestRun(job, tester, options).run(), kLargestExitStatus);
}

}  // namespace
}  // namespace gabbro::testing::batched

int main(int argc, char** argv) {
  return gabbro::testing::run_by_name(argc, argv, gabbro::testing::batched::run_tester);
}
