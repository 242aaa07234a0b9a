#include "lu/factor.hpp"

#include <optional>
#include <vector>

#include "core/progress_callback.hpp"
#include "core/tuning.hpp"
#include "lu/owner.hpp"
#include "magmablas/host/panel_tuning.hpp"
#include "runtime/milestones.hpp"

namespace gabbro {
namespace {

/// The order of the steps, and which device takes each.
template <Scalar T>
class LuSchedule final : public StagedFactorization<T> {
 public:
  /// Takes the workspace for matrices up to `largest`, of which only the shape and orientation count.
  LuSchedule(const Contexts& contexts, const CyclicMatrix<T>& largest, bool pivoting,
             const FactorOptions& options)
      : contexts_(contexts), options_(options), A_(largest), end_(largest.cols) {
    const Index steps = diagonal_end();
    const Index widest = std::max(block_size(0), widest_on_cpu());
    const bool transposed_parts = A_.parts[0].is_transposed();
    const bool one_panel = widest == steps && !options.in_stages;
    const LuCapacity capacity{.rows = A_.rows,
                              .cols = A_.shape_of(0).second,
                              .pivots = pivoting ? steps : 0,
                              .staged_width = one_panel ? 0 : widest,
                              .copied_width = contexts.size() > 1 || transposed_parts ? widest : 0,
                              .cpu_width = widest_on_cpu()};
    const UpdateMath math = choose_math<T>(contexts[0]->critical(), options.math, steps);
    owners_.reserve(contexts.size());
    for (Context* context : contexts) {
      LuOwner<T>& owner = owners_.emplace_back(*context, capacity, math);
      if (pivoting && (steps > 2 * tuned_.lu_stripe || options.in_stages)) {
        owner.permuter.emplace(*context, A_.rows,
                               options.in_stages ? std::min(A_.cols, options.widest_block) : A_.cols,
                               ceil_div(steps, tuned_.lu_stripe), transposed_parts);
      }
    }
  }

  void start(const CyclicMatrix<T>& A, std::span<int> pivots) override {
    A_ = A;
    pivots_ = pivots;
    factored_ = 0;
    each_owner([](int, LuOwner<T>& owner) { owner.steps.reset(); });
  }

  FactorResult factor_through(Index end, const StepObserver& observer) override {
    end_ = end;
    if (factored_ > 0) each_owner([](int, LuOwner<T>& owner) { owner.join_queues(); });

    // Swapping a few rows of a large matrix costs a memory access for each entry, so the swaps go left only
    // as far as the start of their stripe, and earlier stripes are permuted once at the end.
    std::vector<Range> finished_stripes{{0, factored_}};
    Range stripe{factored_, factored_};
    Milestones milestones(contexts_, observer);
    for (Range current = panel_at(factored_); !current.empty(); current = panel_at(current.end)) {
      stripe.end = current.begin;
      if (owners_[0].permuter && stripe.size() >= tuned_.lu_stripe) {
        finished_stripes.push_back(std::exchange(stripe, {current.begin, current.begin}));
      }
      step(current, stripe);
      milestones.mark(current.end, &Context::supply);
    }
    factored_ = diagonal_end();
    each_owner([](int, LuOwner<T>& owner) { owner.join_queues(); });
    milestones.pass_all();
    return finish(finished_stripes);
  }

  void catch_up(int owner, ConstView<T> factors, MatrixView<T> columns) override {
    const DeviceScope scope(owner_at(owner).context.device());
    owner_at(owner).steps.catch_up({factors.all_cols(), factors}, columns);
  }

 private:
  void step(Range current, Range left) {
    const Range next = panel_at(current.end);
    const Range rest{next.end, end_};
    const int home = A_.layout.owner_of(current.begin);

    // Panel: overlaps the previous step's trailing update.
    LuPanel<T> panel = factor(owner_at(home), {current, A_.part(home, {0, A_.rows}, current)});

    // It goes round the owners in a ring, so that the next panel's has it first and none sends it twice.
    const int owners = A_.layout.owners;
    for (int turn = 0; turn < owners; ++turn) {
      const int number = (home + turn) % owners;
      LuOwner<T>& owner = owner_at(number);
      const LuPanel<T> own_panel = panel;
      std::optional<Event> receipt;
      if (turn + 1 < owners) {
        LuOwner<T>& receiver = owner_at((number + 1) % owners);
        receiver.context.critical().follow(owner.context.critical());
        receiver.free_oldest_copy();
        panel = receiver.steps.receive(owner.steps, panel);
        receipt = receiver.context.critical().record();
      }
      const DeviceScope scope(owner.context.device());
      const auto own = [&](Range columns) { return A_.layout.local(number, columns); };
      owner.apply(own_panel, A_.parts[static_cast<std::size_t>(number)],
                  {own(left), own(next), own(rest), rest.size() < tuned_.lu_panel_bound_below});
      if (receipt) owner.hold_panel_until(std::move(*receipt));
    }
  }

  LuPanel<T> factor(LuOwner<T>& owner, const LuPanel<T>& panel) {
    const DeviceScope scope(owner.context.device());
    if (panel.columns.is_transposed()) {
      owner.free_oldest_copy();
      return owner.steps.factor_in_copy(panel);
    }
    on_cpu(panel.steps.begin) ? owner.steps.factor_on_cpu(panel) : owner.steps.factor_on_device(panel);
    return panel;
  }

  FactorResult finish(const std::vector<Range>& stripes) {
    const std::span<int> pivots = pivots_.first(pivots_.empty() ? 0 : static_cast<std::size_t>(factored_));
    FactorResult result;
    each_owner([&](int number, LuOwner<T>& owner) {
      // One that has no columns yet may be asked to catch some up.
      if (number >= A_.layout.owners) owner.steps.receive_pivots(owners_[0].steps, {0, factored_});
      result.append(owner.steps.finish(number == 0 ? pivots : std::span<int>()), 0);
    });
    if (pivots.empty() || stripes.back().empty()) return result;

    for (const Range stripe : stripes) {
      each_owner([&](int number, LuOwner<T>& owner) {
        if (number >= A_.layout.owners) return;
        const MatrixView<T> columns = A_.part(number, {0, A_.rows}, stripe);
        owner.permuter->permute(columns, columns, pivots, stripe.end, false);
      });
    }
    for (Context* context : contexts_) context->critical().sync();
    return result;
  }

  LuOwner<T>& owner_at(int number) { return owners_[static_cast<std::size_t>(number)]; }

  void each_owner(const auto& act) {
    for (int number = 0; number < std::ssize(owners_); ++number) {
      const DeviceScope scope(owner_at(number).context.device());
      act(number, owner_at(number));
    }
  }

  [[nodiscard]] Index diagonal_end() const { return std::min(A_.rows, end_); }

  [[nodiscard]] Index block_size(Index begin) const {
    const Index tuned = on_cpu(begin) ? tuned_.lu_cpu_block : tuned_.lu_blocks.at(end_ - begin);
    return std::min({options_.block_size.value_or(tuned), options_.widest_block, A_.layout.block,
                     diagonal_end() - begin});
  }

  [[nodiscard]] Range panel_at(Index begin) const {
    const Index size = block_size(begin);
    const bool narrowed = begin == factored_ && !options_.block_size && diagonal_end() - begin > 4 * size;
    return A_.layout.first_block({begin, begin + (narrowed ? std::min(size, tuned_.lu_first_block) : size)});
  }

  /// For the panel that starts at this column.
  [[nodiscard]] bool on_cpu(Index begin) const {
    if (options_.panels != PanelPlace::kWhereHidden) return options_.panels == PanelPlace::kCpu;
    // Nothing hides the first panel. The update's time grows with the columns to the right, the panel's does
    // not.
    return begin > 0 && (end_ - begin) * tuned_.counted(cpu::panel_tuning().threads) >
                            tuned_.lu_cpu_hidden_above * tuned_.cpu_threads;
  }

  /// Panels narrow as they go, so the widest on the CPU is the first or the second.
  [[nodiscard]] Index widest_on_cpu() const {
    const Index begin = on_cpu(0) ? 0 : panel_at(0).end;
    return on_cpu(begin) ? block_size(begin) : 0;
  }

  const Tuning tuned_ = tuning<T>();
  Contexts contexts_;
  FactorOptions options_;
  CyclicMatrix<T> A_;
  std::span<int> pivots_;
  /// The steps of earlier stages, and the end of this stage's columns.
  Index factored_ = 0;
  Index end_;
  std::vector<LuOwner<T>> owners_;
};

}  // namespace

template <Scalar T>
FactorResult factor_lu(const Contexts& contexts, const CyclicMatrix<T>& A, std::span<magma_int_t> pivots,
                       const FactorOptions& options) {
  FactorOptions bounded = options;
  if (options.panels == PanelPlace::kCpu)
    bounded.widest_block = tuning<T>().lu_hybrid_blocks.at(std::min(A.rows, A.cols));
  LuSchedule<T> schedule(contexts, A, !pivots.empty(), bounded);
  schedule.start(A, pivots);
  return schedule.factor_through(A.cols, ProgressReport(A.rows, A.cols).observer());
}

template <Scalar T>
std::unique_ptr<StagedFactorization<T>> make_staged_lu(const Contexts& contexts, Index rows, Index cols,
                                                       bool pivoting, Index widest_block) {
  return std::make_unique<LuSchedule<T>>(contexts, CyclicMatrix<T>::whole({nullptr, rows, cols, rows}),
                                         pivoting, FactorOptions::staged(widest_block));
}

#define GABBRO_INSTANTIATE(T)                                                                             \
  template FactorResult factor_lu<T>(const Contexts&, const CyclicMatrix<T>&, std::span<magma_int_t>,     \
                                     const FactorOptions&);                                               \
  template std::unique_ptr<StagedFactorization<T>> make_staged_lu<T>(const Contexts&, Index, Index, bool, \
                                                                     Index);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
