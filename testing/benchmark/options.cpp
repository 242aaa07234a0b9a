#include "testing/benchmark/options.hpp"

#include <array>
#include <numeric>

#include "testing/harness/arguments.hpp"

namespace gabbro::testing::benchmark {
namespace {

constexpr const char* kKindNames = "uniform positive normal dominant laplacian svd spd";
constexpr const char* kUsualSizes = "256,613,1024,2047,3333,4096,6999,8192,13333,16384,19997";

constexpr std::array kStandardSweeps{
    "-r getrf,potrf -p s,d,c,z",
    "-r getrf -p s,d,c,z -m native -n 100000x512,512x100000,100001x511,511x100001",
    "-r getrf -m native -n 25001,30011,32768",
    "-r potrf -p s,d,c,z -m native -n 32767",
    "-r getrf,potrf --uplo L -n 49152",
    "-r getrf,potrf --uplo L -m hybrid -n 8192,16384,32768",
    "-r getrs,potrs -p s,d,c,z --trans N,C --nrhs 1,16,256,n -n 1001,4096",
    "-r getrs,potrs -p s,d,c,z --trans N,C --nrhs 1,16,256 -n 6001,11111",
    "-r getrs,potrs --trans N,T -n 20000",
    "-r gesv -m gpu,solve --matrices uniform,normal,dominant -n 12000,16384",
    "-r gesv -m solve --matrices uniform,normal,dominant -n 30011",
    "-r gesv -p z -m solve -n 12000,16384",
    "-r posv --uplo L -m gpu,solve -n 16384,25001",
    "-r gesv,posv -p d,z --uplo L -m gpu,solve -n 1,8,32,256,2048,4096,6000,8192,10000",
    "-r gesv -m gpu,solve --matrices svd --cond 1e1,1e3,1e5,1e6,3e6,1e7,1e9,1e12 -n 16384",
    "-r geqrf -p s,d,c,z -m native -n 256,1024,2048,3333,8192,16384,1000000x64,100000x1000",
    "-r geqrf -p s,d -m native -n 32768",
    "-r gels,unmqr,ungqr -p s,d,c,z -m gpu -n 256,613,2047,8192,20000x1000",
    "-r gesv -m gpu,solve --matrices laplacian --cond 1e9,1e13 -n 16384",
};

constexpr const char* kUsage = R"(Usage: gabbro_benchmark [SWEEP [+ SWEEP]...] [OPTIONS]
Times and checks Gabbro beside cuSOLVER and the GEMM ceiling. The exit status is 1 if a check fails.

A sweep is any of these comma-separated lists, and runs all their combinations:
  -r, --routines getrf,potrf,getrs,potrs  (getrf,potrf), the whole solves gesv,posv, and
                                          geqrf,gels,unmqr,ungqr
  -p, --precisions s,d,c,z                (d)
  -m, --modes native,gpu,hybrid           of the factorisations (native,gpu); host and pinned for host memory;
                                          m and mgpu on MAGMA_NUM_GPUS devices; the whole solves also have
                                          classical,gmres,automatic,half_gmres,solve
  -n, --sizes N,MxN                       lda is the number of rows (eleven sizes from 256 to 19997)
  --uplo L,U                              (L,U)
  --trans N,T,C                           of getrs (N)
  --nrhs K,n                              (1)
  --matrices uniform,positive,normal,dominant,laplacian,svd,spd
                                          of gesv (uniform); posv's is spd. With host memory both are
                                          those of the factorisations
  --cond X                                the condition number of the last three (1e4)
Options:
  --csv FILE       also write the rows to FILE
  --timeline DIR   write a Perfetto trace of one more run of each row into DIR
  --no-peer        leave out cuSOLVER
  --budget MS      repeat a row for this long, 101 times at most, and report the median (40)
  --nb K           block size of the hybrid mode (the library's)
With no sweep, these run:
)";

std::string joined(const std::vector<std::string>& letters) {
  return std::accumulate(letters.begin(), letters.end(), std::string());
}

std::vector<Shape> to_shapes(const Arguments& arguments, const std::string& list) {
  std::vector<Shape> shapes;
  for (const std::string& size : split(list, ',')) {
    const std::vector<std::string> parts = split(size, 'x');
    if (parts.size() > 2) arguments.fail("'" + size + "' is neither N nor MxN");
    shapes.push_back({arguments.to_integer(parts.front(), 1), arguments.to_integer(parts.back(), 1)});
  }
  return shapes;
}

/// The enumerators that the option's list names, out of `choices`.
template <class Enum>
std::vector<Enum> read_named(Arguments& arguments, const std::string& choices, std::string (*name_of)(Enum)) {
  std::vector<Enum> values;
  for (const std::string& name : arguments.values_from(choices)) {
    int index = 0;
    while (name_of(static_cast<Enum>(index)) != name) ++index;
    values.push_back(static_cast<Enum>(index));
  }
  return values;
}

void read_sweep_option(Arguments& arguments, Sweep& sweep) {
  if (arguments.is("-r --routines")) {
    sweep.routines = arguments.values_from("getrf potrf getrs potrs gesv posv geqrf gels unmqr ungqr");
  } else if (arguments.is("-p --precisions")) {
    sweep.precisions = joined(arguments.values_from("s d c z"));
  } else if (arguments.is("-m --modes")) {
    sweep.modes = read_named(
        arguments, "native gpu hybrid host pinned m mgpu classical gmres automatic half_gmres solve",
        mode_name);
  } else if (arguments.is("--matrices")) {
    sweep.kinds = read_named(arguments, kKindNames, kind_name);
  } else if (arguments.is("--cond")) {
    sweep.conditions.clear();
    for (const std::string& value : arguments.values())
      sweep.conditions.push_back(arguments.to_real(value, 1));
  } else if (arguments.is("-n --sizes")) {
    sweep.shapes = to_shapes(arguments, arguments.value());
  } else if (arguments.is("--uplo")) {
    sweep.triangles = joined(arguments.values_from("L U"));
  } else if (arguments.is("--trans")) {
    sweep.transposes = joined(arguments.values_from("N T C"));
  } else if (arguments.is("--nrhs")) {
    sweep.right_hand_sides.clear();
    for (const std::string& count : arguments.values()) {
      sweep.right_hand_sides.emplace_back();
      if (count != "n") sweep.right_hand_sides.back() = arguments.to_integer(count, 1);
    }
  } else {
    arguments.fail("unknown option; --help lists them");
  }
}

void read_options(Arguments arguments, Options& options) {
  bool in_sweep = false;
  while (arguments.next_option()) {
    if (arguments.is("-h --help")) {
      options.help = true;
    } else if (arguments.is("--csv")) {
      options.csv = arguments.value();
      if (options.csv.starts_with('-')) arguments.fail("needs a file's name");
    } else if (arguments.is("--timeline")) {
      options.timeline_folder = arguments.value();
    } else if (arguments.is("--no-peer")) {
      options.peer = false;
    } else if (arguments.is("--budget")) {
      options.budget = arguments.to_real(arguments.value(), 0, 1e6) / 1e3;
    } else if (arguments.is("--nb")) {
      options.block_size = arguments.to_integer(arguments.value(), 1);
    } else if (arguments.is("+")) {
      in_sweep = false;
    } else {
      if (!std::exchange(in_sweep, true))
        options.sweeps.emplace_back().shapes = to_shapes(arguments, kUsualSizes);
      read_sweep_option(arguments, options.sweeps.back());
    }
  }
}

}  // namespace

std::string kind_name(Kind kind) { return split(kKindNames, ' ').at(static_cast<std::size_t>(kind)); }

Options parse_options(const std::vector<std::string>& words) {
  Options options;
  read_options(Arguments(words), options);
  if (options.sweeps.empty()) {
    for (const char* sweep : kStandardSweeps) read_options(Arguments(split(sweep, ' ')), options);
  }
  return options;
}

std::string usage() {
  std::string text = kUsage;
  for (const char* sweep : kStandardSweeps) text.append("  ").append(sweep).append("\n");
  return text;
}

}  // namespace gabbro::testing::benchmark
