#include "lu/row_permuter.hpp"

#include "core/cyclic.hpp"
#include "core/tuning.hpp"
#include "lu/permutation.hpp"
#include "magmablas/operations.hpp"
#include "runtime/timeline.hpp"

namespace gabbro {

template <Scalar T>
RowPermuter<T>::RowPermuter(Context& context, Index rows, Index cols, Index uses, bool transposed_matrices)
    : queue_(context.critical()),
      composed_(context.matrix<int>(Memory::kPinned, rows, uses)),
      source_rows_(context.matrix<int>(Memory::kDevice, rows, 1)) {
  cols = std::min(cols, tuning<T>().permute_columns);
  permuted_ = context.matrix<T>(Memory::kDevice, rows, cols, transposed_matrices);
}

template <Scalar T>
void RowPermuter<T>::permute(ConstView<T> A, MatrixView<T> target, std::span<const magma_int_t> pivots,
                             Index first, bool inverse) {
  const ConstView<T> moving = A.rows({first, A.rows()});
  target = target.rows({first, A.rows()});
  if (moving.empty()) return;
  if (uses_ == composed_.cols()) {
    queue_.sync();
    uses_ = 0;
  }
  const MatrixView<int> composed = composed_(moving.all_rows(), {uses_, uses_ + 1});
  ++uses_;
  compose_swaps<int>(pivots, first, inverse, {composed.data(), static_cast<std::size_t>(composed.rows())});

  const Span span(queue_, "swaps");
  operations<T>().copy_indices(queue_, composed, source_rows_.rows(moving.all_rows()));
  if (target.data() != moving.data()) {
    operations<T>().gather_rows(queue_, moving, source_rows_.data(), target);
    return;
  }
  for (const Range columns : pieces(moving.all_cols(), permuted_.cols())) {
    const MatrixView<T> permuted = permuted_(moving.all_rows(), {0, columns.size()});
    operations<T>().gather_rows(queue_, moving.cols(columns), source_rows_.data(), permuted);
    operations<T>().copy(queue_, stored(permuted), stored(target.cols(columns)), nullptr);
  }
}

#define GABBRO_INSTANTIATE(T) template class RowPermuter<T>;
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
