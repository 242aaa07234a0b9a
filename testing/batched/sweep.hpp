/// The batched benchmark's command line.
#pragma once

#include "testing/batched/record.hpp"

namespace gabbro::testing::batched {

/// Rows that differ only in their order, and in what follows from it.
using Series = std::vector<Record>;

struct BenchmarkOptions {
  std::vector<Series> series;
  double budget = 0.004;
  Index device = 0;
  bool peer = true;
  bool brief = false;
  bool help = false;
  std::string csv;
};

extern const char* const kBenchmarkUsage;

/// Throws std::invalid_argument.
BenchmarkOptions parse_benchmark_options(const std::vector<std::string>& words);

/// How many matrices of this order fill a large GPU.
constexpr int filling_count(int order) { return order <= 32 ? 100000 : order <= 128 ? 10000 : 1000; }

}  // namespace gabbro::testing::batched
