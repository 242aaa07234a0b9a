#pragma once

#include <array>

#include "core/factorization.hpp"
#include "magmablas/operations.hpp"
#include "magmablas/update.hpp"

namespace gabbro {

/// What one device's workspace has to serve.
struct CholeskyCapacity {
  Index rows;
  /// The widest panel that is staged, or factored on the CPU; 0 if none is.
  Index staged_width;
  Index cpu_width;
  bool transposed;
};

/// The steps that one device takes in a Cholesky factorisation. A panel starts at its diagonal block, which
/// is `offset` steps into the matrix.
template <Scalar T>
class CholeskySteps {
 public:
  CholeskySteps(Context& context, const CholeskyCapacity& capacity, UpdateMath math);

  /// Clears the result, for a new matrix.
  void reset();

  /// Leaves the staged rows of the last panel to its update.
  void turn_to_next_panel() { std::swap(staged_[0], staged_[1]); }

  /// These run on the critical queue. The second blocks until the CPU has factored the diagonal block.
  void factor_on_device(MatrixView<T> panel, Index offset);
  void factor_on_cpu(MatrixView<T> panel, Index offset);
  void solve_below(ConstView<T> L11, MatrixView<T> rows);
  void receive_info(const CholeskySteps& sender) { critical_.copy<int>(sender.info_.device, info_.device); }
  [[nodiscard]] UpdateOperand<T> stage(ConstView<T> rows);

  /// Applies a panel of any width to a trapezoid with the same rows, on the bulk queue.
  void catch_up(ConstView<T> L, MatrixView<T> C);

  /// Only a failure on the CPU is known before `finish`.
  [[nodiscard]] bool has_failed() const { return result_.info != 0; }
  [[nodiscard]] const int* device_info() const { return info_.device.data(); }
  /// Waits for the critical queue.
  FactorResult finish();

 private:
  void factor_recursively(MatrixView<T> panel, Index offset);

  Context& context_;
  Queue& critical_;
  Mirrored<int> info_;
  std::array<StagingBuffer<T>, 2> staged_;
  MatrixView<T> cpu_block_;
  FactorResult result_;
};

}  // namespace gabbro
