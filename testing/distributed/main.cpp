// testing_pdgetrf and its kin, and under its own name gabbro_mp_tester, which takes the routine as an option.

#include <array>
#include <cstdio>
#include <stdexcept>

#include "testing/distributed/trial.hpp"
#include "testing/harness/arguments.hpp"
#include "testing/harness/named_program.hpp"

namespace gabbro::testing {
namespace {

constexpr const char* kUsage = R"(Usage: mpirun -np P*Q %s [OPTION...]
  --grid P,Q          the grid (default: the squarest)
  --column-major      number its ranks down the columns
  -n N | M,N | M,N,K  a size; may be repeated. K counts unmqr's reflectors (default: 1000)
  --nrhs K            right-hand sides (default: 1)
  --nb B | MB,NB      the layout's blocks (default: 64)
  --offset I,J        rows and columns before the submatrix
  --first P,Q         the rank that has the first block
  --host              keep the matrices in host memory
  --uplo L|U  --trans N|T|C  --side L|R  --seed S
  --niter R           time the fastest of R runs (default: 2)
  --peer              on one rank, also time one device's routine, or for hetrd cuSOLVER
  -r LIST  -p LIST    routines (%s) and precisions
  --sweep COUNT       instead, COUNT drawn cases from --seed on, with sizes up to N
)";

struct Options {
  std::vector<std::string> routines = split(kGridRoutines, ' ');
  std::vector<std::string> precisions{"d"};
  std::vector<std::vector<Index>> sizes;
  std::vector<Index> grid;
  magma_order_t order = MagmaRowMajor;
  GridCase pattern{.routine = {}, .runs = 2};
  Index sweep = 0;
  bool help = false;
};

Options read_options(const std::string& name, const std::vector<std::string>& words) {
  Options options;
  if (const std::string prefix = "testing_p"; name.starts_with(prefix)) {
    const std::string stem = name.substr(prefix.size() + 1);
    options.precisions = {name.substr(prefix.size(), 1)};
    options.routines = {stem == "ormqr"            ? "unmqr"
                        : stem == "sytrd"          ? "hetrd"
                        : stem.substr(1) == "gesv" ? "mixed"
                                                   : stem};
  }
  Arguments arguments(words);
  const auto numbers = [&](Index least, std::size_t fewest, std::size_t most) {
    std::vector<Index> all;
    for (const std::string& text : arguments.values()) all.push_back(arguments.to_integer(text, least));
    if (all.size() < fewest || all.size() > most) arguments.fail("it has the wrong count of numbers");
    return all;
  };
  GridCase& pattern = options.pattern;
  Placement& place = pattern.A;
  while (arguments.next_option()) {
    if (arguments.is("--grid")) {
      options.grid = numbers(1, 2, 2);
    } else if (arguments.is("--column-major")) {
      options.order = MagmaColMajor;
    } else if (arguments.is("-n -N")) {
      options.sizes.push_back(numbers(0, 1, 3));
    } else if (arguments.is("--nrhs")) {
      pattern.k = numbers(0, 1, 1)[0];
    } else if (arguments.is("--nb")) {
      const std::vector<Index> blocks = numbers(1, 1, 2);
      std::tie(place.row_block, place.col_block) = std::pair(blocks.front(), blocks.back());
    } else if (arguments.is("--offset")) {
      const std::vector<Index> offset = numbers(0, 2, 2);
      std::tie(place.top, place.left) = std::pair(offset[0], offset[1]);
    } else if (arguments.is("--first")) {
      const std::vector<Index> first = numbers(0, 2, 2);
      std::tie(place.first_row, place.first_col) = std::pair<int, int>(first[0], first[1]);
    } else if (arguments.is("--host")) {
      place.memory = Memory::host;
    } else if (arguments.is("--uplo")) {
      pattern.uplo = arguments.values_from("L U").front()[0];
    } else if (arguments.is("--trans")) {
      pattern.trans = arguments.values_from("N T C").front()[0];
    } else if (arguments.is("--side")) {
      pattern.side = arguments.values_from("L R").front()[0];
    } else if (arguments.is("--seed")) {
      pattern.seed = numbers(0, 1, 1)[0];
    } else if (arguments.is("--niter")) {
      pattern.runs = static_cast<int>(numbers(1, 1, 1)[0]);
    } else if (arguments.is("--peer")) {
      pattern.peer = true;
    } else if (arguments.is("-r")) {
      options.routines = arguments.values_from(kGridRoutines);
    } else if (arguments.is("-p")) {
      options.precisions = arguments.values_from("s d c z");
    } else if (arguments.is("--sweep")) {
      options.sweep = numbers(1, 1, 1)[0];
    } else if (arguments.is("-h --help")) {
      options.help = true;
    } else {
      arguments.fail("there is no such option; see --help");
    }
  }
  pattern.B = pattern.X = place;
  if (options.sizes.empty()) options.sizes = {{options.sweep > 0 ? 40 : 1000}};
  return options;
}

std::vector<GridCase> cases_of(const Options& options, gabbro_mp_grid_t grid) {
  std::vector<GridCase> cases;
  cases.reserve(options.sweep);
  for (Index k = 0; k < options.sweep; ++k)
    cases.push_back(GridCase::drawn(options.pattern.seed + k, grid, std::max<Index>(1, options.sizes[0][0])));
  if (options.sweep > 0) return cases;
  for (const std::string& routine : options.routines) {
    for (const std::string& precision : options.precisions) {
      for (const std::vector<Index>& size : options.sizes) {
        GridCase which = options.pattern;
        which.routine = routine;
        which.precision = static_cast<Precision>(precision[0]);
        which.m = size[0];
        which.n = size[size.size() > 1 ? 1 : 0];
        if (routine == "unmqr") which.k = size.size() > 2 ? size[2] : std::min(which.m, which.n);
        if (routine != "mixed" || !is_single(which.precision)) cases.push_back(which);
      }
    }
  }
  return cases;
}

void print_row(const GridCase& which, const GridResult& result) {
  std::printf("%c%-11s %7ld %7ld %5ld %10.2f", static_cast<char>(which.precision), which.routine.c_str(),
              which.m, which.n, which.k, 1e3 * result.seconds);
  result.peer_seconds
      ? std::printf(" %10.2f %6.2fx", 1e3 * *result.peer_seconds, *result.peer_seconds / result.seconds)
      : std::printf(" %10s %7s", "-", "-");
  std::printf(" %10.1f %9ld %10.1f %9.2e %s", static_cast<double>(result.sent_bytes) / 1e6,
              result.sent_messages, static_cast<double>(result.workspace_bytes) / 1e6, result.error,
              result.passed() ? "ok" : "failed");
  if (which.routine == "mixed") std::printf(" iter %ld", result.iter);
  if (!result.passed())
    std::printf(": info %ld, guards %s; %s", result.info, result.guards_hold ? "hold" : "changed",
                which.describe().c_str());
  std::printf("\n");
}

int run(const std::string& name, const std::vector<std::string>& words) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const Options options = read_options(name, words);
  if (options.help) {
    if (rank == 0) std::printf(kUsage, name.c_str(), kGridRoutines);
    return 0;
  }
  const GridCase& pattern = options.pattern;
  if (pattern.peer && (ranks > 1 || pattern.A.top + pattern.A.left > 0 || pattern.A.memory == Memory::host))
    throw std::invalid_argument("--peer takes one rank, device memory and no offset");
  std::array<int, 2> squarest{};
  MPI_Dims_create(ranks, 2, squarest.data());
  const auto [rows, cols] = options.grid.empty() ? std::pair(squarest[1], squarest[0])
                                                 : std::pair<int, int>(options.grid[0], options.grid[1]);
  if (pattern.A.first_row >= rows || pattern.A.first_col >= cols)
    throw std::invalid_argument("--first is outside the grid");
  gabbro_mp_grid_t grid = nullptr;
  if (gabbro_mp_grid_create(MPI_COMM_WORLD, rows, cols, options.order, GABBRO_MP_DEVICE_BY_RANK, &grid) != 0)
    return 1;

  if (rank == 0) {
    std::printf("%% grid %d x %d, %s back end, over %s\n", rows, cols, gabbro_backend_name(),
                gabbro_mp_grid_info(grid).transport);
    std::printf(
        "%% routine          m       n     k         ms    peer ms   speed    sent MB  messages    work MB   "
        "  error\n");
  }
  const std::vector<GridCase> cases = cases_of(options, grid);
  int failures = 0;
  for (const GridCase& which : cases) {
    const GridResult result = run_case(grid, which);
    failures += result.passed() ? 0 : 1;
    if (rank == 0 && (options.sweep == 0 || !result.passed())) print_row(which, result);
  }
  if (rank == 0) std::printf("%% %zu cases, %d failures\n", cases.size(), failures);
  gabbro_mp_grid_destroy(grid);
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace gabbro::testing

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = gabbro::testing::run_by_name(argc, argv, gabbro::testing::run);
  // A rank that failed alone would wait in MPI_Finalize for others that wait for it.
  if (status != 0) return status;
  MPI_Finalize();
}
