#pragma once

#include <cmath>
#include <vector>

#include "core/scalar.hpp"

namespace gabbro {

/// How many times too large the error is after each step, and whether to go on.
class Progress {
 public:
  Progress(double first_excess, Index step_limit) : excesses_{first_excess}, step_limit_(step_limit) {}

  void add_step(double excess) { excesses_.push_back(excess); }
  /// Replaces an estimate.
  void correct_last(double excess) { excesses_.back() = excess; }

  [[nodiscard]] Index steps() const { return std::ssize(excesses_) - 1; }
  [[nodiscard]] bool converged() const { return excesses_.back() <= 1; }
  /// The factor by which the last step shrank the error; 0 before any.
  [[nodiscard]] double last_rate() const {
    return steps() == 0 ? 0 : excesses_.back() / excesses_[steps() - 1];
  }

  /// Whether the recent rate cannot reach the goal in time. GMRES speeds up, so it gets twice the steps left.
  [[nodiscard]] bool stalled() const {
    if (std::isnan(excesses_.back()) || steps() >= step_limit_) return true;
    if (steps() <= kWindow) return false;
    const double windows_left = 2.0 * static_cast<double>(step_limit_ - steps()) / kWindow;
    return !(excesses_.back() * std::pow(excesses_.back() / excesses_[steps() - kWindow], windows_left) <= 1);
  }

 private:
  static constexpr Index kWindow = 3;
  std::vector<double> excesses_;
  Index step_limit_;
};

}  // namespace gabbro
