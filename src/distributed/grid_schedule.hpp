#pragma once

#include "core/staged_factorization.hpp"
#include "distributed/mover.hpp"
#include "distributed/panel_widths.hpp"
#include "schedule/owner.hpp"

namespace gabbro::distributed {

/// What the steps of a GridSchedule share: the matrix, and a mover for each queue that communicates.
template <Scalar T>
struct GridWork {
  GridWork(Site site, const Matrix<T>& matrix, Index width)
      : A(matrix),
        critical(site, site.context.critical(), std::max(A.rows.size, width), width, sizeof(T)),
        supply(site, site.context.supply(), std::max(A.local.cols(), width), width, sizeof(T)) {}

  [[nodiscard]] Mover& mover_of(const Queue& queue) {
    return &queue == &critical.queue() ? critical : supply;
  }

  Matrix<T> A;
  Mover critical;
  Mover supply;
};

/// LU or QR on a grid, with one device's look-ahead on each rank. The ranks take turns to gather a panel and
/// factor it as one device would, so pivots and reflectors are LAPACK's, with no message for each column.
/// `Steps` is GridLuSteps or GridQrSteps.
template <Scalar T, class Steps>
class GridSchedule {
 public:
  using PanelSteps = typename Steps::PanelSteps;
  using Output = typename PanelSteps::Output;

  /// Takes the workspace. `outputs`, on the host, gets all of the pivots or scalars on every rank.
  GridSchedule(Site site, const Matrix<T>& A, std::span<Output> outputs)
      : site_(site),
        outputs_(outputs),
        panels_(plan_panels(site.grid, A)),
        width_(widest_of(panels_)),
        work_(site, A, width_),
        gathered_(site.context.matrix<T>(Memory::kDevice, A.rows.size, width_)),
        panel_steps_(site.context, capacity(A.rows.size, width_, outputs.empty() ? 0 : width_),
                     UpdateMath::kStrict),
        owner_(
            site.context, capacity(A.local.rows(), A.local.cols(), std::ssize(outputs)),
            choose_math<T>(site.context.critical(), UpdateMath::kDefault, std::min(A.rows.size, A.cols.size)),
            false, &work_) {}

  /// Returns LAPACK's info, the same on every rank. Later work on the critical queue follows it.
  Index run() {
    const Matrix<T>& A = work_.A;
    site_.context.supply().follow(site_.context.critical());
    FactorResult result;
    for (std::size_t k = 0; k < panels_.size(); ++k) {
      const Range current = panels_[k];
      const Range next = k + 1 < panels_.size() ? panels_[k + 1] : Range{current.end, current.end};
      result.append(factor(current, root_of(current, static_cast<Index>(k))), current.begin);
      owner_.apply({current, {}}, A.local,
                   {{}, A.cols.local(next), A.cols.local({next.end, A.cols.size}), false});
    }
    owner_.join_queues();
    if constexpr (PanelSteps::kSwapsRows) owner_.steps.permute_left(panels_, outputs_);
    return site_.grid.first_failure(result.info);
  }

 private:
  static std::vector<Range> plan_panels(const Grid& grid, const Matrix<T>& A) {
    const Tuning tuned = tuning<T>();
    const ColumnTuning own = PanelSteps::tuning_in(tuned);
    return panels_of(grid, std::min(A.rows.size, A.cols.size), A.cols.size, own.blocks,
                     tuned.*Steps::kSharedBlocks, own.first_block);
  }

  [[nodiscard]] Capacity capacity(Index rows, Index cols, Index outputs) const {
    return {rows, cols, outputs, width_, 0, false, false, options_};
  }

  /// A rank that holds some of the panel's columns.
  [[nodiscard]] int root_of(Range panel, Index turn) const {
    const Grid& grid = site_.grid;
    const Holding& cols = work_.A.cols.held;
    const Index block = std::min(cols.layout.block, panel.size());
    const int col = cols.owner_of(panel.begin + turn * block % panel.size());
    const int row = static_cast<int>(turn / cols.layout.owners % work_.A.rows.held.layout.owners);
    return work_.A.rows.over == Over::kRows ? row * grid.cols + col : col * grid.cols + row;
  }

  /// Only the root hears of a failure.
  FactorResult factor(Range steps, int root) {
    const Matrix<T> panel = work_.A({steps.begin, work_.A.rows.size}, steps);
    const Matrix<T> gathered = laid_at(site_.grid, root, gathered_, panel.rows.size, steps.size());
    const bool is_root = site_.grid.rank() == root;
    work_.critical.move(panel, gathered);
    if (is_root) {
      panel_steps_.reset();
      panel_steps_.factor({panel.cols.all(), gathered.local}, false);
    }
    owner_.await_update_before_last();
    // On a wider grid the root would be slow to send each row to all that need it, so they share that work.
    if (site_.grid.size(panel.cols.over) <= 2) {
      owner_.steps.spread(gathered, panel.rows);
      owner_.steps.store(panel);
    } else {
      work_.critical.move(gathered, panel);
      owner_.steps.spread(panel, panel.rows);
    }

    const std::span<Output> outputs =
        outputs_.empty() ? outputs_ : outputs_.subspan(steps.begin, steps.size());
    const FactorResult result = is_root ? panel_steps_.finish(outputs) : FactorResult{};
    site_.grid.communicator->broadcast(std::as_writable_bytes(outputs), root);
    owner_.steps.take_outputs(steps, outputs);
    return result;
  }

  Site site_;
  FactorOptions options_;
  std::span<Output> outputs_;
  std::vector<Range> panels_;
  Index width_;
  GridWork<T> work_;
  MatrixView<T> gathered_;
  PanelSteps panel_steps_;
  Owner<T, Steps> owner_;
};

/// A GridSchedule, or for a small matrix on one rank that of one device.
template <Scalar T, class Steps>
class GridFactorization {
 public:
  GridFactorization(Site site, const Matrix<T>& A, std::span<typename Steps::PanelSteps::Output> outputs) {
    if (site.grid.size() == 1 && !A.local.empty() &&
        std::max(A.rows.size, A.cols.size) <= tuning<T>().grid_alone_order) {
      alone_ = Steps::kPrepareAlone(site.context, A.local, outputs);
    } else {
      schedule_.emplace(site, A, outputs);
    }
  }

  Index run() { return schedule_ ? schedule_->run() : alone_().info; }

 private:
  PreparedFactorization alone_;
  std::optional<GridSchedule<T, Steps>> schedule_;
};

}  // namespace gabbro::distributed
