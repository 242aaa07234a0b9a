#include "qr/factor.hpp"

#include "qr/steps.hpp"
#include "schedule/column_schedule.hpp"

namespace gabbro {

template <Scalar T>
FactorResult factor_qr(const Contexts& contexts, const CyclicMatrix<T>& A, std::span<T> tau) {
  return ColumnSchedule<T, QrSteps<T>>::run(contexts, A, tau, {.panels = PanelPlace::kDevice});
}

template <Scalar T>
std::unique_ptr<StagedFactorization<T>> make_staged_qr(const Contexts& contexts, Index rows, Index cols,
                                                       std::span<T> tau, Index widest_block) {
  return ColumnSchedule<T, QrSteps<T>>::staged(contexts, rows, cols, tau, widest_block);
}

#define GABBRO_INSTANTIATE(T)                                                                       \
  template FactorResult factor_qr<T>(const Contexts&, const CyclicMatrix<T>&, std::span<T>);        \
  template std::unique_ptr<StagedFactorization<T>> make_staged_qr<T>(const Contexts&, Index, Index, \
                                                                     std::span<T>, Index);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
