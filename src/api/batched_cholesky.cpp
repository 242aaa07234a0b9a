#include "api/arguments.hpp"
#include "api/batched_call.hpp"
#include "magmablas/batched_operations.hpp"

namespace gabbro {
namespace {

Triangle check_system(BatchedCall& call, magma_uplo_t uplo, SizeArgument& n, SizeArgument& nrhs,
                      const SizeArgument& ldda, const SizeArgument& lddb) {
  const Triangle triangle = require_triangle(1, uplo);
  call.check_size(2, "n", n);
  call.check_size(3, "nrhs", nrhs);
  call.check_leading_dimension(5, "ldda", ldda, n);
  call.check_leading_dimension(7, "lddb", lddb, n);
  return triangle;
}

template <class C>
magma_int_t potrf(const BatchedCall::Entry& entry, magma_uplo_t uplo, SizeArgument n, MatrixArgument<C> A,
                  magma_int_t* info) {
  return BatchedCall::run(entry, [&](BatchedCall& call) {
    const Triangle triangle = require_triangle(1, uplo);
    call.check_size(2, "n", n);
    call.check_leading_dimension(4, "ldda", A.ld, n);
    if (!call.start(6, n, n)) return;
    batched_operations<ScalarFor<C>>().factor_cholesky(call.queue(), triangle,
                                                       call.output("strideA", A, n, n), info);
    call.wait_as_magma(false);
  });
}

template <class C>
magma_int_t potrs(const BatchedCall::Entry& entry, magma_uplo_t uplo, SizeArgument n, SizeArgument nrhs,
                  MatrixArgument<const C> A, MatrixArgument<C> B) {
  return BatchedCall::run(entry, [&](BatchedCall& call) {
    const Triangle triangle = check_system(call, uplo, n, nrhs, A.ld, B.ld);
    if (!call.start(8, n, nrhs)) return;
    batched_operations<ScalarFor<C>>().solve_cholesky(call.queue(), triangle, call.input(A, n, n),
                                                      call.output("strideB", B, n, nrhs));
    call.wait_as_magma(true);
  });
}

template <class C>
magma_int_t posv(const BatchedCall::Entry& entry, magma_uplo_t uplo, SizeArgument n, SizeArgument nrhs,
                 MatrixArgument<C> A, MatrixArgument<C> B, magma_int_t* info) {
  return BatchedCall::run(entry, [&](BatchedCall& call) {
    const Triangle triangle = check_system(call, uplo, n, nrhs, A.ld, B.ld);
    if (!call.start(9, n, nrhs)) return;
    batched_operations<ScalarFor<C>>().factor_and_solve_cholesky(
        call.queue(), triangle, call.output("strideA", A, n, n), call.output("strideB", B, n, nrhs), info);
    call.wait_as_magma(true);
  });
}

}  // namespace
}  // namespace gabbro

using namespace gabbro;
using I = magma_int_t;

// clang-format off
#define GABBRO_DEFINE_POTRF(p, T) \
  I magma_##p##potrf_batched(magma_uplo_t uplo, I n, T** dA_array, I ldda, I* info_array, I batchCount, magma_queue_t queue) { \
    return potrf<T>(GABBRO_ENTRY(kBatched), uplo, n, {dA_array, ldda}, info_array); } \
  I magma_##p##potrf_batched_strided(magma_uplo_t uplo, I n, T* dA, I ldda, int64_t strideA, I* info_array, \
      I batchCount, magma_queue_t queue) { \
    return potrf<T>(GABBRO_ENTRY(kStrided), uplo, n, {dA, ldda, strideA}, info_array); } \
  I magma_##p##potrf_vbatched(magma_uplo_t uplo, I* n, T** dA_array, I* ldda, I* info_array, I batchCount, \
      magma_queue_t queue) { \
    return potrf<T>(GABBRO_ENTRY(kVbatched), uplo, n, {dA_array, ldda}, info_array); } \
  I magma_##p##potrf_vbatched_max_nocheck(magma_uplo_t uplo, I* n, T** dA_array, I* ldda, I* info_array, \
      I batchCount, I max_n, magma_queue_t queue) { \
    return potrf<T>(GABBRO_ENTRY(kVbatchedMaxNocheck), uplo, {n, max_n}, {dA_array, ldda}, info_array); }

#define GABBRO_DEFINE_POTRS(p, T) \
  I magma_##p##potrs_batched(magma_uplo_t uplo, I n, I nrhs, T** dA_array, I ldda, T** dB_array, I lddb, \
      I batchCount, magma_queue_t queue) { \
    return potrs<T>(GABBRO_ENTRY(kBatched), uplo, n, nrhs, {dA_array, ldda}, {dB_array, lddb}); } \
  I magma_##p##potrs_batched_strided(magma_uplo_t uplo, I n, I nrhs, const T* dA, I ldda, int64_t strideA, T* dB, \
      I lddb, int64_t strideB, I batchCount, magma_queue_t queue) { \
    return potrs<T>(GABBRO_ENTRY(kStrided), uplo, n, nrhs, {dA, ldda, strideA}, {dB, lddb, strideB}); } \
  I magma_##p##potrs_vbatched(magma_uplo_t uplo, I* n, I* nrhs, T** dA_array, I* ldda, T** dB_array, I* lddb, \
      I batchCount, magma_queue_t queue) { \
    return potrs<T>(GABBRO_ENTRY(kVbatched), uplo, n, nrhs, {dA_array, ldda}, {dB_array, lddb}); } \
  I magma_##p##potrs_vbatched_max_nocheck(magma_uplo_t uplo, I* n, I* nrhs, T** dA_array, I* ldda, T** dB_array, \
      I* lddb, I batchCount, I max_n, I max_nrhs, magma_queue_t queue) { \
    return potrs<T>(GABBRO_ENTRY(kVbatchedMaxNocheck), uplo, {n, max_n}, {nrhs, max_nrhs}, {dA_array, ldda}, \
        {dB_array, lddb}); }

#define GABBRO_DEFINE_POSV(p, T) \
  I magma_##p##posv_batched(magma_uplo_t uplo, I n, I nrhs, T** dA_array, I ldda, T** dB_array, I lddb, \
      I* info_array, I batchCount, magma_queue_t queue) { \
    return posv<T>(GABBRO_ENTRY(kBatched), uplo, n, nrhs, {dA_array, ldda}, {dB_array, lddb}, info_array); } \
  I magma_##p##posv_batched_strided(magma_uplo_t uplo, I n, I nrhs, T* dA, I ldda, int64_t strideA, T* dB, I lddb, \
      int64_t strideB, I* info_array, I batchCount, magma_queue_t queue) { \
    return posv<T>(GABBRO_ENTRY(kStrided), uplo, n, nrhs, {dA, ldda, strideA}, {dB, lddb, strideB}, info_array); } \
  I magma_##p##posv_vbatched(magma_uplo_t uplo, I* n, I* nrhs, T** dA_array, I* ldda, T** dB_array, I* lddb, \
      I* info_array, I batchCount, magma_queue_t queue) { \
    return posv<T>(GABBRO_ENTRY(kVbatched), uplo, n, nrhs, {dA_array, ldda}, {dB_array, lddb}, info_array); } \
  I magma_##p##posv_vbatched_max_nocheck(magma_uplo_t uplo, I* n, I* nrhs, T** dA_array, I* ldda, T** dB_array, \
      I* lddb, I* info_array, I batchCount, I max_n, I max_nrhs, magma_queue_t queue) { \
    return posv<T>(GABBRO_ENTRY(kVbatchedMaxNocheck), uplo, {n, max_n}, {nrhs, max_nrhs}, {dA_array, ldda}, \
        {dB_array, lddb}, info_array); }
// clang-format on
GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_POTRF)
GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_POTRS)
GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_POSV)
