#include "inverse/inverter.hpp"

#include "core/tuning.hpp"
#include "lu/row_permuter.hpp"
#include "magmablas/entry_map.hpp"
#include "magmablas/operations.hpp"
#include "triangular/diagonal.hpp"
#include "triangular/solve.hpp"

namespace gabbro {
namespace {

/// Moves a band of `source` to `target`, and leaves zeros both in its place and around it.
template <class T>
void move_band(Queue& queue, Band band, MatrixView<T> source, MatrixView<T> target) {
  map_entries(queue, {.matrices = {source, target}, .read = band, .leftover = Leftover::kZeros});
}

}  // namespace

template <Scalar T>
Inverter<T>::Inverter(Context& context, MatrixView<T> A)
    : context_(context),
      queue_(context.critical()),
      A_(A),
      block_(tuning<T>().inverse_block),
      product_block_(tuning<T>().triangle_product_block),
      left_(take_panel()),
      right_(take_panel()) {}

template <Scalar T>
typename Inverter<T>::Panel Inverter<T>::take_panel() {
  const Index n = A_.rows();
  const Index width = std::min(n, std::max(block_, product_block_));
  const UpdateMath math = choose_math<T>(queue_, UpdateMath::kDefault, n);
  return {context_.matrix<T>(Memory::kDevice, n, width), staging_for<T>(context_, math, n, width)};
}

// Right-looking substitution in X * A = I. Each block row of A moves out as it is reached, which makes room
// for that of the right-hand side.
template <Scalar T>
Index Inverter<T>::invert_triangle(Triangle triangle, Diagonal diagonal) {
  if (diagonal == Diagonal::kStored) {
    const MatrixView<T> room = context_.matrix<T>(Memory::kPinned, A_.rows(), 1);
    if (const Index info = first_zero_on_diagonal<T>(queue_, A_, room); info != 0) return info;
  }
  const bool is_lower = triangle == Triangle::kLower;
  const Index n = A_.rows();
  for (const Range current : is_lower ? pieces_from_last({0, n}, block_) : pieces({0, n}, block_)) {
    const Range from_current{current.begin, n};
    const Range through_current{0, current.end};
    // What the block column and the block row span, and the columns that remain.
    const Range rows = is_lower ? from_current : through_current;
    const Range cols = is_lower ? through_current : from_current;
    const Range open = is_lower ? Range{0, current.begin} : Range{current.end, n};
    const MatrixView<T> X1 = left_.values(rows, {0, current.size()});
    const MatrixView<T> row_adjoint = right_.values.cols({0, current.size()});

    move_band(queue_, Band::of(opposite(triangle), diagonal, cols.begin, current.begin),
              adjoint(A_(current, cols)), row_adjoint.rows(cols));
    map_entries(queue_, {.matrices = {A_(rows, current), X1},
                         .read = Band::of(triangle, Diagonal::kUnit, rows.begin, current.begin),
                         .diagonal = rows.begin - current.begin,
                         .on_diagonal = {1, 0}});

    const TriangularView<T> A11{adjoint(row_adjoint.rows(current)), triangle, diagonal};
    solve_triangular(queue_, transposed(A11), transposed(X1));
    map_entries(queue_, {{X1, A_(rows, current)}, Band::of(triangle, diagonal, rows.begin, current.begin)});
    if (open.empty()) break;
    update(queue_, left_.staging.stage(queue_, X1),
           conjugated(right_.staging.stage(queue_, row_adjoint.rows(open))), A_(rows, open));
  }
  return 0;
}

// A sum over U's block columns, or those of L^H. The products subtract, so the sum is negated at the end.
template <Scalar T>
void Inverter<T>::multiply_by_adjoint(Triangle triangle) {
  const bool is_lower = triangle == Triangle::kLower;
  // The transpose of U * U^H is (U^T)^H * U^T.
  if (A_.rows() <= tuning<T>().small_triangle &&
      operations<T>().multiply_small_triangle(queue_, is_lower ? A_ : transposed(A_)))
    return;
  const MatrixView<T> U = is_lower ? adjoint(A_) : A_;
  for (const Range current : pieces(A_.all_cols(), product_block_)) {
    const Range reached{0, current.end};
    const MatrixView<T> U1 = left_.values(reached, {0, current.size()});
    move_band(queue_, Band::of(Triangle::kUpper, Diagonal::kStored, 0, current.begin), U(reached, current),
              U1);
    const UpdateOperand<T> staged = left_.staging.stage(queue_, U1);
    const MatrixView<T> sum = A_(reached, reached);
    update_hermitian(queue_, is_lower ? staged : conjugated(staged), is_lower ? sum : transposed(sum));
  }
  map_entries(queue_,
              {.matrices = {A_, A_}, .written = Band::of(triangle), .alpha = {-1, 0}, .real_diagonal = true});
}

template <Scalar T>
Index Inverter<T>::invert_from_cholesky(Triangle triangle) {
  const Index info = invert_triangle(triangle, Diagonal::kStored);
  if (info == 0) multiply_by_adjoint(triangle);
  return info;
}

// X * L = the upper triangle. It is left-looking, since the columns that remain still hold L.
template <Scalar T>
void Inverter<T>::solve_with_unit_lower() {
  const Index n = A_.rows();
  for (const Range current : pieces_from_last({0, n}, block_)) {
    const Range from_current{current.begin, n};
    const Range solved{current.end, n};
    const MatrixView<T> L1 = left_.values.cols({0, current.size()});
    move_band(queue_, Band::of(Triangle::kLower, Diagonal::kUnit), A_(from_current, current),
              L1.rows(from_current));
    operations<T>().subtract_product(queue_, A_.cols(solved), L1.rows(solved), A_.cols(current));
    solve_triangular(queue_, transposed(lower(L1.rows(current), Diagonal::kUnit)),
                     transposed(A_.cols(current)));
  }
}

template <Scalar T>
Index Inverter<T>::invert_from_lu(std::span<const magma_int_t> pivots) {
  RowPermuter<T> permuter(context_, A_.rows(), A_.cols(), 1, /*transposed_matrices=*/true);
  if (const Index info = invert_triangle(Triangle::kUpper, Diagonal::kStored); info != 0) return info;
  solve_with_unit_lower();
  permuter.permute(transposed(A_), transposed(A_), pivots, 0, /*inverse=*/true);
  return 0;
}

#define GABBRO_INSTANTIATE(T) template class Inverter<T>;
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
