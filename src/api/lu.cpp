#include "api/host_memory.hpp"
#include "core/tuning.hpp"
#include "lu/factor.hpp"
#include "lu/solve.hpp"
#include "refine/linear_system.hpp"

namespace gabbro {
namespace {

/// The caller's pivot array; none for the routines that do not pivot.
using OptionalPivots = std::optional<magma_int_t*>;
constexpr OptionalPivots kNoPivots = std::nullopt;

std::span<magma_int_t> first(OptionalPivots pivots, Index count) {
  return pivots ? std::span(*pivots, static_cast<std::size_t>(count)) : std::span<magma_int_t>();
}

template <class T>
void check_getrf(MatrixView<T> A) {
  require_size(1, "m", A.rows());
  require_size(2, "n", A.cols());
  require_leading_dimension(4, "lda", A.ld(), A.rows());
}

template <class T>
void factor(SolverCall& call, MatrixView<T> dA, OptionalPivots pivots, const FactorOptions& options,
            const std::optional<WorkArguments>& work = {}) {
  if (!call.start(dA.rows(), dA.cols(), work)) return;
  call.report(factor_lu(call.context(), dA, first(pivots, std::min(dA.rows(), dA.cols())), options));
}

template <class T>
magma_int_t getrf(const char* routine, MatrixView<T> A, OptionalPivots pivots, magma_int_t* info,
                  std::optional<Index> ngpu = {}) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    check_getrf(A);
    HostProblem<T> problem{{.pivots = first(pivots, std::min(A.rows(), A.cols()))}, A, 3};
    if (ngpu) problem.devices = require_devices(*ngpu);
    run_in_host_memory(call, problem);
  });
}

template <class T>
magma_int_t getrf_gpu(const char* routine, MatrixView<T> dA, OptionalPivots pivots, PanelPlace panels,
                      magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    check_getrf(dA);
    factor(call, dA, pivots, {panels});
  });
}

template <class T>
magma_int_t getrf_expert(const char* routine, MatrixView<T> dA, OptionalPivots pivots, magma_mode_t mode,
                         Index nb, Index recnb, std::optional<WorkArguments> work, magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    check_getrf(dA);
    const PanelPlace panels = require_mode(7, mode);
    require_block_size(8, "nb", nb);
    require_block_size(9, "recnb", recnb);
    if (work && work->answer_query()) return;
    factor(call, dA, pivots, {panels, nb}, work);
  });
}

magma_int_t getrf_half(const char* routine, MatrixView<float> dA, OptionalPivots pivots, magma_int_t* info,
                       magma_mp_type_t tensor_cores = Magma_MP_ENABLE_TC_MATH,
                       magma_mp_type_t product = Magma_MP_HGEMM) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    check_getrf(dA);
    require(product >= Magma_MP_SGEMM && product <= Magma_MP_TC_GEMEX_I16_O16_C16, 8, "mp_algo_type",
            product);
    UpdateMath math = UpdateMath::kHalf;
    if (product == Magma_MP_TC_SGEMM || product == Magma_MP_TC_GEMEX_I32_O32_C32)
      math = UpdateMath::kSplitHalf;
    if (product == Magma_MP_SGEMM || product == Magma_MP_GEMEX_I32_O32_C32)
      math = tensor_cores == Magma_MP_ENABLE_TC_MATH ? UpdateMath::kSplitHalf : UpdateMath::kStrict;
    factor(call, dA, pivots, {.panels = PanelPlace::kDevice, .math = math});
  });
}

template <class T>
magma_int_t getrs(const char* routine, magma_trans_t trans, MatrixView<T> dA, OptionalPivots pivots,
                  MatrixView<T> dB, magma_int_t* info, magma_mode_t mode = MagmaNative,
                  std::optional<WorkArguments> work = {}) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    const Index n = dA.rows();
    const Transposition op = require_transposition(1, trans);
    require_size(2, "n", n);
    require_size(3, "nrhs", dB.cols());
    require_leading_dimension(5, "ldda", dA.ld(), n);
    require_leading_dimension(pivots ? 8 : 7, "lddb", dB.ld(), n);
    require_mode(10, mode);
    if (work && work->answer_query()) return;
    if (!call.start(n, dB.cols(), work)) return;
    require_pivots(6, first(pivots, n));
    LuSolver<T>(call.context(), first(pivots, n), dB).solve(op, dA);
  });
}

template <class T>
void check_gesv(MatrixView<T> A, OptionalPivots pivots, MatrixView<T> B) {
  require_size(1, "n", A.rows());
  require_size(2, "nrhs", B.cols());
  require_leading_dimension(4, "lda", A.ld(), A.rows());
  require_leading_dimension(pivots ? 7 : 6, "ldb", B.ld(), A.rows());
}

template <class T>
magma_int_t gesv(const char* routine, MatrixView<T> A, OptionalPivots pivots, MatrixView<T> B,
                 magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    check_gesv(A, pivots, B);
    run_in_host_memory<T>(call, {{.pivots = first(pivots, A.rows())}, A, 3, B});
  });
}

template <class T>
magma_int_t gesv_gpu(const char* routine, MatrixView<T> dA, OptionalPivots pivots, MatrixView<T> dB,
                     magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    check_gesv(dA, pivots, dB);
    if (call.start(dB.rows(), dB.cols()))
      call.report(solve_directly<T>(call.context(), {dA, dB}, dA, first(pivots, dA.rows()), dB));
  });
}

}  // namespace
}  // namespace gabbro

using namespace gabbro;
using I = magma_int_t;

// clang-format off
#define GABBRO_DEFINE_LU(p, T) \
  I magma_##p##getrf(I m, I n, T* A, I lda, I* ipiv, I* info) { \
    return getrf(__func__, view_of(A, m, n, lda), ipiv, info); } \
  I magma_##p##getrf_m(I ngpu, I m, I n, T* A, I lda, I* ipiv, I* info) { \
    return getrf(__func__, view_of(A, m, n, lda), ipiv, info, ngpu); } \
  I magma_##p##getrf_gpu(I m, I n, T* dA, I ldda, I* ipiv, I* info) { \
    return getrf_gpu(__func__, view_of(dA, m, n, ldda), ipiv, PanelPlace::kWhereHidden, info); } \
  I magma_##p##getrf_native(I m, I n, T* dA, I ldda, I* ipiv, I* info) { \
    return getrf_gpu(__func__, view_of(dA, m, n, ldda), ipiv, PanelPlace::kDevice, info); } \
  I magma_##p##getrf_nopiv(I m, I n, T* A, I lda, I* info) { \
    return getrf(__func__, view_of(A, m, n, lda), kNoPivots, info); } \
  I magma_##p##getrf_nopiv_gpu(I m, I n, T* dA, I ldda, I* info) { \
    return getrf_gpu(__func__, view_of(dA, m, n, ldda), kNoPivots, PanelPlace::kWhereHidden, info); } \
  I magma_##p##getrf_gpu_expert(I m, I n, T* dA, I ldda, I* ipiv, I* info, I nb, magma_mode_t mode) { \
    return getrf_expert(__func__, view_of(dA, m, n, ldda), ipiv, mode, nb, 1, {}, info); } \
  I magma_##p##getrf_expert_gpu_work(I m, I n, T* dA, I ldda, I* ipiv, I* info, magma_mode_t mode, I nb, I recnb, \
      void*, I* lwork_host, void*, I* lwork_device, magma_event_t[2], magma_queue_t queues[2]) { \
    return getrf_expert(__func__, view_of(dA, m, n, ldda), ipiv, mode, nb, recnb, \
                        WorkArguments{lwork_host, lwork_device, queues, 2}, info); } \
  I magma_##p##getrs_gpu(magma_trans_t trans, I n, I nrhs, T* dA, I ldda, I* ipiv, T* dB, I lddb, I* info) { \
    return getrs(__func__, trans, view_of(dA, n, n, ldda), ipiv, view_of(dB, n, nrhs, lddb), info); } \
  I magma_##p##getrs_nopiv_gpu(magma_trans_t trans, I n, I nrhs, T* dA, I ldda, T* dB, I lddb, I* info) { \
    return getrs(__func__, trans, view_of(dA, n, n, ldda), kNoPivots, view_of(dB, n, nrhs, lddb), info); } \
  I magma_##p##getrs_expert_gpu_work(magma_trans_t trans, I n, I nrhs, T* dA, I ldda, I* ipiv, T* dB, I lddb, I* info, \
      magma_mode_t mode, void*, I* lwork_host, void*, I* lwork_device, magma_queue_t queue) { \
    return getrs(__func__, trans, view_of(dA, n, n, ldda), ipiv, view_of(dB, n, nrhs, lddb), info, mode, \
                 WorkArguments{lwork_host, lwork_device, &queue, 1}); } \
  I magma_##p##gesv(I n, I nrhs, T* A, I lda, I* ipiv, T* B, I ldb, I* info) { \
    return gesv(__func__, view_of(A, n, n, lda), ipiv, view_of(B, n, nrhs, ldb), info); } \
  I magma_##p##gesv_gpu(I n, I nrhs, T* dA, I ldda, I* ipiv, T* dB, I lddb, I* info) { \
    return gesv_gpu(__func__, view_of(dA, n, n, ldda), ipiv, view_of(dB, n, nrhs, lddb), info); } \
  I magma_##p##gesv_nopiv_gpu(I n, I nrhs, T* dA, I ldda, T* dB, I lddb, I* info) { \
    return gesv_gpu(__func__, view_of(dA, n, n, ldda), kNoPivots, view_of(dB, n, nrhs, lddb), info); } \
  I magma_get_##p##getrf_native_nb(I m, I n) { \
    return static_cast<I>(tuning_table<ScalarFor<T>>().lu_blocks.at(std::min(m, n))); }
// clang-format on
GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_LU)

I magma_hgetrf_gpu(I m, I n, float* dA, I ldda, I* ipiv, I* info) {
  return getrf_half(__func__, view_of(dA, m, n, ldda), ipiv, info);
}

I magma_htgetrf_gpu(I m, I n, float* dA, I ldda, I* ipiv, I* info) {
  return getrf_half(__func__, view_of(dA, m, n, ldda), ipiv, info);
}

I magma_xhsgetrf_gpu(I m, I n, float* dA, I ldda, I* ipiv, I* info, magma_mp_type_t enable_tc,
                     magma_mp_type_t mp_algo_type) {
  return getrf_half(__func__, view_of(dA, m, n, ldda), ipiv, info, enable_tc, mp_algo_type);
}

I magma_xshgetrf_gpu(I m, I n, float* dA, I ldda, I* ipiv, I* info, magma_mp_type_t enable_tc,
                     magma_mp_type_t mp_algo_type) {
  return getrf_half(__func__, view_of(dA, m, n, ldda), ipiv, info, enable_tc, mp_algo_type);
}
