/// The most that this GPU can do, measured once in each run.
#pragma once

#include <map>

#include "testing/harness/measure.hpp"

namespace gabbro::testing::benchmark {

class Ceilings {
 public:
  explicit Ceilings(Device& device) : device_(device), stopwatch_(device, kBudget) {}

  /// Measures, the first time, cuBLAS's GEMM rate in `precision` and the copy bandwidth, and prints them.
  /// It overwrites `room`.
  void measure(Precision precision, Buffer& room);

  /// The share of the GEMM rate, or for one right-hand side of the bandwidth, that a run reached.
  /// None if the ceiling was not measured.
  std::optional<double> fraction(const Problem& problem, double seconds) const;

 private:
  static constexpr double kBudget = 0.06;
  /// A longer run meets the GPU's power limit, and is set against a product that meets it too.
  static constexpr double kBurstSeconds = 0.2;

  struct Rates {
    double burst;
    double sustained;
  };

  Device& device_;
  Stopwatch stopwatch_;
  std::map<Precision, Rates> flops_per_second_;
  double bytes_per_second_ = 0;
};

}  // namespace gabbro::testing::benchmark
