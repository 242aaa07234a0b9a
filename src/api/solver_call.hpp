#pragma once

#include <chrono>
#include <optional>

#include "api/door.hpp"
#include "core/factorization.hpp"
#include "runtime/context.hpp"

namespace gabbro {

/// Where the caller's matrices are.
enum class Residence : std::uint8_t { kHost, kDevice };

/// The caller's side of a `_work` routine. The library's pools serve these too, so none needs workspace.
struct WorkArguments {
  magma_int_t* host_bytes;
  magma_int_t* device_bytes;
  magma_queue_t* queues;
  int queue_count;

  /// Answers a workspace query; false if the call is not one.
  [[nodiscard]] bool answer_query() const;
};

Triangle require_triangle(int position, magma_uplo_t uplo);
Transposition require_transposition(int position, magma_trans_t trans);
PanelPlace require_mode(int position, magma_mode_t mode);
inline void require_block_size(int position, const char* name, Index size) {
  require(size >= 1, position, name, size);
}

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
  [[nodiscard]] Context& context() { return *context_; }

  /// A matrix in device memory: the caller's own, or a copy of it.
  template <class T>
  [[nodiscard]] MatrixView<T> to_device(MatrixView<T> matrix, Residence residence) {
    return residence == Residence::kDevice ? matrix : device_copy(context(), matrix);
  }

  /// Undoes to_device.
  template <class T>
  void to_caller(MatrixView<T> on_device, MatrixView<T> matrix) {
    if (on_device.data() != matrix.data()) context().critical().copy<T>(on_device, matrix);
  }

  /// Returns whether the factorisation succeeded.
  bool report(const FactorResult& result);

 private:
  explicit SolverCall(const char* routine) : routine_(routine) {}
  Index finish();

  const char* routine_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  Index rows_ = 0;
  Index cols_ = 0;
  FactorResult result_;
  std::optional<Context> context_;
};

/// The outcome of this thread's last factorisation.
const FactorResult& last_factorization();

}  // namespace gabbro
