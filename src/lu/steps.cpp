#include "lu/steps.hpp"

#include "magmablas/host/lu_panel.hpp"
#include "runtime/timeline.hpp"
#include "triangular/solve.hpp"

namespace gabbro {

template <Scalar T>
LuSteps<T>::LuSteps(Context& context, MatrixView<T> A, bool pivoting, UpdateMath math, Index widest,
                    Index widest_on_cpu)
    : critical_(context.critical()),
      A_(A),
      status_(context.mirrored<int>((pivoting ? std::min(A.rows(), A.cols()) : 0) + 1)),
      info_(&status_.device(status_.device.rows() - 1, 0)),
      pivots_(pivoting ? status_.device.data() : nullptr) {
  if (widest < A.rows() && widest < A.cols()) {
    math = choose_math<T>(critical_, math, std::min(A.rows(), A.cols()));
    for (StagingBuffer<T>& buffer : staged_lower_) buffer = {context, math, A.rows(), widest};
    staged_upper_ = {context, math, A.cols(), widest};
  }
  if (widest_on_cpu > 0) cpu_panel_ = context.matrix<T>(Memory::kPinned, A.rows(), widest_on_cpu);
  critical_.fill(info_, 0, sizeof(int));
}

template <Scalar T>
void LuSteps<T>::factor_on_device(Range panel) {
  factor_recursively(panel);
  ++result_.device_panels;
}

/// Toledo's recursion, down to the width that the device takes at once.
template <Scalar T>
void LuSteps<T>::factor_recursively(Range panel) {
  const Index width = ops_.lu_panel_width(critical_, A_.rows() - panel.begin);
  if (panel.size() <= width) {
    const Span span(critical_, "panel");
    ops_.factor_lu_panel(critical_, A_({panel.begin, A_.rows()}, panel), {panel.begin, info_, pivots_});
    return;
  }
  const auto [left, right] = panel.halve(width);
  factor_recursively(left);
  update_in_place(left, right);
  factor_recursively(right);
  swap_rows(critical_, right, left);
}

template <Scalar T>
void LuSteps<T>::factor_on_cpu(Range panel) {
  const MatrixView<T> on_device = A_({panel.begin, A_.rows()}, panel);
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
    ++result_.cpu_panels;
  }
  const Span span(critical_, "upload");
  if (pivots_ != nullptr) critical_.copy<int>(status_.host.rows(panel), status_.device.rows(panel));
  critical_.copy<T>(on_host, on_device);
}

template <Scalar T>
void LuSteps<T>::swap_rows(Queue& queue, Range panel, Range columns) {
  if (pivots_ == nullptr || columns.empty()) return;
  const Span span(queue, "swaps");
  ops_.swap_rows(queue, A_.cols(columns), pivots_, panel);
}

template <Scalar T>
void LuSteps<T>::solve_for_upper(Queue& queue, Range panel, Range columns) {
  if (columns.empty()) return;
  swap_rows(queue, panel, columns);
  const Span span(queue, "triangular solve");
  solve_triangular(queue, lower(A_(panel, panel), Diagonal::kUnit), A_(panel, columns));
}

template <Scalar T>
UpdateOperand<T> LuSteps<T>::stage_lower(Queue& queue, Range panel) {
  std::swap(staged_lower_[0], staged_lower_[1]);
  const Span span(queue, "staging");
  return staged_lower_[0].stage(queue, lower_part(panel));
}

template <Scalar T>
UpdateOperand<T> LuSteps<T>::stage_upper(Queue& queue, Range panel, Range columns) {
  if (panel.end == A_.rows() || columns.empty()) return {transposed(A_(panel, columns))};
  const Span span(queue, "staging");
  return staged_upper_.stage(queue, transposed(A_(panel, columns)), columns.begin);
}

template <Scalar T>
void LuSteps<T>::multiply(Queue& queue, const UpdateOperand<T>& L, const UpdateOperand<T>& U, Range columns) {
  if (L.values.empty() || columns.empty()) return;
  const Span span(queue, "update");
  update(queue, L, U, A_({A_.rows() - L.rows(), A_.rows()}, columns));
}

template <Scalar T>
void LuSteps<T>::update_in_place(Range panel, Range columns) {
  solve_for_upper(critical_, panel, columns);
  multiply(critical_, {lower_part(panel)}, {transposed(A_(panel, columns))}, columns);
}

template <Scalar T>
FactorResult LuSteps<T>::finish(std::span<magma_int_t> pivots) {
  critical_.copy<int>(status_.device, status_.host);
  critical_.sync();
  for (Index k = 0; k < std::ssize(pivots); ++k) pivots[static_cast<std::size_t>(k)] = status_.host(k, 0) + 1;
  result_.record_failure(status_.host(status_.host.rows() - 1, 0));
  return result_;
}

#define GABBRO_INSTANTIATE(T) template class LuSteps<T>;
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
