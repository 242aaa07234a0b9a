#include "lu/row_permuter.hpp"

#include "core/tuning.hpp"
#include "lu/permutation.hpp"
#include "magmablas/operations.hpp"
#include "runtime/timeline.hpp"

namespace gabbro {

template <Scalar T>
RowPermuter<T>::RowPermuter(Context& context, Index rows, Index cols, Index uses)
    : queue_(context.critical()),
      composed_(context.matrix<int>(Memory::kPinned, rows, uses)),
      source_rows_(context.matrix<int>(Memory::kDevice, rows, 1)),
      permuted_(context.matrix<T>(Memory::kDevice, rows, std::min(cols, tuning<T>().permute_columns))) {}

template <Scalar T>
void RowPermuter<T>::permute(ConstView<T> A, MatrixView<T> target, std::span<const magma_int_t> pivots,
                             Index first, bool inverse) {
  const ConstView<T> moving = A.rows({first, A.rows()});
  target = target.rows({first, A.rows()});
  const MatrixView<int> composed = composed_(moving.all_rows(), {uses_, uses_ + 1});
  ++uses_;
  compose_swaps(pivots, first, inverse, {composed.data(), static_cast<std::size_t>(composed.rows())});

  const Span span(queue_, "swaps");
  queue_.copy<int>(composed, source_rows_.rows(moving.all_rows()));
  if (target.data() != moving.data()) {
    operations<T>().gather_rows(queue_, moving, source_rows_.data(), target);
    return;
  }
  for (Range open = moving.all_cols(); !open.empty();) {
    const auto [columns, rest] = open.split_after(permuted_.cols());
    const MatrixView<T> permuted = permuted_(moving.all_rows(), {0, columns.size()});
    operations<T>().gather_rows(queue_, moving.cols(columns), source_rows_.data(), permuted);
    queue_.copy<T>(permuted, target.cols(columns));
    open = rest;
  }
}

#define GABBRO_INSTANTIATE(T) template class RowPermuter<T>;
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
