#include "magmablas/host/small_qr.hpp"

#include <array>
#include <limits>

#include "magmablas/host/openblas_factorizations.hpp"
#include "magmablas/host/vectorised.hpp"

namespace gabbro::cpu {
namespace {

/// LAPACK's block size, and its room for a block reflector's triangle.
constexpr Index kBlock = 32;
constexpr Index kTriangleEntries = Index{65} * 64;

Index workspace_for(Index reflectors, Index vectors) {
  const Index blocked = vectors * kBlock + kTriangleEntries;
  const bool has_blocks = reflectors > kBlock && blocked <= std::numeric_limits<int>::max();
  return has_blocks ? blocked : std::max<Index>(vectors, 1);
}

constexpr Index kMostInVectors = 48;

/// For so many vectors of this length.
constexpr bool suits_vectors(Index vectors, Index length) {
  return vectors > kMostInVectors / 3 && std::max(vectors, length) <= kMostInVectors;
}

/// Applies the reflectors below V's diagonal from the left: to C, or to the identity in its place, which may
/// be V's. A row is a few whole vectors, where LAPACK would make two calls for each reflector.
template <class R>
GABBRO_VECTORISED void reflect_in_vectors(ConstView<R> V, std::span<const R> tau, bool forward,
                                          MatrixView<R> C, bool to_identity = false) {
  using Row = std::array<R, kMostInVectors>;
  alignas(64) std::array<Row, kMostInVectors> rows;
  for (Index i = 0; i < C.rows(); ++i) {
    rows[i] = {};
    if (to_identity) {
      rows[i][i] = 1;
    } else {
      for (Index j = 0; j < C.cols(); ++j) rows[i][j] = C(i, j);
    }
  }
  for (Index step = 0; step < std::ssize(tau); ++step) {
    const Index k = forward ? step : std::ssize(tau) - 1 - step;
    if (tau[k] == 0) continue;
    Row weights = rows[k];
    for (Index i = k + 1; i < C.rows(); ++i) {
      const R v = V(i, k);
      for (Index j = 0; j < kMostInVectors; ++j) weights[j] += v * rows[i][j];
    }
    for (Index i = k; i < C.rows(); ++i) {
      const R v = i == k ? tau[k] : tau[k] * V(i, k);
      for (Index j = 0; j < kMostInVectors; ++j) rows[i][j] -= v * weights[j];
    }
  }
  for (Index i = 0; i < C.rows(); ++i) {
    for (Index j = 0; j < C.cols(); ++j) C(i, j) = rows[i][j];
  }
}

}  // namespace

template <Scalar T>
SmallQr<T>::SmallQr(bool is_lq, std::span<T> tau, Index vectors)
    : is_lq_(is_lq), tau_(tau), work_(workspace_for(std::ssize(tau), vectors), 1) {}

template <Scalar T>
void SmallQr<T>::factor(MatrixView<T> A) const {
  const lapack_int m = narrow(A.rows()), n = narrow(A.cols()), ld = narrow(A.ld()),
                   lwork = narrow(work_.view().rows());
  const SerialIfSmall serial(m, n, std::ssize(tau_));
  if (is_lq_) {
    GABBRO_CALL_OPENBLAS(gelqf, &m, &n, A.data(), &ld, tau_.data(), work_.view().data(), &lwork);
  } else {
    GABBRO_CALL_OPENBLAS(geqrf, &m, &n, A.data(), &ld, tau_.data(), work_.view().data(), &lwork);
  }
}

template <Scalar T>
void SmallQr<T>::apply(Side side, bool adjoined, MatrixView<T> reflectors, MatrixView<T> C) const {
  // Forming a block reflector costs more than it saves on a few vectors.
  constexpr Index kFewVectors = 4;
  const Index vectors = side == Side::kLeft ? C.cols() : C.rows();
  if constexpr (!ComplexScalar<T>) {
    if (suits_vectors(vectors, side == Side::kLeft ? C.rows() : C.cols())) {
      return reflect_in_vectors<T>(is_lq_ ? transposed(reflectors) : reflectors, tau_,
                                   (adjoined != is_lq_) == (side == Side::kLeft),
                                   side == Side::kLeft ? C : transposed(C));
    }
  }
  const lapack_int m = narrow(C.rows()), n = narrow(C.cols()), k = narrow(std::ssize(tau_)),
                   lda = narrow(reflectors.ld()), ldc = narrow(C.ld()),
                   lwork = narrow(vectors > kFewVectors ? work_.view().rows() : vectors);
  const char* const from = side == Side::kLeft ? "L" : "R";
  const char* const adjoint_letter = ComplexScalar<T> ? "C" : "T";
  const char* const op = adjoined ? adjoint_letter : "N";
  const SerialIfSmall serial(m, n, k);
  if (is_lq_) {
    GABBRO_CALL_REAL_OR_COMPLEX(ormlq, unmlq, from, op, &m, &n, &k, reflectors.data(), &lda, tau_.data(),
                                C.data(), &ldc, work_.view().data(), &lwork);
  } else {
    GABBRO_CALL_REAL_OR_COMPLEX(ormqr, unmqr, from, op, &m, &n, &k, reflectors.data(), &lda, tau_.data(),
                                C.data(), &ldc, work_.view().data(), &lwork);
  }
}

template <Scalar T>
void SmallQr<T>::generate(MatrixView<T> A) const {
  if constexpr (!ComplexScalar<T>) {
    const MatrixView<T> Q = is_lq_ ? transposed(A) : A;
    if (suits_vectors(Q.cols(), Q.rows())) return reflect_in_vectors<T>(Q, tau_, false, Q, true);
  }
  const lapack_int m = narrow(A.rows()), n = narrow(A.cols()), k = narrow(std::ssize(tau_)),
                   ld = narrow(A.ld()), lwork = narrow(work_.view().rows());
  const SerialIfSmall serial(m, n, k);
  if (is_lq_) {
    GABBRO_CALL_REAL_OR_COMPLEX(orglq, unglq, &m, &n, &k, A.data(), &ld, tau_.data(), work_.view().data(),
                                &lwork);
  } else {
    GABBRO_CALL_REAL_OR_COMPLEX(orgqr, ungqr, &m, &n, &k, A.data(), &ld, tau_.data(), work_.view().data(),
                                &lwork);
  }
}

template <Scalar T>
Index SmallQr<T>::solve(bool adjoined, MatrixView<T> factors, MatrixView<T> B) const {
  const auto [steps, rest] = B.all_rows().split_after(std::ssize(tau_));
  for (Index k = 0; k < steps.end; ++k) {
    if (factors(k, k) == T{}) return k + 1;
  }
  // The tall one of A and its adjoint is Q R, where LQ's Q is the adjoint of this.
  const TriangularView<T> R = is_lq_ ? adjoint(lower(factors(steps, steps))) : upper(factors(steps, steps));
  if (adjoined == is_lq_) {
    apply(Side::kLeft, !is_lq_, factors, B);
    substitute(R, B.rows(steps));
  } else {
    substitute(adjoint(R), B.rows(steps));
    for (Index j = 0; j < B.cols(); ++j) std::fill_n(&B(0, j) + rest.begin, rest.size(), T{});
    apply(Side::kLeft, is_lq_, factors, B);
  }
  return 0;
}

#define GABBRO_INSTANTIATE(T) template class SmallQr<T>;
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cpu
