#include "lu/steps.hpp"

#include "magmablas/host/lu_panel.hpp"
#include "runtime/timeline.hpp"
#include "triangular/solve.hpp"

namespace gabbro {

template <Scalar T>
LuSteps<T>::LuSteps(Context& context, const Capacity& capacity, UpdateMath math)
    : context_(context),
      critical_(context.critical()),
      status_(context.mirrored<int>(capacity.outputs + 1)),
      info_(&status_.device(capacity.outputs, 0)),
      pivots_(capacity.outputs > 0 ? status_.device.data() : nullptr) {
  if (capacity.stages_operands) {
    for (StagingBuffer<T>& buffer : staged_lower_) buffer = {context, math, capacity.rows, capacity.width};
    staged_upper_ = {context, math, capacity.cols, capacity.width};
  }
  const Index stripe = tuning<T>().lu_stripe;
  if (const FactorOptions& options = capacity.options;
      pivots_ != nullptr && (capacity.outputs > 2 * stripe || options.in_stages)) {
    permuter_.emplace(context, capacity.rows,
                      options.in_stages ? std::min(capacity.cols, options.widest_block) : capacity.cols,
                      ceil_div(capacity.outputs, stripe), capacity.transposed);
  }
  if (capacity.cpu_width > 0)
    cpu_panel_ = context.matrix<T>(Memory::kPinned, capacity.rows, capacity.cpu_width);
}

template <Scalar T>
void LuSteps<T>::reset() {
  critical_.fill(info_, 0, sizeof(int));
  result_ = {};
}

template <Scalar T>
void LuSteps<T>::factor(const Panel<T>& panel, bool on_cpu) {
  if (on_cpu) return factor_on_cpu(panel);
  factor_recursively(panel);
  ++result_.device_panels;
}

/// Toledo's recursion, down to the width that the device takes at once.
template <Scalar T>
void LuSteps<T>::factor_recursively(const Panel<T>& panel) {
  const Index width = ops_.lu_panel_width(critical_, panel.from_diagonal().rows());
  if (panel.steps.size() <= width) {
    const Span span(critical_, "panel");
    ops_.factor_lu_panel(critical_, panel.from_diagonal(), {panel.steps.begin, info_, pivots_});
    return;
  }
  const auto [left, right] = panel.steps.halve(width);
  factor_recursively(panel.part(left));
  update_in_place(panel.part(left), panel.part(right).columns);
  factor_recursively(panel.part(right));
  swap_rows(critical_, right, panel.part(left).columns);
}

template <Scalar T>
void LuSteps<T>::factor_on_cpu(const Panel<T>& panel) {
  const Range steps = panel.steps;
  const MatrixView<T> on_device = panel.from_diagonal();
  const MatrixView<T> on_host = cpu_panel_(on_device.all_rows(), on_device.all_cols());
  {
    const Span span(critical_, "download");
    critical_.copy<T>(on_device, on_host);
  }
  {
    const Span span(critical_, "CPU panel");
    critical_.sync();
    int* const pivots = pivots_ == nullptr ? nullptr : status_.host.rows(steps).data();
    const Index info = cpu::factor_lu_panel(on_host, pivots, steps.begin);
    if (info != 0) result_.record_failure(steps.begin + info);
    ++result_.cpu_panels;
  }
  const Span span(critical_, "upload");
  if (pivots_ != nullptr) critical_.copy<int>(status_.host.rows(steps), status_.device.rows(steps));
  critical_.copy<T>(on_host, on_device);
}

template <Scalar T>
void LuSteps<T>::receive_outputs(const LuSteps& sender, Range steps) {
  if (pivots_ != nullptr) critical_.copy<int>(sender.status_.device.rows(steps), status_.device.rows(steps));
}

template <Scalar T>
void LuSteps<T>::swap_rows(Queue& queue, Range steps, MatrixView<T> C) {
  if (pivots_ == nullptr || C.empty()) return;
  const Span span(queue, "swaps");
  ops_.swap_rows(queue, C, pivots_, steps);
}

template <Scalar T>
void LuSteps<T>::solve_for_upper(Queue& queue, const Panel<const T>& panel, MatrixView<T> C) {
  if (C.empty()) return;
  swap_rows(queue, panel.steps, C);
  const Span span(queue, "triangular solve");
  solve_triangular(queue, lower(panel.columns.rows(panel.steps), Diagonal::kUnit), C.rows(panel.steps));
}

template <Scalar T>
UpdateOperand<T> LuSteps<T>::left_operand(Queue& queue, const Panel<T>& panel) {
  std::swap(staged_lower_[0], staged_lower_[1]);
  const Span span(queue, "staging");
  return staged_lower_[0].stage(queue, panel.below_diagonal());
}

template <Scalar T>
UpdateOperand<T> LuSteps<T>::stage_upper(Queue& queue, Range steps, ConstView<T> C, Index first) {
  if (steps.end == C.rows() || C.empty()) return {transposed(C.rows(steps))};
  const Span span(queue, "staging");
  return staged_upper_.stage(queue, transposed(C.rows(steps)), first);
}

template <Scalar T>
UpdateOperand<T> LuSteps<T>::right_operand(Queue& queue, const Panel<T>& panel, MatrixView<T> C,
                                           Index first) {
  solve_for_upper(queue, panel.read_only(), C);
  return stage_upper(queue, panel.steps, C, first);
}

template <Scalar T>
void LuSteps<T>::update_in_place(const Panel<T>& panel, MatrixView<T> C) {
  solve_for_upper(critical_, panel.read_only(), C);
  update_last_rows<T>(critical_, {panel.below_diagonal()}, {transposed(C.rows(panel.steps))}, C);
}

template <Scalar T>
void LuSteps<T>::catch_up(const Panel<const T>& panel, MatrixView<T> C) {
  Queue& bulk = context_.bulk();
  solve_for_upper(context_.supply(), panel, C);
  bulk.follow(context_.supply());
  for (const Range terms : staged_upper_.slices(panel.steps.size())) {
    const UpdateOperand<T> L = staged_lower_[0].stage(bulk, panel.below_diagonal().cols(terms));
    update_last_rows<T>(bulk, L, stage_upper(bulk, terms, C, 0), C);
  }
}

template <Scalar T>
FactorResult LuSteps<T>::finish(std::span<magma_int_t> pivots) {
  ops_.copy_indices(critical_, status_.device, status_.host);
  critical_.sync();
  for (Index k = 0; k < std::ssize(pivots); ++k) pivots[static_cast<std::size_t>(k)] = status_.host(k, 0) + 1;
  result_.record_failure(status_.host(status_.host.rows() - 1, 0));
  return result_;
}

#define GABBRO_INSTANTIATE(T) template class LuSteps<T>;
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
