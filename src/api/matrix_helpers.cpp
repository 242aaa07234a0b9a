// The magmablas_ helpers. Their steps take the precision at run time, so each body serves all four.

#include "api/arguments.hpp"
#include "api/runtime_door.hpp"
#include "magmablas/entry_map.hpp"
#include "magmablas/refinement_operations.hpp"
#include "runtime/context.hpp"

namespace gabbro {
namespace {

/// A matrix argument of any precision.
struct Matrix {
  steps::Columns columns;
  Index cols;

  template <class C>
  Matrix(const C* data, Index rows, Index count, Index ld)
      : columns(view_of(const_cast<C*>(data), rows, count, ld)), cols(count) {}

  [[nodiscard]] Index rows() const { return columns.rows; }
  [[nodiscard]] Matrix transposed() const {
    Matrix flipped = *this;
    std::swap(flipped.columns.rows, flipped.cols);
    std::swap(flipped.columns.row_stride, flipped.columns.col_stride);
    return flipped;
  }

  /// `position` is that of m, which n follows.
  void check_shape(int position) const {
    require_size(position, "m", rows());
    require_size(position + 1, "n", cols);
  }
  void check_ld(int position, const char* name) const {
    require_leading_dimension(position, name, columns.col_stride, rows());
  }
};

EntryMap::Matrices between(const Matrix& source, const Matrix& target, bool conjugates = false) {
  return {source.columns, target.columns, target.cols, conjugates};
}

template <class C>
steps::Entry entry_of(C value) {
  if constexpr (std::is_arithmetic_v<C>) {
    return {value, 0};
  } else {
    return {value.x, value.y};
  }
}

/// `uplo` is the first argument.
Band require_part(magma_uplo_t uplo) {
  return uplo == MagmaFull ? Band{} : Band::of(require_triangle(1, uplo));
}

void run_step(Queue& queue, const steps::Step& step, Index count) {
  refinement_operations<double>().run(queue, step, count);
}

/// An entry's name and queue.
struct HelperCall {
  const char* routine;
  magma_queue_t queue;
};

void lacpy(HelperCall call, magma_uplo_t uplo, const Matrix& A, const Matrix& B) {
  on_queue(call.routine, call.queue, [&](Queue& queue) {
    const Band part = require_part(uplo);
    A.check_shape(2);
    A.check_ld(5, "ldda");
    B.check_ld(7, "lddb");
    map_entries(queue, {between(A, B), part});
  });
}

void laset(HelperCall call, magma_uplo_t uplo, steps::Entry off_diagonal, steps::Entry diagonal,
           const Matrix& A) {
  on_queue(call.routine, call.queue, [&](Queue& queue) {
    const Band part = require_part(uplo);
    A.check_shape(2);
    A.check_ld(7, "ldda");
    map_entries(queue, {.matrices = between(A, A),
                        .written = part,
                        .read = Band::none(),
                        .off_diagonal = off_diagonal,
                        .on_diagonal = diagonal});
  });
}

void geadd(HelperCall call, steps::Entry alpha, const Matrix& A, std::optional<steps::Entry> beta,
           const Matrix& B) {
  on_queue(call.routine, call.queue, [&](Queue& queue) {
    A.check_shape(1);
    A.check_ld(5, "ldda");
    B.check_ld(beta ? 8 : 7, "lddb");
    map_entries(queue,
                {.matrices = between(A, B), .alpha = alpha, .beta = beta.value_or(steps::Entry{1, 0})});
  });
}

void symmetrize(HelperCall call, magma_uplo_t uplo, const Matrix& A) {
  on_queue(call.routine, call.queue, [&](Queue& queue) {
    const Triangle other = opposite(require_triangle(1, uplo));
    require_size(2, "m", A.rows());
    A.check_ld(4, "ldda");
    map_entries(queue, {between(A.transposed(), A, true), Band::of(other, Diagonal::kUnit)});
  });
}

void transpose(HelperCall call, bool conjugates, const Matrix& A, const Matrix& AT) {
  on_queue(call.routine, call.queue, [&](Queue& queue) {
    A.check_shape(1);
    A.check_ld(4, "ldda");
    AT.check_ld(6, "lddat");
    map_entries(queue, {between(A.transposed(), AT, conjugates)});
  });
}

void transpose_in_place(HelperCall call, bool conjugates, const Matrix& A) {
  on_queue(call.routine, call.queue, [&](Queue& queue) {
    require_size(1, "n", A.rows());
    A.check_ld(3, "ldda");
    map_entries(queue, {.matrices = between(A.transposed(), A, conjugates),
                        .written = Band::of(Triangle::kLower),
                        .leftover = Leftover::kTargets});
  });
}

magma_int_t cast(HelperCall call, const Matrix& A, const Matrix& B) {
  int beyond = 0;
  const magma_int_t status = on_queue(call.routine, call.queue, [&](Queue& queue) {
    A.check_shape(1);
    A.check_ld(4, "ldda");
    B.check_ld(6, "lddb");
    if (!B.columns.single) return map_entries(queue, {between(A, B)});
    Context context;
    int* const flag = context.array<int>(Memory::kPinned, 1);
    *flag = 0;
    map_entries(queue, {.matrices = between(A, B), .beyond_single = flag});
    queue.sync();
    beyond = *flag;
  });
  return status != 0 ? status : beyond;
}

struct Swaps {
  Index k1;
  Index k2;
  const magma_int_t* ipiv;
  Index increment;
};

/// The matrix's rows are AT's columns. `entry_stride` is laswpx's ldy.
void laswp(HelperCall call, Matrix AT, std::optional<Index> entry_stride, Swaps swaps) {
  on_queue(call.routine, call.queue, [&](Queue& queue) {
    const int position = entry_stride ? 5 : 4;
    require_size(1, "n", AT.rows());
    if (entry_stride) {
      require(AT.columns.col_stride >= 1, 3, "ldx", AT.columns.col_stride);
      require(*entry_stride >= 1, 4, "ldy", *entry_stride);
      AT.columns.row_stride = *entry_stride;
    } else {
      AT.check_ld(3, "ldda");
    }
    require(swaps.k1 >= 1, position, "k1", swaps.k1);
    require(swaps.k2 >= 0, position + 1, "k2", swaps.k2);
    require(entry_stride ? swaps.increment != 0 : swaps.increment > 0, position + 3, "inci", swaps.increment);
    if (AT.rows() == 0) return;
    const auto pivot = [&](Index k) {
      return swaps.ipiv[swaps.k1 - 1 + (k - swaps.k1) * std::abs(swaps.increment)];
    };
    for (Index k = swaps.k1; k <= swaps.k2; ++k)
      require(pivot(k) >= 1, position + 2, "an entry of ipiv", pivot(k));

    steps::SwapColumns group{AT.columns};
    for (Index turn = swaps.k1; turn <= swaps.k2; ++turn) {
      const Index k = swaps.increment > 0 ? turn : swaps.k1 + swaps.k2 - turn;
      group.pairs[group.count][0] = narrow(k - 1);
      group.pairs[group.count][1] = narrow(pivot(k) - 1);
      if (++group.count < steps::SwapColumns::kMost && turn < swaps.k2) continue;
      run_step(queue, group, ceil_div(AT.rows(), steps::SwapColumns::kStrip));
      group.count = 0;
    }
  });
}

/// With `uplo`, that triangle stands for a Hermitian matrix.
template <class R>
R norm_of(HelperCall call, magma_norm_t norm, std::optional<magma_uplo_t> uplo, const Matrix& A, R* dwork,
          Index lwork) {
  using steps::Gauge;
  R value = 0;
  const magma_int_t status = on_queue(call.routine, call.queue, [&](Queue& queue) {
    const bool adds = norm == MagmaOneNorm || norm == MagmaInfNorm;
    require(adds || norm == MagmaMaxNorm || norm == MagmaFrobeniusNorm, 1, "norm", norm);
    const bool is_upper = uplo && require_triangle(2, *uplo) == Triangle::kUpper;
    if (uplo) require_size(3, "n", A.cols);
    A.check_shape(2);
    A.check_ld(5, "ldda");
    require(lwork >= (norm == MagmaInfNorm || norm == MagmaMaxNorm ? A.rows() : A.cols), 7, "lwork", lwork);
    if (A.rows() == 0 || A.cols == 0) return;

    // Columns are read faster than rows.
    const bool by_rows = uplo ? is_upper : norm == MagmaInfNorm || lwork < A.cols;
    const Matrix lines = by_rows ? A.transposed() : A;
    const MatrixView<R> sizes(dwork, lines.cols, 1, lines.cols);
    const Gauge overall = norm == MagmaFrobeniusNorm ? Gauge::kLength : Gauge::kLargest;
    run_step(queue, steps::Measure{lines.columns, adds ? Gauge::kSum : overall, sizes, uplo.has_value()},
             lines.cols);
    run_step(queue, steps::Measure{sizes, overall, sizes}, 1);
    queue.copy<R>(sizes.rows({0, 1}), {&value, 1, 1, 1});
    queue.sync();
  });
  return status != 0 ? static_cast<R>(status) : value;
}

}  // namespace
}  // namespace gabbro

using namespace gabbro;
using I = magma_int_t;

// clang-format off
#define GABBRO_DEFINE_TRANSPOSES(p, T, name, conjugates) \
  void magmablas_##p##name(I m, I n, const T* dA, I ldda, T* dAT, I lddat, magma_queue_t queue) { \
    transpose({__func__, queue}, conjugates, {dA, m, n, ldda}, {dAT, n, m, lddat}); } \
  void magmablas_##p##name##_inplace(I n, T* dA, I ldda, magma_queue_t queue) { \
    transpose_in_place({__func__, queue}, conjugates, {dA, n, n, ldda}); }

#define GABBRO_DEFINE_MATRIX_HELPERS(p, T, R, he) \
  GABBRO_DEFINE_TRANSPOSES(p, T, transpose, false) \
  void magmablas_##p##lacpy(magma_uplo_t uplo, I m, I n, const T* dA, I ldda, T* dB, I lddb, magma_queue_t queue) { \
    lacpy({__func__, queue}, uplo, {dA, m, n, ldda}, {dB, m, n, lddb}); } \
  void magmablas_##p##laset(magma_uplo_t uplo, I m, I n, T offdiag, T diag, T* dA, I ldda, magma_queue_t queue) { \
    laset({__func__, queue}, uplo, entry_of(offdiag), entry_of(diag), {dA, m, n, ldda}); } \
  void magmablas_##p##geadd(I m, I n, T alpha, const T* dA, I ldda, T* dB, I lddb, magma_queue_t queue) { \
    geadd({__func__, queue}, entry_of(alpha), {dA, m, n, ldda}, {}, {dB, m, n, lddb}); } \
  void magmablas_##p##geadd2(I m, I n, T alpha, const T* dA, I ldda, T beta, T* dB, I lddb, magma_queue_t queue) { \
    geadd({__func__, queue}, entry_of(alpha), {dA, m, n, ldda}, entry_of(beta), {dB, m, n, lddb}); } \
  void magmablas_##p##symmetrize(magma_uplo_t uplo, I m, T* dA, I ldda, magma_queue_t queue) { \
    symmetrize({__func__, queue}, uplo, {dA, m, m, ldda}); } \
  void magmablas_##p##laswp(I n, T* dAT, I ldda, I k1, I k2, const I* ipiv, I inci, magma_queue_t queue) { \
    laswp({__func__, queue}, {dAT, n, k2, ldda}, {}, {k1, k2, ipiv, inci}); } \
  void magmablas_##p##laswpx(I n, T* dA, I ldx, I ldy, I k1, I k2, const I* ipiv, I inci, magma_queue_t queue) { \
    laswp({__func__, queue}, {dA, n, k2, ldx}, ldy, {k1, k2, ipiv, inci}); } \
  R magmablas_##p##lange(magma_norm_t norm, I m, I n, const T* dA, I ldda, R* dwork, I lwork, magma_queue_t queue) { \
    return norm_of({__func__, queue}, norm, {}, {dA, m, n, ldda}, dwork, lwork); } \
  R magmablas_##p##lan##he(magma_norm_t norm, magma_uplo_t uplo, I n, const T* dA, I ldda, R* dwork, I lwork, magma_queue_t queue) { \
    return norm_of({__func__, queue}, norm, uplo, {dA, n, n, ldda}, dwork, lwork); }

#define GABBRO_DEFINE_CAST(name, From, To) \
  void magmablas_##name(I m, I n, const From* dA, I ldda, To* dB, I lddb, magma_queue_t queue, I* info) { \
    *info = cast({__func__, queue}, {dA, m, n, ldda}, {dB, m, n, lddb}); }
// clang-format on

GABBRO_DEFINE_MATRIX_HELPERS(s, float, float, sy)
GABBRO_DEFINE_MATRIX_HELPERS(d, double, double, sy)
GABBRO_DEFINE_MATRIX_HELPERS(c, magmaFloatComplex, float, he)
GABBRO_DEFINE_MATRIX_HELPERS(z, magmaDoubleComplex, double, he)
GABBRO_DEFINE_TRANSPOSES(c, magmaFloatComplex, transpose_conj, true)
GABBRO_DEFINE_TRANSPOSES(z, magmaDoubleComplex, transpose_conj, true)
GABBRO_DEFINE_CAST(dlag2s, double, float)
GABBRO_DEFINE_CAST(slag2d, float, double)
GABBRO_DEFINE_CAST(zlag2c, magmaDoubleComplex, magmaFloatComplex)
GABBRO_DEFINE_CAST(clag2z, magmaFloatComplex, magmaDoubleComplex)
