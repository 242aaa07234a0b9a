#pragma once

#include "distributed/grid_schedule.hpp"
#include "qr/factor.hpp"
#include "qr/steps.hpp"

namespace gabbro::distributed {

template <Scalar T>
SharedRows<T> shared_rows(const Axis& rows, const auto& mover_of) {
  return {rows.held, [=](Queue& queue, MatrixView<T> part) { mover_of(queue).add_up(rows.over, part); }};
}

/// One rank's steps in QR on a grid. The operands mean what QrSteps's do.
template <Scalar T>
class GridQrSteps {
 public:
  using PanelSteps = QrSteps<T>;
  static constexpr auto kPrepareAlone = prepare_qr<T>;
  static constexpr auto kSharedBlocks = &Tuning::qr_layout_blocks;
  static constexpr bool kSwapsRows = false;

  GridQrSteps(Context& context, const Capacity& capacity, UpdateMath math, GridWork<T>* work)
      : work_(*work),
        tau_(context.mirrored<T>(capacity.outputs)),
        coefficients_(context, capacity.cols, capacity.width, math) {
    for (int k = 0; k < 2; ++k) {
      blocks_.push_back({context.matrix<T>(Memory::kDevice, capacity.rows, capacity.width),
                         {context, capacity.rows, capacity.width, math}});
    }
  }

  /// Gives each rank all of its own rows of the panel.
  void spread(const Matrix<T>& panel, const Axis& rows) {
    std::swap(blocks_[0], blocks_[1]);
    packed_ = laid_in(blocks_[0].room, rows, panel.cols.size);
    work_.critical.move(panel, packed_);
  }

  void store(const Matrix<T>& panel) { work_.critical.move(packed_, panel); }

  void take_outputs(Range steps, std::span<const T> tau) {
    std::ranges::copy(tau, &tau_.host(steps.begin, 0));
    operations<T>().copy(work_.critical.queue(), tau_.host.rows(steps), tau_.device.rows(steps), nullptr);
  }

  [[nodiscard]] UpdateOperand<T> left_operand(Queue& queue, const Panel<T>& panel) {
    blocks_[0].reflector.form(
        queue, packed_.local, tau_.device.rows(panel.steps),
        shared_rows<T>(packed_.rows, [this](Queue& on) -> Mover& { return work_.mover_of(on); }));
    return blocks_[0].reflector.vectors();
  }

  [[nodiscard]] UpdateOperand<T> right_operand(Queue& queue, const Panel<T>& /*panel*/, MatrixView<T> C,
                                               Index first) {
    const MatrixView<T> reached = C.rows({C.rows() - packed_.local.rows(), C.rows()});
    return conjugated(
        blocks_[0].reflector.coefficients(queue, Side::kLeft, true, reached, coefficients_, first));
  }

 private:
  struct Block {
    MatrixView<T> room;
    BlockReflector<T> reflector;
  };

  GridWork<T>& work_;
  Mirrored<T> tau_;
  /// The last two.
  std::vector<Block> blocks_;
  Coefficients<T> coefficients_;
  Matrix<T> packed_;
};

template <Scalar T>
using GridQr = GridFactorization<T, GridQrSteps<T>>;

/// Multiplies a matrix of any layout by the Q of a QR factorisation, on the critical queue.
template <Scalar T>
class GridOrthogonal {
 public:
  /// Takes the workspace. The reflectors are below the diagonal of `packed`.
  GridOrthogonal(Site site, const Matrix<T>& packed, Side side, const Matrix<T>& C)
      : packed_(packed),
        side_(side),
        C_(C),
        rows_(side == Side::kLeft ? C.rows : C.cols),
        others_((side == Side::kLeft ? C.cols : C.rows).local_size()),
        width_(std::clamp<Index>(packed.cols.size, 1, tuning<T>().qr_apply_blocks.at(rows_.size))),
        mover_(site, site.context.critical(), std::max({rows_.size, others_, width_}), width_, sizeof(T)),
        tau_(site.context.matrix<T>(Memory::kDevice, packed.cols.size, 1)),
        room_(site.context.matrix<T>(Memory::kDevice, rows_.local_size(), width_)),
        reflector_(site.context, room_.rows(), width_),
        coefficients_(site.context, others_, width_) {}

  /// `tau` is on the host.
  void apply(const T* tau, bool adjoined) {
    if (tau_.empty()) return;
    Queue& queue = mover_.queue();
    queue.copy<T>({tau, tau_.rows(), 1, tau_.rows()}, tau_);
    const bool forward = adjoined == (side_ == Side::kLeft);
    for (const Range block : (forward ? pieces : pieces_from_last)(packed_.cols.all(), width_)) {
      const Range reach{block.begin, rows_.size};
      const Matrix<T> own = laid_in(room_, rows_.part(reach), block.size());
      mover_.move(packed_(reach, block), own);
      reflector_.form(queue, own.local, tau_.rows(block),
                      shared_rows<T>(own.rows, [this](Queue&) -> Mover& { return mover_; }));
      reflector_.apply(queue, side_, adjoined,
                       (side_ == Side::kLeft ? C_.some_rows(reach) : C_.some_cols(reach)).local,
                       coefficients_);
    }
  }

 private:
  Matrix<T> packed_;
  Side side_;
  Matrix<T> C_;
  /// The axis of C that the reflectors run along, and what this rank has of the other.
  Axis rows_;
  Index others_;
  Index width_;
  Mover mover_;
  MatrixView<T> tau_;
  MatrixView<T> room_;
  BlockReflector<T> reflector_;
  Coefficients<T> coefficients_;
};

}  // namespace gabbro::distributed
