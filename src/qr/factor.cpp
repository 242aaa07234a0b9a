#include "qr/factor.hpp"

#include "core/progress_callback.hpp"
#include "qr/single_launch.hpp"
#include "qr/steps.hpp"
#include "schedule/column_schedule.hpp"

namespace gabbro {

template <Scalar T>
PreparedFactorization prepare_qr(Context& context, MatrixView<T> A, std::span<T> tau) {
  if (!fits_one_launch(A)) return ColumnSchedule<T, QrSteps<T>>::prepared(context, A, tau);
  const MatrixView<T> scalars = context.matrix<T>(Memory::kPinned, std::ssize(tau), 1);
  auto* const info = context.array<magma_int_t>(Memory::kDevice, 1);
  return [=, &context] {
    const DeviceScope scope(context.device());
    {
      const Span span(context.critical(), "panel");
      run_in_one_launch(context.critical(), QrTask::kFactor, A, scalars, info);
    }
    context.critical().sync();
    std::copy_n(scalars.data(), tau.size(), tau.begin());
    return FactorResult{.device_panels = 1};
  };
}

template <Scalar T>
FactorResult factor_qr(const Contexts& contexts, const CyclicMatrix<T>& A, std::span<T> tau) {
  if (A.parts.size() > 1 || !fits_one_launch(A.parts[0]))
    return ColumnSchedule<T, QrSteps<T>>::run(contexts, A, tau, {.panels = PanelPlace::kDevice});
  const FactorResult result = prepare_qr(*contexts[0], A.parts[0], tau)();
  ProgressReport(1, 1)(0, 1, 1);
  return result;
}

template <Scalar T>
std::unique_ptr<StagedFactorization<T>> make_staged_qr(const Contexts& contexts, Index rows, Index cols,
                                                       std::span<T> tau, Index widest_block) {
  return ColumnSchedule<T, QrSteps<T>>::staged(contexts, rows, cols, tau, widest_block);
}

#define GABBRO_INSTANTIATE(T)                                                                       \
  template FactorResult factor_qr<T>(const Contexts&, const CyclicMatrix<T>&, std::span<T>);        \
  template PreparedFactorization prepare_qr<T>(Context&, MatrixView<T>, std::span<T>);              \
  template std::unique_ptr<StagedFactorization<T>> make_staged_qr<T>(const Contexts&, Index, Index, \
                                                                     std::span<T>, Index);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
