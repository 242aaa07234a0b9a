#include "testing/batched/record.hpp"

#include <stdexcept>

#include "testing/harness/report.hpp"

namespace gabbro::testing::batched {

RecordWriter::RecordWriter(const std::string& path, std::string backend)
    : path_(path),
      backend_(std::move(backend)),
      file_(path == "-" ? stdout : std::fopen(path.c_str(), "w"), path == "-" ? std::fflush : std::fclose) {
  write_line(
      "routine,options,mix,m,n,nrhs,count,ms,gflops,peer,peer_ms,ratio,copy_ms,uniform_ms,lapack_ms,margin,"
      "error,peer_error,backend,info,status");
}

void RecordWriter::write(const Record& record) {
  const Job& job = record.job;
  const Result peer = record.peer.value_or(Result{});
  std::string line = record.routine() + ',' + job.letters() + ',' + record.mix + ',';
  const auto add = [&](std::initializer_list<std::optional<double>> numbers) {
    for (const std::optional<double>& number : numbers) line += (number ? cell("%.7g", number) : "") + ',';
  };
  add({job.largest().rows, job.largest().cols, only_factors(job.routine) ? 0 : job.problem(0).b.cols,
       job.count, 1e3 * record.gabbro.seconds, job.flops() / record.gabbro.seconds / 1e9});
  line += peer.runner + ',';
  add({record.peer ? milliseconds(peer.seconds) : std::nullopt, record.ratio(),
       milliseconds(record.copy_seconds), milliseconds(record.uniform_seconds),
       milliseconds(record.lapack_seconds), record.margin, record.gabbro.error, peer.error});
  write_line(line + backend_ + ',' + std::to_string(record.gabbro.info) + ',' + record.status);
}

void RecordWriter::write_line(const std::string& line) {
  if (!file_ || std::fprintf(file_.get(), "%s\n", line.c_str()) < 0 || std::fflush(file_.get()) != 0)
    throw std::runtime_error(path_ + ": cannot write");
}

}  // namespace gabbro::testing::batched
