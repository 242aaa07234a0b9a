#pragma once

#include "cholesky/factor.hpp"
#include "cholesky/steps.hpp"
#include "distributed/mover.hpp"
#include "distributed/panel_widths.hpp"
#include "distributed/staircase.hpp"

namespace gabbro::distributed {

/// Cholesky on a grid, with a look-ahead of one panel. Every rank factors the diagonal block and solves for
/// its own rows below that, so no rank waits for a root.
template <Scalar T>
class GridCholesky {
 public:
  /// Takes the workspace.
  GridCholesky(Site site, Triangle triangle, const Matrix<T>& A)
      : context_(site.context),
        grid_(site.grid),
        A_(lower_form(triangle, A)),
        // A wider panel would be halved or not according to a rank's rows, and the ranks would round
        // differently.
        panels_(panels_of(site.grid, order(), order(), tuned_.cholesky_blocks,
                          BlockSizes::fixed(std::min(tuned_.cholesky_layout_blocks.at(order()),
                                                     tuned_.cholesky_panel_width)),
                          tuned_.cholesky_first_block)),
        width_(widest_of(panels_)),
        mover_(site, context_.critical(), order(), width_, sizeof(T)),
        steps_(context_,
               {order(), width_ > tuned_.cholesky_panel_width ? width_ : 0, 0, A_.local.is_transposed()},
               math_),
        next_update_(context_, context_.critical(), A_.local),
        trailing_update_(context_, context_.bulk(), A_.local) {
    const bool transposed = A_.local.is_transposed();
    const auto staging = [&](Index rows) {
      return transposed ? StagingBuffer<T>(context_, math_, rows, width_)
                        : staging_for<T>(context_, math_, rows, width_);
    };
    for (Operands& room : rooms_) {
      room = {context_.matrix<T>(Memory::kDevice, width_ + A_.local.rows(), width_, transposed),
              context_.matrix<T>(Memory::kDevice, A_.local.cols(), width_, transposed),
              staging(A_.local.rows()), staging(A_.local.cols())};
    }
  }

  /// Returns LAPACK's info. Later work on the critical queue follows it.
  Index run() {
    Queue& critical = context_.critical();
    Queue& bulk = context_.bulk();
    steps_.reset();
    if (grid_.size() == 1 && order() > 0 && order() <= tuned_.cholesky_tail) {
      steps_.factor_on_device(A_.local, 0);  // As one device does, in a single launch.
      return steps_.finish().info;
    }
    for (std::size_t k = 0; k < panels_.size(); ++k) {
      const typename Staircase<T>::Product product = factor(panels_[k], rooms_[k % 2]);
      if (k + 1 == panels_.size()) break;
      const Range open{panels_[k].end, order()};
      const Matrix<T> trailing = A_(open, open);
      const auto [next, rest] = trailing.cols.all().split_after(panels_[k + 1].size());
      // The wait also frees the other room for the next panel.
      critical.follow(bulk);
      bulk.follow(critical);
      next_update_.subtract(product, trailing, next);
      trailing_update_.subtract(product, trailing, rest);
    }
    critical.follow(bulk);
    return grid_.first_failure(steps_.finish().info);
  }

 private:
  struct Operands {
    /// The diagonal block, above the rank's rows of the panel.
    MatrixView<T> stack;
    /// The rows of the panel that go with the rank's columns.
    MatrixView<T> mirror;
    StagingBuffer<T> staged_rows;
    StagingBuffer<T> staged_mirror;
  };

  [[nodiscard]] Index order() const { return A_.rows.size; }

  typename Staircase<T>::Product factor(Range panel, const Operands& room) {
    const Range square{0, panel.size()};
    const Range below{panel.end, order()};
    const Matrix<T> diagonal = whole(room.stack(square, square));
    const Matrix<T> rows =
        laid_in(room.stack.rows({square.end, room.stack.rows()}), A_.rows.part(below), panel.size());
    const Matrix<T> mirror = laid_in(room.mirror, A_.cols.part(below), panel.size());
    mover_.move(A_(panel, panel), diagonal);
    mover_.move(A_(below, panel), rows);
    steps_.factor_on_device(room.stack({0, square.end + rows.local.rows()}, square), panel.begin);
    mover_.move(rows, mirror);
    mover_.move(diagonal, A_(panel, panel));
    mover_.move(rows, A_(below, panel));
    Queue& critical = context_.critical();
    return {room.staged_rows.stage(critical, rows.local), room.staged_mirror.stage(critical, mirror.local),
            true};
  }

  const Tuning tuned_ = tuning<T>();
  Context& context_;
  const Grid& grid_;
  Matrix<T> A_;
  std::vector<Range> panels_;
  Index width_;
  UpdateMath math_ = choose_math<T>(context_.critical(), UpdateMath::kDefault, order());
  Mover mover_;
  CholeskySteps<T> steps_;
  Staircase<T> next_update_;
  Staircase<T> trailing_update_;
  std::array<Operands, 2> rooms_;
};

}  // namespace gabbro::distributed
