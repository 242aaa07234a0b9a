// OpenBLAS's own LU is wrong on subnormal pivots, and a copy of A to start again from would cost a third of
// a first call's time. Here it factors only the panels, so only those are copied.

#include "magmablas/host/threaded_lu.hpp"

#include <mutex>
#include <thread>
#include <vector>

#include "core/cyclic.hpp"
#include "gabbro/device/lu.h"
#include "magmablas/host/openblas_factorizations.hpp"
#include "magmablas/host/scratch_matrix.hpp"
#include "magmablas/host/thread_team.hpp"
#include "magmablas/solver_view.hpp"

namespace gabbro::cpu {
namespace {

/// Each thread takes the leftmost block of columns that a finished panel has yet to reach, which keeps the
/// panels as far ahead as they can be.
template <Scalar T>
class BlockedLu {
 public:
  BlockedLu(MatrixView<T> A, Index width)
      : A_(A), original_(A.rows(), std::min(A.cols(), width)), panel_pivots_(width) {
    for (const Range cols : pieces(A.all_cols(), width)) blocks_.push_back({cols});
    panels_ = ceil_div(std::ssize(pivots_), width);
  }

  [[nodiscard]] Index block_count() const { return std::ssize(blocks_); }

  /// Any number of threads may call it, at any time.
  void take_part() {
    for (std::unique_lock lock(mutex_); finished_ < block_count();) {
      const auto block = std::ranges::find_if(blocks_, [&](const Block& one) { return is_ready(one); });
      if (block == blocks_.end()) {
        const std::uint64_t seen = changes_;
        lock.unlock();
        await(changes_, seen + 1);
        lock.lock();
        continue;
      }
      const Index number = block - blocks_.begin();
      const Index step = block->next_step;
      block->is_taken = true;
      lock.unlock();
      step < number ? update(block->cols, step) : factor(number);
      lock.lock();
      block->is_taken = false;
      if (step == number) ++factored_;
      if (++block->next_step == std::min(number + 1, panels_)) ++finished_;
      ++changes_;
    }
    // No update reads L any more.
    for (Index number = 0; (number = swapped_++) < panels_ - 1;)
      swap_rows(A_.cols(blocks_[number].cols), pivots_.data(), {steps_of(number).end, std::ssize(pivots_)});
  }

  Index report(std::span<magma_int_t> pivots) const {
    std::ranges::transform(pivots_, pivots.begin(), [](int pivot) { return pivot + 1; });
    return info_;
  }

 private:
  struct Block {
    Range cols;
    /// The panel that it takes next, or is.
    Index next_step = 0;
    bool is_taken = false;
  };

  [[nodiscard]] bool is_ready(const Block& block) const {
    const Index number = &block - blocks_.data();
    return !block.is_taken &&
           (block.next_step < std::min(number, factored_) || (block.next_step == number && number < panels_));
  }

  [[nodiscard]] Range steps_of(Index panel) const {
    return {blocks_[panel].cols.begin, std::min(blocks_[panel].cols.end, A_.rows())};
  }

  void update(Range cols, Index panel) {
    const Range steps = steps_of(panel);
    const Range below{steps.end, A_.rows()};
    swap_rows(A_.cols(cols), pivots_.data(), steps);
    substitute<T>(lower(A_(steps, steps), Diagonal::kUnit), A_(steps, cols));
    subtract_product<T>(A_(below, steps), A_(steps, cols), A_(below, cols));
  }

  void factor(Index number) {
    const Range steps = steps_of(number);
    const MatrixView<T> panel = A_({steps.begin, A_.rows()}, blocks_[number].cols);
    const MatrixView<T> kept = original_.view()(panel.all_rows(), panel.all_cols());
    const std::span<int> own = std::span(pivots_).subspan(steps.begin, steps.size());
    copy_columns<T>(panel, kept);
    openblas_getrf(panel, std::span(panel_pivots_));
    std::copy_n(panel_pivots_.begin(), own.size(), own.begin());
    if (!reciprocals_are_safe<T>(upper(A_(steps, steps)))) {
      copy_columns<T>(kept, panel);
      const int info = device::getrf(device::Thread{}, solver_view<T>(panel), own.data());
      if (info_ == 0 && info != 0) info_ = steps.begin + info;
    }
    for (int& pivot : own) pivot += static_cast<int>(steps.begin) - 1;
  }

  MatrixView<T> A_;
  ScratchMatrix<T> original_;
  std::vector<lapack_int> panel_pivots_;
  /// Counted from 0.
  std::vector<int> pivots_ = std::vector<int>(std::min(A_.rows(), A_.cols()));
  Index info_ = 0;
  Index panels_;

  std::mutex mutex_;
  std::vector<Block> blocks_;
  Index factored_ = 0;
  Index finished_ = 0;
  std::atomic<std::uint64_t> changes_ = 0;
  std::atomic<Index> swapped_ = 0;
};

}  // namespace

template <Scalar T>
Index factor_lu_on_threads(MatrixView<T> A, std::span<magma_int_t> pivots) {
  // Narrow blocks shorten the chain of panels, and wide ones make the products faster.
  constexpr Index kWideFrom = 2000;
  BlockedLu<T> lu(A, A.cols() < kWideFrom ? 32 : 64);
  const Index threads = std::min<Index>(openblas_get_num_threads(), lu.block_count() / 2);
  const SerialBlas serial;
  {
    // Not the panels' team, which belongs to a back end and would not survive a fork.
    std::vector<std::jthread> helpers;
    try {
      while (std::ssize(helpers) + 1 < threads) helpers.emplace_back(&BlockedLu<T>::take_part, &lu);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads do the same work
    }
    lu.take_part();
  }
  return lu.report(pivots);
}

#define GABBRO_INSTANTIATE(T) template Index factor_lu_on_threads<T>(MatrixView<T>, std::span<magma_int_t>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cpu
