#pragma once

#include <span>

#include "core/progress_callback.hpp"
#include "core/staged_factorization.hpp"
#include "magmablas/host/panel_tuning.hpp"
#include "runtime/milestones.hpp"
#include "schedule/owner.hpp"

namespace gabbro {

/// The right-looking schedule of LU and QR, whose columns may be dealt to several devices: the order of the
/// steps, and which device takes each. `Steps` is LuSteps or QrSteps.
template <Scalar T, class Steps>
class ColumnSchedule final : public StagedFactorization<T> {
 public:
  /// What each step leaves beside the matrix: a pivot, or a reflector's scalar.
  using Output = typename Steps::Output;

  /// Factors a whole matrix, and returns finished.
  static FactorResult run(const Contexts& contexts, const CyclicMatrix<T>& A, std::span<Output> outputs,
                          const FactorOptions& options) {
    ColumnSchedule schedule(contexts, A, outputs, options);
    schedule.start(A, 0);
    return schedule.factor_through(A.cols, ProgressReport(A.rows, A.cols).observer());
  }

  static PreparedFactorization prepared(Context& context, MatrixView<T> matrix, std::span<Output> outputs) {
    const auto A = CyclicMatrix<T>::whole(matrix);
    return [A, schedule = std::make_unique<ColumnSchedule>(Contexts{&context}, A, outputs,
                                                           FactorOptions{.panels = PanelPlace::kDevice})] {
      schedule->start(A, 0);
      return schedule->factor_through(A.cols, {});
    };
  }

  static std::unique_ptr<StagedFactorization<T>> staged(const Contexts& contexts, Index rows, Index cols,
                                                        std::span<Output> outputs, Index widest_block) {
    return std::make_unique<ColumnSchedule>(contexts, CyclicMatrix<T>::whole({nullptr, rows, cols, rows}),
                                            outputs, FactorOptions::staged(widest_block));
  }

  /// Takes the workspace for matrices up to `largest`, of which only the shape and orientation count.
  ColumnSchedule(const Contexts& contexts, const CyclicMatrix<T>& largest, std::span<Output> outputs,
                 const FactorOptions& options)
      : contexts_(contexts), options_(options), A_(largest), outputs_(outputs), end_(largest.cols) {
    const Index steps = diagonal_end();
    const Index widest = std::max(block_size(0), widest_on_cpu());
    const Capacity capacity{.rows = A_.rows,
                            .cols = A_.shape_of(0).second,
                            .outputs = outputs.empty() ? 0 : steps,
                            .width = widest,
                            .cpu_width = widest_on_cpu(),
                            .stages_operands = widest < steps || options.in_stages,
                            .transposed = A_.parts[0].is_transposed(),
                            .options = options};
    const UpdateMath math = choose_math<T>(contexts[0]->critical(), options.math, steps);
    owners_.reserve(contexts.size());
    for (Context* context : contexts)
      owners_.emplace_back(*context, capacity, math, contexts.size() > 1 || capacity.transposed);
  }

  void start(const CyclicMatrix<T>& A, Index offset) override {
    A_ = A;
    offset_ = offset;
    factored_ = 0;
    each_owner([](int, Owner<T, Steps>& owner) { owner.steps.reset(); });
  }

  FactorResult factor_through(Index end, const StepObserver& observer) override {
    end_ = end;
    if (factored_ > 0) each_owner([](int, Owner<T, Steps>& owner) { owner.join_queues(); });

    // Swapping a few rows of a large matrix costs a memory access for each entry, so LU's swaps go left only
    // as far as the start of their stripe, and earlier stripes are permuted once at the end.
    std::vector<Range> finished_stripes{{0, factored_}};
    Range stripe{factored_, factored_};
    Milestones milestones(contexts_, observer);
    for (Range current = panel_at(factored_); !current.empty(); current = panel_at(current.end)) {
      stripe.end = current.begin;
      if constexpr (Steps::kSwapsRows) {
        if (owners_[0].steps.can_permute() && stripe.size() >= tuned_.lu_stripe)
          finished_stripes.push_back(std::exchange(stripe, {current.begin, current.begin}));
      }
      step(current, stripe);
      // LU's rows are finished by their solve, and QR's by their update.
      milestones.mark(current.end, {&Context::supply, Steps::kSwapsRows ? &Context::supply : &Context::bulk});
    }
    factored_ = diagonal_end();
    each_owner([](int, Owner<T, Steps>& owner) { owner.join_queues(); });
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
    Panel<T> panel{current, A_.part(home, {0, A_.rows}, current)};
    {
      const DeviceScope scope(owner_at(home).context.device());
      panel = owner_at(home).factor(panel, on_cpu(current.begin));
    }

    // It goes round the owners in a ring, so that the next panel's has it first and none sends it twice.
    const int owners = A_.layout.owners;
    for (int turn = 0; turn < owners; ++turn) {
      const int number = (home + turn) % owners;
      Owner<T, Steps>& owner = owner_at(number);
      const Panel<T> own_panel = panel;
      std::optional<Event> receipt;
      if (turn + 1 < owners) {
        Owner<T, Steps>& receiver = owner_at((number + 1) % owners);
        panel = receiver.receive(owner, panel);
        receipt = receiver.context.critical().record();
      }
      const DeviceScope scope(owner.context.device());
      const auto own = [&](Range columns) { return A_.layout.local(number, columns); };
      owner.apply(own_panel, A_.parts[static_cast<std::size_t>(number)],
                  {own(left), own(next), own(rest), rest.size() < own_tuning_.panel_bound_below});
      if (receipt) owner.hold_panel_until(std::move(*receipt));
    }
  }

  FactorResult finish(const std::vector<Range>& stripes) {
    const std::span<Output> outputs = outputs_.empty() ? outputs_ : outputs_.subspan(offset_, factored_);
    FactorResult result;
    each_owner([&](int number, Owner<T, Steps>& owner) {
      // One that has no columns yet may be asked to catch some up.
      if (number >= A_.layout.owners) owner.steps.receive_outputs(owners_[0].steps, {0, factored_});
      result.append(owner.steps.finish(number == 0 ? outputs : std::span<Output>()), 0);
    });
    if constexpr (Steps::kSwapsRows) {
      if (outputs.empty() || stripes.back().empty()) return result;
      for (const Range stripe : stripes) {
        each_owner([&](int number, Owner<T, Steps>& owner) {
          if (number < A_.layout.owners)
            owner.steps.permute(A_.part(number, {0, A_.rows}, stripe), outputs, stripe.end);
        });
      }
      for (Context* context : contexts_) context->critical().sync();
    }
    return result;
  }

  Owner<T, Steps>& owner_at(int number) { return owners_[static_cast<std::size_t>(number)]; }

  void each_owner(const auto& act) {
    for (int number = 0; number < std::ssize(owners_); ++number) {
      const DeviceScope scope(owner_at(number).context.device());
      act(number, owner_at(number));
    }
  }

  [[nodiscard]] Index diagonal_end() const { return std::min(A_.rows, end_); }

  [[nodiscard]] Index block_size(Index begin) const {
    const Index tuned = on_cpu(begin) ? own_tuning_.cpu_block : own_tuning_.blocks.at(end_ - begin);
    return std::min({options_.block_size.value_or(tuned), options_.widest_block, A_.layout.block,
                     diagonal_end() - begin});
  }

  [[nodiscard]] Range panel_at(Index begin) const {
    const Index size = block_size(begin);
    const bool narrowed = begin == factored_ && !options_.block_size && diagonal_end() - begin > 4 * size;
    return A_.layout.first_block(
        {begin, begin + (narrowed ? std::min(size, own_tuning_.first_block) : size)});
  }

  /// For the panel that starts at this column.
  [[nodiscard]] bool on_cpu(Index begin) const {
    if (options_.panels != PanelPlace::kWhereHidden) return options_.panels == PanelPlace::kCpu;
    // Nothing hides the first panel. The update's time grows with the columns to the right, the panel's does
    // not.
    return begin > 0 && (end_ - begin) * tuned_.counted(cpu::panel_tuning().threads) >
                            own_tuning_.cpu_hidden_above * tuned_.cpu_threads;
  }

  /// Panels narrow as they go, so the widest on the CPU is the first or the second.
  [[nodiscard]] Index widest_on_cpu() const {
    const Index begin = on_cpu(0) ? 0 : panel_at(0).end;
    return on_cpu(begin) ? block_size(begin) : 0;
  }

  const Tuning tuned_ = tuning<T>();
  const ColumnTuning own_tuning_ = Steps::tuning_in(tuned_);
  Contexts contexts_;
  FactorOptions options_;
  CyclicMatrix<T> A_;
  std::span<Output> outputs_;
  /// The steps before this matrix.
  Index offset_ = 0;
  /// The steps of earlier stages, and the end of this stage's columns.
  Index factored_ = 0;
  Index end_;
  std::vector<Owner<T, Steps>> owners_;
};

}  // namespace gabbro
