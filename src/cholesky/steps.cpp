#include "cholesky/steps.hpp"

#include "core/tuning.hpp"
#include "magmablas/host/cholesky_panel.hpp"
#include "runtime/timeline.hpp"
#include "triangular/solve.hpp"

namespace gabbro {

template <Scalar T>
CholeskySteps<T>::CholeskySteps(Context& context, const CholeskyCapacity& capacity, UpdateMath math)
    : context_(context), critical_(context.critical()), info_(context.mirrored<int>(1)) {
  if (capacity.staged_width > 0) {
    for (StagingBuffer<T>& buffer : staged_) buffer = {context, math, capacity.rows, capacity.staged_width};
  }
  if (capacity.cpu_width > 0)
    cpu_block_ =
        context.matrix<T>(Memory::kPinned, capacity.cpu_width, capacity.cpu_width, capacity.transposed);
}

template <Scalar T>
void CholeskySteps<T>::reset() {
  critical_.fill(info_.device.data(), 0, sizeof(int));
  result_ = {};
}

template <Scalar T>
void CholeskySteps<T>::factor_on_device(MatrixView<T> panel, Index offset) {
  factor_recursively(panel, offset);
  ++result_.device_panels;
}

/// A wide panel is halved, since a product is faster than a triangular solve.
template <Scalar T>
void CholeskySteps<T>::factor_recursively(MatrixView<T> panel, Index offset) {
  const Index width = tuning<T>().cholesky_panel_width;
  if (panel.cols() <= width || panel.rows() == panel.cols()) {
    const Span span(critical_, "panel");
    operations<T>().factor_cholesky_panel(critical_, panel, {offset, info_.device.data()});
    return;
  }
  const auto [left, right] = panel.all_cols().halve(width);
  const Range below{right.begin, panel.rows()};
  factor_recursively(panel.cols(left), offset);
  const UpdateOperand<T> L = stage(panel(below, left));
  {
    const Span span(critical_, "update");
    update_hermitian(critical_, L, panel(below, right));
  }
  factor_recursively(panel(below, right), offset + right.begin);
}

/// The CPU takes the diagonal block, and the device the rows below it.
template <Scalar T>
void CholeskySteps<T>::factor_on_cpu(MatrixView<T> panel, Index offset) {
  ++result_.cpu_panels;
  const auto [square, below] = panel.all_rows().split_after(panel.cols());
  const MatrixView<T> A11 = panel.rows(square);
  const MatrixView<T> on_host = cpu_block_(square, square);
  critical_.copy<T>(A11, on_host);
  {
    const Span span(critical_, "CPU panel");
    critical_.sync();
    const Index info = cpu::factor_cholesky(on_host);
    if (info != 0) result_.record_failure(offset + info);
  }
  critical_.copy<T>(on_host, A11);
  if (!has_failed()) solve_below(A11, panel.rows(below));
}

template <Scalar T>
void CholeskySteps<T>::solve_below(ConstView<T> L11, MatrixView<T> rows) {
  const Span span(critical_, "triangular solve");
  solve_triangular(critical_, conjugated(lower(L11)), transposed(rows));
}

template <Scalar T>
UpdateOperand<T> CholeskySteps<T>::stage(ConstView<T> rows) {
  const Span span(critical_, "staging");
  return staged_[0].stage(critical_, rows);
}

template <Scalar T>
void CholeskySteps<T>::catch_up(ConstView<T> L, MatrixView<T> C) {
  Queue& bulk = context_.bulk();
  const Span span(bulk, "update");
  for (const Range terms : staged_[0].slices(L.cols()))
    update_hermitian(bulk, staged_[0].stage(bulk, L.cols(terms)), C);
}

template <Scalar T>
FactorResult CholeskySteps<T>::finish() {
  operations<T>().copy_indices(critical_, info_.device, info_.host);
  critical_.sync();
  result_.record_failure(info_.host(0, 0));
  return result_;
}

#define GABBRO_INSTANTIATE(T) template class CholeskySteps<T>;
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
