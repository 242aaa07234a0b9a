#include "api/arguments.hpp"
#include "api/batched_call.hpp"
#include "magmablas/batch_product.hpp"
#include "magmablas/batched_operations.hpp"

namespace gabbro {
namespace {

template <class C>
ScalarFor<C> scalar_of(C value) {
  if constexpr (ComplexScalar<ScalarFor<C>>) {
    return {value.x, value.y};
  } else {
    return value;
  }
}

template <class C>
ProductOperand<typename MatrixArgument<C>::T> operand(const MatrixArgument<C>& matrices,
                                                      Transposition op = Transposition::kNone) {
  return {matrices.data, matrices.ld.extent(), op};
}

template <class C>
void trsm(const BatchedCall::Entry& entry, magma_side_t side, magma_uplo_t uplo, magma_trans_t trans,
          magma_diag_t diag, SizeArgument m, SizeArgument n, C alpha, MatrixArgument<const C> A,
          MatrixArgument<C> B) {
  BatchedCall::run(entry, [&](BatchedCall& call) {
    const TriangularForm form{require_side(1, side), require_triangle(2, uplo),
                              require_transposition(3, trans), require_diagonal(4, diag)};
    const Extent& order = side == MagmaLeft ? m : n;
    call.check_size(5, "m", m);
    call.check_size(6, "n", n);
    call.check_leading_dimension(9, "ldda", A.ld, order);
    call.check_leading_dimension(11, "lddb", B.ld, m);
    if (!call.start(12, m, n)) return;
    batched_operations<ScalarFor<C>>().substitute(
        call.queue(), form, scalar_of(alpha), call.input(A, order, order), call.output("strideB", B, m, n));
  });
}

template <class C>
void gemm(const BatchedCall::Entry& entry, magma_trans_t trans_a, magma_trans_t trans_b, SizeArgument m,
          SizeArgument n, SizeArgument k, C alpha, MatrixArgument<const C> A, MatrixArgument<const C> B,
          C beta, MatrixArgument<C> result) {
  BatchedCall::run(entry, [&](BatchedCall& call) {
    const Transposition op_a = require_transposition(1, trans_a);
    const Transposition op_b = require_transposition(2, trans_b);
    call.check_size(3, "m", m);
    call.check_size(4, "n", n);
    call.check_size(5, "k", k);
    call.check_leading_dimension(8, "ldda", A.ld, op_a == Transposition::kNone ? m : k);
    call.check_leading_dimension(10, "lddb", B.ld, op_b == Transposition::kNone ? k : n);
    call.check_leading_dimension(13, "lddc", result.ld, m);
    if (!call.start(14, m, n)) return;
    multiply_batch<ScalarFor<C>>(
        call.queue(), {ProductKind::kGeneral, m.extent(), n.extent(), k.extent(), scalar_of(alpha),
                       operand(A, op_a), operand(B, op_b), scalar_of(beta), operand(result), call.count()});
  });
}

template <class C>
void gemv(const BatchedCall::Entry& entry, magma_trans_t trans, SizeArgument m, SizeArgument n, C alpha,
          MatrixArgument<const C> A, MatrixArgument<const C> x, C beta, MatrixArgument<C> y) {
  BatchedCall::run(entry, [&](BatchedCall& call) {
    const Transposition op = require_transposition(1, trans);
    call.check_size(2, "m", m);
    call.check_size(3, "n", n);
    call.check_leading_dimension(6, "ldda", A.ld, m);
    call.check_increment(8, "incx", x.ld);
    call.check_increment(11, "incy", y.ld);
    if (!call.start(12, m, n)) return;
    const bool plain = op == Transposition::kNone;
    multiply_batch<ScalarFor<C>>(call.queue(), {ProductKind::kVector,
                                                (plain ? m : n).extent(),
                                                {1},
                                                (plain ? n : m).extent(),
                                                scalar_of(alpha),
                                                operand(A, op),
                                                operand(x, Transposition::kTranspose),
                                                scalar_of(beta),
                                                operand(y, Transposition::kTranspose),
                                                call.count()});
  });
}

template <class C>
void herk(const BatchedCall::Entry& entry, magma_uplo_t uplo, magma_trans_t trans, SizeArgument n,
          SizeArgument k, Real<ScalarFor<C>> alpha, MatrixArgument<const C> A, Real<ScalarFor<C>> beta,
          MatrixArgument<C> result) {
  BatchedCall::run(entry, [&](BatchedCall& call) {
    using enum Transposition;
    const bool is_lower = require_triangle(1, uplo) == Triangle::kLower;
    const bool plain = require_transposition(2, trans) == kNone;
    require(trans != MagmaTrans || !ComplexScalar<ScalarFor<C>>, 2, "trans", trans);
    call.check_size(3, "n", n);
    call.check_size(4, "k", k);
    call.check_leading_dimension(7, "ldda", A.ld, plain ? n : k);
    call.check_leading_dimension(10, "lddc", result.ld, n);
    if (!call.start(11, n, n)) return;
    multiply_batch<ScalarFor<C>>(
        call.queue(), {is_lower ? ProductKind::kHermitianLower : ProductKind::kHermitianUpper, n.extent(),
                       n.extent(), k.extent(), alpha, operand(A, plain ? kNone : kAdjoint),
                       operand(A, plain ? kAdjoint : kNone), beta, operand(result), call.count()});
  });
}

}  // namespace
}  // namespace gabbro

using namespace gabbro;
using I = magma_int_t;

// clang-format off
#define GABBRO_DEFINE_TRSM(p, T) \
  void magmablas_##p##trsm_batched(magma_side_t side, magma_uplo_t uplo, magma_trans_t transA, magma_diag_t diag, \
      I m, I n, T alpha, T** dA_array, I ldda, T** dB_array, I lddb, I batchCount, magma_queue_t queue) { \
    trsm<T>(GABBRO_ENTRY(kBatched), side, uplo, transA, diag, m, n, alpha, {dA_array, ldda}, {dB_array, lddb}); } \
  void magmablas_##p##trsm_batched_strided(magma_side_t side, magma_uplo_t uplo, magma_trans_t transA, \
      magma_diag_t diag, I m, I n, T alpha, const T* dA, I ldda, int64_t strideA, T* dB, I lddb, int64_t strideB, \
      I batchCount, magma_queue_t queue) { \
    trsm<T>(GABBRO_ENTRY(kStrided), side, uplo, transA, diag, m, n, alpha, {dA, ldda, strideA}, \
        {dB, lddb, strideB}); } \
  void magmablas_##p##trsm_vbatched(magma_side_t side, magma_uplo_t uplo, magma_trans_t transA, magma_diag_t diag, \
      I* m, I* n, T alpha, T** dA_array, I* ldda, T** dB_array, I* lddb, I batchCount, magma_queue_t queue) { \
    trsm<T>(GABBRO_ENTRY(kVbatched), side, uplo, transA, diag, m, n, alpha, {dA_array, ldda}, {dB_array, lddb}); } \
  void magmablas_##p##trsm_vbatched_max(magma_side_t side, magma_uplo_t uplo, magma_trans_t transA, \
      magma_diag_t diag, I max_m, I max_n, I* m, I* n, T alpha, T** dA_array, I* ldda, T** dB_array, I* lddb, \
      I batchCount, magma_queue_t queue) { \
    trsm<T>(GABBRO_ENTRY(kVbatchedMax), side, uplo, transA, diag, {m, max_m}, {n, max_n}, alpha, {dA_array, ldda}, \
        {dB_array, lddb}); } \
  void magmablas_##p##trsm_vbatched_max_nocheck(magma_side_t side, magma_uplo_t uplo, magma_trans_t transA, \
      magma_diag_t diag, I max_m, I max_n, I* m, I* n, T alpha, T** dA_array, I* ldda, T** dB_array, I* lddb, \
      I batchCount, magma_queue_t queue) { \
    trsm<T>(GABBRO_ENTRY(kVbatchedMaxNocheck), side, uplo, transA, diag, {m, max_m}, {n, max_n}, alpha, \
        {dA_array, ldda}, {dB_array, lddb}); }

#define GABBRO_DEFINE_GEMM(p, T) \
  void magmablas_##p##gemm_batched(magma_trans_t transA, magma_trans_t transB, I m, I n, I k, T alpha, \
      const T* const* dA_array, I ldda, const T* const* dB_array, I lddb, T beta, T** dC_array, I lddc, \
      I batchCount, magma_queue_t queue) { \
    gemm<T>(GABBRO_ENTRY(kBatched), transA, transB, m, n, k, alpha, {dA_array, ldda}, {dB_array, lddb}, beta, \
        {dC_array, lddc}); } \
  void magma_##p##gemm_batched(magma_trans_t transA, magma_trans_t transB, I m, I n, I k, T alpha, \
      const T* const* dA_array, I ldda, const T* const* dB_array, I lddb, T beta, T** dC_array, I lddc, \
      I batchCount, magma_queue_t queue) { \
    gemm<T>(GABBRO_ENTRY(kBatched), transA, transB, m, n, k, alpha, {dA_array, ldda}, {dB_array, lddb}, beta, \
        {dC_array, lddc}); } \
  void magmablas_##p##gemm_batched_strided(magma_trans_t transA, magma_trans_t transB, I m, I n, I k, T alpha, \
      const T* dA, I ldda, I strideA, const T* dB, I lddb, I strideB, T beta, T* dC, I lddc, I strideC, \
      I batchCount, magma_queue_t queue) { \
    gemm<T>(GABBRO_ENTRY(kStrided), transA, transB, m, n, k, alpha, {dA, ldda, strideA}, {dB, lddb, strideB}, beta, \
        {dC, lddc, strideC}); } \
  void magmablas_##p##gemm_vbatched(magma_trans_t transA, magma_trans_t transB, I* m, I* n, I* k, T alpha, \
      const T* const* dA_array, I* ldda, const T* const* dB_array, I* lddb, T beta, T** dC_array, I* lddc, \
      I batchCount, magma_queue_t queue) { \
    gemm<T>(GABBRO_ENTRY(kVbatched), transA, transB, m, n, k, alpha, {dA_array, ldda}, {dB_array, lddb}, beta, \
        {dC_array, lddc}); } \
  void magmablas_##p##gemm_vbatched_max(magma_trans_t transA, magma_trans_t transB, I* m, I* n, I* k, T alpha, \
      const T* const* dA_array, I* ldda, const T* const* dB_array, I* lddb, T beta, T** dC_array, I* lddc, I max_m, \
      I max_n, I max_k, I batchCount, magma_queue_t queue) { \
    gemm<T>(GABBRO_ENTRY(kVbatchedMax), transA, transB, {m, max_m}, {n, max_n}, {k, max_k}, alpha, {dA_array, ldda}, \
        {dB_array, lddb}, beta, {dC_array, lddc}); } \
  void magmablas_##p##gemm_vbatched_max_nocheck(magma_trans_t transA, magma_trans_t transB, I* m, I* n, I* k, \
      T alpha, const T* const* dA_array, I* ldda, const T* const* dB_array, I* lddb, T beta, T** dC_array, I* lddc, \
      I max_m, I max_n, I max_k, I batchCount, magma_queue_t queue) { \
    gemm<T>(GABBRO_ENTRY(kVbatchedMaxNocheck), transA, transB, {m, max_m}, {n, max_n}, {k, max_k}, alpha, \
        {dA_array, ldda}, {dB_array, lddb}, beta, {dC_array, lddc}); }

#define GABBRO_DEFINE_GEMV(p, T) \
  void magmablas_##p##gemv_batched(magma_trans_t trans, I m, I n, T alpha, const T* const* dA_array, I ldda, \
      const T* const* dx_array, I incx, T beta, T** dy_array, I incy, I batchCount, magma_queue_t queue) { \
    gemv<T>(GABBRO_ENTRY(kBatched), trans, m, n, alpha, {dA_array, ldda}, {dx_array, incx}, beta, \
        {dy_array, incy}); } \
  void magmablas_##p##gemv_batched_strided(magma_trans_t trans, I m, I n, T alpha, const T* dA, I ldda, I strideA, \
      const T* dx, I incx, I stridex, T beta, T* dy, I incy, I stridey, I batchCount, magma_queue_t queue) { \
    gemv<T>(GABBRO_ENTRY(kStrided), trans, m, n, alpha, {dA, ldda, strideA}, {dx, incx, stridex}, beta, \
        {dy, incy, stridey}); } \
  void magmablas_##p##gemv_vbatched(magma_trans_t trans, I* m, I* n, T alpha, T** dA_array, I* ldda, T** dx_array, \
      I* incx, T beta, T** dy_array, I* incy, I batchCount, magma_queue_t queue) { \
    gemv<T>(GABBRO_ENTRY(kVbatched), trans, m, n, alpha, {dA_array, ldda}, {dx_array, incx}, beta, \
        {dy_array, incy}); } \
  void magmablas_##p##gemv_vbatched_max(magma_trans_t trans, I* m, I* n, T alpha, T** dA_array, I* ldda, \
      T** dx_array, I* incx, T beta, T** dy_array, I* incy, I batchCount, I max_m, I max_n, magma_queue_t queue) { \
    gemv<T>(GABBRO_ENTRY(kVbatchedMax), trans, {m, max_m}, {n, max_n}, alpha, {dA_array, ldda}, {dx_array, incx}, \
        beta, {dy_array, incy}); } \
  void magmablas_##p##gemv_vbatched_max_nocheck(magma_trans_t trans, I* m, I* n, T alpha, T** dA_array, I* ldda, \
      T** dx_array, I* incx, T beta, T** dy_array, I* incy, I batchCount, I max_m, I max_n, magma_queue_t queue) { \
    gemv<T>(GABBRO_ENTRY(kVbatchedMaxNocheck), trans, {m, max_m}, {n, max_n}, alpha, {dA_array, ldda}, \
        {dx_array, incx}, beta, {dy_array, incy}); }

#define GABBRO_DEFINE_HERK(name, T, R) \
  void magmablas_##name##_batched(magma_uplo_t uplo, magma_trans_t trans, I n, I k, R alpha, \
      const T* const* dA_array, I ldda, R beta, T** dC_array, I lddc, I batchCount, magma_queue_t queue) { \
    herk<T>(GABBRO_ENTRY(kBatched), uplo, trans, n, k, alpha, {dA_array, ldda}, beta, {dC_array, lddc}); } \
  void magma_##name##_batched(magma_uplo_t uplo, magma_trans_t trans, I n, I k, R alpha, const T* const* dA_array, \
      I ldda, R beta, T** dC_array, I lddc, I batchCount, magma_queue_t queue) { \
    herk<T>(GABBRO_ENTRY(kBatched), uplo, trans, n, k, alpha, {dA_array, ldda}, beta, {dC_array, lddc}); } \
  void magmablas_##name##_vbatched(magma_uplo_t uplo, magma_trans_t trans, I* n, I* k, R alpha, \
      const T* const* dA_array, I* ldda, R beta, T** dC_array, I* lddc, I batchCount, magma_queue_t queue) { \
    herk<T>(GABBRO_ENTRY(kVbatched), uplo, trans, n, k, alpha, {dA_array, ldda}, beta, {dC_array, lddc}); } \
  void magmablas_##name##_vbatched_max(magma_uplo_t uplo, magma_trans_t trans, I* n, I* k, R alpha, \
      const T* const* dA_array, I* ldda, R beta, T** dC_array, I* lddc, I batchCount, I max_n, I max_k, magma_queue_t queue) { \
    herk<T>(GABBRO_ENTRY(kVbatchedMax), uplo, trans, {n, max_n}, {k, max_k}, alpha, {dA_array, ldda}, beta, \
        {dC_array, lddc}); } \
  void magmablas_##name##_vbatched_max_nocheck(magma_uplo_t uplo, magma_trans_t trans, I* n, I* k, R alpha, \
      const T* const* dA_array, I* ldda, R beta, T** dC_array, I* lddc, I batchCount, I max_n, I max_k, magma_queue_t queue) { \
    herk<T>(GABBRO_ENTRY(kVbatchedMaxNocheck), uplo, trans, {n, max_n}, {k, max_k}, alpha, {dA_array, ldda}, beta, \
        {dC_array, lddc}); }
// clang-format on
GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_TRSM)
GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_GEMM)
GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_GEMV)
GABBRO_FOR_EACH_HERK(GABBRO_DEFINE_HERK)
