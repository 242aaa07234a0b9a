#include "magmablas/batched_qr.hpp"

#include "api/arguments.hpp"
#include "api/batched_call.hpp"
#include "magmablas/batched_tridiagonal.hpp"

namespace gabbro {
namespace {

void require_supported(const Extent& m, const Extent& n) {
  require_at_most("m", m.largest, kLargestBatchedQr);
  require_at_most("n", n.largest, kLargestBatchedQr);
}

template <class C>
magma_int_t geqrf(const BatchedCall::Entry& entry, SizeArgument m, SizeArgument n, MatrixArgument<C> A,
                  Addresses<C> tau, magma_int_t* info) {
  return BatchedCall::run(entry, [&](BatchedCall& call) {
    call.check_size(1, "m", m);
    call.check_size(2, "n", n);
    call.check_leading_dimension(4, "ldda", A.ld, m);
    if (!call.start(7, m, n)) return;
    require_supported(m, n);
    const int steps = std::min(m.largest, n.largest);
    run_qr_batch<ScalarFor<C>>(call.queue(), {QrTask::kFactor,
                                              call.output("strideA", A, m, n),
                                              call.output("stride_tau", tau, steps),
                                              steps,
                                              {},
                                              info});
    call.wait_as_magma(true);
  });
}

template <class C>
magma_int_t ungqr(const BatchedCall::Entry& entry, SizeArgument m, SizeArgument n, magma_int_t k,
                  MatrixArgument<C> A, Addresses<C> tau) {
  return BatchedCall::run(entry, [&](BatchedCall& call) {
    call.check_size(1, "m", m);
    require(n.given >= 0 && n.given <= m.given, 2, "n", n.given);
    require(k >= 0 && k <= n.largest, 3, "k", k);
    call.check_leading_dimension(5, "ldda", A.ld, m);
    if (!call.start(7, m, n)) return;
    require_supported(m, n);
    run_qr_batch<ScalarFor<C>>(call.queue(), {QrTask::kFormQ, call.output("strideA", A, m, n),
                                              tau.template as<ScalarFor<C>>(), narrow(k)});
  });
}

template <class C>
magma_int_t gels(const BatchedCall::Entry& entry, magma_trans_t trans, SizeArgument m, SizeArgument n,
                 SizeArgument nrhs, MatrixArgument<C> A, MatrixArgument<C> B, magma_int_t* info) {
  return BatchedCall::run(entry, [&](BatchedCall& call) {
    const bool adjoined = require_adjoint<ScalarFor<C>>(1, trans);
    const Extent longer{std::max(m.largest, n.largest)};
    call.check_size(2, "m", m);
    call.check_size(3, "n", n);
    call.check_size(4, "nrhs", nrhs);
    call.check_leading_dimension(6, "ldda", A.ld, m);
    call.check_leading_dimension(8, "lddb", B.ld, longer);
    if (!call.start(10, longer, nrhs)) return;
    require_supported(m, n);
    const QrTask task = (m.largest < n.largest) == adjoined ? QrTask::kLeastSquares : QrTask::kLeastNorm;
    run_qr_batch<ScalarFor<C>>(
        call.queue(),
        {task, call.output("strideA", A, m, n), {}, 0, call.output("strideB", B, longer, nrhs), info});
  });
}

template <class C>
magma_int_t gtsv(const BatchedCall::Entry& entry, SizeArgument n, SizeArgument nrhs, Addresses<C> below,
                 Addresses<C> diagonal, Addresses<C> above, MatrixArgument<C> B, magma_int_t* info) {
  return BatchedCall::run(entry, [&](BatchedCall& call) {
    call.check_size(1, "n", n);
    call.check_size(2, "nrhs", nrhs);
    call.check_leading_dimension(7, "lddb", B.ld, n);
    if (!call.start(9, n, nrhs)) return;
    const auto checked = [&](Addresses<C> vectors) { return call.output("strideA", vectors, n.largest); };
    solve_tridiagonal_batch<ScalarFor<C>>(call.queue(), {checked(below), checked(diagonal), checked(above),
                                                         call.output("strideB", B, n, nrhs), info});
  });
}

}  // namespace
}  // namespace gabbro

using namespace gabbro;
using I = magma_int_t;

// clang-format off
#define GABBRO_DEFINE_QR(p, pun, T) \
  I magma_##p##geqrf_batched(I m, I n, T** dA_array, I ldda, T** dtau_array, I* info_array, I batchCount, magma_queue_t queue) { \
    return geqrf<T>(GABBRO_ENTRY(kBatched), m, n, {dA_array, ldda}, {dtau_array}, info_array); } \
  I magma_##p##geqrf_batched_strided(I m, I n, T* dA, I ldda, int64_t strideA, T* dtau, int64_t stride_tau, \
      I* info_array, I batchCount, magma_queue_t queue) { \
    return geqrf<T>(GABBRO_ENTRY(kStrided), m, n, {dA, ldda, strideA}, {nullptr, dtau, stride_tau}, info_array); } \
  I magma_##pun##gqr_batched(I m, I n, I k, T** dA_array, I ldda, T** dtau_array, I batchCount, magma_queue_t queue) { \
    return ungqr<T>(GABBRO_ENTRY(kBatched), m, n, k, {dA_array, ldda}, {dtau_array}); } \
  I magma_##pun##gqr_batched_strided(I m, I n, I k, T* dA, I ldda, int64_t strideA, const T* dtau, \
      int64_t stride_tau, I batchCount, magma_queue_t queue) { \
    return ungqr<T>(GABBRO_ENTRY(kStrided), m, n, k, {dA, ldda, strideA}, \
        {nullptr, const_cast<T*>(dtau), stride_tau}); } \
  I magma_##p##gels_batched(magma_trans_t trans, I m, I n, I nrhs, T** dA_array, I ldda, T** dB_array, I lddb, \
      I* info_array, I batchCount, magma_queue_t queue) { \
    return gels<T>(GABBRO_ENTRY(kBatched), trans, m, n, nrhs, {dA_array, ldda}, {dB_array, lddb}, info_array); } \
  I magma_##p##gels_batched_strided(magma_trans_t trans, I m, I n, I nrhs, T* dA, I ldda, int64_t strideA, T* dB, \
      I lddb, int64_t strideB, I* info_array, I batchCount, magma_queue_t queue) { \
    return gels<T>(GABBRO_ENTRY(kStrided), trans, m, n, nrhs, {dA, ldda, strideA}, {dB, lddb, strideB}, \
        info_array); }

#define GABBRO_DEFINE_GTSV(p, T) \
  I magma_##p##gtsv_batched(I n, I nrhs, T** dl_array, T** d_array, T** du_array, T** dB_array, I lddb, \
      I* info_array, I batchCount, magma_queue_t queue) { \
    return gtsv<T>(GABBRO_ENTRY(kBatched), n, nrhs, {dl_array}, {d_array}, {du_array}, {dB_array, lddb}, \
        info_array); } \
  I magma_##p##gtsv_batched_strided(I n, I nrhs, T* dl, T* d, T* du, int64_t strideA, T* dB, I lddb, \
      int64_t strideB, I* info_array, I batchCount, magma_queue_t queue) { \
    return gtsv<T>(GABBRO_ENTRY(kStrided), n, nrhs, {nullptr, dl, strideA}, {nullptr, d, strideA}, \
        {nullptr, du, strideA}, {dB, lddb, strideB}, info_array); }
// clang-format on
GABBRO_FOR_EACH_UNITARY(GABBRO_DEFINE_QR)
GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_GTSV)
