#include "magmablas/host/cholesky_panel.hpp"

#include <array>
#include <cmath>

#include "magmablas/host/blas.hpp"
#include "magmablas/host/panel_steps.hpp"
#include "magmablas/host/panel_tuning.hpp"
#include "magmablas/host/thread_team.hpp"

namespace gabbro::cpu {
namespace {

constexpr Index kTile = 32;

/// One member's part in the left-looking algorithm on tiles, whose rows are dealt out in turn. A tile is
/// worked on in a column-major copy, so that both orientations are fast and the other triangle is left alone.
template <Scalar T>
class CholeskyMember {
 public:
  CholeskyMember(MatrixView<T> A, Member member, Meeting<Index>::Seat seat)
      : A_(A), member_(member), seat_(seat) {}

  /// Returns LAPACK's info.
  Index run() {
    for (Index column = 0; column * kTile < A_.cols(); ++column) {
      const Range cols = tile(column);
      const int diagonal_owner = static_cast<int>(column % member_.count);
      Index row = column + (member_.rank + member_.count - diagonal_owner) % member_.count;

      // The first update overlaps the diagonal tile's factorisation.
      load_updated(tile(row), cols);
      if (row == column) {
        seat_.outgoing() = finish(cols, cols);
        row += member_.count;
      }
      seat_.meet();
      if (const Index info = seat_.from(diagonal_owner); info != 0) return info;

      for (; !tile(row).empty(); row += member_.count) {
        if (row >= column + member_.count) load_updated(tile(row), cols);
        finish(tile(row), cols);
      }
      seat_.meet();
    }
    return 0;
  }

 private:
  [[nodiscard]] Range tile(Index number) const {
    return {std::min(number * kTile, A_.cols()), std::min((number + 1) * kTile, A_.cols())};
  }

  /// Calls `visit(entry of A, entry of the copy)` on and below A's diagonal.
  void for_each_entry(Range rows, Range cols, auto visit) {
    for (Index j = cols.begin; j < cols.end; ++j) {
      for (Index i = std::max(rows.begin, j); i < rows.end; ++i)
        visit(A_(i, j), copy_(i - rows.begin, j - cols.begin));
    }
  }

  /// Copies a tile, less what the columns to its left contribute.
  void load_updated(Range rows, Range cols) {
    const Range left{0, cols.begin};
    storage_.fill(0);
    copy_ = {storage_.data(), rows.size(), cols.size(), kTile};
    // BLAS cannot conjugate without transposing, so for the upper triangle it forms the product's conjugate.
    const bool flipped = A_.is_transposed();
    const ConstView<T> L = flipped ? conjugated(A_) : A_;
    subtract_member_product<T>(L(rows, left), adjoint(L(cols, left)), copy_);
    for_each_entry(rows, cols, [=](T entry, T& copy) { copy = entry + (flipped ? conjugate(copy) : copy); });
  }

  /// Turns the copy into a tile of the factor, and stores it. Returns LAPACK's info.
  Index finish(Range rows, Range cols) {
    const bool on_diagonal = rows.begin == cols.begin;
    const MatrixView<T> L = on_diagonal ? copy_ : A_(cols, cols);
    Index info = 0;
    for (Index k = 0; k < cols.size() && info == 0; ++k) {
      std::array<T, kTile> weights;
      for (Index j = 0; j < k; ++j) weights[j] = conjugate(L(k, j));
      // Whole columns, which are whole vectors; what this leaves above the diagonal is never stored.
      const MatrixView<T> column = copy_.cols({k, k + 1});
      subtract_combination<T>(copy_.cols({0, k}), weights.data(), column);

      const Real<T> entry = std::real(L(k, k));
      if (!on_diagonal) {
        divide(column, T{entry});
      } else if (entry > 0) {
        divide(column, T{std::sqrt(entry)});
        L(k, k) = std::sqrt(entry);
      } else {
        L(k, k) = entry;
        info = cols.begin + k + 1;
      }
    }
    for_each_entry(rows, cols, [](T& entry, T copy) { entry = copy; });
    return info;
  }

  alignas(64) std::array<T, kTile * kTile> storage_{};
  MatrixView<T> copy_;
  MatrixView<T> A_;
  Member member_;
  Meeting<Index>::Seat seat_;
};

template <Scalar T>
Index factor_by_halves(MatrixView<T> A) {
  const auto [first, second] = A.all_rows().halve(kTile);
  if (const Index info = factor_cholesky(A(first, first)); info != 0) return info;
  substitute(conjugated(lower(A(first, first))), transposed(A(second, first)));
  subtract_hermitian_product<T>(A(second, first), A(second, second));
  const Index info = factor_cholesky(A(second, second));
  return info == 0 ? 0 : second.begin + info;
}

}  // namespace

template <Scalar T>
Index factor_cholesky(MatrixView<T> A) {
  const Index n = A.rows();
  if (n > panel_tuning().cholesky_halved_above) return factor_by_halves(A);
  const int threads = panel_tuning().threads_for(n * n * n / 2);
  return run_with_meeting<Index>(
      threads, [&](Member member, auto seat) { return CholeskyMember<T>(A, member, seat).run(); });
}

#define GABBRO_INSTANTIATE(T) template Index factor_cholesky<T>(MatrixView<T>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cpu
