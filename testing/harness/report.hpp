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

/// A text file that is flushed line by line; "-" is standard output.
class LineFile {
 public:
  explicit LineFile(const std::string& path);
  /// Throws std::runtime_error if the file cannot be written.
  void write(const std::string& line);

 private:
  std::string path_;
  std::ofstream file_;
};

/// The same columns for the testers and the benchmark, flushed row by row.
class CsvWriter {
 public:
  /// "-" is standard output. Throws std::runtime_error, like `write`, if the file cannot be written.
  CsvWriter(const std::string& path, std::string backend);
  void write(const Row& row);

 private:
  LineFile file_;
  std::string backend_;
};

}  // namespace gabbro::testing
