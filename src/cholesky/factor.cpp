#include "cholesky/factor.hpp"

#include <array>

#include "core/tuning.hpp"
#include "magmablas/host/cholesky_panel.hpp"
#include "magmablas/host/panel_tuning.hpp"
#include "magmablas/operations.hpp"
#include "magmablas/update.hpp"
#include "runtime/timeline.hpp"
#include "triangular/solve.hpp"

namespace gabbro {
namespace {

/// Factors the lower triangle of a view.
template <Scalar T>
class CholeskyFactorization {
 public:
  CholeskyFactorization(Context& context, MatrixView<T> A, const FactorOptions& options)
      : critical_(context.critical()),
        bulk_(context.bulk()),
        A_(A),
        options_(options),
        info_(context.mirrored<int>(1)) {
    const Range first = block_at(0);
    const Index widest = std::min(A.cols(), block_size(A.cols()));
    if (first.end < A.cols()) {
      const UpdateMath math = choose_math<T>(critical_, options.math, A.cols());
      for (StagingBuffer<T>& buffer : staged_) buffer = {context, math, A.rows(), widest};
    }
    if (on_cpu(first) || on_cpu(block_at(first.end))) {
      cpu_block_ = context.matrix<T>(Memory::kPinned, widest, widest);
      if (A.is_transposed()) cpu_block_ = transposed(cpu_block_);
    }
  }

  FactorResult run(const Sequel& sequel) {
    critical_.fill(info_.device.data(), 0, sizeof(int));
    factor_with_look_ahead();
    if (sequel && result_.info == 0) sequel(info_.device.data());
    critical_.copy<int>(info_.device, info_.host);
    critical_.sync();
    result_.record_failure(info_.host(0, 0));
    return result_;
  }

 private:
  void factor_with_look_ahead() {
    Event trailing_updated = bulk_.record();
    for (Range current = block_at(0);; current = block_at(current.end)) {
      const Range next = block_at(current.end);
      const Range rest{next.end, A_.cols()};

      // Panel: overlaps the previous step's trailing update.
      std::swap(staged_[0], staged_[1]);  // The previous step's update may still read the other.
      factor_panel(current);
      if (next.empty() || result_.info != 0) break;
      const UpdateOperand<T> L = stage(current);
      bulk_.follow(critical_);

      // Look-ahead: the previous trailing update also writes the next panel.
      critical_.wait(trailing_updated);
      update(critical_, L, next);

      // Trailing update: nearly all of the arithmetic.
      update(bulk_, L, rest);
      trailing_updated = bulk_.record();
    }
    critical_.wait(trailing_updated);
  }

  [[nodiscard]] Index block_size(Index order) const {
    return options_.block_size.value_or(tuned_.cholesky_blocks.at(order));
  }

  [[nodiscard]] Range block_at(Index begin) const {
    const Range open{begin, A_.cols()};
    if (options_.block_size) return open.split_after(block_size(open.size())).first;
    // Only the device takes the rest at once: the CPU's buffer holds one block.
    if (open.size() <= tuned_.cholesky_tail && !on_cpu(open)) return open;
    // Nothing hides the first panel, so it is narrow.
    return open
        .split_after(
            std::min(block_size(open.size()), begin == 0 ? tuned_.cholesky_first_block : open.size()))
        .first;
  }

  [[nodiscard]] bool on_cpu(Range panel) const {
    if (options_.panels != PanelPlace::kWhereHidden) return options_.panels == PanelPlace::kCpu;
    // Nothing hides the first. The update's time grows with the square of the order.
    const auto square = [](Index order) { return static_cast<double>(order) * static_cast<double>(order); };
    const double share = static_cast<double>(tuned_.counted(cpu::panel_tuning().threads)) /
                         static_cast<double>(tuned_.cpu_threads);
    return panel.begin > 0 &&
           square(A_.cols() - panel.end) * share > square(tuned_.cholesky_cpu_hidden_above);
  }

  void factor_panel(Range panel) {
    if (on_cpu(panel)) {
      factor_on_cpu(panel);
      ++result_.cpu_panels;
    } else {
      factor_on_device(panel);
      ++result_.device_panels;
    }
  }

  /// A wide panel is halved, since a product is faster than a triangular solve.
  void factor_on_device(Range panel) {
    const Range rows{panel.begin, A_.rows()};
    if (panel.size() <= tuned_.cholesky_panel_width || panel.end == A_.rows()) {
      const Span span(critical_, "panel");
      ops_.factor_cholesky_panel(critical_, A_(rows, panel), {panel.begin, info_.device.data()});
      return;
    }
    const auto [left, right] = panel.halve(tuned_.cholesky_panel_width);
    factor_on_device(left);
    update(critical_, stage(left), right);
    factor_on_device(right);
  }

  /// The CPU takes the diagonal block, and the device the rows below it.
  void factor_on_cpu(Range panel) {
    const MatrixView<T> A11 = A_(panel, panel);
    const MatrixView<T> on_host = cpu_block_(A11.all_rows(), A11.all_cols());
    critical_.copy<T>(A11, on_host);
    {
      const Span span(critical_, "CPU panel");
      critical_.sync();
      const Index info = cpu::factor_cholesky(on_host);
      if (info != 0) result_.record_failure(panel.begin + info);
    }
    critical_.copy<T>(on_host, A11);
    if (result_.info != 0) return;
    const Span span(critical_, "triangular solve");
    solve_triangular(critical_, conjugated(lower(A11)), transposed(A_({panel.end, A_.rows()}, panel)));
  }

  /// The panel's rows below its diagonal block.
  UpdateOperand<T> stage(Range panel) {
    const Span span(critical_, "staging");
    return staged_[0].stage(critical_, A_({panel.end, A_.rows()}, panel));
  }

  /// Applies a staged panel to some of the columns on its right.
  void update(Queue& queue, const UpdateOperand<T>& L, Range columns) {
    if (columns.empty()) return;
    const Range rows{columns.begin, A_.rows()};
    const Span span(queue, "update");
    update_hermitian(queue, L.rows({L.rows() - rows.size(), L.rows()}), A_(rows, columns));
  }

  const Operations<T>& ops_ = operations<T>();
  const Tuning tuned_ = tuning<T>();
  Queue& critical_;
  Queue& bulk_;
  MatrixView<T> A_;
  FactorOptions options_;
  Mirrored<int> info_;
  std::array<StagingBuffer<T>, 2> staged_;
  MatrixView<T> cpu_block_;
  FactorResult result_;
};

}  // namespace

template <Scalar T>
FactorResult factor_cholesky(Context& context, Triangle triangle, MatrixView<T> A,
                             const FactorOptions& options, const Sequel& sequel) {
  // A^T = U^T * (U^T)^H, so the transposed view's lower factor is U.
  return CholeskyFactorization<T>(context, triangle == Triangle::kLower ? A : transposed(A), options)
      .run(sequel);
}

#define GABBRO_INSTANTIATE(T)                                                                       \
  template FactorResult factor_cholesky<T>(Context&, Triangle, MatrixView<T>, const FactorOptions&, \
                                           const Sequel&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
