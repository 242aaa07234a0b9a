/// A finished row, and its CSV form.
#pragma once

#include <array>
#include <fstream>

#include "testing/harness/measure.hpp"

namespace gabbro::testing {

struct Row {
  Problem problem;
  std::string matrix;
  Result gabbro;  ///< With an empty `runner` if the routine was not run.
  std::optional<Result> peer;
  /// cuSOLVER's refinement from FP32 and from FP16.
  std::array<std::optional<Result>, 2> refining_peers;
  std::optional<double> condition;
  std::optional<Result> lapack;
  std::optional<double> peak_bytes;  ///< Of device memory.
  std::optional<double>
      ceiling_fraction;  ///< Of the GEMM rate or, for one right-hand side, the copy bandwidth.
  std::string status;

  /// How many times faster than the peer Gabbro was.
  std::optional<double> ratio() const;
  /// "CPU/DEVICE" panel counts.
  std::string panels() const;
};

/// Zero for a run too short to time.
double teraflops(const Problem& problem, double seconds);

/// `value` by a printf `format` for one double; if there is none, "---" in the same width.
std::string cell(const char* format, std::optional<double> value);

/// The same columns for the testers and the benchmark, flushed row by row.
class CsvWriter {
 public:
  /// "-" is standard output. Throws std::runtime_error, like `write`, if the file cannot be written.
  CsvWriter(const std::string& path, std::string backend);
  void write(const Row& row);

 private:
  void write_line(const std::string& line);

  std::string path_;
  std::string backend_;
  std::ofstream file_;
};

}  // namespace gabbro::testing
