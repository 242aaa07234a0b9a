#include "cholesky/factor.hpp"

#include "cholesky/panel_exchange.hpp"
#include "cholesky/steps.hpp"
#include "core/progress_callback.hpp"
#include "core/tuning.hpp"
#include "magmablas/host/panel_tuning.hpp"
#include "runtime/milestones.hpp"
#include "runtime/timeline.hpp"

namespace gabbro {
namespace {

/// The order of the steps on a lower trapezoid, whose rows may be dealt to several devices.
template <Scalar T>
class CholeskySchedule final : public StagedFactorization<T> {
 public:
  /// Takes the workspace for matrices up to `largest`, of which only the shape and orientation count.
  CholeskySchedule(const Contexts& contexts, const CyclicMatrix<T>& largest, const FactorOptions& options)
      : contexts_(contexts), options_(options), A_(largest), end_(largest.cols) {
    const Range first = block_at(0);
    const Index widest = std::min(A_.cols, block_size(0));
    const bool transposed_parts = A_.parts[0].is_transposed();
    const Index own_rows = A_.shape_of(0).first;
    const CholeskyCapacity capacity{.rows = own_rows,
                                    .staged_width = first.end < A_.cols || options.in_stages ? widest : 0,
                                    .cpu_width = on_cpu(first) || on_cpu(block_at(first.end)) ? widest : 0,
                                    .transposed = transposed_parts};
    const UpdateMath math = choose_math<T>(contexts[0]->critical(), options.math, A_.cols);
    owners_.reserve(contexts.size());
    for (Context* context : contexts) {
      Owner& owner =
          owners_.emplace_back(Owner{narrow(std::ssize(owners_)), *context, {*context, capacity, math}});
      if (contexts.size() > 1)
        owner.exchange.emplace(*context, A_.rows, own_rows, widest, transposed_parts, math);
    }
  }

  void start(const CyclicMatrix<T>& A, Index /*offset*/) override {
    A_ = A;
    factored_ = 0;
    each_owner([](Owner& owner) { owner.steps.reset(); });
  }

  FactorResult factor_through(Index end, const StepObserver& observer) override {
    return factor_through(end, observer, {});
  }

  FactorResult factor_through(Index end, const StepObserver& observer, const Sequel& sequel) {
    end_ = end;
    if (factored_ > 0)
      each_owner([](Owner& owner) { owner.context.critical().follow(owner.context.bulk()); });
    Milestones milestones(contexts_, observer);
    const CholeskySteps<T>& first = owners_[0].steps;
    for (Range current = block_at(factored_); !current.empty() && !first.has_failed();
         current = block_at(current.end)) {
      A_.layout.owners == 1 ? step_alone(current) : step_together(current);
      milestones.mark(current.end, {&Context::critical});
    }
    factored_ = end;
    if (sequel && !first.has_failed()) sequel(first.device_info());
    milestones.pass_all();

    FactorResult result;
    each_owner([&](Owner& owner) { result.append(owner.steps.finish(), 0); });
    return result;
  }

  void catch_up(int owner, ConstView<T> factors, MatrixView<T> columns) override {
    const DeviceScope scope(owner_at(owner).context.device());
    owner_at(owner).steps.catch_up(factors, columns);
  }

 private:
  struct Owner {
    int number;
    Context& context;
    CholeskySteps<T> steps;
    std::optional<PanelExchange<T>> exchange{};
    std::optional<Event> trailing_updated{};

    void await_trailing_update() {
      if (trailing_updated) context.critical().wait(*trailing_updated);
      trailing_updated.reset();
    }
  };

  /// The panel overlaps the previous step's trailing update.
  void step_alone(Range current) {
    Owner& owner = owners_[0];
    const DeviceScope scope(owner.context.device());
    const MatrixView<T> panel = A_.part(0, {current.begin, A_.rows}, current);
    owner.steps.turn_to_next_panel();
    on_cpu(current) ? owner.steps.factor_on_cpu(panel, current.begin)
                    : owner.steps.factor_on_device(panel, current.begin);
    if (current.end == end_ || owner.steps.has_failed()) return owner.await_trailing_update();
    apply(owner, current, owner.steps.stage(panel.rows({current.size(), panel.rows()})), {});
  }

  /// The diagonal block's owner factors it, each owner solves for its rows, and all get all of them.
  void step_together(Range current) {
    const Range below{current.end, A_.rows};
    Owner& home = owner_at(A_.layout.owner_of(current.begin));
    const MatrixView<T> A11 = A_.part(home.number, current, current);
    {
      const DeviceScope scope(home.context.device());
      home.steps.factor_on_device(A11, current.begin);
    }
    const Event factored = home.context.critical().record();

    std::vector<Event> solved;
    each_owner([&](Owner& owner) {
      const MatrixView<T> rows = A_.part(owner.number, below, current);
      owner.context.critical().wait(factored);
      if (&owner != &home) owner.steps.receive_info(home.steps);
      owner.steps.solve_below(&owner == &home ? A11 : owner.exchange->receive_diagonal(A11), rows);
      owner.exchange->offer(rows, owner.steps.device_info());
      solved.push_back(owner.context.critical().record());
    });

    each_owner([&](Owner& owner) {
      for (const Event& event : solved) owner.context.critical().wait(event);
      const UpdateOperand<T> all_rows = owner.exchange->gather(
          A_.layout, below, [&](int source) { return owner_at(source).exchange->offered(); });
      owner.steps.turn_to_next_panel();
      apply(owner, current, owner.steps.stage(owner.exchange->offered()), all_rows);
    });
  }

  /// `L` is the owner's rows of the panel below its diagonal block, and `all_rows` everyone's.
  void apply(Owner& owner, Range current, const UpdateOperand<T>& L, const UpdateOperand<T>& all_rows) {
    Queue& critical = owner.context.critical();
    Queue& bulk = owner.context.bulk();
    const Range next = block_at(current.end);
    bulk.follow(critical);

    // Look-ahead: the previous trailing update also writes the next panel.
    owner.await_trailing_update();
    update_columns(owner.number, critical, L, all_rows, next);

    // Trailing update: nearly all of the arithmetic.
    update_columns(owner.number, bulk, L, all_rows, {next.end, end_});
    owner.trailing_updated = bulk.record();
  }

  /// An owner's rows are a staircase: a trapezoid under each of its diagonal blocks, and rectangles between.
  void update_columns(int owner, Queue& queue, const UpdateOperand<T>& L, const UpdateOperand<T>& all_rows,
                      Range open) {
    if (open.empty()) return;
    const Span span(queue, "update");
    while (!open.empty()) {
      const Range columns = A_.layout.first_run(owner, open);
      const MatrixView<T> C = A_.part(owner, {columns.begin, A_.rows}, columns);
      const UpdateOperand<T> left = L.rows({L.rows() - C.rows(), L.rows()});
      if (A_.layout.owner_of(columns.begin) == owner) {
        update_hermitian(queue, left, C);
      } else if (!C.empty()) {
        update(queue, left, conjugated(all_rows.rows(columns.relative_to(A_.rows - all_rows.rows()))), C);
      }
      open.begin = columns.end;
    }
  }

  Owner& owner_at(int number) { return owners_[static_cast<std::size_t>(number)]; }

  void each_owner(const auto& act) {
    for (Owner& owner : owners_) {
      const DeviceScope scope(owner.context.device());
      act(owner);
    }
  }

  [[nodiscard]] Index block_size(Index begin) const {
    return std::min({options_.block_size.value_or(tuned_.cholesky_blocks.at(A_.rows - begin)),
                     options_.widest_block, A_.layout.block});
  }

  [[nodiscard]] Range block_at(Index begin) const {
    const Range open = A_.layout.first_block({begin, end_});
    if (options_.block_size) return open.split_after(block_size(begin)).first;
    // Only a lone device takes the rest at once: the other ways' buffers hold one block.
    if (open.end == A_.rows && open.size() <= tuned_.cholesky_tail && A_.layout.owners == 1 && !on_cpu(open))
      return open;
    // Nothing hides the first panel, so it is narrow.
    return open
        .split_after(
            std::min(block_size(begin), begin == factored_ ? tuned_.cholesky_first_block : open.size()))
        .first;
  }

  [[nodiscard]] bool on_cpu(Range panel) const {
    if (options_.panels != PanelPlace::kWhereHidden) return options_.panels == PanelPlace::kCpu;
    // Nothing hides the first. The update's time grows with the square of the order.
    const auto square = [](Index order) { return static_cast<double>(order) * static_cast<double>(order); };
    const double share = static_cast<double>(tuned_.counted(cpu::panel_tuning().threads)) /
                         static_cast<double>(tuned_.cpu_threads);
    return panel.begin > 0 && square(end_ - panel.end) * share > square(tuned_.cholesky_cpu_hidden_above);
  }

  const Tuning tuned_ = tuning<T>();
  Contexts contexts_;
  FactorOptions options_;
  CyclicMatrix<T> A_;
  /// The steps of earlier stages, and the end of this stage's columns.
  Index factored_ = 0;
  Index end_;
  std::vector<Owner> owners_;
};

}  // namespace

template <Scalar T>
FactorResult factor_cholesky(const Contexts& contexts, Triangle triangle, const CyclicMatrix<T>& A,
                             const FactorOptions& options, const Sequel& sequel) {
  const CyclicMatrix<T> L = lower_form(triangle, A);
  CholeskySchedule<T> schedule(contexts, L, options);
  schedule.start(L, 0);
  return schedule.factor_through(A.cols, ProgressReport(A.rows, A.cols).observer(), sequel);
}

template <Scalar T>
std::unique_ptr<StagedFactorization<T>> make_staged_cholesky(const Contexts& contexts, Triangle triangle,
                                                             Index order, Index widest_block) {
  return std::make_unique<CholeskySchedule<T>>(
      contexts, lower_form(triangle, CyclicMatrix<T>::whole({nullptr, order, order, order})),
      FactorOptions::staged(widest_block));
}

#define GABBRO_INSTANTIATE(T)                                                                                \
  template FactorResult factor_cholesky<T>(const Contexts&, Triangle, const CyclicMatrix<T>&,                \
                                           const FactorOptions&, const Sequel&);                             \
  template std::unique_ptr<StagedFactorization<T>> make_staged_cholesky<T>(const Contexts&, Triangle, Index, \
                                                                           Index);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
