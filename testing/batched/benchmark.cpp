/// gabbro_batched_benchmark: Gabbro's batched routines beside cuBLAS, cuSOLVER and a copy, in one run.
#include <magma_v2.h>

#include <algorithm>
#include <random>

#include "testing/batched/sweep.hpp"
#include "testing/batched/targets.hpp"
#include "testing/harness/report.hpp"

namespace gabbro::testing::batched {
namespace {

/// The uniform batches that a mix is made of.
std::vector<Job> parts_of(const Record& row) {
  const bool even = row.mix == "even";
  const int order = row.job.largest().rows;
  std::vector<Job> parts(even ? 8 : 6, row.job);
  for (int k = 0; k < std::ssize(parts); ++k) {
    const int size = std::max(1, even ? order * (k + 1) / 8 : order >> k);
    const Index count = even ? row.job.count / 8 : (Index{row.job.count} << k) / 63;
    parts[k].shapes = {{size, size}};
    parts[k].count = static_cast<int>(std::max<Index>(count, 1));
    parts[k].form = Form::batched;
  }
  return parts;
}

Job shuffled_together(Job job, const std::vector<Job>& parts) {
  job.shapes.clear();
  for (const Job& part : parts) job.shapes.insert(job.shapes.end(), part.count, part.shapes[0]);
  std::shuffle(job.shapes.begin(), job.shapes.end(), std::minstd_rand());
  job.count = static_cast<int>(job.shapes.size());
  return job;
}

bool is_right(const Result& result, Precision precision) {
  return within_tolerance(result.error.value_or(NAN), precision);
}

bool misses(const Record& row) { return row.margin.value_or(1) < 1; }
std::string order_of(const Record& row) { return std::to_string(row.job.largest().rows); }

std::string label(const Record& row) {
  const Job& job = row.job;

  return row.routine() + ' ' + job.letters() + (job.nrhs > 1 ? " nrhs=" + std::to_string(job.nrhs) : "") +
         ' ' + row.mix;
}

/// Such as " 33-64:0.71 200:0.95": runs of neighbours that miss, each with its lowest margin.
std::string runs_of_misses(const Series& series) {
  std::string text;
  for (auto begin = series.begin(); (begin = std::find_if(begin, series.end(), misses)) != series.end();) {
    const auto end = std::find_if_not(begin, series.end(), misses);
    const auto lowest =
        std::min_element(begin, end, [](const Record& a, const Record& b) { return a.margin < b.margin; });
    text += ' ' + order_of(*begin) + (end - begin > 1 ? '-' + order_of(end[-1]) : "") +
            cell(":%.2f", lowest->margin);
    begin = end;
  }
  return text;
}

class Benchmark {
 public:
  explicit Benchmark(const BenchmarkOptions& options) : options_(options) {
    if (!options.csv.empty()) csv_.emplace(options.csv, device_.backend());
  }

  /// Returns the number of wrong results.
  int run() {
    const double start = magma_wtime();
    std::fprintf(out_, "%% back end %s; times in ms; margin = speed / target's speed\n",
                 device_.backend().c_str());
    std::fprintf(out_, "%%%-29s %5s %7s %9s %9s %6s %8s %8s %6s %9s\n", " routine", "n", "count", "Gabbro",
                 "peer", "ratio", "copy", "MAGMA", "margin", "error");
    for (Series series : options_.series) {
      for (Record& row : series) {
        measure(row, &row == series.data() ? nullptr : &row - 1);
        if (!options_.brief || magma_seconds(row.job) || row.status != "ok") print_row(row);
        if (csv_) csv_->write(row);
        ++rows_;
        failures_ += row.status == "failed" ? 1 : 0;
        misses_ += misses(row) ? 1 : 0;
      }
      if (options_.brief) print_series(series);
    }
    std::fprintf(out_, "%% %d rows, %d failures, %d below their target, %.0f s\n", rows_, failures_, misses_,
                 magma_wtime() - start);
    return failures_;
  }

 private:
  /// Clears `right` if the result is wrong.
  Result measure_gabbro(const Job& job, bool& right) {
    workload_.prepare(job);
    Result result = workload_.measure(stopwatch_, workload_.gabbro());
    right = right && is_right(result, job.precision);
    return result;
  }

  void measure(Record& row, const Record* previous) {
    bool right = true;
    if (!row.mix.empty()) {
      const std::vector<Job> parts = parts_of(row);
      row.uniform_seconds = 0;
      for (const Job& part : parts) *row.uniform_seconds += measure_gabbro(part, right).seconds;
      row.job = shuffled_together(row.job, parts);
    }
    row.gabbro = measure_gabbro(row.job, right);
    // Next to an order that has run, the peers' kernels are loaded, so their slow runs need no warm-up.
    const int order = row.job.largest().rows;
    const bool warm = previous != nullptr && previous->job.largest().rows == order - 1 && order % 16 > 1;
    if (options_.peer && device_.is_gpu()) row.peer = measure_peers(workload_, stopwatch_, warm);
    if (row.mix.empty()) row.copy_seconds = workload_.time_copy(copy_stopwatch_);
    row.margin = margin(row);
    row.status = !right                                                ? "failed"
                 : row.peer && !is_right(*row.peer, row.job.precision) ? "peer-wrong"
                                                                       : "ok";
  }

  void print_row(const Record& row) const {
    const std::optional<double> other = row.peer ? row.peer->seconds : row.uniform_seconds;
    const std::string numbers =
        cell(" %9.4f", milliseconds(other)) +
        cell(" %6.2f", other ? std::optional(*other / row.gabbro.seconds) : std::nullopt) +
        cell(" %8.4f", milliseconds(row.copy_seconds)) +
        cell(" %8.3f", milliseconds(magma_seconds(row.job))) + cell(" %6.2f", row.margin) +
        cell(" %9.1e", row.gabbro.error);
    std::fprintf(out_, "%-30s %5d %7d %9.4f%s %s %s\n", label(row).c_str(), row.job.largest().rows,
                 row.job.count, 1e3 * row.gabbro.seconds, numbers.c_str(), row.status.c_str(),
                 row.peer              ? row.peer->runner.c_str()
                 : row.uniform_seconds ? "uniform"
                                       : "");
  }

  void print_series(const Series& series) const {
    const Record& lowest = *std::min_element(
        series.begin(), series.end(), [](const Record& a, const Record& b) { return a.margin < b.margin; });
    const bool fills = !lowest.mix.empty() || lowest.job.count == filling_count(lowest.job.largest().rows);
    const std::string name = label(series[0]) + (fills ? "" : "x" + std::to_string(lowest.job.count));
    const std::string missed = runs_of_misses(series);
    std::fprintf(
        out_, "%-30s %s\n", name.c_str(),
        (missed.empty() ? "least " + order_of(lowest) + cell(":%.2f", lowest.margin) : "MISSES" + missed)
            .c_str());
  }

  const BenchmarkOptions& options_;
  std::FILE* out_ = options_.csv == "-" ? stderr : stdout;
  Device device_{static_cast<int>(options_.device)};
  Stopwatch stopwatch_{device_, options_.budget};
  Stopwatch copy_stopwatch_{device_, options_.budget / 4};
  Workload workload_{device_};
  std::optional<RecordWriter> csv_;
  int rows_ = 0;
  int failures_ = 0;
  int misses_ = 0;
};

}  // namespace
}  // namespace gabbro::testing::batched

int main(int argc, char** argv) {
  using namespace gabbro::testing::batched;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    const BenchmarkOptions options = parse_benchmark_options({argv + 1, argv + argc});
    if (!options.help) return Benchmark(options).run() == 0 ? 0 : 1;
    std::fputs(kBenchmarkUsage, stdout);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gabbro_batched_benchmark: %s\n", error.what());
    return 1;
  }
}
