#pragma once

#include "cholesky/factor.hpp"
#include "distributed/mover.hpp"
#include "distributed/staircase.hpp"
#include "magmablas/hermitian_product.hpp"

namespace gabbro::distributed {

/// The blocked steps of the reduction to tridiagonal form, on the critical queue. Every rank has the panel
/// and does its vector work, so a column takes one sum over the grid: that of A * v.
template <Scalar T>
class TridiagonalPanels {
 public:
  /// Takes the workspace.
  TridiagonalPanels(Site site, Triangle triangle, const Matrix<T>& A)
      : context_(site.context),
        triangle_(triangle),
        A_(A),
        width_(std::clamp<Index>(n_, 1, tuning<T>().tridiagonal_block)),
        mover_(site, queue_, n_, 2 * width_, sizeof(T)),
        staircase_(context_, queue_, lower_form(triangle, A).local) {}

  /// Reduces the first columns of a lower triangle, or the last of an upper. The three are pinned, with n
  /// rows each.
  void run(Range cols, MatrixView<Real<T>> d, MatrixView<Real<T>> e, MatrixView<T> tau) {
    for (const Range block : (is_lower() ? pieces : pieces_from_last)(cols, width_)) {
      const Range reach = is_lower() ? Range{block.begin, n_} : Range{0, block.end};
      const MatrixView<T> panel = panel_.cols({0, block.size()});
      mover_.move(A_(reach, block), whole(panel.rows(reach)));
      for (Index done = 0; done < block.size(); ++done) {
        const Index col = is_lower() ? done : block.size() - 1 - done;
        reduce(panel.cols({col, col + 1}), block.begin + col, done);
      }
      mover_.move(whole(panel.rows(reach)), A_(reach, block));
      update(beyond(is_lower() ? block.end - 1 : block.begin), {0, 2 * block.size()});
    }
    queue_.copy<Real<T>>(d_, d);
    queue_.copy<Real<T>>(e_, e);
    queue_.copy<T>(tau_, tau);
  }

  /// Takes a part of A to another layout, or back.
  void move(const Matrix<T>& from, const Matrix<T>& to) {
    for (const Range cols : pieces(from.cols.all(), 2 * width_))
      mover_.move(from.some_cols(cols), to.some_cols(cols));
  }

 private:
  [[nodiscard]] bool is_lower() const { return triangle_ == Triangle::kLower; }
  /// The indices that are still to be reduced after one.
  [[nodiscard]] Range beyond(Index j) const { return is_lower() ? Range{j + 1, n_} : Range{0, j}; }

  /// Rows in the order of the reduction, which goes up an upper triangle.
  [[nodiscard]] steps::Columns outward(MatrixView<T> rows) const {
    steps::Columns seen = rows;
    if (is_lower() || rows.empty()) return seen;
    seen.data = &rows(rows.rows() - 1, 0);
    seen.row_stride = -1;
    return seen;
  }

  template <class Element = T>
  MatrixView<Element> take(Index rows, Index cols = 1) {
    return context_.matrix<Element>(Memory::kDevice, rows, cols);
  }

  /// Column j, after `done` others of its panel.
  void reduce(MatrixView<T> column, Index j, Index done) {
    const Range rest = beyond(j);
    const Range pairs{0, 2 * done};
    const Range diagonal{j, j + 1};
    const Range place = is_lower() || j == 0 ? diagonal : Range{j - 1, j};
    const MatrixView<T> v = column.rows(rest);
    const MatrixView<T> y = y_.rows(rest);
    const auto subtract_pairs = [&](Range rows, MatrixView<T> x) {
      ops_.residual(queue_, {Z_(rows, pairs)}, shares_.rows(pairs), x, x, unused_bounds_.rows(rows));
    };

    if (const Range all = beyond(is_lower() ? j - 1 : j + 1); done > 0) subtract_pairs(all, column.rows(all));
    ops_.run(queue_,
             steps::StartReduction{column.rows(diagonal), outward(v), d_.rows(diagonal), e_.rows(place),
                                   tau_.rows(place)},
             1);
    if (rest.empty()) return;

    const Matrix<T> open = A_(rest, rest);
    multiply_hermitian<T>(queue_, {open.local, open.rows.held, open.cols.held, triangle_}, v.data(), y,
                          sums_);
    mover_.add_up(Over::kBoth, y);
    if (done > 0) {
      ops_.run(queue_, steps::Project{swapped_(rest, pairs), v, shares_}, pairs.size());
      subtract_pairs(rest, y);
    }
    ops_.run(queue_,
             steps::FinishReduction{outward(v), outward(y), tau_.rows(place), e_.rows(place),
                                    outward(Z_.rows(rest)), outward(swapped_.rows(rest)),
                                    shares_.rows({0, pairs.end + 2})},
             1);
  }

  void update(Range rest, Range pairs) {
    if (rest.empty()) return;
    const Matrix<T> C = lower_form(triangle_, A_(rest, rest));
    // The transpose of a Hermitian product is its conjugate.
    const auto own_rows = [&](MatrixView<T> all, const Axis& axis, MatrixView<T> room) {
      const Matrix<T> own = laid_in(room, axis, pairs.size());
      mover_.move(whole(all(rest, pairs)), own);
      return UpdateOperand<T>{is_lower() ? own.local : conjugated(own.local)};
    };
    staircase_.subtract({own_rows(Z_, C.rows, left_), own_rows(swapped_, C.cols, right_), false}, C,
                        C.cols.all());
  }

  const RefinementOperations<T>& ops_ = refinement_operations<T>();
  Context& context_;
  Queue& queue_ = context_.critical();
  Triangle triangle_;
  Matrix<T> A_;
  Index n_ = A_.rows.size;
  Index width_;
  Mover mover_;
  Staircase<T> staircase_;
  MatrixView<T> panel_ = take(n_, width_);
  /// As tridiagonal_steps.hpp describes them; then the rows of each that this rank's update takes.
  MatrixView<T> Z_ = take(n_, 2 * width_);
  MatrixView<T> swapped_ = take(n_, 2 * width_);
  MatrixView<T> left_ = take(lower_form(triangle_, A_).local.rows(), 2 * width_);
  MatrixView<T> right_ = take(lower_form(triangle_, A_).local.cols(), 2 * width_);
  MatrixView<T> shares_ = take(2 * width_);
  MatrixView<T> y_ = take(n_);
  MatrixView<Real<T>> unused_bounds_ = take<Real<T>>(n_);
  T* sums_ = take(hermitian_product_room<T>(A_.local.rows(), A_.local.cols())).data();
  MatrixView<Real<T>> d_ = take<Real<T>>(n_);
  MatrixView<Real<T>> e_ = take<Real<T>>(n_);
  MatrixView<T> tau_ = take(n_);
};

}  // namespace gabbro::distributed
