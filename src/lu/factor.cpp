#include "lu/factor.hpp"

#include "core/tuning.hpp"
#include "magmablas/host/lu_panel.hpp"
#include "magmablas/operations.hpp"
#include "runtime/timeline.hpp"
#include "triangular/solve.hpp"

namespace gabbro {
namespace {

template <Scalar T>
class LuFactorization {
 public:
  LuFactorization(Context& context, MatrixView<T> A, bool pivoting, const FactorOptions& options)
      : critical_(context.critical()),
        bulk_(context.bulk()),
        A_(A),
        steps_{0, std::min(A.rows(), A.cols())},
        options_(options),
        status_(context.mirrored<int>(pivoting ? steps_.end + 1 : 1)),
        info_(&status_.device(status_.device.rows() - 1, 0)),
        pivots_(pivoting ? status_.device.data() : nullptr) {
    const Range first = block_at(0);
    if (on_cpu(first) || on_cpu(block_at(first.end))) {
      cpu_panel_ = context.matrix<T>(Memory::kPinned, A.rows(), first.size());
    }
  }

  FactorResult run(std::span<magma_int_t> pivots) {
    critical_.fill(info_, 0, sizeof(int));
    factor_with_look_ahead();
    critical_.copy<int>(status_.device, status_.host);
    critical_.sync();
    for (Index k = 0; k < std::ssize(pivots); ++k)
      pivots[static_cast<std::size_t>(k)] = status_.host(k, 0) + 1;
    result_.record_failure(status_.host(status_.host.rows() - 1, 0));
    return result_;
  }

 private:
  void factor_with_look_ahead() {
    Event trailing_updated = bulk_.record();
    for (Range current = block_at(0); !current.empty(); current = block_at(current.end)) {
      const Range left{0, current.begin};
      const Range next = block_at(current.end);
      const Range rest{next.end, A_.cols()};

      // Panel: overlaps the previous step's trailing update.
      factor_panel(current);
      bulk_.follow(critical_);

      // Look-ahead: the previous trailing update also writes the next panel.
      critical_.wait(trailing_updated);
      update(critical_, current, next);

      // Trailing update: nearly all of the arithmetic. Once the panels are what takes the time, it lets the
      // look-ahead go first, so that the next panel finds the device empty.
      if (A_.cols() - current.end < tuned_.lu_panel_bound_below) bulk_.follow(critical_);
      update(bulk_, current, rest);
      trailing_updated = bulk_.record();
      swap_rows(bulk_, current, left);
    }
    critical_.follow(bulk_);
  }

  [[nodiscard]] Range block_at(Index begin) const {
    const Range open{begin, steps_.end};
    const Index tuned_size =
        options_.panels == PanelPlace::kCpu ? tuned_.lu_hybrid_block : tuned_.lu_blocks.at(open.size());
    return open.split_after(options_.block_size.value_or(tuned_size)).first;
  }

  [[nodiscard]] bool on_cpu(Range panel) const {
    if (options_.panels != PanelPlace::kWhereHidden) return options_.panels == PanelPlace::kCpu;
    // Nothing hides the first panel. The update's time grows with the columns to the right, the panel's does
    // not.
    return panel.begin > 0 && !panel.empty() &&
           (A_.cols() - panel.end) * cpu::panel_threads() > tuned_.lu_cpu_hidden_above;
  }

  [[nodiscard]] MatrixView<T> on_and_below(Range panel) const { return A_({panel.begin, A_.rows()}, panel); }

  void factor_panel(Range panel) {
    if (on_cpu(panel)) {
      factor_on_cpu(panel);
      ++result_.cpu_panels;
    } else {
      factor_on_device(panel);
      ++result_.device_panels;
    }
  }

  /// Toledo's recursion, down to the width that the device takes at once.
  void factor_on_device(Range panel) {
    const Index width = ops_.lu_panel_width(critical_, A_.rows() - panel.begin);
    if (panel.size() <= width) {
      const Span span(critical_, "panel");
      ops_.factor_lu_panel(critical_, on_and_below(panel), {panel.begin, info_, pivots_});
      return;
    }
    const auto [left, right] = panel.halve(width);
    factor_on_device(left);
    update(critical_, left, right);
    factor_on_device(right);
    swap_rows(critical_, right, left);
  }

  void factor_on_cpu(Range panel) {
    const MatrixView<T> on_device = on_and_below(panel);
    const MatrixView<T> on_host = cpu_panel_(on_device.all_rows(), on_device.all_cols());
    {
      const Span span(critical_, "download");
      critical_.copy<T>(on_device, on_host);
    }
    {
      const Span span(critical_, "CPU panel");
      critical_.sync();
      int* const pivots = pivots_ == nullptr ? nullptr : status_.host.rows(panel).data();
      const Index info = cpu::factor_lu_panel(on_host, pivots, panel.begin);
      if (info != 0) result_.record_failure(panel.begin + info);
    }
    const Span span(critical_, "upload");
    if (pivots_ != nullptr) critical_.copy<int>(status_.host.rows(panel), status_.device.rows(panel));
    critical_.copy<T>(on_host, on_device);
  }

  /// Applies a factored panel to some of the columns on its right.
  void update(Queue& queue, Range panel, Range columns) {
    if (columns.empty()) return;
    const Range below{panel.end, A_.rows()};
    swap_rows(queue, panel, columns);
    {
      const Span span(queue, "triangular solve");
      solve_triangular(queue, lower(A_(panel, panel), Diagonal::kUnit), A_(panel, columns));
    }
    const Span span(queue, "update");
    ops_.subtract_product(queue, A_(below, panel), A_(panel, columns), A_(below, columns));
  }

  void swap_rows(Queue& queue, Range panel, Range columns) {
    if (pivots_ == nullptr || columns.empty()) return;
    const Span span(queue, "swaps");
    ops_.swap_rows(queue, A_.cols(columns), pivots_, panel);
  }

  const Operations<T>& ops_ = operations<T>();
  const Tuning tuned_ = tuning<T>();
  Queue& critical_;
  Queue& bulk_;
  MatrixView<T> A_;
  Range steps_;
  FactorOptions options_;
  /// The pivots and then info, so that one transfer brings both back.
  Mirrored<int> status_;
  int* info_;
  int* pivots_;
  MatrixView<T> cpu_panel_;
  FactorResult result_;
};

}  // namespace

template <Scalar T>
FactorResult factor_lu(Context& context, MatrixView<T> A, std::span<magma_int_t> pivots,
                       const FactorOptions& options) {
  return LuFactorization<T>(context, A, !pivots.empty(), options).run(pivots);
}

#define GABBRO_INSTANTIATE(T) \
  template FactorResult factor_lu<T>(Context&, MatrixView<T>, std::span<magma_int_t>, const FactorOptions&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
