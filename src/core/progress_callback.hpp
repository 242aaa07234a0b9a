#pragma once

#include "core/factorization.hpp"

namespace gabbro {

/// What gabbro_set_progress was given.
struct ProgressCallback {
  void (*function)(double fraction, void* data) = nullptr;
  void* data = nullptr;

  /// The calling thread's.
  static ProgressCallback& current() {
    thread_local ProgressCallback callback;
    return callback;
  }
};

/// Reports how much of one factorisation's arithmetic is done, going by LU's count.
class ProgressReport {
 public:
  ProgressReport(Index rows, Index cols) : rows_(rows), cols_(cols) {}

  /// The first `settled` steps have reached every column, and those up to `steps` the columns up to `reach`.
  void operator()(Index settled, Index steps, Index reach) const {
    if (callback_.function == nullptr) return;
    const Index all_steps = std::min(rows_, cols_);
    const double done = work(rows_, cols_, settled) + work(rows_ - settled, reach - settled, steps - settled);
    const bool complete = steps == all_steps && reach == cols_;
    callback_.function(complete ? 1 : done / work(rows_, cols_, all_steps), callback_.data);
  }

  /// For a factorisation whose every step reaches all the columns. Empty if nobody listens.
  [[nodiscard]] StepObserver observer() const {
    if (callback_.function == nullptr) return {};
    return [*this](Index steps) { (*this)(0, steps, cols_); };
  }

 private:
  static double work(Index rows, Index cols, Index steps) {
    const auto m = static_cast<double>(rows);
    const auto n = static_cast<double>(cols);
    const auto k = static_cast<double>(steps);
    return k * (m * n - (m + n) * k / 2 + k * k / 3);
  }

  ProgressCallback callback_ = ProgressCallback::current();
  Index rows_;
  Index cols_;
};

}  // namespace gabbro
