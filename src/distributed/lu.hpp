#pragma once

#include "distributed/grid_schedule.hpp"
#include "lu/factor.hpp"
#include "lu/permutation.hpp"
#include "lu/steps.hpp"
#include "triangular/solve.hpp"

namespace gabbro::distributed {

/// One rank's steps in LU on a grid. The operands mean what LuSteps's do.
template <Scalar T>
class GridLuSteps {
 public:
  using PanelSteps = LuSteps<T>;
  static constexpr auto kPrepareAlone = prepare_lu<T>;
  static constexpr auto kSharedBlocks = &Tuning::lu_layout_blocks;
  /// Making U's rows swaps those to the right of a panel, and permute_left the others.
  static constexpr bool kSwapsRows = false;

  GridLuSteps(Context& context, const Capacity& capacity, UpdateMath math, GridWork<T>* work)
      : work_(*work),
        swaps_in_place_(work_.A.rows.held.layout.owners == 1 && capacity.outputs > 0),
        pivots_(context.mirrored<int>(swaps_in_place_ ? capacity.outputs : 0)),
        upper_(context.matrix<T>(Memory::kDevice, capacity.width, swaps_in_place_ ? 0 : capacity.cols)),
        staged_upper_(context, math, capacity.cols, capacity.width),
        order_(static_cast<std::size_t>(work_.A.rows.size)) {
    for (Lower& lower : lowers_) {
      lower.diagonal_room = context.matrix<T>(Memory::kDevice, capacity.width, capacity.width);
      lower.room = context.matrix<T>(Memory::kDevice, capacity.rows, capacity.width);
      lower.staging = staging_for<T>(context, math, capacity.rows, capacity.width);
    }
  }

  /// Gives each rank the panel's diagonal block, and all of its own rows below that.
  void spread(const Matrix<T>& panel, const Axis& rows) {
    std::swap(lowers_[0], lowers_[1]);
    Lower& lower = lowers_[0];
    const auto [square, below] = rows.all().split_after(panel.cols.size);
    lower.diagonal = lower.diagonal_room(square, square);
    lower.below = laid_in(lower.room, rows.part(below), panel.cols.size);
    work_.critical.move(panel.some_rows(square), whole(lower.diagonal));
    work_.critical.move(panel.some_rows(below), lower.below);
  }

  /// Writes what was spread last into the matrix.
  void store(const Matrix<T>& panel) {
    const auto [square, below] = panel.rows.all().split_after(panel.cols.size);
    work_.critical.move(whole(lowers_[0].diagonal), panel.some_rows(square));
    work_.critical.move(lowers_[0].below, panel.some_rows(below));
  }

  /// The pivots count from the panel's first row, and are made to count from the matrix's.
  void take_outputs(Range steps, std::span<magma_int_t> pivots) {
    if (!swaps_in_place_) plan_moves(steps, pivots);
    for (magma_int_t& pivot : pivots) pivot += static_cast<magma_int_t>(steps.begin);
    if (!swaps_in_place_) return;
    std::ranges::transform(pivots, &pivots_.host(steps.begin, 0),
                           [](magma_int_t pivot) { return static_cast<int>(pivot - 1); });
    operations<T>().copy_indices(work_.critical.queue(), pivots_.host.rows(steps),
                                 pivots_.device.rows(steps));
  }

  [[nodiscard]] UpdateOperand<T> left_operand(Queue& queue, const Panel<T>& /*panel*/) const {
    return lowers_[0].staging.stage(queue, lowers_[0].below.local);
  }

  /// Each rank of a grid column fetches the pivot rows from where they are, and solves for all of U's.
  [[nodiscard]] UpdateOperand<T> right_operand(Queue& queue, const Panel<T>& panel, MatrixView<T> C,
                                               Index first) {
    const TriangularView<T> L = lower(lowers_[0].diagonal, Diagonal::kUnit);
    if (swaps_in_place_) {
      operations<T>().swap_rows(queue, C, pivots_.device.data(), panel.steps);
      solve_triangular(queue, L, C.rows(panel.steps));
      return staged_upper_.stage(queue, transposed(C.rows(panel.steps)), first);
    }
    Mover& mover = work_.mover_of(queue);
    const Range top{0, panel.steps.size()};
    const Matrix<T> open =
        Matrix<T>{work_.A.rows, Axis::whole(C.cols()), C}.some_rows({panel.steps.begin, work_.A.rows.size});
    const MatrixView<T> U = upper_(top, {first, first + C.cols()});
    mover.move(open, whole(U), {std::span(order_).first(top.size())});
    if (!displaced_to_.empty()) mover.move(open, open, {displaced_from_, displaced_to_});
    solve_triangular(queue, L, U);
    mover.move(whole(U), open.some_rows(top));
    return staged_upper_.stage(queue, transposed(U), first);
  }

  /// Gives each panel the swaps of all later ones at once, so that a row of L moves only once.
  void permute_left(const std::vector<Range>& panels, std::span<const magma_int_t> pivots) {
    for (const Range panel : panels) {
      if (panel.end >= std::ssize(pivots)) return;
      const Matrix<T> L = work_.A({panel.end, work_.A.rows.size}, panel);
      const Matrix<T> copy = laid_in(lowers_[0].room, L.rows, L.cols);
      const std::span<int> order = std::span(order_).first(L.rows.size);
      compose_swaps(pivots, panel.end, false, order);
      work_.critical.move(L, copy, {order});
      work_.critical.move(copy, L);
    }
  }

 private:
  void plan_moves(Range steps, std::span<const magma_int_t> pivots) {
    const std::span<int> order = std::span(order_).first(work_.A.rows.size - steps.begin);
    compose_swaps(pivots, 0, false, order);
    displaced_from_.clear();
    displaced_to_.clear();
    for (Index row = steps.size(); row < std::ssize(order); ++row) {
      if (order[row] == row) continue;
      displaced_from_.push_back(order[row]);
      displaced_to_.push_back(static_cast<int>(row));
    }
  }

  /// The last two panels.
  struct Lower {
    MatrixView<T> diagonal_room;
    MatrixView<T> room;
    StagingBuffer<T> staging;
    MatrixView<T> diagonal;
    Matrix<T> below;
  };

  GridWork<T>& work_;
  /// On a grid of one row, where a rank has whole columns.
  bool swaps_in_place_;
  Mirrored<int> pivots_;
  std::array<Lower, 2> lowers_;
  MatrixView<T> upper_;
  StagingBuffer<T> staged_upper_;
  /// The row that each row comes from, counted from the panel's first; and those of them that go below it.
  std::vector<int> order_;
  std::vector<int> displaced_from_;
  std::vector<int> displaced_to_;
};

/// With no room for pivots it swaps no rows.
template <Scalar T>
using GridLu = GridFactorization<T, GridLuSteps<T>>;

}  // namespace gabbro::distributed
