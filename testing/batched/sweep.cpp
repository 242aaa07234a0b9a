#include "testing/batched/sweep.hpp"

#include <algorithm>
#include <map>

#include "testing/harness/arguments.hpp"

namespace gabbro::testing::batched {

const char* const kBenchmarkUsage = R"(Usage: gabbro_batched_benchmark [options] [+ options]...
Times batched routines beside the fastest of cuBLAS and cuSOLVER and a copy of the batch, and checks every
member. Each + starts another sweep. The exit status is 1 if a result is wrong.

A sweep runs every combination of its lists:
  -r getrf,...      getrf getrs gesv getri potrf potrs posv geqrf gels gtsv trsm gemm gemv, and
                    getrf_nopiv and its kin (getrf,potrf)
  -p s,d,c,z        precisions (d)
  -n N,A:B,A:B:S    orders, or ranges of them (4,8,16,32,64,128,256,512)
  --batch K,...     members; "fill" is 100000 to order 32, 10000 to 128, then 1000 (fill)
  --nrhs K,...      right-hand sides, or gemm's columns; "n" is the order (1)
  --uplo L,U        triangles (L)
  --trans N,T,C     for getrs and the BLAS (N)
  --form F,...      batched, strided, vbatched or nocheck (batched)
  --mix M,...       mixed sizes, against the sum of their uniform batches. even: equal numbers of N/8, 2N/8,
                    ..., N. skewed: N, twice as many of N/2, and so on to N/32
  --targets T,...   the sweeps behind the speed targets: sizes, routines, few, mixed, qr, or all. Sets --brief
For all sweeps:
  --brief           print one line for each series of sizes, with those that miss their target
  --budget SECONDS  repeat a call for this long (0.004)
  --nopeer, --dev K, --csv [FILE]
)";

namespace {

const std::map<std::string, std::string> kTargets{
    {"sizes", "-n 2:512"},
    {"routines",
     "-p s,c,z -n 3,8,16,27,32,50,64,128,200,512 + "
     "-r getrs,gesv,getri,potrs,posv -p s,d,c,z -n 3,8,16,27,32,50,64,128,200 + "
     "-r getrs,gesv,getri,potrs,posv -p s,d,c,z -n 512 --batch 264 + "
     "-r getrs,potrs,trsm --nrhs 4,32 -n 8,32,64,200 + -r getrs,potrf,potrs --trans T --uplo U -n "
     "8,32,64,200"},
    {"few", "-r getrf,getrs,getri,potrf,potrs -p s,d,c,z --batch 1,10,100 -n 4,16,32,64,128,256,512"},
    {"mixed", "-r getrf,gesv,potrf,posv --mix even,skewed -n 32,128,512"},
    {"qr",
     "-r geqrf,gels -p s,d,c,z -n 3:64 + -r geqrf,gels -p s,d,c,z -n 65,100,128,129,256,257,512 --batch "
     "528"}};

using Words = std::vector<std::string>;

struct Sweep {
  Words routines{"getrf", "potrf"};
  Words precisions{"d"};
  Words orders{"4", "8", "16", "32", "64", "128", "256", "512"};
  Words counts{"fill"};
  Words widths{"1"};
  Words triangles{"L"};
  Words transpositions{"N"};
  Words forms{"batched"};
  Words mixes{""};
};

constexpr Index kLargestOrder = 46340;

Routine to_routine(const std::string& name) {
  int routine = 0;
  while (!Variant{static_cast<Routine>(routine)}.name().starts_with(name.substr(0, name.find('_'))))
    ++routine;
  return static_cast<Routine>(routine);
}

std::vector<int> to_orders(const Arguments& arguments, const Words& ranges) {
  std::vector<int> orders;
  for (const std::string& range : ranges) {
    const Words parts = split(range, ':');
    if (parts.size() > 3) arguments.fail("'" + range + "' is not N, FIRST:LAST or FIRST:LAST:STEP");
    const Index first = arguments.to_integer(parts[0], 1, kLargestOrder);
    const Index last = parts.size() > 1 ? arguments.to_integer(parts[1], first, kLargestOrder) : first;
    const Index step = parts.size() > 2 ? arguments.to_integer(parts[2], 1) : 1;
    for (Index order = first; order <= last; order += step) orders.push_back(static_cast<int>(order));
  }
  return orders;
}

/// Replaces each row by one for every word, or only for the first if `set` says that it makes no difference.
void vary(std::vector<Record>& rows, const Words& words,
          const std::function<bool(Record&, const std::string&)>& set) {
  std::vector<Record> varied;
  for (const Record& row : rows) {
    for (const std::string& word : words) {
      varied.push_back(row);
      if (!set(varied.back(), word)) break;
    }
  }
  rows = std::move(varied);
}

void add_rows(const Arguments& arguments, const Sweep& sweep, std::vector<Series>& all) {
  std::vector<Record> rows(1);
  vary(rows, sweep.routines, [](Record& row, const std::string& name) {
    row.job.routine = to_routine(name);
    row.job.pivoting = !name.ends_with("_nopiv");
    return true;
  });
  vary(rows, sweep.precisions, [](Record& row, const std::string& letter) {
    row.job.precision = static_cast<Precision>(letter[0]);
    return true;
  });
  vary(rows, sweep.triangles, [](Record& row, const std::string& letter) {
    row.job.uplo = letter[0];
    return is_cholesky(row.job.routine) || row.job.routine >= Routine::trsm;
  });
  vary(rows, sweep.transpositions, [](Record& row, const std::string& letter) {
    row.job.trans = letter[0];
    return row.job.routine == Routine::getrs || row.job.routine >= Routine::trsm;
  });
  vary(rows, sweep.mixes, [](Record& row, const std::string& mix) {
    row.mix = mix;
    return true;
  });
  vary(rows, sweep.forms, [](Record& row, const std::string& form) {
    row.job.form = form == "nocheck"                        ? Form::nocheck
                   : form == "vbatched" || !row.mix.empty() ? Form::vbatched
                   : form == "strided"                      ? Form::strided
                                                            : Form::batched;
    return true;
  });
  // Zero stands for what depends on the order.
  vary(rows, sweep.widths, [&](Record& row, const std::string& width) {
    if (row.job.takes_nrhs()) row.job.nrhs = width == "n" ? 0 : std::stoi(width);
    return row.job.takes_nrhs();
  });
  vary(rows, sweep.counts, [&](Record& row, const std::string& count) {
    row.job.count = count == "fill" ? 0 : std::stoi(count);
    return true;
  });
  for (const Record& series : rows) {
    if (!series.job.exists()) throw std::invalid_argument("there is no " + series.routine());
    all.emplace_back();
    for (const int order : to_orders(arguments, sweep.orders)) {
      Record& row = all.back().emplace_back(series);
      row.job.shapes = {{order, order}};
      if (row.job.nrhs == 0) row.job.nrhs = order;
      if (row.job.count == 0) row.job.count = filling_count(order);
    }
  }
}

/// False for an option that is not a sweep's.
bool read_sweep_option(Arguments& arguments, Sweep& sweep) {
  const auto choices = [&](const char* option, Words& words, const char* valid) {
    if (arguments.is(option)) words = arguments.values_from(valid);
    return arguments.is(option);
  };
  const auto numbers = [&](const char* option, Words& words, const char* special) {
    if (!arguments.is(option)) return false;
    for (const std::string& word : words = arguments.values()) {
      if (word != special) arguments.to_integer(word, 1);
    }
    return true;
  };
  if (arguments.is("-n")) to_orders(arguments, sweep.orders = arguments.values());
  return arguments.is("-n") ||
         choices("-r", sweep.routines,
                 "getrf getrs gesv getri potrf potrs posv geqrf gels gtsv trsm gemm gemv getrf_nopiv "
                 "getrs_nopiv gesv_nopiv") ||
         choices("-p", sweep.precisions, "s d c z") || choices("--uplo", sweep.triangles, "L U") ||
         choices("--trans", sweep.transpositions, "N T C") ||
         choices("--form", sweep.forms, "batched strided vbatched nocheck") ||
         choices("--mix", sweep.mixes, "even skewed") || numbers("--batch", sweep.counts, "fill") ||
         numbers("--nrhs", sweep.widths, "n");
}

void read_sweeps(const Words& words, BenchmarkOptions& options);

void read_targets(Arguments& arguments, BenchmarkOptions& options) {
  Words names = arguments.values_from("sizes routines few mixed qr all");
  if (std::count(names.begin(), names.end(), "all") > 0) names = {"sizes", "routines", "few", "mixed", "qr"};
  for (const std::string& name : names) read_sweeps(split(kTargets.at(name), ' '), options);
  options.brief = true;
}

void read_sweep(const Words& words, BenchmarkOptions& options) {
  Sweep sweep;
  bool has_lists = false;
  bool has_targets = false;
  Arguments arguments(words);
  while (arguments.next_option()) {
    if (read_sweep_option(arguments, sweep)) {
      has_lists = true;
    } else if (arguments.is("--targets")) {
      read_targets(arguments, options);
      has_targets = true;
    } else if (arguments.is("--budget")) {
      options.budget = arguments.to_real(arguments.value(), 0);
    } else if (arguments.is("--dev")) {
      options.device = arguments.to_integer(arguments.value(), 0);
    } else if (arguments.is("--csv")) {
      options.csv = arguments.has_value() ? arguments.value() : "-";
    } else if (arguments.is("--nopeer")) {
      options.peer = false;
    } else if (arguments.is("--brief -h --help")) {
      (arguments.is("--brief") ? options.brief : options.help) = true;
    } else {
      arguments.fail("unknown option; --help lists them");
    }
  }
  if (has_lists || !has_targets) add_rows(arguments, sweep, options.series);
}

void read_sweeps(const Words& words, BenchmarkOptions& options) {
  for (auto begin = words.begin();; ++begin) {
    const auto end = std::find(begin, words.end(), "+");
    read_sweep({begin, end}, options);
    if (end == words.end()) return;
    begin = end;
  }
}

}  // namespace

BenchmarkOptions parse_benchmark_options(const Words& words) {
  BenchmarkOptions options;
  read_sweeps(words, options);
  return options;
}

}  // namespace gabbro::testing::batched
