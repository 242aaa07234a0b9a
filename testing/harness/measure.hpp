/// Times a Runner and checks what it made.
#pragma once

#include <optional>
#include <set>

#include "testing/harness/checks.hpp"

namespace gabbro::testing {

/// A Problem that can be run again and again.
struct Trial {
  Problem problem;
  std::function<void()> restore;  ///< Puts back the input that a run overwrote.
  Check check;                    ///< Empty for no check.
};

struct Panels {
  Index on_cpu = 0;
  Index on_device = 0;
};

struct Result {
  std::string runner;
  double seconds = 0;
  Index info = 0;
  std::optional<double> error;   ///< None if there is no check, or nothing to check after a breakdown.
  std::optional<Panels> panels;  ///< Only for Gabbro's factorisations.
  std::optional<Index> steps;    ///< As Runner's.
};

/// Wall-clock time, from an idle device to an idle device.
class Stopwatch {
 public:
  /// Repeats a run until `budget` seconds are spent. Without `warm_up` there is one run only.
  Stopwatch(Device& device, double budget, bool warm_up = true)
      : device_(device), budget_(budget), warm_up_(warm_up) {}

  /// The median after a warm-up, which a `slow` run that exceeds the budget goes without. A `blocking` run
  /// returns finished, and may take less time than a wait for the device does.
  double time(const std::function<void()>& restore, const std::function<void()>& run, bool slow = false,
              bool blocking = false) const;

  /// What a peer that takes only device memory adds: plain copies of the matrices there and back.
  double time_round_trip(const Problem& on_host, const Problem& on_device) const;

  /// Times the trial and checks its last run.
  Result measure(const Trial& trial, const Runner& runner);

  /// Returns another time, and leaves the worse of the two outcomes in `result`.
  double measure_again(const Trial& trial, const Runner& runner, Result& result);

  /// As `measure` for Gabbro, with its panel counts. With a `timeline` path, one more run is traced into that
  /// file.
  Result measure_gabbro(const Trial& trial, const Runner& runner, const std::string& timeline);

 private:
  Device& device_;
  double budget_;
  bool warm_up_;
  std::set<std::string> warm_routines_;
};

}  // namespace gabbro::testing
