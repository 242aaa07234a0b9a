#include "magmablas/update.hpp"

#include "core/settings.hpp"
#include "magma_config.h"
#include "magmablas/host/half_rounding.hpp"
#include "magmablas/operations.hpp"
#include "runtime/backend.hpp"
#include "runtime/host_queue.hpp"

#ifdef MAGMA_HAVE_CUDA
#include "magmablas/cuda/half_kernels.hpp"
#endif

namespace gabbro {
namespace {

/// False, having done nothing, unless the operands are packed.
template <Scalar T>
bool update_packed([[maybe_unused]] Queue& queue, const UpdateOperand<T>& A,
                   [[maybe_unused]] const UpdateOperand<T>& B, [[maybe_unused]] MatrixView<T> C,
                   [[maybe_unused]] bool lower_only) {
#ifdef MAGMA_HAVE_CUDA
  if constexpr (SingleScalar<T>) {
    if (!A.packed.empty() && !C.empty()) {
      cuda::subtract_half_product(cuda_queue(queue), A, B, C,
                                  lower_only ? cuda::Part::kLower : cuda::Part::kWhole);
    }
  }
#endif
  return !A.packed.empty();
}

}  // namespace

template <Scalar T>
UpdateMath choose_math([[maybe_unused]] Queue& queue, UpdateMath math, Index order,
                       Index Tuning::* split_above) {
  if (!SingleScalar<T>) return UpdateMath::kStrict;
  if (math != UpdateMath::kDefault) return math;
  if (strict_math() || order <= tuning<T>().*split_above) return UpdateMath::kStrict;
#ifdef MAGMA_HAVE_CUDA
  if (backend().kind() == BackendKind::kCuda && !cuda::splitting_pays(cuda_queue(queue)))
    return UpdateMath::kStrict;
#endif
  return UpdateMath::kSplitHalf;
}

template <Scalar T>
StagingBuffer<T>::StagingBuffer(Context& context, UpdateMath math, Index rows, Index depth)
    : math_(math), depth_(depth) {
#ifdef MAGMA_HAVE_CUDA
  if (math != UpdateMath::kStrict && backend().kind() == BackendKind::kCuda) {
    packed_ = context.matrix<HalfChunk>(Memory::kDevice, rows, cuda::packed_width<T>(math, depth));
    return;
  }
#endif
  copy_ = context.matrix<T>(Memory::kDevice, rows, depth);
}

template <Scalar T>
UpdateOperand<T> StagingBuffer<T>::stage(Queue& queue, ConstView<T> A, Index first) const {
  if (A.empty() || A.cols() > depth_) return {A};
  const Range rows{first, first + A.rows()};
#ifdef MAGMA_HAVE_CUDA
  if constexpr (SingleScalar<T>) {
    if (!packed_.empty()) {
      cuda::pack_halves<T>(cuda_queue(queue), math_, A, packed_.rows(rows));
      return {A, math_, packed_.rows(rows)};
    }
  }
#endif
  const ConstView<T> staged = operations<T>().stage(queue, A, copy_.rows(rows));
  if constexpr (SingleScalar<T>) {
    if (math_ != UpdateMath::kStrict) {
      host_queue(queue).enqueue(
          [math = math_, copy = copy_(rows, A.all_cols())] { cpu::round_to_halves(math, copy); });
    }
  }
  return {staged, math_};
}

template <Scalar T>
void update(Queue& queue, const UpdateOperand<T>& A, const UpdateOperand<T>& B, MatrixView<T> C) {
  if (update_packed(queue, A, B, C, false)) return;
  operations<T>().subtract_product(queue, A.values, transposed(B.values), C);
}

template <Scalar T>
void update_hermitian(Queue& queue, const UpdateOperand<T>& A, MatrixView<T> C) {
  if (update_packed(queue, A, conjugated(A.rows(C.all_cols())), C, true)) return;
  operations<T>().subtract_hermitian_product(queue, A.values, C);
}

#define GABBRO_INSTANTIATE(T)                                                                       \
  template UpdateMath choose_math<T>(Queue&, UpdateMath, Index, Index Tuning::*);                   \
  template class StagingBuffer<T>;                                                                  \
  template void update<T>(Queue&, const UpdateOperand<T>&, const UpdateOperand<T>&, MatrixView<T>); \
  template void update_hermitian<T>(Queue&, const UpdateOperand<T>&, MatrixView<T>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
