/// The benchmark's command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "testing/harness/kernels.hpp"
#include "testing/harness/runners.hpp"

namespace gabbro::testing::benchmark {

struct Shape {
  Index rows = 0;
  Index cols = 0;
};

/// Every combination of these lists that a routine can take.
struct Sweep {
  std::vector<std::string> routines{"getrf", "potrf"};
  std::string precisions = "d";
  std::vector<Mode> modes{Mode::native, Mode::gpu};
  std::vector<Shape> shapes;
  std::vector<Kind> kinds{Kind::uniform};  ///< Of gesv.
  std::vector<double> conditions{1e4};
  std::string triangles = "LU";
  std::string transposes = "N";
  std::vector<std::optional<Index>> right_hand_sides{1};  ///< No value stands for n.
};

struct Options {
  std::vector<Sweep> sweeps;
  double budget = 0.04;  ///< Seconds.
  Index block_size = 0;
  bool peer = true;
  std::string csv;
  std::string timeline_folder;
  bool help = false;
};

std::string kind_name(Kind kind);

/// Throws std::invalid_argument.
Options parse_options(const std::vector<std::string>& words);

std::string usage();

}  // namespace gabbro::testing::benchmark
