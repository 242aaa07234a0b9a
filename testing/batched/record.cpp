#include "testing/batched/record.hpp"

namespace gabbro::testing::batched {

RecordWriter::RecordWriter(const std::string& path, std::string backend)
    : file_(path), backend_(std::move(backend)) {
  file_.write(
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
  file_.write(line + backend_ + ',' + std::to_string(record.gabbro.info) + ',' + record.status);
}

}  // namespace gabbro::testing::batched
