// QR, LQ and least squares.

#include <cmath>

#include "api/host_memory.hpp"
#include "api/placement.hpp"
#include "magmablas/host/small_qr.hpp"
#include "qr/factor.hpp"
#include "qr/least_squares.hpp"
#include "refine/device_copy.hpp"

namespace gabbro {
namespace {

enum class Where : std::uint8_t { kHost, kDevice };
/// LQ is QR of the adjoint.
enum class QrOrLq : std::uint8_t { kQr, kLq };

/// The caller's `work` and `lwork`. The library's pools serve instead, so LAPACK's least length is enough.
template <class T>
struct Work {
  T* first = nullptr;
  Index length = 0;
  /// `lwork`'s place among the arguments; 0 if the routine has none.
  int position = 0;

  /// Checks the length, or answers a query and returns true.
  [[nodiscard]] bool settles(Index least) const {
    if (position == 0) return false;
    least = std::max<Index>(least, 1);
    require(length == -1 || length >= least, position, "lwork", length);
    if (length != -1) return false;
    // Rounded up, so that a float is never short.
    const auto near = static_cast<Real<T>>(least);
    *first = static_cast<Index>(near) < least ? std::nextafter(near, 2 * near) : near;
    return true;
  }
};

template <class C>
Work<ScalarFor<C>> work_of(C* work, Index lwork, int position) {
  return {reinterpret_cast<ScalarFor<C>*>(work), lwork, position};
}

template <class C>
auto* scalars_of(C* tau) {
  return reinterpret_cast<const ScalarFor<std::remove_const_t<C>>*>(tau);
}

/// A caller's matrix, or its adjoint, as a column-major one in device memory.
template <Scalar T>
class Resident {
 public:
  Resident(Context& context, MatrixView<T> matrix, Where where, QrOrLq form = QrOrLq::kQr)
      : context_(context),
        callers_(matrix),
        plain_(where == Where::kHost ? device_copy<T>(context, matrix) : matrix),
        view_(plain_) {
    if (form == QrOrLq::kQr) return;
    view_ = context.matrix<T>(Memory::kDevice, matrix.cols(), matrix.rows());
    operations<T>().copy(context.critical(), adjoint(plain_), view_, nullptr);
  }

  [[nodiscard]] MatrixView<T> view() const { return view_; }

  void give_back() const {
    if (view_.data() != plain_.data())
      operations<T>().copy(context_.critical(), adjoint(view_), plain_, nullptr);
    if (plain_.data() != callers_.data()) copy_back(context_, plain_, callers_);
  }

 private:
  Context& context_;
  MatrixView<T> callers_;
  MatrixView<T> plain_;
  MatrixView<T> view_;
};

template <class T>
std::span<T> tau_for(MatrixView<T> A, const T* tau) {
  return {const_cast<T*>(tau), static_cast<std::size_t>(std::min(A.rows(), A.cols()))};
}

/// Whether the call runs on the CPU, which then starts it. C is the matrix that it writes.
template <class T>
bool starts_on_cpu(SolverCall& call, Where where, Workload work, MatrixView<T> C, const T* other = nullptr) {
  if (where != Where::kHost || C.empty() || !belongs_on_cpu<T>(work, {C.data(), other})) return false;
  call.start_on_cpu(C.rows(), C.cols());
  return true;
}

/// The device has no panels to wait for here, so it wins from a smaller volume.
Workload reflecting(Index rows, Index cols, Index reflectors) {
  constexpr double kWeight = 3;
  const double volume = static_cast<double>(rows * cols) * static_cast<double>(reflectors);
  const double slowness = extent_of(std::min(rows, cols), reflectors).least_slowness;
  return {{kWeight * volume, slowness}, &Tuning::qr_min_size, kQrEffort / kWeight};
}

template <class T>
magma_int_t factor(const char* routine, QrOrLq form, Where where, MatrixView<T> A, const T* tau, Work<T> work,
                   magma_int_t* info, std::optional<Index> ngpu = {}) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    const int shift = ngpu ? 1 : 0;
    const std::optional<int> devices = ngpu ? std::optional(require_devices(*ngpu)) : std::nullopt;
    require_size(1 + shift, "m", A.rows());
    require_size(2 + shift, "n", A.cols());
    require_leading_dimension(4 + shift, "lda", A.ld(), A.rows());
    if (work.settles(form == QrOrLq::kQr ? A.cols() : A.rows())) return;
    if (form == QrOrLq::kQr && where == Where::kHost)
      return run_in_host_memory<T>(
          call, {.method = {.tau = tau_for(A, tau)}, .A = A, .position = 3 + shift, .devices = devices});
    if (starts_on_cpu(call, where, qr_workload(extent_of(A.rows(), A.cols())), A)) {
      cpu::SmallQr<T>(true, tau_for(A, tau), A.rows()).factor(A);
      call.report_from_cpu();
      return;
    }
    if (!call.start(A.rows(), A.cols())) return;
    const Resident<T> dA(call.context(), A, where, form);
    call.report(factor_qr(call.contexts(), CyclicMatrix<T>::whole(dA.view()), tau_for(A, tau)));
    dA.give_back();
  });
}

/// `A` has `k` for both of its sizes.
template <class T>
magma_int_t multiply(const char* routine, QrOrLq form, Where where, magma_side_t side, magma_trans_t trans,
                     MatrixView<T> A, const T* tau, MatrixView<T> C, Work<T> work, magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    const Side from = require_side(1, side);
    const bool adjoined = require_adjoint<T>(2, trans);
    require_size(3, "m", C.rows());
    require_size(4, "n", C.cols());
    const auto [order, others] =
        side == MagmaLeft ? std::pair(C.rows(), C.cols()) : std::pair(C.cols(), C.rows());
    const Index k = A.rows();
    require(k >= 0 && k <= order, 5, "k", k);
    A = form == QrOrLq::kQr ? A({0, order}, {0, k}) : A({0, k}, {0, order});
    require_leading_dimension(7, "lda", A.ld(), A.rows());
    require_leading_dimension(10, "ldc", C.ld(), C.rows());
    if (work.settles(others) || k == 0) return;
    if (starts_on_cpu(call, where, reflecting(C.rows(), C.cols(), k), C, A.data())) {
      // LAPACK writes to the reflectors, which other threads may be reading.
      const cpu::ScratchMatrix<T> reflectors(A);
      return cpu::SmallQr<T>(form == QrOrLq::kLq, tau_for(A, tau), others)
          .apply(from, adjoined, reflectors.view(), C);
    }
    if (!call.start(C.rows(), C.cols())) return;

    const MatrixView<T> packed = Resident<T>(call.context(), A, where).view();
    const Resident<T> dC(call.context(), C, where);
    Orthogonal<T> Q(call.context(), form == QrOrLq::kQr ? packed : adjoint(packed), others);
    Q.take_scalars(tau);
    Q.apply(from, adjoined != (form == QrOrLq::kLq), dC.view());
    dC.give_back();
  });
}

template <class T>
magma_int_t generate(const char* routine, QrOrLq form, Where where, MatrixView<T> A, Index k, const T* tau,
                     Work<T> work, magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    const Index vectors = form == QrOrLq::kQr ? A.cols() : A.rows();
    require_size(1, "m", A.rows());
    require(A.cols() >= 0 && vectors == std::min(A.rows(), A.cols()), 2, "n", A.cols());
    require(k >= 0 && k <= vectors, 3, "k", k);
    require_leading_dimension(5, "lda", A.ld(), A.rows());
    if (work.settles(vectors)) return;
    if (starts_on_cpu(call, where, reflecting(A.rows(), A.cols(), k), A))
      return cpu::SmallQr<T>(form == QrOrLq::kLq, tau_for(A, tau).first(k), vectors).generate(A);
    if (!call.start(A.rows(), A.cols())) return;

    const Resident<T> dA(call.context(), A, where, form);
    Orthogonal<T> Q(call.context(), dA.view().cols({0, k}), vectors);
    Q.take_scalars(tau);
    Q.generate(dA.view());
    dA.give_back();
  });
}

/// B has max(m, n) rows.
template <class T>
magma_int_t gels(const char* routine, Where where, magma_trans_t trans, MatrixView<T> A, MatrixView<T> B,
                 Work<T> work, magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    const bool adjoined = require_adjoint<T>(1, trans);
    require_size(2, "m", A.rows());
    require_size(3, "n", A.cols());
    require_size(4, "nrhs", B.cols());
    require_leading_dimension(6, "lda", A.ld(), A.rows());
    require_leading_dimension(8, "ldb", B.ld(), B.rows());
    if (work.settles(1)) return;
    const QrOrLq form = A.rows() >= A.cols() ? QrOrLq::kQr : QrOrLq::kLq;
    std::vector<T> tau(static_cast<std::size_t>(std::min(A.rows(), A.cols())));
    if (!A.empty() &&
        starts_on_cpu(call, where, qr_workload(extent_of(A.rows(), A.cols(), B.cols())), B, A.data())) {
      const cpu::SmallQr<T> qr(form == QrOrLq::kLq, tau, std::max<Index>(std::ssize(tau), B.cols()));
      qr.factor(A);
      call.report_from_cpu(qr.solve(adjoined, A, B));
      return;
    }
    if (!call.start(B.rows(), B.cols())) return;

    const Resident<T> dB(call.context(), B, where);
    if (A.empty()) {  // With no equations, the least solution is 0.
      refinement_operations<T>().run(call.context().critical(), steps::Fill{dB.view(), 0}, B.cols());
      return dB.give_back();
    }
    const Resident<T> dA(call.context(), A, where, form);
    LeastSquaresSolver<T> solver(call.context(), dA.view(), dB.view());
    FactorResult result = factor_qr<T>(call.contexts(), CyclicMatrix<T>::whole(dA.view()), tau);
    result.info = solver.solve(tau.data(), adjoined != (form == QrOrLq::kLq));
    dA.give_back();
    if (call.report(result)) dB.give_back();
  });
}

template <class T>
magma_int_t geqrs(const char* routine, MatrixView<T> dA, const T* tau, MatrixView<T> dB, Work<T> work,
                  magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    require_size(1, "m", dA.rows());
    require(dA.cols() >= 0 && dA.cols() <= dA.rows(), 2, "n", dA.cols());
    require_size(3, "nrhs", dB.cols());
    require_leading_dimension(5, "ldda", dA.ld(), dA.rows());
    require_leading_dimension(9, "lddb", dB.ld(), dA.rows());
    if (work.settles(1) || !call.start(dA.cols(), dB.cols())) return;
    call.report({LeastSquaresSolver<T>(call.context(), dA, dB).solve(tau, false)});
  });
}

}  // namespace
}  // namespace gabbro

using namespace gabbro;
using I = magma_int_t;

// clang-format off
#define GABBRO_DEFINE_QR(p, T, pun) \
  I magma_##p##geqrf(I m, I n, T* A, I lda, T* tau, T* work, I lwork, I* info) { \
    return factor(__func__, QrOrLq::kQr, Where::kHost, view_of(A, m, n, lda), scalars_of(tau), work_of(work, lwork, 7), info); } \
  I magma_##p##geqrf_m(I ngpu, I m, I n, T* A, I lda, T* tau, T* work, I lwork, I* info) { \
    return factor(__func__, QrOrLq::kQr, Where::kHost, view_of(A, m, n, lda), scalars_of(tau), work_of(work, lwork, 8), info, ngpu); } \
  I magma_##p##geqrf_native(I m, I n, T* dA, I ldda, T* tau, I* info) { \
    return factor(__func__, QrOrLq::kQr, Where::kDevice, view_of(dA, m, n, ldda), scalars_of(tau), {}, info); } \
  I magma_##p##geqrf2_gpu(I m, I n, T* dA, I ldda, T* tau, I* info) { \
    return factor(__func__, QrOrLq::kQr, Where::kDevice, view_of(dA, m, n, ldda), scalars_of(tau), {}, info); } \
  I magma_##p##geqrf_gpu(I m, I n, T* dA, I ldda, T* tau, T*, I* info) { \
    return factor(__func__, QrOrLq::kQr, Where::kDevice, view_of(dA, m, n, ldda), scalars_of(tau), {}, info); } \
  I magma_##p##geqrf3_gpu(I m, I n, T* dA, I ldda, T* tau, T*, I* info) { \
    return factor(__func__, QrOrLq::kQr, Where::kDevice, view_of(dA, m, n, ldda), scalars_of(tau), {}, info); } \
  I magma_##p##gelqf(I m, I n, T* A, I lda, T* tau, T* work, I lwork, I* info) { \
    return factor(__func__, QrOrLq::kLq, Where::kHost, view_of(A, m, n, lda), scalars_of(tau), work_of(work, lwork, 7), info); } \
  I magma_##p##gelqf_gpu(I m, I n, T* dA, I ldda, T* tau, T* work, I lwork, I* info) { \
    return factor(__func__, QrOrLq::kLq, Where::kDevice, view_of(dA, m, n, ldda), scalars_of(tau), work_of(work, lwork, 7), info); } \
  I magma_##pun##mqr(magma_side_t side, magma_trans_t trans, I m, I n, I k, T* A, I lda, T* tau, T* C, I ldc, T* work, I lwork, I* info) { \
    return multiply(__func__, QrOrLq::kQr, Where::kHost, side, trans, view_of(A, k, k, lda), scalars_of(tau), \
                    view_of(C, m, n, ldc), work_of(work, lwork, 12), info); } \
  I magma_##pun##mlq(magma_side_t side, magma_trans_t trans, I m, I n, I k, T* A, I lda, T* tau, T* C, I ldc, T* work, I lwork, I* info) { \
    return multiply(__func__, QrOrLq::kLq, Where::kHost, side, trans, view_of(A, k, k, lda), scalars_of(tau), \
                    view_of(C, m, n, ldc), work_of(work, lwork, 12), info); } \
  I magma_##pun##mqr_gpu(magma_side_t side, magma_trans_t trans, I m, I n, I k, const T* dA, I ldda, const T* tau, T* dC, I lddc, \
      T* work, I lwork, T*, I, I* info) { \
    return multiply(__func__, QrOrLq::kQr, Where::kDevice, side, trans, view_of(const_cast<T*>(dA), k, k, ldda), scalars_of(tau), \
                    view_of(dC, m, n, lddc), work_of(work, lwork, 12), info); } \
  I magma_##pun##gqr(I m, I n, I k, T* A, I lda, T* tau, T*, I, I* info) { \
    return generate(__func__, QrOrLq::kQr, Where::kHost, view_of(A, m, n, lda), k, scalars_of(tau), {}, info); } \
  I magma_##pun##gqr2(I m, I n, I k, T* A, I lda, T* tau, I* info) { \
    return generate(__func__, QrOrLq::kQr, Where::kHost, view_of(A, m, n, lda), k, scalars_of(tau), {}, info); } \
  I magma_##pun##gqr_gpu(I m, I n, I k, T* dA, I ldda, T* tau, T*, I, I* info) { \
    return generate(__func__, QrOrLq::kQr, Where::kDevice, view_of(dA, m, n, ldda), k, scalars_of(tau), {}, info); } \
  I magma_##pun##glq(I m, I n, I k, T* A, I lda, T* tau, T* work, I lwork, I* info) { \
    return generate(__func__, QrOrLq::kLq, Where::kHost, view_of(A, m, n, lda), k, scalars_of(tau), work_of(work, lwork, 8), info); } \
  I magma_##p##gels(magma_trans_t trans, I m, I n, I nrhs, T* A, I lda, T* B, I ldb, T* work, I lwork, I* info) { \
    return gels(__func__, Where::kHost, trans, view_of(A, m, n, lda), view_of(B, std::max(m, n), nrhs, ldb), work_of(work, lwork, 10), info); } \
  I magma_##p##gels_gpu(magma_trans_t trans, I m, I n, I nrhs, T* dA, I ldda, T* dB, I lddb, T* work, I lwork, I* info) { \
    return gels(__func__, Where::kDevice, trans, view_of(dA, m, n, ldda), view_of(dB, std::max(m, n), nrhs, lddb), work_of(work, lwork, 10), info); } \
  I magma_##p##geqrs_gpu(I m, I n, I nrhs, const T* dA, I ldda, const T* tau, T*, T* dB, I lddb, T* work, I lwork, I* info) { \
    return geqrs(__func__, view_of(const_cast<T*>(dA), m, n, ldda), scalars_of(tau), view_of(dB, m, nrhs, lddb), work_of(work, lwork, 11), info); }
// clang-format on
GABBRO_DEFINE_QR(s, float, sor)
GABBRO_DEFINE_QR(d, double, dor)
GABBRO_DEFINE_QR(c, magmaFloatComplex, cun)
GABBRO_DEFINE_QR(z, magmaDoubleComplex, zun)
