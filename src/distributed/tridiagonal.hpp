#pragma once

#include "cholesky/factor.hpp"
#include "distributed/mover.hpp"
#include "distributed/staircase.hpp"
#include "magmablas/hermitian_product.hpp"
#include "magmablas/tridiagonal_form.hpp"

namespace gabbro::distributed {

/// LAPACK's reduction of a Hermitian matrix to tridiagonal form, on the critical queue. Every rank has the
/// panel and does its vector work, so a column takes one sum over the grid: that of A * v. The last
/// columns take none, since one rank gathers them and reduces them in one launch.
template <Scalar T>
class GridTridiagonal {
 public:
  /// Takes the workspace.
  GridTridiagonal(Site site, Triangle triangle, const Matrix<T>& A)
      : context_(site.context),
        grid_(site.grid),
        triangle_(triangle),
        A_(A),
        width_(std::clamp<Index>(n_, 1, tuning<T>().tridiagonal_block)),
        mover_(site, queue_, n_, 2 * width_, sizeof(T)),
        staircase_(context_, queue_, lower_form(triangle, A).local) {}

  /// The three are on the host, and get n, n - 1 and n - 1 entries on every rank.
  void run(Real<T>* d, Real<T>* e, T* tau) {
    grid_.communicator->take_least({&tail_order_, 1});
    const Range tail = is_lower() ? Range{n_ - tail_order_, n_} : Range{0, tail_order_};
    const Range head = is_lower() ? Range{0, tail.begin} : Range{tail.end, n_};
    for (const Range block : (is_lower() ? pieces : pieces_from_last)(head, width_)) {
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
    if (!head.empty()) {
      queue_.copy<Real<T>>(d_.device, d_.host);
      queue_.copy<Real<T>>(e_.device, e_.host);
      queue_.copy<T>(tau_.device, tau_.host);
    }
    reduce_at_once(tail);
    std::copy_n(d_.host.data(), n_, d);
    std::copy_n(e_.host.data(), n_ - 1, e);
    std::copy_n(tau_.host.data(), n_ - 1, tau);
  }

 private:
  static constexpr int kRoot = 0;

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
             steps::StartReduction{column.rows(diagonal), outward(v), d_.device.rows(diagonal),
                                   e_.device.rows(place), tau_.device.rows(place)},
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
             steps::FinishReduction{outward(v), outward(y), tau_.device.rows(place), e_.device.rows(place),
                                    outward(Z_.rows(rest)), outward(swapped_.rows(rest)),
                                    shares_.rows({0, pairs.end + 2})},
             1);
  }

  /// Returns finished.
  void reduce_at_once(Range tail) {
    const Matrix<T> dealt = A_(tail, tail);
    const bool gathers = grid_.size() > 1;
    const Matrix<T> own = gathers ? laid_at(grid_, kRoot, tail_, tail.size(), tail.size()) : dealt;
    const auto move = [&](const Matrix<T>& from, const Matrix<T>& to) {
      for (const Range cols : pieces(own.cols.all(), 2 * width_))
        mover_.move(from.some_cols(cols), to.some_cols(cols));
    };
    const auto in_tail = [&](auto results) {
      return std::span(results.host.rows(tail).data(), static_cast<std::size_t>(tail.size()));
    };
    if (gathers) move(dealt, own);
    reduce_to_tridiagonal<T>(
        queue_, {own.local, triangle_, in_tail(d_).data(), in_tail(e_).data(), in_tail(tau_).data()},
        tail_room_);
    if (gathers) move(own, dealt);
    queue_.sync();
    if (!gathers) return;
    for (const auto bytes : {std::as_writable_bytes(in_tail(d_)), std::as_writable_bytes(in_tail(e_)),
                             std::as_writable_bytes(in_tail(tau_))})
      grid_.communicator->broadcast(bytes, kRoot);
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
  const Grid& grid_;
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
  Mirrored<Real<T>> d_ = context_.mirrored<Real<T>>(n_);
  Mirrored<Real<T>> e_ = context_.mirrored<Real<T>>(n_);
  Mirrored<T> tau_ = context_.mirrored<T>(n_);
  Index tail_order_ = largest_tridiagonal_form<T>(queue_, std::min(n_, tuning<T>().tridiagonal_tail));
  MatrixView<T> tail_ = take(grid_.size() > 1 && grid_.rank() == kRoot ? tail_order_ : 0, tail_order_);
  T* tail_room_ = take(tridiagonal_form_room(tail_order_)).data();
};

}  // namespace gabbro::distributed
