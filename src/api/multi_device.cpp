// The routines for block-cyclic matrices, and the solves that take `ngpu`.

#include "api/host_memory.hpp"
#include "api/runtime_door.hpp"
#include "cholesky/factor.hpp"
#include "core/tuning.hpp"
#include "lu/factor.hpp"
#include "out_of_core/strip_solver.hpp"
#include "qr/factor.hpp"

namespace gabbro {
namespace {

template <class T>
Index lu_block(Index m, Index n) {
  return tuning<T>().lu_layout_blocks.at(std::min(m, n));
}

template <class T>
Index qr_block(Index m, Index n) {
  return tuning<T>().qr_layout_blocks.at(std::min(m, n));
}

template <class T>
Index cholesky_block(Index n) {
  return tuning<T>().cholesky_layout_blocks.at(n);
}

/// A caller's block-cyclic matrix, of which part d is on device d.
template <class C>
struct Parts {
  using T = ScalarFor<C>;
  Index ngpu;
  C* const* pointers;
  Index rows;
  Index cols;
  Index ld;

  /// Checks `ngpu` and the leading dimension.
  [[nodiscard]] CyclicMatrix<T> dealt(Dealt how, Index block, int ld_position, Index offset = 0) const {
    CyclicMatrix<T> A{rows, cols, how, CyclicLayout::of(block, require_devices(ngpu)), {}};
    require_leading_dimension(ld_position, "ldda", ld, A.shape_of(0).first);
    for (int owner = 0; owner < ngpu && rows > 0 && cols > 0; ++owner) {
      const auto [own_rows, own_cols] = A.shape_of(owner);
      A.parts.push_back(
          view_of(pointers[owner], own_rows, offset + own_cols, ld).cols({offset, offset + own_cols}));
    }
    return A;
  }

  [[nodiscard]] CyclicMatrix<T> for_lu(int ld_position) const {
    return dealt(Dealt::kColumns, lu_block<T>(rows, cols), ld_position);
  }
  [[nodiscard]] CyclicMatrix<T> for_cholesky(Triangle triangle, int ld_position) const {
    return dealt(triangle == Triangle::kLower ? Dealt::kRows : Dealt::kColumns, cholesky_block<T>(rows),
                 ld_position);
  }
};

/// The devices' other work would not hide the CPU's panels.
constexpr FactorOptions kOnDevices{.panels = PanelPlace::kDevice};

std::span<magma_int_t> pivots_of(magma_int_t* ipiv, Index m, Index n) {
  return {ipiv, static_cast<std::size_t>(std::min(m, n))};
}

template <class C>
magma_int_t getrf_mgpu(const char* routine, const Parts<C>& parts, magma_int_t* ipiv, magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    require_size(2, "m", parts.rows);
    require_size(3, "n", parts.cols);
    const auto A = parts.for_lu(5);
    if (call.start_on(A.layout.owners, A.rows, A.cols))
      call.report(factor_lu(call.contexts(), A, pivots_of(ipiv, A.rows, A.cols), kOnDevices));
  });
}

/// `parts` is the transposed matrix.
template <class C>
magma_int_t getrf2_mgpu(const char* routine, const Parts<C>& parts, Index nb, Index offset, magma_int_t* ipiv,
                        magma_queue_t (*queues)[2], magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    require_size(2, "m", parts.cols);
    require_size(3, "n", parts.rows);
    require_block_size(4, "nb", nb);
    require_size(5, "offset", offset);
    const auto A = transposed(parts.dealt(Dealt::kRows, nb, 5, offset));
    if (!call.start_on(A.layout.owners, A.rows, A.cols)) return;
    for (std::size_t owner = 0; queues != nullptr && owner < call.contexts().size(); ++owner) {
      for (magma_queue_t queue : queues[owner]) {
        if (queue == nullptr) continue;
        const DeviceScope scope(from_handle(queue).device());  // It may wrap that device's default stream.
        call.contexts()[owner]->critical().follow(from_handle(queue));
      }
    }
    call.report(factor_lu(call.contexts(), A, pivots_of(ipiv, A.rows, A.cols), kOnDevices));
  });
}

template <class C>
magma_int_t potrf_mgpu(const char* routine, magma_uplo_t uplo, const Parts<C>& parts, magma_int_t* info) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    const Triangle triangle = require_triangle(1, uplo);
    require_size(2, "n", parts.rows);
    const auto A = parts.for_cholesky(triangle, 4);
    if (call.start_on(A.layout.owners, A.rows, A.cols))
      call.report(factor_cholesky(call.contexts(), triangle, A, kOnDevices));
  });
}

template <class C>
magma_int_t geqrf_mgpu(const char* routine, const Parts<C>& parts, C* tau, magma_int_t* info) {
  using T = ScalarFor<C>;
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    require_size(1, "m", parts.rows);
    require_size(2, "n", parts.cols);
    const auto A = parts.dealt(Dealt::kColumns, qr_block<T>(parts.rows, parts.cols), 4);
    const std::span scalars(reinterpret_cast<T*>(tau), static_cast<std::size_t>(std::min(A.rows, A.cols)));
    if (call.start_on(A.layout.owners, A.rows, A.cols)) call.report(factor_qr(call.contexts(), A, scalars));
  });
}

/// What getrs and potrs share. Neither is MAGMA's, so their arguments are numbered as they stand.
template <class T>
struct Solve {
  Method<T> method;
  Transposition op;
  MatrixView<T> B;

  static Solve by_lu(magma_trans_t trans, magma_int_t* ipiv, MatrixView<T> B) {
    const Transposition op = require_transposition(2, trans);
    check(B, 9);
    const std::span<magma_int_t> pivots = pivots_of(ipiv, B.rows(), B.empty() ? 0 : B.rows());
    require_pivots(7, pivots);
    return {{.pivots = pivots}, op, B};
  }

  static Solve by_cholesky(magma_uplo_t uplo, MatrixView<T> B) {
    const Triangle triangle = require_triangle(2, uplo);
    check(B, 8);
    return {{triangle}, Transposition::kNone, B};
  }

  static void check(MatrixView<T> B, int ldb_position) {
    require_size(3, "n", B.rows());
    require_size(4, "nrhs", B.cols());
    require_leading_dimension(ldb_position, "ldb", B.ld(), B.rows());
  }

  template <class C>
  void with_factors(SolverCall& call, const Parts<C>& parts) const {
    const auto A = method.triangle ? parts.for_cholesky(*method.triangle, 6) : parts.for_lu(6);
    if (!call.start_on(A.layout.owners, B.rows(), B.cols())) return;
    Courier courier(call.contexts());
    StripSolver<T>(call.contexts(), courier, method, B).solve(op, A);
  }

  void with_factors(SolverCall& call, Index ngpu, MatrixView<T> A) const {
    require_leading_dimension(6, "lda", A.ld(), A.rows());
    run_in_host_memory<T>(call, {method, A, 5, B, op, require_devices(ngpu)});
  }
};

template <class T>
magma_int_t getrs(const char* routine, magma_trans_t trans, magma_int_t* ipiv, MatrixView<T> B,
                  magma_int_t* info, const auto&... factors) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    Solve<T>::by_lu(trans, ipiv, B).with_factors(call, factors...);
  });
}

template <class T>
magma_int_t potrs(const char* routine, magma_uplo_t uplo, MatrixView<T> B, magma_int_t* info,
                  const auto&... factors) {
  return SolverCall::run(routine, info, [&](SolverCall& call) {
    Solve<T>::by_cholesky(uplo, B).with_factors(call, factors...);
  });
}

}  // namespace
}  // namespace gabbro

using namespace gabbro;
using I = magma_int_t;

// clang-format off
#define GABBRO_DEFINE_MULTI_DEVICE(p, T) \
  I magma_##p##getrf_mgpu(I ngpu, I m, I n, T* d_lA[], I ldda, I* ipiv, I* info) { \
    return getrf_mgpu<T>(__func__, {ngpu, d_lA, m, n, ldda}, ipiv, info); } \
  I magma_##p##getrf2_mgpu(I ngpu, I m, I n, I nb, I offset, T* d_lAT[], I lddat, I* ipiv, T*[], T*, I, \
      magma_queue_t queues[][2], I* info) { \
    return getrf2_mgpu<T>(__func__, {ngpu, d_lAT, n, m, lddat}, nb, offset, ipiv, queues, info); } \
  I magma_##p##potrf_mgpu(I ngpu, magma_uplo_t uplo, I n, T* d_lA[], I ldda, I* info) { \
    return potrf_mgpu<T>(__func__, uplo, {ngpu, d_lA, n, n, ldda}, info); } \
  I magma_##p##getrs_mgpu(I ngpu, magma_trans_t trans, I n, I nrhs, T* d_lA[], I ldda, I* ipiv, T* B, I ldb, I* info) { \
    return getrs(__func__, trans, ipiv, view_of(B, n, nrhs, ldb), info, Parts<T>{ngpu, d_lA, n, n, ldda}); } \
  I magma_##p##potrs_mgpu(I ngpu, magma_uplo_t uplo, I n, I nrhs, T* d_lA[], I ldda, T* B, I ldb, I* info) { \
    return potrs(__func__, uplo, view_of(B, n, nrhs, ldb), info, Parts<T>{ngpu, d_lA, n, n, ldda}); } \
  I magma_##p##getrs_m(I ngpu, magma_trans_t trans, I n, I nrhs, T* A, I lda, I* ipiv, T* B, I ldb, I* info) { \
    return getrs(__func__, trans, ipiv, view_of(B, n, nrhs, ldb), info, ngpu, view_of(A, n, n, lda)); } \
  I magma_##p##potrs_m(I ngpu, magma_uplo_t uplo, I n, I nrhs, T* A, I lda, T* B, I ldb, I* info) { \
    return potrs(__func__, uplo, view_of(B, n, nrhs, ldb), info, ngpu, view_of(A, n, n, lda)); } \
  I magma_##p##geqrf2_mgpu(I ngpu, I m, I n, T* d_lA[], I ldda, T* tau, I* info) { \
    return geqrf_mgpu<T>(__func__, {ngpu, d_lA, m, n, ldda}, tau, info); } \
  I magma_get_##p##geqrf_nb(I m, I n) { return value_or(__func__, 1, [&] { return narrow(qr_block<ScalarFor<T>>(m, n)); }); } \
  I magma_get_##p##gelqf_nb(I m, I n) { return magma_get_##p##geqrf_nb(n, m); } \
  I magma_get_##p##getrf_nb(I m, I n) { return value_or(__func__, 1, [&] { return narrow(lu_block<ScalarFor<T>>(m, n)); }); } \
  I magma_get_##p##potrf_nb(I n) { return value_or(__func__, 1, [&] { return narrow(cholesky_block<ScalarFor<T>>(n)); }); }
// clang-format on
GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_MULTI_DEVICE)
