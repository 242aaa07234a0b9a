#include "lu/solve.hpp"

#include <numeric>

#include "core/tuning.hpp"
#include "magmablas/operations.hpp"
#include "runtime/timeline.hpp"
#include "triangular/solve.hpp"

namespace gabbro {

template <Scalar T>
LuSolver<T>::LuSolver(Context& context, std::span<const magma_int_t> pivots, MatrixView<T> B)
    : queue_(context.critical()), pivots_(pivots), B_(B) {
  if (pivots.empty()) return;
  source_rows_ = context.mirrored<int>(B.rows());
  permuted_ = context.matrix<T>(Memory::kDevice, B.rows(), std::min(B.cols(), tuning<T>().permute_columns));
}

template <Scalar T>
void LuSolver<T>::solve(Transposition op, ConstView<T> factors) {
  const auto solve_with = [&](TriangularView<T> factor) {
    const Span span(queue_, "triangular solve");
    solve_triangular(queue_, apply(op, factor), B_);
  };
  const TriangularView<T> L = lower(factors, Diagonal::kUnit);
  const TriangularView<T> U = upper(factors);
  if (op == Transposition::kNone) {
    permute(/*inverse=*/false);
    solve_with(L);
    solve_with(U);
  } else {
    solve_with(U);
    solve_with(L);
    permute(/*inverse=*/true);
  }
}

template <Scalar T>
void LuSolver<T>::permute(bool inverse) {
  if (pivots_.empty()) return;
  // The swaps depend on each other, so the CPU composes them and the device moves each row once.
  const std::span source(source_rows_.host.data(), pivots_.size());
  std::iota(source.begin(), source.end(), 0);
  for (std::size_t step = 0; step < pivots_.size(); ++step) {
    const std::size_t k = inverse ? pivots_.size() - 1 - step : step;
    std::swap(source[k], source[static_cast<std::size_t>(pivots_[k] - 1)]);
  }

  const Span span(queue_, "swaps");
  queue_.copy<int>(source_rows_.host, source_rows_.device);
  for (Range open = B_.all_cols(); !open.empty();) {
    const auto [columns, rest] = open.split_after(permuted_.cols());
    const MatrixView<T> permuted = permuted_.cols({0, columns.size()});
    operations<T>().gather_rows(queue_, B_.cols(columns), source_rows_.device.data(), permuted);
    queue_.copy<T>(permuted, B_.cols(columns));
    open = rest;
  }
}

#define GABBRO_INSTANTIATE(T) template class LuSolver<T>;
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
