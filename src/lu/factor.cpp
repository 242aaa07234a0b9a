#include "lu/factor.hpp"

#include "lu/steps.hpp"
#include "schedule/column_schedule.hpp"

namespace gabbro {

template <Scalar T>
FactorResult factor_lu(const Contexts& contexts, const CyclicMatrix<T>& A, std::span<magma_int_t> pivots,
                       const FactorOptions& options) {
  FactorOptions bounded = options;
  if (options.panels == PanelPlace::kCpu)
    bounded.widest_block = tuning<T>().lu_hybrid_blocks.at(std::min(A.rows, A.cols));
  return ColumnSchedule<T, LuSteps<T>>::run(contexts, A, pivots, bounded);
}

template <Scalar T>
PreparedFactorization prepare_lu(Context& context, MatrixView<T> A, std::span<magma_int_t> pivots) {
  return ColumnSchedule<T, LuSteps<T>>::prepared(context, A, pivots);
}

template <Scalar T>
std::unique_ptr<StagedFactorization<T>> make_staged_lu(const Contexts& contexts, Index rows, Index cols,
                                                       std::span<magma_int_t> pivots, Index widest_block) {
  return ColumnSchedule<T, LuSteps<T>>::staged(contexts, rows, cols, pivots, widest_block);
}

#define GABBRO_INSTANTIATE(T)                                                                         \
  template FactorResult factor_lu<T>(const Contexts&, const CyclicMatrix<T>&, std::span<magma_int_t>, \
                                     const FactorOptions&);                                           \
  template PreparedFactorization prepare_lu<T>(Context&, MatrixView<T>, std::span<magma_int_t>);      \
  template std::unique_ptr<StagedFactorization<T>> make_staged_lu<T>(const Contexts&, Index, Index,   \
                                                                     std::span<magma_int_t>, Index);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
