#pragma once

#include <chrono>
#include <optional>

#include "api/arguments.hpp"
#include "core/factorization.hpp"
#include "runtime/context.hpp"

namespace gabbro {

/// The caller's side of a `_work` routine. The library's pools serve these too, so none needs workspace.
struct WorkArguments {
  magma_int_t* host_bytes;
  magma_int_t* device_bytes;
  magma_queue_t* queues;
  int queue_count;

  /// Answers a workspace query; false if the call is not one.
  [[nodiscard]] bool answer_query() const;
};

/// One call of a factorisation or solve, from its checked arguments to its log line.
class SolverCall {
 public:
  /// Runs `body(call)`, waits for what it queued, and stores and returns the status.
  template <class Body>
  static magma_int_t run(const char* routine, magma_int_t* info, Body&& body) noexcept {
    return *info = guarded(routine, [&] {
      SolverCall call(routine);
      body(call);
      return call.finish();
    });
  }

  /// Takes the queues, ordered after the caller's. False if a size is zero, which leaves nothing to do.
  [[nodiscard]] bool start(Index rows, Index cols, const std::optional<WorkArguments>& work = {});
  /// The same on devices 0 to `devices` - 1, or with none on the current one.
  [[nodiscard]] bool start_on(std::optional<int> devices, Index rows, Index cols);
  /// For a call that needs no queue.
  void start_on_cpu(Index rows, Index cols);
  [[nodiscard]] const Contexts& contexts() const { return contexts_->all(); }
  [[nodiscard]] Context& context() const { return *contexts().front(); }

  /// Names the way that the call takes, for the log.
  void take_path(const char* name) { path_ = name; }

  /// Queues a copy of a result, unless it is the caller's own matrix.
  template <class T>
  void to_caller(MatrixView<T> on_device, MatrixView<T> matrix) {
    if (on_device.data() != matrix.data()) context().critical().copy<T>(on_device, matrix);
  }

  /// Returns whether the factorisation succeeded.
  bool report(const FactorResult& result);
  /// The same for one that the CPU did whole. An observer of its progress hears only of its end.
  bool report_from_cpu(Index info = 0);
  /// The same for a call that factors nothing, and so leaves last_factorization alone.
  bool report_info(Index info) { return (result_.info = info) == 0; }

 private:
  explicit SolverCall(const char* routine);
  Index finish();

  const char* routine_;
  std::chrono::steady_clock::time_point started_;
  const char* path_ = "device";
  Index rows_ = 0;
  Index cols_ = 0;
  FactorResult result_;
  std::optional<ContextGroup> contexts_;
};

/// The outcome of this thread's last factorisation.
const FactorResult& last_factorization();

}  // namespace gabbro
