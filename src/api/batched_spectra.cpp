#include "magmablas/batched_spectra.hpp"

#include "api/arguments.hpp"
#include "api/batched_call.hpp"

namespace gabbro {
namespace {

template <class C>
using Values = Addresses<device::RealPart<C>>;

/// The checks that heev and hegv share, of the arguments from `jobz` on.
template <class T>
EigenBatch<T> check_eigenproblem(BatchedCall& call, int first, magma_vec_t jobz, magma_uplo_t uplo,
                                 SizeArgument& n, const SizeArgument& ldda) {
  require(jobz == MagmaVec || jobz == MagmaNoVec, first, "jobz", jobz);
  const Triangle triangle = require_triangle(first + 1, uplo);
  call.check_size(first + 2, "n", n);
  call.check_leading_dimension(first + 4, "ldda", ldda, n);
  return {.is_lower = triangle == Triangle::kLower, .has_vectors = jobz == MagmaVec};
}

template <class C>
void solve(BatchedCall& call, EigenBatch<ScalarFor<C>> problems, const Extent& n, MatrixArgument<C> A,
           Values<C> W, magma_int_t* info) {
  problems.A = problems.has_vectors ? call.output("strideA", A, n, n) : call.input(A, n, n);
  problems.values = call.output("strideW", W, n.largest);
  problems.info = info;
  solve_members(call.queue(), problems);
}

template <class C>
magma_int_t heev(const BatchedCall::Entry& entry, magma_vec_t jobz, magma_uplo_t uplo, SizeArgument n,
                 MatrixArgument<C> A, Values<C> W, magma_int_t* info) {
  return BatchedCall::run(entry, [&](BatchedCall& call) {
    const auto problems = check_eigenproblem<ScalarFor<C>>(call, 1, jobz, uplo, n, A.ld);
    require_at_most("n", n.largest, GABBRO_HEEV_BATCHED_MAX_N);
    if (call.start(8, n, n)) solve(call, problems, n, A, W, info);
  });
}

template <class C>
magma_int_t hegv(const BatchedCall::Entry& entry, magma_int_t itype, magma_vec_t jobz, magma_uplo_t uplo,
                 SizeArgument n, MatrixArgument<C> A, MatrixArgument<C> B, Values<C> W, magma_int_t* info) {
  return BatchedCall::run(entry, [&](BatchedCall& call) {
    require(itype >= 1 && itype <= 3, 1, "itype", itype);
    auto problems = check_eigenproblem<ScalarFor<C>>(call, 2, jobz, uplo, n, A.ld);
    call.check_leading_dimension(8, "lddb", B.ld, n);
    require_at_most("n", n.largest, GABBRO_HEGV_BATCHED_MAX_N);
    if (!call.start(11, n, n)) return;
    problems.type = static_cast<int>(itype);
    problems.B = call.output("strideB", B, n, n);
    solve(call, problems, n, A, W, info);
  });
}

bool is_svd_job(magma_vec_t job) {
  return job == MagmaNoVec || job == MagmaAllVec || job == MagmaSomeVec || job == MagmaOverwriteVec;
}

template <class C>
magma_int_t gesvd(const BatchedCall::Entry& entry, magma_vec_t jobu, magma_vec_t jobvt, SizeArgument m,
                  SizeArgument n, MatrixArgument<C> A, Values<C> S, MatrixArgument<C> U, MatrixArgument<C> VT,
                  magma_int_t* info) {
  return BatchedCall::run(entry, [&](BatchedCall& call) {
    const bool left_overwrites = jobu == MagmaOverwriteVec;
    const bool right_overwrites = jobvt == MagmaOverwriteVec;
    require(is_svd_job(jobu), 1, "jobu", jobu);
    require(is_svd_job(jobvt) && !(left_overwrites && right_overwrites), 2, "jobvt", jobvt);
    call.check_size(3, "m", m);
    call.check_size(4, "n", n);
    const int values = std::min(m.largest, n.largest);
    const Extent left{jobu == MagmaNoVec ? 0 : jobu == MagmaAllVec ? m.largest : values};
    const Extent right{jobvt == MagmaNoVec ? 0 : jobvt == MagmaAllVec ? n.largest : values};
    call.check_leading_dimension(6, "ldda", A.ld, m);
    call.check_leading_dimension(9, "lddu", U.ld,
                                 jobu == MagmaNoVec || left_overwrites ? Extent{} : Extent{m.largest});
    call.check_leading_dimension(11, "lddvt", VT.ld, right_overwrites ? Extent{} : right);
    require_at_most("m * n", Index{m.largest} * n.largest, GABBRO_GESVD_BATCHED_MAX_ENTRIES);
    require_at_most("the size of U", Index{m.largest} * left.largest, GABBRO_GESVD_BATCHED_MAX_ENTRIES);
    require_at_most("the size of VT", Index{n.largest} * right.largest, GABBRO_GESVD_BATCHED_MAX_ENTRIES);
    if (!call.start(13, m, n)) return;

    SvdBatch<ScalarFor<C>> problems{.values = call.output("strideS", S, values), .info = info};
    problems.A = left_overwrites || right_overwrites ? call.output("strideA", A, m, n) : call.input(A, m, n);
    if (jobu != MagmaNoVec) problems.U = call.output("strideU", left_overwrites ? A : U, m, left);
    if (jobvt != MagmaNoVec) problems.VT = call.output("strideVT", right_overwrites ? A : VT, right, n);
    solve_members(call.queue(), problems);
  });
}

}  // namespace
}  // namespace gabbro

using namespace gabbro;
using I = magma_int_t;

// clang-format off
#define GABBRO_DEFINE_SPECTRA(p, he, T, R) \
  I magma_##p##he##ev_batched(magma_vec_t jobz, magma_uplo_t uplo, I n, T** dA_array, I ldda, R** dW_array, \
      I* info_array, I batchCount, magma_queue_t queue) { \
    return heev<T>(GABBRO_ENTRY(kBatched), jobz, uplo, n, {dA_array, ldda}, {dW_array}, info_array); } \
  I magma_##p##he##ev_batched_strided(magma_vec_t jobz, magma_uplo_t uplo, I n, T* dA, I ldda, int64_t strideA, \
      R* dW, int64_t strideW, I* info_array, I batchCount, magma_queue_t queue) { \
    return heev<T>(GABBRO_ENTRY(kStrided), jobz, uplo, n, {dA, ldda, strideA}, {nullptr, dW, strideW}, \
        info_array); } \
  I magma_##p##he##gv_batched(I itype, magma_vec_t jobz, magma_uplo_t uplo, I n, T** dA_array, I ldda, T** dB_array, \
      I lddb, R** dW_array, I* info_array, I batchCount, magma_queue_t queue) { \
    return hegv<T>(GABBRO_ENTRY(kBatched), itype, jobz, uplo, n, {dA_array, ldda}, {dB_array, lddb}, {dW_array}, \
        info_array); } \
  I magma_##p##he##gv_batched_strided(I itype, magma_vec_t jobz, magma_uplo_t uplo, I n, T* dA, I ldda, \
      int64_t strideA, T* dB, I lddb, int64_t strideB, R* dW, int64_t strideW, I* info_array, I batchCount, \
      magma_queue_t queue) { \
    return hegv<T>(GABBRO_ENTRY(kStrided), itype, jobz, uplo, n, {dA, ldda, strideA}, {dB, lddb, strideB}, \
        {nullptr, dW, strideW}, info_array); } \
  I magma_##p##gesvd_batched(magma_vec_t jobu, magma_vec_t jobvt, I m, I n, T** dA_array, I ldda, R** dS_array, \
      T** dU_array, I lddu, T** dVT_array, I lddvt, I* info_array, I batchCount, magma_queue_t queue) { \
    return gesvd<T>(GABBRO_ENTRY(kBatched), jobu, jobvt, m, n, {dA_array, ldda}, {dS_array}, {dU_array, lddu}, \
        {dVT_array, lddvt}, info_array); } \
  I magma_##p##gesvd_batched_strided(magma_vec_t jobu, magma_vec_t jobvt, I m, I n, T* dA, I ldda, int64_t strideA, \
      R* dS, int64_t strideS, T* dU, I lddu, int64_t strideU, T* dVT, I lddvt, int64_t strideVT, I* info_array, \
      I batchCount, magma_queue_t queue) { \
    return gesvd<T>(GABBRO_ENTRY(kStrided), jobu, jobvt, m, n, {dA, ldda, strideA}, {nullptr, dS, strideS}, \
        {dU, lddu, strideU}, {dVT, lddvt, strideVT}, info_array); }
// clang-format on
GABBRO_FOR_EACH_HERMITIAN(GABBRO_DEFINE_SPECTRA)
