#pragma once

#include "api/solver_call.hpp"
#include "out_of_core/method.hpp"

namespace gabbro {

/// A call whose matrices are in host memory, with its arguments checked.
template <class T>
struct HostProblem {
  Method<T> method;
  /// The matrix, or for a solve alone its factors.
  MatrixView<T> A;
  /// A's place among the arguments.
  int position;
  /// None for a factorisation alone.
  std::optional<MatrixView<T>> B{};
  /// Only for a solve alone.
  std::optional<Transposition> op{};
  /// None for as many as magma_num_gpus says.
  std::optional<int> devices{};
};

/// On the CPU if it is small or early; otherwise streamed through the devices, out of core if it does not
/// fit.
template <Scalar T>
void run_in_host_memory(SolverCall& call, const HostProblem<T>& problem);

}  // namespace gabbro
