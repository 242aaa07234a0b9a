#pragma once

#include "core/cyclic.hpp"
#include "lu/row_permuter.hpp"
#include "out_of_core/method.hpp"
#include "out_of_core/room.hpp"
#include "runtime/courier.hpp"

namespace gabbro {

/// Solves with factors that no one device holds, a strip of them at a time. The solution goes to whichever
/// device has the next strip, since it is much the smaller. It takes its workspace when it is made.
template <Scalar T>
class StripSolver {
 public:
  /// B may be in any memory. Its columns are solved in groups that take a small part of what is available.
  StripSolver(const Contexts& contexts, Courier& courier, const Method<T>& method, MatrixView<T> B);

  /// These overwrite B with inverse(op(A)) * B, given A's factors, and return finished.
  void solve(Transposition op, const CyclicMatrix<T>& factors);
  /// The strips come from the host to the devices in turn, through a room on each that holds three columns or
  /// more. Without rooms, it takes them.
  void solve(Transposition op, MatrixView<T> host_factors, std::vector<Room<T>> rooms = {});

 private:
  static constexpr int kBuffers = 3;

  /// Some columns of the stored factors, or some rows seen as columns, as far as they lie in one triangle.
  struct Strip {
    Range steps;
    /// The other rows in the triangle.
    Range beside;
    int owner = 0;
    MatrixView<T> diagonal_block{};
    MatrixView<T> beside_block{};
  };

  void solve_in_groups(Transposition op, const std::function<void(const FactorSolve&)>& solve_with);
  /// In the order of the solve.
  [[nodiscard]] std::vector<Strip> strips(const FactorSolve& solve, Dealt dealt, CyclicLayout layout) const;
  void eliminate(const FactorSolve& solve, Dealt dealt, const Strip& strip);
  void move_solution_to(int owner);
  [[nodiscard]] Queue& queue(int owner) const {
    return contexts_[static_cast<std::size_t>(owner)]->critical();
  }
  [[nodiscard]] MatrixView<T> solution(int owner) const {
    return solutions_[static_cast<std::size_t>(owner)].cols({0, group_width_});
  }

  Contexts contexts_;
  Courier& courier_;
  Method<T> method_;
  MatrixView<T> B_;
  /// Room for a group on each device, and the owner whose copy is the current one.
  std::vector<MatrixView<T>> solutions_;
  Index group_width_ = 0;
  int holder_ = 0;
  std::optional<RowPermuter<T>> permuter_;
};

}  // namespace gabbro
