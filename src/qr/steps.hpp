#pragma once

#include <span>
#include <vector>

#include "qr/block_reflector.hpp"
#include "qr/panel.hpp"
#include "schedule/panel.hpp"

namespace gabbro {

/// The steps that one device takes in a QR factorisation. Each means what LuSteps's of that name does; the
/// operands of an update are a block reflector's vectors and coefficients.
template <Scalar T>
class QrSteps {
 public:
  using Output = T;
  static constexpr bool kSwapsRows = false;
  static ColumnTuning tuning_in(const Tuning& all) { return {all.qr_blocks, all.qr_panel_width}; }

  QrSteps(Context& context, const Capacity& capacity, UpdateMath math)
      : context_(context),
        narrow_width_(std::min({capacity.width, tuning<T>().qr_panel_width, Index{kWidestRebuild<T>}})),
        tau_(context.mirrored<T>(capacity.outputs)),
        panel_(context, capacity.rows, narrow_width_) {
    if (narrow_width_ < capacity.width)
      inner_.emplace(
          Inner{{context, capacity.rows, narrow_width_}, {context, capacity.width, narrow_width_}});
    if (capacity.cols == capacity.width && !capacity.stages_operands) return;
    for (int k = 0; k < 2; ++k) blocks_.emplace_back(context, capacity.rows, capacity.width, math);
    coefficients_.emplace(context, capacity.cols, capacity.width, math);
  }

  void reset() {
    panel_.reset();
    result_ = {};
  }

  void factor(const Panel<T>& panel, bool /*on_cpu*/) {
    Queue& critical = context_.critical();
    for (const Range steps : pieces(panel.steps, narrow_width_)) {
      const MatrixView<T> columns = panel.part(steps).from_diagonal();
      panel_.factor(columns, tau_.device.rows(steps));
      if (steps.end == panel.steps.end) break;
      inner_->reflector.form(critical, columns, tau_.device.rows(steps));
      inner_->reflector.apply(critical, Side::kLeft, true,
                              reached_by(steps, panel.part({steps.end, panel.steps.end}).columns),
                              inner_->coefficients);
    }
    ++result_.device_panels;
  }

  void receive_outputs(const QrSteps& sender, Range steps) {
    context_.critical().template copy<T>(sender.tau_.device.rows(steps), tau_.device.rows(steps));
  }

  [[nodiscard]] UpdateOperand<T> left_operand(Queue& queue, const Panel<T>& panel) {
    std::swap(blocks_[0], blocks_[1]);
    blocks_[0].form(queue, panel.from_diagonal(), tau_.device.rows(panel.steps));
    return blocks_[0].vectors();
  }

  [[nodiscard]] UpdateOperand<T> right_operand(Queue& queue, const Panel<T>& panel, MatrixView<T> C,
                                               Index first) {
    return conjugated(
        blocks_[0].coefficients(queue, Side::kLeft, true, reached_by(panel.steps, C), *coefficients_, first));
  }

  void catch_up(const Panel<const T>& panel, MatrixView<T> C) {
    blocks_[0].apply_all(context_.bulk(), Side::kLeft, true, panel.columns, tau_.device, C, *coefficients_);
  }

  FactorResult finish(std::span<T> tau) {
    const Range steps{0, std::ssize(tau)};
    // By kernel, as for LU's pivots.
    operations<T>().copy(context_.critical(), tau_.device.rows(steps), tau_.host.rows(steps), nullptr);
    context_.critical().sync();
    std::copy_n(tau_.host.data(), tau.size(), tau.begin());
    return result_;
  }

 private:
  static MatrixView<T> reached_by(Range steps, MatrixView<T> C) { return C.rows({steps.begin, C.rows()}); }

  /// For the updates within a wide panel, and from one.
  struct Inner {
    BlockReflector<T> reflector;
    Coefficients<T> coefficients;
  };

  Context& context_;
  Index narrow_width_;
  Mirrored<T> tau_;
  QrPanel<T> panel_;
  std::optional<Inner> inner_;
  /// The last two; none if there is no update.
  std::vector<BlockReflector<T>> blocks_;
  std::optional<Coefficients<T>> coefficients_;
  FactorResult result_;
};

}  // namespace gabbro
