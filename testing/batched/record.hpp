/// A finished row of the batched testers or benchmark, and its CSV form.
#pragma once

#include "testing/batched/workload.hpp"
#include "testing/harness/report.hpp"

namespace gabbro::testing::batched {

struct Record {
  Job job;
  std::string mix{};  ///< Empty unless the benchmark mixes sizes.
  Result gabbro{};
  std::optional<Result> peer{};
  std::optional<double> copy_seconds{};
  std::optional<double> uniform_seconds{};  ///< Of a mix's sizes, one batch each.
  std::optional<double> lapack_seconds{};
  std::optional<double> margin{};  ///< The speed over that of the row's target.
  std::string status{};

  /// Such as "dgetrf_batched".
  std::string routine() const { return static_cast<char>(job.precision) + job.name(); }
  /// How many times faster than the peer Gabbro was.
  std::optional<double> ratio() const {
    return peer ? std::optional(peer->seconds / gabbro.seconds) : std::nullopt;
  }
};

inline std::optional<double> milliseconds(std::optional<double> seconds) {
  return seconds ? std::optional(1e3 * *seconds) : std::nullopt;
}

class RecordWriter {
 public:
  /// "-" is standard output. Throws std::runtime_error, like `write`, if the file cannot be written.
  RecordWriter(const std::string& path, std::string backend);
  void write(const Record& record);

 private:
  LineFile file_;
  std::string backend_;
};

}  // namespace gabbro::testing::batched
