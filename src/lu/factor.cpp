#include "lu/factor.hpp"

#include <optional>
#include <vector>

#include "core/tuning.hpp"
#include "lu/row_permuter.hpp"
#include "lu/steps.hpp"
#include "magmablas/host/panel_tuning.hpp"

namespace gabbro {
namespace {

/// The latest trailing update, part by part, for the work that follows it in the same columns.
class TrailingUpdate {
 public:
  void add(Range columns, Event done) { parts_.push_back({columns, std::move(done)}); }

  void order_before(Queue& queue, Range columns) const {
    for (const Part& part : parts_) {
      if (part.columns.begin < columns.end && columns.begin < part.columns.end) queue.wait(part.done);
    }
  }

 private:
  struct Part {
    Range columns;
    Event done;
  };
  std::vector<Part> parts_;
};

/// The order of the steps, and their queues.
template <Scalar T>
class LuSchedule {
 public:
  LuSchedule(Context& context, MatrixView<T> A, std::span<magma_int_t> pivots, const FactorOptions& options)
      : context_(context),
        A_(A),
        pivots_(pivots),
        options_(options),
        diagonal_{0, std::min(A.rows(), A.cols())},
        steps_(context, A, !pivots.empty(), options.math, std::max(block_size(0), widest_on_cpu()),
               widest_on_cpu()) {
    if (diagonal_.size() > 2 * tuned_.lu_stripe && !pivots.empty()) {
      permuter_.emplace(context, A.rows(), A.cols(), ceil_div(diagonal_.size(), tuned_.lu_stripe));
    }
  }

  FactorResult run() {
    // Swapping a few rows of a large matrix costs a memory access for each entry, so the swaps go left only
    // as far as the start of their stripe, and earlier stripes are permuted once at the end.
    std::vector<Range> finished_stripes;
    Range stripe{0, 0};
    for (Range current = panel_at(0); !current.empty(); current = panel_at(current.end)) {
      stripe.end = current.begin;
      if (permuter_ && stripe.size() >= tuned_.lu_stripe) {
        finished_stripes.push_back(std::exchange(stripe, {current.begin, current.begin}));
      }
      step(current, stripe);
    }
    context_.critical().follow(context_.supply());
    context_.critical().follow(context_.bulk());

    const FactorResult result = steps_.finish(pivots_);
    for (const Range columns : finished_stripes) {
      permuter_->permute(A_.cols(columns), A_.cols(columns), pivots_, columns.end, false);
    }
    if (!finished_stripes.empty()) context_.critical().sync();
    return result;
  }

 private:
  void step(Range current, Range left) {
    Queue& critical = context_.critical();
    Queue& supply = context_.supply();
    Queue& bulk = context_.bulk();
    const Range next = panel_at(current.end);
    const Range rest{next.end, A_.cols()};
    const bool panel_bound = rest.size() < tuned_.lu_panel_bound_below;

    // Panel: overlaps the previous step's trailing update.
    if (on_cpu(current.begin)) {
      steps_.factor_on_cpu(current);
    } else {
      steps_.factor_on_device(current);
    }

    // Look-ahead. The rest waits for it, so that it and the next panel do not queue behind the rest's swaps.
    UpdateOperand<T> L;
    previous_.order_before(critical, next);
    if (panel_bound) {
      steps_.update_in_place(current, next);
    } else {
      L = steps_.stage_lower(critical, current);
      steps_.solve_for_upper(critical, current, next);
      steps_.multiply(critical, L, steps_.stage_upper(critical, current, next), next);
    }
    supply.follow(critical);
    if (panel_bound && !rest.empty()) L = steps_.stage_lower(supply, current);

    // Trailing update, in two parts: the swaps and solve for each run beside the product for the other.
    TrailingUpdate update;
    const auto [near, far] = rest.split_after(panel_bound ? rest.size() : split_of(rest, current.size()));
    for (const Range part : {near, far}) {
      if (part.empty()) continue;
      previous_.order_before(supply, part);
      steps_.solve_for_upper(supply, current, part);
      const UpdateOperand<T> U = steps_.stage_upper(supply, current, part);
      bulk.follow(supply);
      steps_.multiply(bulk, L, U, part);
      update.add(part, bulk.record());
    }
    previous_ = std::move(update);

    // Now that no update reads the earlier panels.
    steps_.swap_rows(supply, current, left);
  }

  /// The width of the near part. Its end stays put for many steps, so that a part waits for itself alone.
  Index split_of(Range rest, Index block_size) {
    if (split_ - rest.begin <= rest.size() / 4)
      split_ = rest.begin + round_up(rest.size() * 2 / 3, block_size);
    return split_ - rest.begin;
  }

  [[nodiscard]] Index block_size(Index begin) const {
    const Index tuned = on_cpu(begin) ? tuned_.lu_cpu_block : tuned_.lu_blocks.at(A_.cols() - begin);
    return std::min(options_.block_size.value_or(tuned), diagonal_.end - begin);
  }

  [[nodiscard]] Range panel_at(Index begin) const {
    const Index size = block_size(begin);
    const bool narrowed = begin == 0 && !options_.block_size && diagonal_.end > 4 * size;
    return {begin, begin + (narrowed ? std::min(size, tuned_.lu_first_block) : size)};
  }

  /// For the panel that starts at this column.
  [[nodiscard]] bool on_cpu(Index begin) const {
    if (options_.panels != PanelPlace::kWhereHidden) return options_.panels == PanelPlace::kCpu;
    // Nothing hides the first panel. The update's time grows with the columns to the right, the panel's does
    // not.
    return begin > 0 && (A_.cols() - begin) * tuned_.counted(cpu::panel_tuning().threads) >
                            tuned_.lu_cpu_hidden_above * tuned_.cpu_threads;
  }

  /// Panels narrow as they go, so the widest on the CPU is the first or the second.
  [[nodiscard]] Index widest_on_cpu() const {
    const Index begin = on_cpu(0) ? 0 : panel_at(0).end;
    return on_cpu(begin) ? block_size(begin) : 0;
  }

  const Tuning tuned_ = tuning<T>();
  Context& context_;
  MatrixView<T> A_;
  std::span<magma_int_t> pivots_;
  FactorOptions options_;
  Range diagonal_;
  LuSteps<T> steps_;
  std::optional<RowPermuter<T>> permuter_;
  TrailingUpdate previous_;
  Index split_ = 0;
};

}  // namespace

template <Scalar T>
FactorResult factor_lu(Context& context, MatrixView<T> A, std::span<magma_int_t> pivots,
                       const FactorOptions& options) {
  return LuSchedule<T>(context, A, pivots, options).run();
}

#define GABBRO_INSTANTIATE(T) \
  template FactorResult factor_lu<T>(Context&, MatrixView<T>, std::span<magma_int_t>, const FactorOptions&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
