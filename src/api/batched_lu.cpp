#include "api/arguments.hpp"
#include "api/batched_call.hpp"
#include "magmablas/batched_operations.hpp"

namespace gabbro {
namespace {

/// MAGMA's factorisation waits for the queue unless it is a single kernel.
bool magma_factorization_waits(const Extent& m, const Extent& n, const Pivots& pivots) {
  return !pivots.exist() || m.largest != n.largest || n.largest > 32;
}

/// No form needs workspace. False if the call is not a query.
bool answer_query(magma_int_t* bytes) {
  if (*bytes >= 0) return false;
  *bytes = 0;
  return true;
}

template <class C>
magma_int_t getrf(const BatchedCall::Entry& entry, SizeArgument m, SizeArgument n, MatrixArgument<C> A,
                  PivotArgument pivots, magma_int_t* info) {
  return BatchedCall::run(entry, [&](BatchedCall& call) {
    call.check_size(1, "m", m);
    call.check_size(2, "n", n);
    call.check_leading_dimension(4, "ldda", A.ld, m);
    if (!call.start(pivots.exist() ? 7 : 6, m, n)) return;
    batched_operations<ScalarFor<C>>().factor_lu(call.queue(), call.output("strideA", A, m, n),
                                                 call.output(pivots, std::min(m.largest, n.largest)), info);
    call.wait_as_magma(magma_factorization_waits(m, n, pivots));
  });
}

template <class C>
magma_int_t getrs(const BatchedCall::Entry& entry, magma_trans_t trans, SizeArgument n, SizeArgument nrhs,
                  MatrixArgument<const C> A, PivotArgument pivots, MatrixArgument<C> B) {
  return BatchedCall::run(entry, [&](BatchedCall& call) {
    const Transposition transposition = require_transposition(1, trans);
    call.check_size(2, "n", n);
    call.check_size(3, "nrhs", nrhs);
    call.check_leading_dimension(5, "ldda", A.ld, n);
    call.check_leading_dimension(8, "lddb", B.ld, n);
    if (!call.start(9, n, nrhs)) return;
    batched_operations<ScalarFor<C>>().solve_lu(call.queue(), transposition, call.input(A, n, n), pivots,
                                                call.output("strideB", B, n, nrhs));
    call.wait_as_magma(false);
  });
}

template <class C>
magma_int_t gesv(const BatchedCall::Entry& entry, SizeArgument n, SizeArgument nrhs, MatrixArgument<C> A,
                 PivotArgument pivots, MatrixArgument<C> B, magma_int_t* info) {
  return BatchedCall::run(entry, [&](BatchedCall& call) {
    call.check_size(1, "n", n);
    call.check_size(2, "nrhs", nrhs);
    call.check_leading_dimension(4, "ldda", A.ld, n);
    call.check_leading_dimension(6, "lddb", B.ld, n);
    if (!call.start(pivots.exist() ? 9 : 8, n, nrhs)) return;
    batched_operations<ScalarFor<C>>().factor_and_solve_lu(call.queue(), call.output("strideA", A, n, n),
                                                           call.output(pivots, n.largest),
                                                           call.output("strideB", B, n, nrhs), info);
    call.wait_as_magma(magma_factorization_waits(n, n, pivots));
  });
}

template <class C>
magma_int_t getri(const BatchedCall::Entry& entry, SizeArgument n, MatrixArgument<const C> A,
                  PivotArgument pivots, MatrixArgument<C> inverse, magma_int_t* info) {
  return BatchedCall::run(entry, [&](BatchedCall& call) {
    call.check_size(1, "n", n);
    call.check_leading_dimension(3, "ldda", A.ld, n);
    call.check_leading_dimension(6, "lddia", inverse.ld, n);
    if (!call.start(8, n, n)) return;
    batched_operations<ScalarFor<C>>().invert_lu(call.queue(), call.input(A, n, n), pivots,
                                                 call.output("stride_invA", inverse, n, n), info);
    call.wait_as_magma(true);
  });
}

}  // namespace
}  // namespace gabbro

using namespace gabbro;
using I = magma_int_t;

// clang-format off
#define GABBRO_DEFINE_GETRF(p, T) \
  I magma_##p##getrf_batched(I m, I n, T** dA_array, I ldda, I** ipiv_array, I* info_array, I batchCount, magma_queue_t queue) { \
    return getrf<T>(GABBRO_ENTRY(kBatched), m, n, {dA_array, ldda}, ipiv_array, info_array); } \
  I magma_##p##getrf_nopiv_batched(I m, I n, T** dA_array, I ldda, I* info_array, I batchCount, magma_queue_t queue) { \
    return getrf<T>(GABBRO_ENTRY(kBatched), m, n, {dA_array, ldda}, {}, info_array); } \
  I magma_##p##getrf_batched_strided(I m, I n, T* dA, I ldda, int64_t strideA, I* dipiv, int64_t stride_ipiv, \
      I* info_array, I batchCount, magma_queue_t queue) { \
    return getrf<T>(GABBRO_ENTRY(kStrided), m, n, {dA, ldda, strideA}, {dipiv, stride_ipiv}, info_array); } \
  I magma_##p##getrf_nopiv_batched_strided(I m, I n, T* dA, I ldda, int64_t strideA, I* info_array, I batchCount, \
      magma_queue_t queue) { \
    return getrf<T>(GABBRO_ENTRY(kStrided), m, n, {dA, ldda, strideA}, {}, info_array); } \
  I magma_##p##getrf_vbatched(I* m, I* n, T** dA_array, I* ldda, I** ipiv_array, I* info_array, I batchCount, \
      magma_queue_t queue) { \
    return getrf<T>(GABBRO_ENTRY(kVbatched), m, n, {dA_array, ldda}, ipiv_array, info_array); } \
  I magma_##p##getrf_nopiv_vbatched(I* m, I* n, T** dA_array, I* ldda, I* info_array, I batchCount, magma_queue_t queue) { \
    return getrf<T>(GABBRO_ENTRY(kVbatched), m, n, {dA_array, ldda}, {}, info_array); } \
  I magma_##p##getrf_vbatched_max_nocheck_work(I* m, I* n, I max_m, I max_n, I /*max_minmn*/, I /*max_mxn*/, \
      T** dA_array, I* ldda, I** ipiv_array, I* info_array, void* /*device_work*/, I* lwork, I batchCount, \
      magma_queue_t queue) { \
    if (answer_query(lwork)) return MAGMA_SUCCESS; \
    return getrf<T>(GABBRO_ENTRY(kVbatchedMaxNocheck), {m, max_m}, {n, max_n}, {dA_array, ldda}, ipiv_array, \
        info_array); }

#define GABBRO_DEFINE_GETRS(p, T) \
  I magma_##p##getrs_batched(magma_trans_t trans, I n, I nrhs, T** dA_array, I ldda, I** ipiv_array, T** dB_array, \
      I lddb, I batchCount, magma_queue_t queue) { \
    return getrs<T>(GABBRO_ENTRY(kBatched), trans, n, nrhs, {dA_array, ldda}, ipiv_array, {dB_array, lddb}); } \
  I magma_##p##getrs_nopiv_batched(magma_trans_t trans, I n, I nrhs, T** dA_array, I ldda, T** dB_array, I lddb, \
      I* /*info_array*/, I batchCount, magma_queue_t queue) { \
    return getrs<T>(GABBRO_ENTRY(kBatched), trans, n, nrhs, {dA_array, ldda}, {}, {dB_array, lddb}); } \
  I magma_##p##getrs_batched_strided(magma_trans_t trans, I n, I nrhs, const T* dA, I ldda, int64_t strideA, \
      const I* dipiv, int64_t stride_ipiv, T* dB, I lddb, int64_t strideB, I batchCount, magma_queue_t queue) { \
    return getrs<T>(GABBRO_ENTRY(kStrided), trans, n, nrhs, {dA, ldda, strideA}, {dipiv, stride_ipiv}, \
        {dB, lddb, strideB}); } \
  I magma_##p##getrs_nopiv_batched_strided(magma_trans_t trans, I n, I nrhs, const T* dA, I ldda, int64_t strideA, \
      T* dB, I lddb, int64_t strideB, I batchCount, magma_queue_t queue) { \
    return getrs<T>(GABBRO_ENTRY(kStrided), trans, n, nrhs, {dA, ldda, strideA}, {}, {dB, lddb, strideB}); } \
  I magma_##p##getrs_vbatched(magma_trans_t trans, I* n, I* nrhs, T** dA_array, I* ldda, I** ipiv_array, \
      T** dB_array, I* lddb, I batchCount, magma_queue_t queue) { \
    return getrs<T>(GABBRO_ENTRY(kVbatched), trans, n, nrhs, {dA_array, ldda}, ipiv_array, {dB_array, lddb}); } \
  I magma_##p##getrs_vbatched_max_nocheck(magma_trans_t trans, I* n, I* nrhs, T** dA_array, I* ldda, I** ipiv_array, \
      T** dB_array, I* lddb, I batchCount, I max_n, I max_nrhs, magma_queue_t queue) { \
    return getrs<T>(GABBRO_ENTRY(kVbatchedMaxNocheck), trans, {n, max_n}, {nrhs, max_nrhs}, {dA_array, ldda}, \
        ipiv_array, {dB_array, lddb}); }

#define GABBRO_DEFINE_GESV(p, T) \
  I magma_##p##gesv_batched(I n, I nrhs, T** dA_array, I ldda, I** ipiv_array, T** dB_array, I lddb, I* info_array, \
      I batchCount, magma_queue_t queue) { \
    return gesv<T>(GABBRO_ENTRY(kBatched), n, nrhs, {dA_array, ldda}, ipiv_array, {dB_array, lddb}, info_array); } \
  I magma_##p##gesv_nopiv_batched(I n, I nrhs, T** dA_array, I ldda, T** dB_array, I lddb, I* info_array, \
      I batchCount, magma_queue_t queue) { \
    return gesv<T>(GABBRO_ENTRY(kBatched), n, nrhs, {dA_array, ldda}, {}, {dB_array, lddb}, info_array); } \
  I magma_##p##gesv_batched_strided(I n, I nrhs, T* dA, I ldda, int64_t strideA, I* dipiv, int64_t stride_ipiv, \
      T* dB, I lddb, int64_t strideB, I* info_array, I batchCount, magma_queue_t queue) { \
    return gesv<T>(GABBRO_ENTRY(kStrided), n, nrhs, {dA, ldda, strideA}, {dipiv, stride_ipiv}, {dB, lddb, strideB}, \
        info_array); } \
  I magma_##p##gesv_nopiv_batched_strided(I n, I nrhs, T* dA, I ldda, int64_t strideA, T* dB, I lddb, \
      int64_t strideB, I* info_array, I batchCount, magma_queue_t queue) { \
    return gesv<T>(GABBRO_ENTRY(kStrided), n, nrhs, {dA, ldda, strideA}, {}, {dB, lddb, strideB}, info_array); } \
  I magma_##p##gesv_vbatched(I* n, I* nrhs, T** dA_array, I* ldda, I** ipiv_array, T** dB_array, I* lddb, \
      I* info_array, I batchCount, magma_queue_t queue) { \
    return gesv<T>(GABBRO_ENTRY(kVbatched), n, nrhs, {dA_array, ldda}, ipiv_array, {dB_array, lddb}, info_array); } \
  I magma_##p##gesv_vbatched_max_nocheck(I* n, I* nrhs, T** dA_array, I* ldda, I** ipiv_array, T** dB_array, \
      I* lddb, I* info_array, I batchCount, I max_n, I max_nrhs, magma_queue_t queue) { \
    return gesv<T>(GABBRO_ENTRY(kVbatchedMaxNocheck), {n, max_n}, {nrhs, max_nrhs}, {dA_array, ldda}, ipiv_array, \
        {dB_array, lddb}, info_array); }

#define GABBRO_DEFINE_GETRI(p, T) \
  I magma_##p##getri_outofplace_batched(I n, T** dA_array, I ldda, I** ipiv_array, T** dinvA_array, I lddia, \
      I* info_array, I batchCount, magma_queue_t queue) { \
    return getri<T>(GABBRO_ENTRY(kBatched), n, {dA_array, ldda}, ipiv_array, {dinvA_array, lddia}, info_array); } \
  I magma_##p##getri_outofplace_batched_strided(I n, const T* dA, I ldda, int64_t strideA, const I* dipiv, \
      int64_t stride_ipiv, T* dinvA, I lddia, int64_t stride_invA, I* info_array, I batchCount, magma_queue_t queue) { \
    return getri<T>(GABBRO_ENTRY(kStrided), n, {dA, ldda, strideA}, {dipiv, stride_ipiv}, \
        {dinvA, lddia, stride_invA}, info_array); }
// clang-format on
GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_GETRF)
GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_GETRS)
GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_GESV)
GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_GETRI)
