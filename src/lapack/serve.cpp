// The core's side of libgabbro_lapack.so: LAPACK's routines in terms of MAGMA's.

#include <array>
#include <bit>
#include <cfenv>
#include <limits>
#include <vector>

#include "api/arguments.hpp"
#include "api/mixed.hpp"
#include "core/settings.hpp"
#include "lapack/call.hpp"
#include "refine/device_copy.hpp"

namespace gabbro::lapack {
namespace {

using I = magma_int_t;

#define GABBRO_ROUTINE(library, name) \
  by_precision<T>(library##_s##name, library##_d##name, library##_c##name, library##_z##name)
#define GABBRO_UNITARY(name) \
  by_precision<T>(magma_sor##name, magma_dor##name, magma_cun##name, magma_zun##name)

/// Serves one call. C is the interface's scalar. No path here has a panel on the CPU, so none calls a BLAS:
/// the process's may have other integers than ours, and its thread count is not ours to change.
template <class C>
class Server {
  using T = ScalarFor<C>;
  using R = Real<T>;

 public:
  explicit Server(const Call& call) : call_(call) {}

  /// Returns LAPACK's info, or the negative status of a failure.
  I run() {
    const bool reads_pivots = call_.job == Job::kGetrs || call_.job == Job::kGetri;
    for (Index i = 0; reads_pivots && i < n_; ++i) pivots_[i] = narrow(call_.integers.read(call_.ipiv, i));
    const I info = run_job();
    if (info < 0) return info;
    for (Index i = 0; !reads_pivots && i < std::ssize(pivots_); ++i)
      call_.integers.write(pivots_[i], call_.ipiv, i);
    call_.integers.write(info, call_.info);
    return info;
  }

 private:
  I run_job() {
    using enum Job;
    const auto [m, n, k, nrhs, lda, ldb] =
        std::array<I, 6>{m_, n_, narrow(call_.k), nrhs_, narrow(A_.ld()), narrow(B_.ld())};
    C* const A = raw(A_);
    C* const B = raw(B_);
    C* const tau = static_cast<C*>(call_.tau);
    const magma_side_t side = magma_side_const(call_.side);
    // The core only checks the workspace's length.
    constexpr I kWork = std::numeric_limits<int>::max();
    // clang-format off
    switch (call_.job) {
      case kGetrf: case kPotrf: return factor();
      case kGesv: case kPosv: return factor_and_solve(B_);
      case kGetrs: return GABBRO_ROUTINE(magma, getrs_m)(magma_num_gpus(), trans_, n, nrhs, A, lda, pivots_.data(), B, ldb, &info_);
      case kPotrs: return GABBRO_ROUTINE(magma, potrs_m)(magma_num_gpus(), uplo_, n, nrhs, A, lda, B, ldb, &info_);
      case kGetri: return invert();
      case kPotri: return GABBRO_ROUTINE(magma, potri)(uplo_, n, A, lda, &info_);
      case kTrtri: return GABBRO_ROUTINE(magma, trtri)(uplo_, magma_diag_const(call_.diag), n, A, lda, &info_);
      case kLauum: return GABBRO_ROUTINE(magma, lauum)(uplo_, n, A, lda, &info_);
      case kGeqrf: return GABBRO_ROUTINE(magma, geqrf)(m, n, A, lda, tau, nullptr, kWork, &info_);
      case kGelqf: return GABBRO_ROUTINE(magma, gelqf)(m, n, A, lda, tau, nullptr, kWork, &info_);
      case kUnmqr: return GABBRO_UNITARY(mqr)(side, trans_, m, n, k, A, lda, tau, B, ldb, nullptr, kWork, &info_);
      case kUnmlq: return GABBRO_UNITARY(mlq)(side, trans_, m, n, k, A, lda, tau, B, ldb, nullptr, kWork, &info_);
      case kUngqr: return GABBRO_UNITARY(gqr2)(m, n, k, A, lda, tau, &info_);
      case kUnglq: return GABBRO_UNITARY(glq)(m, n, k, A, lda, tau, nullptr, kWork, &info_);
      case kGels: return least_squares();
      case kMixedGesv: case kMixedPosv: if constexpr (std::is_same_v<R, double>) return refine();
    }
    // clang-format on
    return MAGMA_ERR_NOT_IMPLEMENTED;
  }

  I factor() {
    return call_.ipiv != nullptr
               ? GABBRO_ROUTINE(magma, getrf)(m_, n_, raw(A_), A_.ld(), pivots_.data(), &info_)
               : GABBRO_ROUTINE(magma, potrf)(uplo_, n_, raw(A_), A_.ld(), &info_);
  }

  I factor_and_solve(MatrixView<T> B) {
    if (nrhs_ == 0) return factor();  // MAGMA's drivers would do nothing.
    return call_.ipiv != nullptr
               ? GABBRO_ROUTINE(magma, gesv)(n_, nrhs_, raw(A_), A_.ld(), pivots_.data(), raw(B), B.ld(),
                                             &info_)
               : GABBRO_ROUTINE(magma, posv)(uplo_, n_, nrhs_, raw(A_), A_.ld(), raw(B), B.ld(), &info_);
  }

  I invert() {
    if (n_ == 0) return 0;
    Context context;
    const MatrixView<T> dA = device_copy<T>(context, A_);
    context.critical().sync();
    const I lwork = n_ * magma_get_dgetri_nb(n_);
    if (GABBRO_ROUTINE(magma, getri_gpu)(n_, raw(dA), dA.ld(), pivots_.data(), nullptr, lwork, &info_) == 0)
      copy_back(context, dA, A_);
    context.finish();
    return info_;
  }

  /// As LAPACK's gels, this scales entries that are near overflow or underflow, and solves with A = 0.
  I least_squares() {
    const auto set_solution_to_zero = [&] {
      for (Index j = 0; j < nrhs_; ++j) std::fill_n(&B_(0, j), B_.rows(), T{});
      return 0;
    };
    if (A_.empty() || B_.empty()) return set_solution_to_zero();
    const Range equations{0, trans_ == MagmaNoTrans ? m_ : n_};
    const Range unknowns{0, trans_ == MagmaNoTrans ? n_ : m_};
    Context context;
    const MatrixView<T> dA = device_copy<T>(context, A_);
    const MatrixView<T> dB = device_copy<T>(context, B_);
    const R a_scale = scale_into_range(context, dA);
    if (a_scale == 0) return set_solution_to_zero();
    const R b_scale = scale_into_range(context, dB.rows(equations));
    context.critical().sync();
    if (GABBRO_ROUTINE(magma, gels_gpu)(trans_, m_, n_, nrhs_, raw(dA), dA.ld(), raw(dB), dB.ld(), nullptr, 1,
                                        &info_) < 0)
      return info_;
    if (info_ == 0) {
      scale(context, dB.rows(unknowns), a_scale);
      if (b_scale != 0) scale(context, dB, 1 / b_scale);
      copy_back(context, dB, B_);
    }
    copy_back(context, dA, A_);
    context.finish();
    return info_;
  }

  /// Returns the factor, or 0 for a matrix of zeros.
  static R scale_into_range(Context& context, MatrixView<T> dA) {
    constexpr R kLeast = std::numeric_limits<R>::min() / std::numeric_limits<R>::epsilon();
    const I lwork = std::max(dA.rows(), dA.cols());
    const R largest = GABBRO_ROUTINE(magmablas, lange)(MagmaMaxNorm, dA.rows(), dA.cols(), raw(dA), dA.ld(),
                                                       context.array<R>(Memory::kDevice, lwork), lwork,
                                                       to_handle(&context.critical()));
    if (largest < 0) throw Error(static_cast<int>(largest), "a norm failed");
    if (largest == 0) return 0;
    const R factor = std::isfinite(largest) ? std::clamp(largest, kLeast, 1 / kLeast) / largest : 1;
    scale(context, dA, factor);
    return factor;
  }

  static void scale(Context& context, MatrixView<T> dA, R factor) {
    if (factor == 1) return;
    GABBRO_ROUTINE(magmablas, geadd2)
    (dA.rows(), dA.cols(), std::bit_cast<C>(T{factor}), raw(dA), dA.ld(), C{}, raw(dA), dA.ld(),
     to_handle(&context.critical()));
  }

  I refine() {
    const MatrixView<T> X = view(call_.X, n_, nrhs_);
    // iter >= 0 promises a residual of sqrt(n) roundings. The caller's own sum of it can err by over four.
    constexpr I kLeastRefined = 25;
    constexpr int kNotTried = -1;
    int iter = n_ == 0 ? 0 : kNotTried;
    if (n_ >= kLeastRefined && nrhs_ > 0) iter = try_refinement(X);
    call_.integers.write(iter, call_.iter);
    if (iter >= 0) return 0;
    for (Index j = 0; j < nrhs_; ++j) std::copy_n(&B_(0, j), n_, &X(0, j));
    return factor_and_solve(X);
  }

  /// Returns LAPACK's iter.
  int try_refinement(MatrixView<T> X) {
    std::optional<Triangle> triangle;
    if (call_.job == Job::kMixedPosv) triangle = require_triangle(1, uplo_);
    Context context;
    const LinearSystem<T> system{device_copy<T>(context, A_, triangle), device_copy<T>(context, B_),
                                 triangle};
    const MatrixView<T> dX = context.matrix<T>(Memory::kDevice, n_, nrhs_);
    const MixedResult result =
        solve_by_refinement<T>(context.critical(), system, classical_plan(), dX, pivots_, nullptr);
    if (result.refinement.converged) copy_back(context, dX, X);
    context.finish();
    return iter_of(result, kClassicalStall);
  }

  static MatrixView<T> view(Operand matrix, Index rows, Index cols) {
    return {static_cast<T*>(matrix.data), rows, cols, narrow(matrix.ld)};
  }
  static C* raw(MatrixView<T> matrix) { return reinterpret_cast<C*>(matrix.data()); }

  const Call& call_;
  I m_ = narrow(call_.m);
  I n_ = narrow(call_.n);
  I nrhs_ = narrow(call_.nrhs);
  magma_uplo_t uplo_ = magma_uplo_const(call_.uplo);
  magma_trans_t trans_ = magma_trans_const(call_.trans);
  MatrixView<T> A_ = view(call_.A, m_, n_);
  MatrixView<T> B_ = view(call_.B, std::max(m_, n_), nrhs_);
  std::vector<I> pivots_ = std::vector<I>(call_.ipiv == nullptr ? 0 : std::min(m_, n_));
  I info_ = 0;
};

Outcome serve(const Call& call) {
  constexpr const char* kName = "LAPACK";
  const auto lacks_device = [] {
    return backend().kind() == BackendKind::kHost && settings().backend != BackendChoice::kHost;
  };
  if (guarded(kName, lacks_device) != 0) return Outcome::kNoGpu;
  has_written_host_matrix = false;
  const I info = guarded(kName, [&] {
    if (call.precision == 's') return Server<float>(call).run();
    if (call.precision == 'd') return Server<double>(call).run();
    return call.precision == 'c' ? Server<magmaFloatComplex>(call).run()
                                 : Server<magmaDoubleComplex>(call).run();
  });
  if (info >= 0) return Outcome::kServed;
  return has_written_host_matrix ? Outcome::kLost : Outcome::kDeclined;
}

}  // namespace
}  // namespace gabbro::lapack

gabbro::lapack::Outcome gabbro_serve_lapack(const gabbro::lapack::Call* call) {
  // A program may trap floating-point exceptions, which the drivers and our threads do not expect.
  std::fenv_t programs;
  std::feholdexcept(&programs);
  const gabbro::lapack::Outcome outcome = gabbro::lapack::serve(*call);
  std::fesetenv(&programs);
  return outcome;
}
