// The inverses and the condition estimates.

#include "api/placement.hpp"
#include "api/solver_call.hpp"
#include "gabbro/gabbro.h"
#include "inverse/condition.hpp"
#include "inverse/inverter.hpp"
#include "magmablas/host/blas.hpp"
#include "magmablas/host/small_inverses.hpp"
#include "refine/device_copy.hpp"

namespace gabbro {
namespace {

/// MAGMA's value. The workspace that callers size with it is not used.
constexpr magma_int_t kGetriBlock = 64;

enum class Job : std::uint8_t { kTrtri, kPotri, kLauum };
enum class Pointer : std::uint8_t { kDevice, kHost };

/// `position` is that of n, which A and its leading dimension follow.
template <class T>
void check_square(int position, MatrixView<T> A) {
  require_size(position, "n", A.rows());
  require_leading_dimension(position + 2, "lda", A.ld(), A.rows());
}

template <class T>
Index run_job(Context& context, Job job, Triangle triangle, Diagonal diagonal, MatrixView<T> dA) {
  Inverter<T> inverter(context, dA);
  if (job == Job::kTrtri) return inverter.invert_triangle(triangle, diagonal);
  if (job == Job::kPotri) return inverter.invert_from_cholesky(triangle);
  inverter.multiply_by_adjoint(triangle);
  return 0;
}

/// False, with A as it was, if that is left to the device: also for a zero on the diagonal, or an entry there
/// whose reciprocal OpenBLAS cannot form.
template <class T>
bool run_on_cpu(Job job, Triangle triangle, Diagonal diagonal, MatrixView<T> A) {
  const Workload work{extent_of(A.rows(), A.cols()), &Tuning::qr_min_size,
                      job == Job::kPotri ? 1 : kCholeskyEffort};
  if (A.empty() || !belongs_on_cpu<T>(work, {A.data()})) return false;
  if (job != Job::kLauum) {
    if (!cpu::reciprocals_are_safe<T>({A, triangle, diagonal})) return false;
    cpu::SmallInverses<T>::trtri(triangle, diagonal, A);
  }
  if (job != Job::kTrtri) cpu::SmallInverses<T>::lauum(triangle, A);
  return true;
}

template <class T>
magma_int_t on_triangle(const char* routine, Job job, Pointer pointer, magma_uplo_t uplo, magma_diag_t diag,
                        MatrixView<T> A, magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    const Triangle triangle = require_triangle(1, uplo);
    const Diagonal diagonal = require_diagonal(2, diag);
    check_square(job == Job::kTrtri ? 3 : 2, A);
    if (pointer == Pointer::kHost && run_on_cpu(job, triangle, diagonal, A))
      return call.start_on_cpu(A.rows(), A.cols());
    if (!call.start(A.rows(), A.cols())) return;
    const bool in_place = pointer == Pointer::kDevice || backend().is_device_memory(A.data());
    const MatrixView<T> dA = in_place ? A : device_copy<T>(call.context(), A, triangle);
    if (call.report_info(run_job(call.context(), job, triangle, diagonal, dA)) && !in_place)
      Courier(call.contexts()).carry(Direction::kToHost, A, 0, dA, triangle).wait();
  });
}

template <class T>
magma_int_t getri(const char* routine, MatrixView<T> dA, const magma_int_t* ipiv, Index lwork,
                  magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    check_square(1, dA);
    require(lwork >= dA.rows() * kGetriBlock, 6, "lwork", lwork);
    const std::span pivots(ipiv, static_cast<std::size_t>(dA.rows()));
    require_pivots(4, pivots);
    if (call.start(dA.rows(), dA.cols()))
      call.report_info(Inverter<T>(call.context(), dA).invert_from_lu(pivots));
  });
}

/// The first argument is gecon's `norm` or pocon's `uplo`.
template <class Option, class T>
magma_int_t condition(const char* routine, Option option, MatrixView<T> dA, Real<T> norm, Real<T>* rcond,
                      magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    PackedFactors<T> factors{dA};
    Transposition op = Transposition::kNone;
    if constexpr (std::is_same_v<Option, magma_uplo_t>) {
      factors.triangle = require_triangle(1, option);
    } else {
      require(option == MagmaOneNorm || option == MagmaInfNorm, 1, "norm", option);
      if (option == MagmaInfNorm) op = Transposition::kAdjoint;
    }
    check_square(2, dA);
    if (!(norm >= 0)) throw Error(-5, "argument 5, anorm, is negative or NaN");
    require(rcond != nullptr, 6, "rcond", 0);
    *rcond = call.start(dA.rows(), dA.cols()) ? estimate_rcond(call.context(), factors, op, norm) : 1;
  });
}

}  // namespace
}  // namespace gabbro

using namespace gabbro;
using I = magma_int_t;

// clang-format off
#define GABBRO_DEFINE_ON_TRIANGLE(p, T, form, pointer) \
  I magma_##p##trtri##form(magma_uplo_t uplo, magma_diag_t diag, I n, T* A, I lda, I* info) { \
    return on_triangle(__func__, Job::kTrtri, pointer, uplo, diag, view_of(A, n, n, lda), info); } \
  I magma_##p##potri##form(magma_uplo_t uplo, I n, T* A, I lda, I* info) { \
    return on_triangle(__func__, Job::kPotri, pointer, uplo, MagmaNonUnit, view_of(A, n, n, lda), info); } \
  I magma_##p##lauum##form(magma_uplo_t uplo, I n, T* A, I lda, I* info) { \
    return on_triangle(__func__, Job::kLauum, pointer, uplo, MagmaNonUnit, view_of(A, n, n, lda), info); }

#define GABBRO_DEFINE_CONDITION(name, Option, T) \
  I name(Option option, I n, const T* dA, I ldda, Real<ScalarFor<T>> anorm, Real<ScalarFor<T>>* rcond, I* info) { \
    return condition(__func__, option, view_of(const_cast<T*>(dA), n, n, ldda), anorm, rcond, info); }

#define GABBRO_DEFINE_INVERSE(p, T) \
  GABBRO_DEFINE_ON_TRIANGLE(p, T, , Pointer::kHost) \
  GABBRO_DEFINE_ON_TRIANGLE(p, T, _gpu, Pointer::kDevice) \
  GABBRO_DEFINE_CONDITION(gabbro_##p##gecon_gpu, magma_norm_t, T) \
  GABBRO_DEFINE_CONDITION(gabbro_##p##pocon_gpu, magma_uplo_t, T) \
  I magma_##p##getri_gpu(I n, T* dA, I ldda, I* ipiv, T*, I lwork, I* info) { \
    return getri(__func__, view_of(dA, n, n, ldda), ipiv, lwork, info); } \
  I magma_get_##p##getri_nb(I) { return kGetriBlock; }
// clang-format on
GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_INVERSE)
