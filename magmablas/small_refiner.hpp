#pragma once

// refine_in_one_launch for both back ends. A team factors the matrix, and then each of its warps refines a
// column alone.

#include "gabbro/device/cholesky.h"
#include "gabbro/device/lu.h"
#include "magmablas/column_steps.hpp"
#include "magmablas/lane_steps.hpp"
#include "magmablas/row_sum.hpp"
#include "magmablas/small_refinement.hpp"
#include "magmablas/solver_view.hpp"

namespace gabbro::steps {

template <Scalar Given, class Team>
class SmallRefiner {
  static constexpr int kOrder = kSmallRefinementOrder;
  using T = device::Number<Given>;
  using S = device::Number<Single<Given>>;
  using Lanes = typename Team::OwnLanes;
  using Steps = InLanes<Lanes>;

  struct Column {
    T x[kOrder];
    T residual[kOrder];
    double bounds[kOrder];
    S work[kOrder];
    double gain;
    double error;
    int steps;
  };

 public:
  /// What the team shares. An odd leading dimension spreads both a row and a column over the banks.
  struct Room {
    S factors[(kOrder + 1) * kOrder];
    double row_scales[kOrder];
    double col_scales[kOrder];
    int pivots[kOrder];
    /// The row that each comes from before a solve with LU, or after one with its transpose.
    int order[kOrder];
    int info;
    Column columns[kSmallRefinementColumns];
  };

  explicit SmallRefiner(const SmallRefinement<Given>& system)
      : A_(solver_view<const T>(system.A)),
        B_(solver_view<const T>(system.B)),
        X_(solver_view<T>(system.X)),
        kept_factors_(solver_view<S>(MatrixView(system.factors, A_.rows, A_.rows, A_.rows))),
        is_hermitian_(system.triangle.has_value()),
        triangle_(system.triangle.value_or(Triangle::kLower)),
        op_(system.op),
        tolerance_(system.tolerance),
        step_limit_(system.step_limit),
        outcome_(system.outcome) {}

  GABBRO_IN_TEAM void operator()(Room& room) const {
    if (Team::rank() < Lanes::size()) choose_row_scales(room);
    Team::sync();
    const bool is_factored = factor(room) == 0;
    if (is_factored) deal_to_warps(B_.cols, [&](int col) { refine(room, col); });
    Team::sync();

    int steps = 0;
    double error = is_factored ? 0 : NAN;
    for (int col = 0; is_factored && col < B_.cols; ++col) {
      steps = device::larger(steps, room.columns[col].steps);
      error = larger(error, room.columns[col].error);
    }
    if (Team::rank() == 0) outcome_->steps = steps, outcome_->error = error;
    if (error <= tolerance_) give_results(room);
  }

 private:
  template <class F>
  GABBRO_IN_TEAM static void deal_to_warps(int count, F f) {
    for (int k = Team::rank() / Lanes::size(); k < count; k += Team::size() / Lanes::size()) f(k);
  }

  template <class Element>
  GABBRO_IN_TEAM auto vector(Element* data) const {
    return device::column(data, A_.rows);
  }
  template <class Size>
  GABBRO_IN_TEAM static auto factors(Room& room, Size n) {
    return device::column_major(room.factors, n, n, kOrder + 1);
  }
  template <class View>
  GABBRO_IN_TEAM device::Triangular<View> own_triangle(View matrix) const {
    return {matrix, triangle_ == Triangle::kLower};
  }

  /// Row i of op(A) times x. The rounding of one long sum could exceed the tolerance.
  GABBRO_IN_TEAM RowSum<T> row_times(Transposition op, int i, const T* x) const {
    constexpr int kSums = 4;
    constexpr int kInFlight = 8;
    // A Hermitian matrix's row turns at the diagonal.
    const bool starts_down = is_hermitian_ ? triangle_ == Triangle::kUpper : op != Transposition::kNone;
    const auto entry = [&](int j) {
      const bool goes_down = starts_down != (is_hermitian_ && j > i);
      const T stored = A_.data[device::Offset{goes_down ? i : j} * A_.col_stride + (goes_down ? j : i)];
      return device::select(is_hermitian_ && i == j, device::from_real<T>(device::real(stored)),
                            device::conj_if(goes_down && op != Transposition::kTranspose, stored));
    };
    RowSum<T> sums[kSums] = {};
    for (int first = 0; first < A_.rows; first += kInFlight) {
      // Past the end it reads the last entry again, which keeps branches from parting the loads.
      T entries[kInFlight];
      T weights[kInFlight];
      GABBRO_UNROLL
      for (int k = 0; k < kInFlight; ++k) {
        const int j = device::smaller(first + k, A_.rows - 1);
        entries[k] = entry(j);
        weights[k] = device::select(j == first + k, x[j], T{});
      }
      GABBRO_UNROLL
      for (int k = 0; k < kInFlight; ++k) sums[k % kSums].add_product(entries[k], weights[k]);
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  GABBRO_IN_TEAM void choose_row_scales(Room& room) const {
    if (is_hermitian_) return Steps::run(ScaleDiagonal{A_, room.row_scales});
    // The rows' mean magnitudes are the bounds of a product.
    Column& spare = room.columns[0];
    Steps::run(Fill{vector(spare.x), 1.0 / A_.rows});
    for (int i = Lanes::rank(); i < A_.rows; i += Lanes::size())
      spare.bounds[i] = row_times(Transposition::kNone, i, spare.x).bound;
    Steps::run(ScaleRows{A_, spare.bounds, room.row_scales, &spare.gain});
  }

  /// Returns LAPACK's info.
  GABBRO_IN_TEAM int factor(Room& room) const {
    const RoundMatrix<ComplexScalar<Given>> round{
        A_, factors(room, A_.rows), room.row_scales, is_hermitian_ ? nullptr : room.col_scales, triangle_, 1};
    deal_to_warps(A_.rows, [&](int col) { Steps::run(round, col); });
    return is_hermitian_ ? factor_cholesky(room) : factor_lu(room);
  }

  GABBRO_IN_TEAM int factor_cholesky(Room& room) const {
    // With a bound on its order, a real matrix fits a warp's registers.
    const auto bounded = factors(room, device::AtMost<kOrder>{A_.rows});
    Team::sync();
    if (Team::rank() < Lanes::size()) {
      const int info = device::potrf(Lanes{}, own_triangle(bounded));
      if (Steps::leads()) room.info = info;
    }
    Team::sync();
    return room.info;
  }

  GABBRO_IN_TEAM int factor_lu(Room& room) const {
    const int info = device::getrf(Team{}, factors(room, A_.rows), room.pivots);
    for (int i = Team::rank(); i < A_.rows; i += Team::size()) {
      int origin = i;
      for (int k = A_.rows - 1; k >= 0; --k) origin = device::after_swap(origin, k, room.pivots[k] - 1);
      op_ == Transposition::kNone ? room.order[i] = origin : room.order[origin] = i;
    }
    Team::sync();
    return info;
  }

  /// Adds the solution for the column's residual to its x.
  GABBRO_IN_TEAM void correct(Room& room, Column& own) const {
    const Scales of_rows{room.row_scales};
    const Scales of_cols{is_hermitian_ ? room.row_scales : room.col_scales};
    const bool is_plain = op_ == Transposition::kNone;
    const RowOrder order{is_hermitian_ ? nullptr : room.order};
    Steps::run(Normalize{vector(own.residual), is_plain ? of_rows : of_cols, is_plain ? order : RowOrder{},
                         vector(own.work), &own.gain});
    const bool is_turned = is_hermitian_ ? triangle_ == Triangle::kUpper : !is_plain;
    const auto L = device::conjugated(device::transposed_if(is_turned, factors(room, A_.rows)),
                                      is_turned && op_ != Transposition::kTranspose);
    const auto U = is_hermitian_ ? device::adjoint(L) : L;
    substitute_in_lanes<Lanes, kOrder>(L, !is_hermitian_ && is_plain, vector(own.work));
    substitute_in_lanes<Lanes, kOrder>(device::reversed_if(true, U), !is_hermitian_ && !is_plain,
                                       device::upside_down_if(true, vector(own.work)));
    Steps::run(Restore{vector(own.work),
                       vector(own.x),
                       Write::kAdd,
                       is_plain ? RowOrder{} : order,
                       is_plain ? of_cols : of_rows,
                       {&own.gain}});
  }

  GABBRO_IN_TEAM void refine(Room& room, int col) const {
    Column& own = room.columns[col];
    for (int i = Lanes::rank(); i < A_.rows; i += Lanes::size())
      own.x[i] = T{}, own.residual[i] = B_.get(i, col);
    Lanes::sync();
    int steps = 0;
    for (double before = HUGE_VAL;; before = own.error, ++steps) {
      correct(room, own);
      for (int i = Lanes::rank(); i < A_.rows; i += Lanes::size()) {
        const RowSum<T> sum = row_times(op_, i, own.x);
        own.residual[i] = B_.get(i, col) - sum.value;
        own.bounds[i] = sum.bound;
      }
      Steps::run(JudgeResidual{vector(own.residual), vector(own.bounds), tolerance_, &own.error});
      if (own.error <= tolerance_ || !(own.error < before) || steps == step_limit_) break;
    }
    if (Steps::leads()) own.steps = steps;
  }

  GABBRO_IN_TEAM void give_results(Room& room) const {
    device::for_each_entry(Team{}, X_.rows, X_.cols,
                           [&](int i, int col) { X_.set(i, col, room.columns[col].x[i]); });
    for (int i = Team::rank(); !is_hermitian_ && i < A_.rows; i += Team::size())
      outcome_->pivots[i] = room.pivots[i];
    if (kept_factors_.data == nullptr) return;
    const auto found = factors(room, A_.rows);
    is_hermitian_ ? device::copy(Team{}, own_triangle(found), kept_factors_)
                  : device::copy(Team{}, found, kept_factors_);
  }

  device::Matrix<const T> A_;
  device::Matrix<const T> B_;
  device::Matrix<T> X_;
  device::Matrix<S> kept_factors_;
  bool is_hermitian_;
  Triangle triangle_;
  Transposition op_;
  double tolerance_;
  int step_limit_;
  SmallRefinementOutcome* outcome_;
};

}  // namespace gabbro::steps
