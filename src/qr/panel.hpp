#pragma once

#include "core/tuning.hpp"
#include "magmablas/operations.hpp"
#include "magmablas/refinement_operations.hpp"
#include "runtime/context.hpp"
#include "runtime/timeline.hpp"
#include "triangular/solve.hpp"

namespace gabbro {

/// Factors a narrow panel into LAPACK's format, on the critical queue.
///
/// Two passes of Cholesky QR (Fukaya and others, 2014) are matrix products, and an LU of the top square turns
/// their Q into Householder vectors (Ballard and others, 2014). They work on a copy. If the second pass finds
/// that the first lost its orthogonality, the panel is factored a column at a time instead.
template <Scalar T>
class QrPanel {
 public:
  QrPanel(Context& context, Index rows, Index width)
      : queue_(context.critical()),
        stack_(context.matrix<T>(Memory::kDevice, width + rows, width)),
        second_(context.matrix<T>(Memory::kDevice, width, width)),
        flags_(context.mirrored<int>(2)) {}

  /// Call it before the first panel.
  void reset() { queue_.fill(&flags_.device(kCholeskyInfo, 0), 0, sizeof(int)); }

  void factor(MatrixView<T> A, MatrixView<T> tau) {
    const Tuning tuned = tuning<T>();
    const bool worth_trying = A.cols() * (A.rows() + tuned.qr_launch_rows) > tuned.qr_plain_work;
    if (worth_trying && try_cholesky_qr(A, tau)) return;
    const Span span(queue_, "safe panel");
    for (Index next = 0; next < A.cols(); ++next)
      refinement_operations<T>().run(queue_, steps::Reflect{A, tau, next}, next == 0 ? 1 : A.cols() - next);
  }

 private:
  static constexpr Index kCholeskyInfo = 0;
  static constexpr Index kRejected = 1;

  /// False, with A as it was, if it cannot be trusted.
  bool try_cholesky_qr(MatrixView<T> A, MatrixView<T> tau) {
    const Span span(queue_, "panel");
    const Operations<T>& ops = operations<T>();
    const auto [square, below] = A.all_rows().split_after(A.cols());
    // With A below its Gram matrix, one Cholesky panel also solves for Q.
    const MatrixView<T> stack = stack_({0, A.cols() + A.rows()}, square);
    const MatrixView<T> first = stack.rows(square);
    const MatrixView<T> Q = stack.rows({square.end, stack.rows()});
    const MatrixView<T> second = second_(square, square);
    int* const info = &flags_.device(kCholeskyInfo, 0);
    int* const rejected = &flags_.device(kRejected, 0);

    ops.copy(queue_, A, Q, nullptr);
    ops.multiply(queue_, adjoint(Q), Q, first);
    ops.factor_cholesky_panel(queue_, stack, {0, info});
    ops.multiply(queue_, adjoint(Q), Q, second);
    ops.factor_cholesky_panel(queue_, second, {0, info});
    ops.rebuild_reflectors(queue_, second, Q.rows(square),
                           {below.empty(), info, tau.data(), rejected, &flags_.host(kRejected, 0)});
    const Event judged = queue_.record();

    // These keep the device busy while the host hears the verdict.
    solve_triangular(queue_, transposed(upper(Q.rows(square))), transposed(Q.rows(below)));
    refinement_operations<T>().run(queue_, steps::StoreRebuilt{first, second, Q, A, tau, rejected}, A.cols());
    backend().sync_event(judged.handle());
    return flags_.host(kRejected, 0) == 0;
  }

  Queue& queue_;
  MatrixView<T> stack_;
  MatrixView<T> second_;
  Mirrored<int> flags_;
};

}  // namespace gabbro
