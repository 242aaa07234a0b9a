#pragma once

#include <span>
#include <vector>

#include "lu/permutation.hpp"
#include "magmablas/host/panel_tuning.hpp"
#include "magmablas/host/thread_team.hpp"

namespace gabbro {

/// Applies a long run of row swaps to columns in host memory, on all the cores.
template <Scalar T>
class HostPermuter {
 public:
  explicit HostPermuter(Index rows)
      : order_(static_cast<std::size_t>(rows)), copies_(order_.size() * static_cast<std::size_t>(threads_)) {}

  /// The swaps of LAPACK's `pivots` from index `first` on.
  void permute(MatrixView<T> A, std::span<const magma_int_t> pivots, Index first) {
    const MatrixView<T> moving = A.rows({first, A.rows()});
    const Index rows = moving.rows();
    compose_swaps<int>(pivots, first, false, {order_.data(), static_cast<std::size_t>(rows)});
    cpu::run_on_team(threads_, [&](cpu::Member member) {
      // The scattered reads go to a copy, which is in the cache.
      T* const copy = copies_.data() + member.rank * rows;
      const Range own = member.share(moving.all_cols());
      for (Index j = own.begin; j < own.end; ++j) {
        T* const column = &moving(0, j);
        std::copy_n(column, rows, copy);
        std::transform(order_.begin(), order_.begin() + rows, column, [&](int row) { return copy[row]; });
      }
    });
  }

 private:
  int threads_ = cpu::panel_tuning().threads;
  std::vector<int> order_;
  std::vector<T> copies_;
};

}  // namespace gabbro
