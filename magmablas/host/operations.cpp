#include "magmablas/operations.hpp"

#include <numeric>

#include "core/tuning.hpp"
#include "magmablas/blas_forms.hpp"
#include "magmablas/host/assign.hpp"
#include "magmablas/host/blas.hpp"
#include "magmablas/host/cholesky_panel.hpp"
#include "magmablas/host/lu_panel.hpp"
#include "runtime/host_queue.hpp"

namespace gabbro {
namespace {

void record_failure(PanelOutput output, Index panel_info) {
  if (panel_info != 0 && *output.info == 0) *output.info = static_cast<int>(output.offset + panel_info);
}

/// False if the result must not be used.
template <Scalar T>
bool eliminate_with_signs(ConstView<T> L, MatrixView<T> top, const Rebuilding<T>& output) {
  using R = Real<T>;
  const Index order = top.rows();
  R drift = 0;
  bool reduced = false;
  for (Index k = 0; k < order; ++k) {
    const R norm = std::real(L(k, k));
    const R sign = std::real(top(k, k)) >= 0 ? 1 : -1;
    const bool is_last_row = output.is_square && k == order - 1;
    reduced =
        reduced || (!is_last_row && sign * std::real(top(k, k)) >=
                                        (1 - kReducedWithin * std::numeric_limits<R>::epsilon()) * norm);
    for (Index j = k; j < order; ++j) {
      drift += std::norm(L(j, k) - T(j == k ? 1 : 0));
      top(k, j) += sign * conjugate(L(j, k));
    }
    for (Index i = k + 1; i < order; ++i) top(i, k) /= top(k, k);
    cpu::subtract_product<T>(top({k + 1, order}, {k, k + 1}), top({k, k + 1}, {k + 1, order}),
                             top({k + 1, order}, {k + 1, order}));
    const bool reflects = !is_last_row || std::imag(top(k, k)) != 0;
    output.tau[k] = reflects ? top(k, k) * (sign / norm) : T{};
    if (!reflects) top(k, k) = -top(k, k);
  }
  return !reduced && drift <= kMostRebuildDrift;
}

template <Scalar T>
class HostOperations final : public Operations<T> {
 public:
  void subtract_product(Queue& queue, ConstView<T> A, ConstView<T> B, MatrixView<T> C) const override {
    host_queue(queue, {A.data(), B.data(), C.data()}).enqueue([=] { cpu::subtract_product<T>(A, B, C); });
  }

  void multiply(Queue& queue, ConstView<T> A, ConstView<T> B, MatrixView<T> C) const override {
    host_queue(queue, {A.data(), B.data(), C.data()}).enqueue([=] { cpu::multiply<T>(A, B, C); });
  }

  void subtract_hermitian_product(Queue& queue, ConstView<T> A, MatrixView<T> C) const override {
    host_queue(queue, {A.data(), C.data()}).enqueue([=] { cpu::subtract_hermitian_product<T>(A, C); });
  }

  /// Always copies, so that the tests see a buffer that is reused too early.
  ConstView<T> stage(Queue& queue, ConstView<T> A, MatrixView<T> buffer) const override {
    const MatrixView<T> copy = staged_form<T>(A, buffer);
    const bool conjugates = A.is_conjugated() != copy.is_conjugated();
    host_queue(queue, {A.data(), buffer.data()}).enqueue([=] {
      assign(copy, [&](Index i, Index j) { return conjugates ? conjugate(A(i, j)) : A(i, j); });
    });
    return copy;
  }

  void substitute(Queue& queue, TriangularView<T> A, MatrixView<T> B) const override {
    host_queue(queue, {A.matrix.data(), B.data()}).enqueue([=] { cpu::substitute(A, B); });
  }

  void swap_rows(Queue& queue, MatrixView<T> A, const int* pivots, Range steps) const override {
    host_queue(queue, {A.data(), pivots}).enqueue([=] { cpu::swap_rows(A, pivots, steps); });
  }

  void gather_rows(Queue& queue, ConstView<T> source, const int* rows, MatrixView<T> target) const override {
    host_queue(queue, {source.data(), rows, target.data()}).enqueue([=] {
      assign(target, [&](Index i, Index j) { return source(rows[i], j); });
    });
  }

  void copy(Queue& queue, ConstView<T> source, MatrixView<T> target, const int* info) const override {
    host_queue(queue, {info, source.data(), target.data()}).enqueue([=] {
      if (info != nullptr && *info != 0) return;
      assign(target, [&](Index i, Index j) {
        return source.is_conjugated() ? conjugate(source(i, j)) : source(i, j);
      });
    });
  }

  void copy_indices(Queue& queue, ConstView<int> source, MatrixView<int> target) const override {
    host_queue(queue, {source.data(), target.data()}).copy<int>(source, target);
  }

  [[nodiscard]] Index lu_panel_width(Queue& /*queue*/, Index /*rows*/) const override {
    return tuning<T>().lu_panel_width;
  }

  void factor_lu_panel(Queue& queue, MatrixView<T> A, PanelOutput output) const override {
    int* const pivots = output.pivots == nullptr ? nullptr : output.pivots + output.offset;
    host_queue(queue, {A.data(), output.info, pivots}).enqueue([=] {
      // The swaps that are already queued must find valid pivots, even if the panel runs out of heap.
      if (pivots != nullptr) std::iota(pivots, pivots + std::min(A.rows(), A.cols()), narrow(output.offset));
      record_failure(output, cpu::factor_lu_panel(A, pivots, output.offset));
    });
  }

  void factor_cholesky_panel(Queue& queue, MatrixView<T> A, PanelOutput output) const override {
    host_queue(queue, {A.data(), output.info}).enqueue([=] {
      const auto [square, below] = A.all_rows().split_after(A.cols());
      const MatrixView<T> A11 = A.rows(square);
      const MatrixView<T> A21 = A.rows(below);
      if (*output.info == 0) record_failure(output, cpu::factor_cholesky(A11));
      if (*output.info == 0) {
        cpu::substitute(conjugated(lower(A11)), transposed(A21));
        return;
      }
      // The updates that are already queued must find nothing to overflow with.
      assign(A21, [](Index, Index) { return T{}; });
    });
  }

  void rebuild_reflectors(Queue& queue, ConstView<T> L, MatrixView<T> top,
                          Rebuilding<T> output) const override {
    host_queue(queue, {L.data(), top.data(), output.tau}).enqueue([=] {
      const bool sound = eliminate_with_signs<T>(L, top, output) && *output.cholesky_info == 0;
      *output.rejected = *output.rejected_on_host = sound ? 0 : 1;
      *output.cholesky_info = 0;
    });
  }
};

}  // namespace

template <Scalar T>
const Operations<T>& host_operations() {
  static const auto* const instance = new HostOperations<T>;
  return *instance;
}

#define GABBRO_INSTANTIATE(T) template const Operations<T>& host_operations<T>();
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
