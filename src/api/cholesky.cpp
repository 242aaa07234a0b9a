#include "api/host_memory.hpp"
#include "cholesky/factor.hpp"
#include "cholesky/solve.hpp"

namespace gabbro {
namespace {

template <class T>
Triangle check_potrf(magma_uplo_t uplo, MatrixView<T> A) {
  const Triangle triangle = require_triangle(1, uplo);
  require_size(2, "n", A.rows());
  require_leading_dimension(4, "lda", A.ld(), A.rows());
  return triangle;
}

template <class T>
Triangle check_potrs(magma_uplo_t uplo, MatrixView<T> A, MatrixView<T> B) {
  const Triangle triangle = require_triangle(1, uplo);
  require_size(2, "n", A.rows());
  require_size(3, "nrhs", B.cols());
  require_leading_dimension(5, "lda", A.ld(), A.rows());
  require_leading_dimension(7, "ldb", B.ld(), A.rows());
  return triangle;
}

template <class T>
void factor(SolverCall& call, Triangle triangle, MatrixView<T> dA, const FactorOptions& options,
            const std::optional<WorkArguments>& work = {}) {
  if (call.start(dA.rows(), dA.cols(), work))
    call.report(factor_cholesky(call.context(), triangle, dA, options));
}

template <class T>
magma_int_t potrf(const char* routine, magma_uplo_t uplo, MatrixView<T> A, magma_int_t* info,
                  std::optional<Index> ngpu = {}) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    HostProblem<T> problem{{check_potrf(uplo, A)}, A, 3};
    if (ngpu) problem.devices = require_devices(*ngpu);
    run_in_host_memory(call, problem);
  });
}

template <class T>
magma_int_t potrf_gpu(const char* routine, magma_uplo_t uplo, MatrixView<T> dA, PanelPlace panels,
                      magma_int_t* info) {
  return SolverCall::run(routine, info,
                         [&](SolverCall& call) { factor(call, check_potrf(uplo, dA), dA, {panels}); });
}

template <class T>
magma_int_t potrf_expert(const char* routine, magma_uplo_t uplo, MatrixView<T> dA, Index nb,
                         magma_mode_t mode, magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    const Triangle triangle = check_potrf(uplo, dA);
    require_block_size(6, "nb", nb);
    factor(call, triangle, dA, {require_mode(7, mode), nb});
  });
}

template <class T>
magma_int_t potrf_work(const char* routine, magma_uplo_t uplo, MatrixView<T> dA, magma_mode_t mode, Index nb,
                       Index recnb, const WorkArguments& work, magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    const Triangle triangle = check_potrf(uplo, dA);
    const PanelPlace panels = require_mode(6, mode);
    require_block_size(7, "nb", nb);
    require_block_size(8, "recnb", recnb);
    if (!work.answer_query()) factor(call, triangle, dA, {panels, nb}, work);
  });
}

magma_int_t potrf_half(const char* routine, magma_uplo_t uplo, MatrixView<float> dA, magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    require(uplo == MagmaLower, 1, "uplo", uplo);
    factor(call, check_potrf(uplo, dA), dA, {.panels = PanelPlace::kDevice, .math = UpdateMath::kHalf});
  });
}

template <class T>
magma_int_t potrs(const char* routine, magma_uplo_t uplo, MatrixView<T> dA, MatrixView<T> dB,
                  magma_int_t* info, std::optional<WorkArguments> work = {}) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    const Triangle triangle = check_potrs(uplo, dA, dB);
    if (work && work->answer_query()) return;
    if (!call.start(dB.rows(), dB.cols(), work)) return;
    solve_cholesky<T>(call.context().critical(), triangle, dA, dB);
  });
}

template <class T>
magma_int_t posv(const char* routine, magma_uplo_t uplo, MatrixView<T> A, MatrixView<T> B,
                 magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    run_in_host_memory<T>(call, {{check_potrs(uplo, A, B)}, A, 4, B});
  });
}

template <class T>
magma_int_t posv_gpu(const char* routine, magma_uplo_t uplo, MatrixView<T> dA, MatrixView<T> dB,
                     magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    const Triangle triangle = check_potrs(uplo, dA, dB);
    if (call.start(dB.rows(), dB.cols()) && call.report(factor_cholesky(call.context(), triangle, dA, {})))
      solve_cholesky<T>(call.context().critical(), triangle, dA, dB);
  });
}

}  // namespace
}  // namespace gabbro

using namespace gabbro;
using I = magma_int_t;

// clang-format off
#define GABBRO_DEFINE_CHOLESKY(p, T) \
  I magma_##p##potrf(magma_uplo_t uplo, I n, T* A, I lda, I* info) { \
    return potrf(__func__, uplo, view_of(A, n, n, lda), info); } \
  I magma_##p##potrf_m(I ngpu, magma_uplo_t uplo, I n, T* A, I lda, I* info) { \
    return potrf(__func__, uplo, view_of(A, n, n, lda), info, ngpu); } \
  I magma_##p##potrf_gpu(magma_uplo_t uplo, I n, T* dA, I ldda, I* info) { \
    return potrf_gpu(__func__, uplo, view_of(dA, n, n, ldda), PanelPlace::kWhereHidden, info); } \
  I magma_##p##potrf_native(magma_uplo_t uplo, I n, T* dA, I ldda, I* info) { \
    return potrf_gpu(__func__, uplo, view_of(dA, n, n, ldda), PanelPlace::kDevice, info); } \
  I magma_##p##potrf_expert_gpu(magma_uplo_t uplo, I n, T* dA, I ldda, I* info, I nb, magma_mode_t mode) { \
    return potrf_expert(__func__, uplo, view_of(dA, n, n, ldda), nb, mode, info); } \
  I magma_##p##potrf_expert_gpu_work(magma_uplo_t uplo, I n, T* dA, I ldda, I* info, magma_mode_t mode, I nb, I recnb, \
      void*, I* lwork_host, void*, I* lwork_device, magma_event_t[2], magma_queue_t queues[2]) { \
    return potrf_work(__func__, uplo, view_of(dA, n, n, ldda), mode, nb, recnb, \
                      {lwork_host, lwork_device, queues, 2}, info); } \
  I magma_##p##potrs_gpu(magma_uplo_t uplo, I n, I nrhs, T* dA, I ldda, T* dB, I lddb, I* info) { \
    return potrs(__func__, uplo, view_of(dA, n, n, ldda), view_of(dB, n, nrhs, lddb), info); } \
  I magma_##p##potrs_expert_gpu_work(magma_uplo_t uplo, I n, I nrhs, T* dA, I ldda, T* dB, I lddb, I* info, \
      void*, I* lwork_host, void*, I* lwork_device, magma_queue_t queue) { \
    return potrs(__func__, uplo, view_of(dA, n, n, ldda), view_of(dB, n, nrhs, lddb), info, \
                 WorkArguments{lwork_host, lwork_device, &queue, 1}); } \
  I magma_##p##posv(magma_uplo_t uplo, I n, I nrhs, T* A, I lda, T* B, I ldb, I* info) { \
    return posv(__func__, uplo, view_of(A, n, n, lda), view_of(B, n, nrhs, ldb), info); } \
  I magma_##p##posv_gpu(magma_uplo_t uplo, I n, I nrhs, T* dA, I ldda, T* dB, I lddb, I* info) { \
    return posv_gpu(__func__, uplo, view_of(dA, n, n, ldda), view_of(dB, n, nrhs, lddb), info); }
// clang-format on
GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_CHOLESKY)

I magma_shpotrf_gpu(magma_uplo_t uplo, I n, float* dA, I ldda, I* info) {
  return potrf_half(__func__, uplo, view_of(dA, n, n, ldda), info);
}

I magma_shpotrf_native(magma_uplo_t uplo, I n, float* dA, I ldda, I* info) {
  return potrf_half(__func__, uplo, view_of(dA, n, n, ldda), info);
}
