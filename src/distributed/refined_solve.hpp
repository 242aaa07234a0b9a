#pragma once

#include "distributed/lu.hpp"
#include "distributed/substitution.hpp"
#include "refine/ladder.hpp"

namespace gabbro::distributed {

/// Solves a general system in double precision by refinement from single-precision factors. Every rank runs
/// the Refiner on whole vectors, which are made from the same sums, so all take the same steps.
template <Scalar T>
class GridRefinedSolve {
  using S = Single<T>;

 public:
  /// Takes the workspace.
  GridRefinedSolve(Site site, const Matrix<T>& A, Index columns, std::span<magma_int_t> pivots)
      : context_(site.context),
        A_(A),
        pivots_(pivots),
        width_(std::clamp<Index>(columns, 1, std::min(kRefinedTogether, tuning<S>().grid_solve_block))),
        mover_(site, queue_, n_, width_, sizeof(T)),
        lu_(site, factors_, pivots),
        substitution_(site, factors_, width_),
        refiner_(context_, {n_, [this](Queue&, auto... views) { residual(A_, views...); }},
                 {row_scales_.device.data()}, width_, automatic_plan(n_, false).iteration) {}

  /// A is left as it was. If the result has not converged, X holds nothing of use.
  Refinement solve(const Matrix<T>& B, const Matrix<T>& X) {
    round();
    if (lu_.run() != 0) return {.converged = false};
    compose_swaps(pivots_, 0, false, std::span(order_.host.data(), n_));
    queue_.copy<int>(order_.host, order_.device);
    const ScaledSolve scaled = ScaledSolve::of_lu(Transposition::kNone, order_.device.data(),
                                                  {row_scales_.device.data()}, {col_scales_.device.data()});
    const Correction<T> correct = [&](ConstView<T> R, MatrixView<T> Z, steps::Write write) {
      const MatrixView<S> work = work_.cols(R.all_cols());
      const auto substitute = [&](const FactorSolve& one) { substitution_.solve(one, work); };
      scaled.run_with(queue_, substitute, R, Z, write, work, gains_);
    };

    Refinement result;
    for (const Range cols : pieces(B.cols.all(), width_)) {
      const Range strip{0, cols.size()};
      mover_.move(B.some_cols(cols), whole(B_.cols(strip)));
      const Refinement latest = refiner_.solve(correct, correct, B_.cols(strip), X_.cols(strip));
      result = {latest.converged, std::max(result.steps, latest.steps),
                steps::larger(result.error, latest.error)};
      if (!result.converged) break;
      mover_.move(whole(X_.cols(strip)), X.some_cols(cols));
    }
    return result;
  }

  /// For a solve that starts again in double precision.
  void copy(const Matrix<T>& B, const Matrix<T>& X) {
    for (const Range cols : pieces(B.cols.all(), width_)) mover_.move(B.some_cols(cols), X.some_cols(cols));
  }

 private:
  template <class Element = T>
  MatrixView<Element> take(Index rows, Index cols = 1) {
    return context_.matrix<Element>(Memory::kDevice, rows, cols);
  }

  /// As RefinementOperations::residual, for whole vectors.
  void residual(const Matrix<T>& A, ConstView<T> X, ConstView<T> B, MatrixView<T> R,
                MatrixView<double> bounds) {
    const Matrix<T> own = laid_in(own_x_, A.cols, X.cols());
    const MatrixView<T> part = own_residual_(A.local.all_rows(), X.all_cols());
    const MatrixView<double> part_bounds = own_bounds_(A.local.all_rows(), X.all_cols());
    mover_.move(whole(X), own);
    if (!A.local.empty()) ops_.residual(queue_, {A.local}, own.local, {}, part, part_bounds);
    const auto add_up = [&](auto share, auto sum) {
      A.local.empty() ? ops_.run(queue_, steps::Fill{sum, 0}, X.cols())
                      : ops_.run(queue_, steps::Embed{share, A.rows.held, sum}, X.cols());
      mover_.add_up(Over::kBoth, sum);
    };
    add_up(part, R);
    add_up(part_bounds, bounds);
    if (!B.empty()) ops_.run(queue_, steps::Restore{B, R, steps::Write::kAdd}, X.cols());
  }

  /// Powers of two that bring the mean magnitude in each row of A near 1, once `weights` scale its columns.
  void choose_scales(const Matrix<T>& A, steps::Scales weights, const Mirrored<double>& scales) {
    const MatrixView<T> x = X_.cols({0, 1});
    ops_.run(queue_, steps::Fill{x, 1 / static_cast<double>(n_)}, 1);
    ops_.run(queue_, steps::Restore{x, x, steps::Write::kReplace, {}, weights}, 1);
    residual(A, x, {}, B_.cols({0, 1}), scales.device);
    queue_.copy<double>(scales.device, scales.host);
    queue_.sync();
    for (Index i = 0; i < n_; ++i) scales.host(i, 0) = steps::unit_scale(scales.host(i, 0));
    queue_.copy<double>(scales.host, scales.device);
  }

  /// Scales A's rows and then its columns, so that single precision's range does no harm.
  void round() {
    choose_scales(A_, {}, row_scales_);
    choose_scales(transposed(A_), {row_scales_.device.data()}, col_scales_);
    if (A_.local.empty()) return;
    const Index rows = A_.local.rows();
    for (Index i = 0; i < rows; ++i) own_scales_.host(i, 0) = row_scales_.host(A_.rows.held[i], 0);
    for (Index j = 0; j < A_.local.cols(); ++j)
      own_scales_.host(rows + j, 0) = 1 / col_scales_.host(A_.cols.held[j], 0);
    queue_.copy<double>(own_scales_.host, own_scales_.device);
    const double* const scales = own_scales_.device.data();
    ops_.run(queue_,
             steps::Restore{A_.local, factors_.local, steps::Write::kReplace, {}, {scales}, {scales + rows}},
             A_.local.cols());
  }

  const RefinementOperations<T>& ops_ = refinement_operations<T>();
  Context& context_;
  Queue& queue_ = context_.critical();
  Matrix<T> A_;
  std::span<magma_int_t> pivots_;
  Index n_ = A_.rows.size;
  Index width_;
  Index longer_side_ = std::max(A_.local.rows(), A_.local.cols());
  Matrix<S> factors_{A_.rows, A_.cols, take<S>(A_.local.rows(), A_.local.cols())};
  Mirrored<double> row_scales_ = context_.mirrored<double>(n_);
  Mirrored<double> col_scales_ = context_.mirrored<double>(n_);
  /// Those of this rank's rows, then the reciprocals of its columns'.
  Mirrored<double> own_scales_ = context_.mirrored<double>(A_.local.rows() + A_.local.cols());
  Mirrored<int> order_ = context_.mirrored<int>(n_);
  double* gains_ = take<double>(width_).data();
  MatrixView<T> B_ = take(n_, width_);
  MatrixView<T> X_ = take(n_, width_);
  MatrixView<S> work_ = take<S>(n_, width_);
  MatrixView<T> own_x_ = take(longer_side_, width_);
  MatrixView<T> own_residual_ = take(longer_side_, width_);
  MatrixView<double> own_bounds_ = take<double>(longer_side_, width_);
  Mover mover_;
  GridLu<S> lu_;
  Substitution<S> substitution_;
  Refiner<T> refiner_;
};

}  // namespace gabbro::distributed
