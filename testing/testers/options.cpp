#include "testing/testers/options.hpp"

#include <cctype>
#include <cstdlib>

#include "testing/harness/arguments.hpp"
#include "testing/matrices/generate.hpp"

namespace gabbro::testing {
namespace {

constexpr Index kMostSizes = 1050;

constexpr const char* kUsage = R"(
Times and checks one routine. The exit status is the number of runs that did not end in "ok", 125 at most.

  -n, -N, --range M[,N[,K]]  add sizes; each part is a number or START:END:STEP (1088:10304:1024)
  --matrix NAME|FILE.mtx     a generator, such as rand, svd_geo or rand_dominant, or a file; repeatable
  --cond X, --condD X        condition numbers of a generator's spectrum and of its diagonal scaling
  --version V[,V...]         the variants listed below (1)
  -L, -U, --uplo L,U         Cholesky's triangle, or both in turn (lower)
  --nrhs K, --niter K        right-hand sides (1); matrices of each size (1)
  --nb K, --align K          block size (the library's); ldda is a multiple of K (32)
  --dev K, --ngpu K          the device (0); how many take part, as in MAGMA_NUM_GPUS (1)
  --pageable                 host matrices are not pinned
  -c, --check                check (the default); potrf also compares its factor with LAPACK's
  -c2, --check2, -T, -C      check a factorisation by solving; with the (conjugate) transpose
  --nocheck, --tol X         do not check a factorisation; pass errors below X epsilon (30)
  -l, --lapack, --nolapack   also time the CPU's LAPACK
  --peer                     also time cuSOLVER on the same data, with its copies of a host matrix
  --csv [FILE]               also write CSV to FILE, or only CSV to standard output
  --timeline FILE            write a Perfetto trace of the last row to FILE
  --warmup, --nowarmup       report the median after a warm-up (the default), or time the first call
  -v, --verbose              also print the errors of LAPACK and cuSOLVER

Versions:
)";

/// START:END:STEP; a plain number has step 0.
struct Range {
  Index start = 0;
  Index step = 0;
  Index count = 1;
};

Range to_range(const Arguments& arguments, const std::string& text) {
  const std::vector<std::string> parts = split(text, ':');
  if (parts.size() != 1 && parts.size() != 3)
    arguments.fail("'" + text + "' is neither a number nor START:END:STEP");
  const Index start = arguments.to_integer(parts[0], 0);
  if (parts.size() == 1) return {start};
  const Index span = arguments.to_integer(parts[1], 0) - start;
  const Index step = arguments.to_integer(parts[2], -Arguments::kLargest);
  if (span == 0 && step == 0) return {start};
  if (step == 0 || span * step < 0) arguments.fail("the step of '" + text + "' does not lead to its end");
  return {start, step, span / step + 1};
}

void add_sizes(const Arguments& arguments, const std::string& text, std::vector<Size>& sizes) {
  std::vector<Range> ranges;
  for (const std::string& part : split(text, ',')) ranges.push_back(to_range(arguments, part));
  if (ranges.size() > 3)
    arguments.fail("'" + text + "' has more parts than M,N,K; repeat the option for more sizes");
  Index count = 0;
  for (const Range& range : ranges) {
    if (range.step != 0 && (count == 0 || range.count < count)) count = range.count;
  }
  count = std::max<Index>(count, 1);
  if (std::ssize(sizes) + count > kMostSizes)
    arguments.fail("more than " + std::to_string(kMostSizes) + " sizes");
  const Range& m = ranges[0];
  const Range& n = ranges[ranges.size() > 1 ? 1 : 0];
  for (Index i = 0; i < count; ++i) sizes.push_back({m.start + i * m.step, n.start + i * n.step});
}

/// Each of these readers returns false for an option that is not its own.
bool read_problem_option(Arguments& arguments, const Tester& tester, TesterOptions& options) {
  if (arguments.is("-n -N --range")) {
    add_sizes(arguments, arguments.value(), options.sizes);
  } else if (arguments.is("--matrix")) {
    options.matrices.push_back(arguments.value());
    if (!is_file(options.matrices.back())) check_matrix_name(options.matrices.back());
  } else if (arguments.is("--cond --condD")) {
    (arguments.is("--cond") ? options.cond : options.cond_d) = arguments.to_real(arguments.value(), 1);
  } else if (arguments.is("--version")) {
    options.versions.clear();
    for (const std::string& version : arguments.values()) {
      options.versions.push_back(arguments.to_integer(version, 1, std::ssize(tester.versions)));
    }
  } else if (arguments.is("-L -U -F")) {
    if (arguments.is("-F") && tester.is_cholesky()) arguments.fail("Cholesky takes one triangle, -L or -U");
    options.triangles = arguments.option().substr(1);
  } else if (arguments.is("--uplo")) {
    options.triangles.clear();
    for (const std::string& letter : arguments.values_from("L U")) options.triangles += letter;
  } else if (arguments.is("-T -C -NN -NT -NC -TN -TT -TC -CN -CT -CC")) {
    options.trans = arguments.option()[1];
  } else {
    return false;
  }
  return true;
}

bool read_count_option(Arguments& arguments, TesterOptions& options) {
  const auto read = [&](const char* name, Index& count, Index least, Index most = Arguments::kLargest) {
    if (arguments.is(name)) count = arguments.to_integer(arguments.value(), least, most);
    return arguments.is(name);
  };
  return read("--niter", options.iterations, 1) || read("--nrhs", options.nrhs, 0) ||
         read("--nb", options.block_size, 1) || read("--align", options.align, 1, 4096) ||
         read("--dev", options.device, 0) || read("--ngpu", options.gpu_count, -1, 8);
}

bool read_report_option(Arguments& arguments, TesterOptions& options) {
  const auto read_switch = [&](const char* on, const char* off, bool& value) {
    const bool found = arguments.is(on) || (off != nullptr && arguments.is(off));
    if (found) value = arguments.is(on);
    return found;
  };
  if (arguments.is("-c --check")) {
    options.checking = Checking::usual;
    options.compare_factors = true;
  } else if (arguments.is("-c2 --check2 --nocheck")) {
    options.checking = arguments.is("--nocheck") ? Checking::none : Checking::by_solving;
  } else if (arguments.is("--tol --tolerance")) {
    options.tolerance = arguments.to_real(arguments.value(), 0, 1000);
  } else if (arguments.is("--csv")) {
    options.csv = arguments.has_value() ? arguments.value() : "-";
  } else if (arguments.is("--timeline")) {
    options.timeline = arguments.value();
  } else {
    return read_switch("-l --lapack", "--nolapack", options.lapack) ||
           read_switch("--peer", nullptr, options.peer) ||
           read_switch("--pageable", nullptr, options.pageable) ||
           read_switch("--warmup", "--nowarmup", options.warm_up) ||
           read_switch("-v --verbose", nullptr, options.verbose) ||
           read_switch("-h --help", nullptr, options.help);
  }
  return true;
}

/// Scripts written for MAGMA pass the same options to every tester, including those of other routines.
bool read_special_option(Arguments& arguments, TesterOptions& options) {
  if (arguments.is("--batch")) {
    options.batch = arguments.to_integer(arguments.value(), 1);
  } else if (arguments.is("-SR")) {
    options.right_side = true;
  } else if (arguments.is("-DU")) {
    options.unit_diagonal = true;
  } else if (arguments.is("--itype")) {
    options.problem_type = arguments.to_integer(arguments.value(), 1);
  } else if (arguments.is("--jobu --jobv")) {
    char& job = arguments.is("--jobu") ? options.left_vectors : options.right_vectors;
    job = static_cast<char>(std::toupper(arguments.values_from("n s o a").back()[0]));
  } else if (arguments.is("-JN -JV")) {
    options.eigenvectors = arguments.is("-JV");
  } else {
    return arguments.is("-SL -DN");
  }
  return true;
}

void fill_in_defaults(const Tester& tester, TesterOptions& options) {
  if (options.sizes.empty()) add_sizes(Arguments({}), tester.default_sizes, options.sizes);
  if (!tester.is_cholesky()) options.triangles.resize(1);  // LU has no triangles to repeat for.
  if (tester.steps == Steps::both) options.checking = Checking::usual;
  if (options.matrices.empty()) {
    const bool all_pivot = std::all_of(options.versions.begin(), options.versions.end(), [&](Index version) {
      return tester.versions[version - 1].method == Method::lu || tester.is_orthogonal();
    });
    options.matrices.emplace_back(all_pivot ? "rand" : "rand_dominant");
  }
  // Two right factors differ by the condition number times epsilon, so only well-conditioned ones can be
  // compared.
  const bool dominant =
      std::all_of(options.matrices.begin(), options.matrices.end(),
                  [](const std::string& matrix) { return !is_file(matrix) && matrix.contains("_dominant"); });
  options.compare_factors = (options.compare_factors || options.lapack) && dominant && tester.is_cholesky() &&
                            tester.steps == Steps::factor && options.checking == Checking::usual;
  options.lapack = options.lapack || options.compare_factors;
}

}  // namespace

TesterOptions parse_tester_options(const Tester& tester, const std::vector<std::string>& words) {
  TesterOptions options;
  options.compare_factors = std::getenv("MAGMA_TESTINGS_CHECK") != nullptr;
  options.lapack = std::getenv("MAGMA_RUN_LAPACK") != nullptr;
  for (Arguments arguments(words); arguments.next_option();) {
    if (!read_problem_option(arguments, tester, options) && !read_count_option(arguments, options) &&
        !read_report_option(arguments, options) && !read_special_option(arguments, options)) {
      arguments.fail("unknown option; --help lists them");
    }
  }
  fill_in_defaults(tester, options);
  return options;
}

std::string tester_usage(const Tester& tester) {
  std::string text = "Usage: " + tester.name + " [options]" + kUsage;
  for (std::size_t i = 0; i < tester.versions.size(); ++i) {
    text += "  " + std::to_string(i + 1) + "  " + tester.versions[i].description() + '\n';
  }
  return text;
}

}  // namespace gabbro::testing
