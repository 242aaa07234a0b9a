#pragma once

#include <functional>
#include <limits>
#include <span>

#include "magmablas/refinement_operations.hpp"
#include "runtime/context.hpp"
#include "runtime/timeline.hpp"

namespace gabbro {

/// Right-hand sides are refined this many at a time, which bounds the workspace.
constexpr Index kRefinedTogether = 16;

/// A square matrix, as far as refinement needs to know it.
template <Scalar T>
struct LinearOperator {
  /// RefinementOperations::residual, for this matrix.
  using Residual = std::function<void(Queue&, ConstView<T> X, ConstView<T> B, MatrixView<T> R,
                                      MatrixView<Real<T>> bounds)>;

  LinearOperator(Index rows, Residual form) : order(rows), residual(std::move(form)) {}
  LinearOperator(SystemMatrix<T> A)  // NOLINT(google-explicit-constructor)
      : order(A.entries.rows()), residual([A](Queue& queue, auto... views) {
          refinement_operations<T>().residual(queue, A, views...);
        }) {}

  Index order;
  Residual residual;
};

/// The stopping rule is |r| <= sqrt(n) * epsilon * |A| * |x| in every row. That implies the normwise rule,
/// for A itself and for A with its rows and columns scaled in any way.
template <Scalar T>
double stopping_tolerance(Index order) {
  return std::sqrt(static_cast<double>(order)) * std::numeric_limits<Real<T>>::epsilon() / 2;
}

/// The residuals of a few columns, and how far they are from the stopping rule.
template <Scalar T>
class Residuals {
 public:
  Residuals(Context& context, const LinearOperator<T>& A, Index most_columns)
      : queue_(context.critical()),
        A_(A),
        R_(context.matrix<T>(Memory::kDevice, A.order, most_columns)),
        bounds_(context.matrix<Real<T>>(Memory::kDevice, A.order, most_columns)),
        errors_(context.mirrored<double>(most_columns)) {}

  [[nodiscard]] double tolerance() const { return stopping_tolerance<T>(R_.rows()); }

  /// Waits for each column's componentwise backward error, and returns the largest; NaN if any is.
  double measure(ConstView<T> X, ConstView<T> B) {
    columns_ = X.all_cols();
    {
      const Span span(queue_, "residual");
      A_.residual(queue_, X, B, R_.cols(columns_), bounds_.cols(columns_));
      ops_.run(queue_, steps::JudgeResidual{R_, bounds_, tolerance(), errors_.device.data()}, X.cols());
    }
    queue_.copy<double>(errors_.device.rows(columns_), errors_.host.rows(columns_));
    queue_.sync();
    double largest = 0;
    for (const double error : errors()) largest = steps::larger(largest, error);
    return largest;
  }

  /// The last measured residuals, with zeros for the columns that passed.
  [[nodiscard]] ConstView<T> vectors() const { return R_.cols(columns_); }
  [[nodiscard]] std::span<const double> errors() const {
    return {errors_.host.data(), static_cast<std::size_t>(columns_.size())};
  }

  /// Queues Y = -A * X.
  void negated_product(ConstView<T> X, MatrixView<T> Y) const {
    const Span span(queue_, "residual");
    A_.residual(queue_, X, {}, Y, bounds_.cols(X.all_cols()));
  }

 private:
  const RefinementOperations<T>& ops_ = refinement_operations<T>();
  Queue& queue_;
  LinearOperator<T> A_;
  MatrixView<T> R_;
  MatrixView<Real<T>> bounds_;
  Mirrored<double> errors_;
  Range columns_;
};

}  // namespace gabbro
