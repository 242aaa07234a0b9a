// A queue's thread takes the members in turn: small ones by the in-kernel solvers as a team of one, and large
// ones by the CPU's panels and BLAS.

#include "magmablas/batched_operations.hpp"

#include "gabbro/device/cholesky.h"
#include "gabbro/device/lu.h"
#include "magmablas/host/assign.hpp"
#include "magmablas/host/blas.hpp"
#include "magmablas/host/cholesky_panel.hpp"
#include "magmablas/host/lu_panel.hpp"
#include "magmablas/host/pivots_as.hpp"
#include "runtime/host_queue.hpp"

namespace gabbro {
namespace {

constexpr device::Thread kTeam;

template <class T>
bool is_small(MatrixView<T> A) {
  return std::min(A.rows(), A.cols()) <= 48;
}

template <class T>
device::Matrix<T> in_kernel(MatrixView<T> A) {
  return {A.data(),
          static_cast<int>(A.rows()),
          static_cast<int>(A.cols()),
          static_cast<int>(A.row_stride()),
          static_cast<int>(A.col_stride()),
          A.is_conjugated()};
}

template <Scalar T>
void trsm(TriangularView<T> A, MatrixView<T> B) {
  if (B.empty()) return;
  if (!is_small(A.matrix)) return cpu::substitute(A, B);
  const device::Triangular<device::Matrix<const T>> triangle{
      in_kernel(A.matrix), A.triangle == Triangle::kLower, A.diagonal == Diagonal::kUnit};
  device::trsm(kTeam, triangle, in_kernel(B));
}

/// Applies LAPACK's swaps, if there are any, or undoes them.
template <Scalar T>
void swap_rows(MatrixView<T> B, const magma_int_t* pivots, bool undo) {
  if (pivots != nullptr) device::laswp(kTeam, pivots, in_kernel(B), undo);
}

template <Scalar T>
int getrf(MatrixView<T> A, magma_int_t* pivots) {
  if (is_small(A)) return device::getrf(kTeam, in_kernel(A), pivots);
  const std::span wanted(pivots, pivots == nullptr ? 0 : std::min(A.rows(), A.cols()));
  return static_cast<int>(
      cpu::fill_pivots_as<int>(wanted, [&](std::span<int> swaps) { return cpu::factor_lu(A, swaps); }));
}

template <Scalar T>
void getrs(Transposition transposition, ConstView<T> LU, const magma_int_t* pivots, MatrixView<T> B) {
  if (B.empty()) return;
  const bool plain = transposition == Transposition::kNone;
  if (is_small(LU)) {
    const device::Op op =
        transposition == Transposition::kAdjoint ? device::Op::kAdjoint : device::Op::kTranspose;
    return device::getrs(kTeam, in_kernel(LU), pivots, in_kernel(B), plain ? device::Op::kNone : op);
  }
  const TriangularView<T> L = apply(transposition, lower(LU, Diagonal::kUnit));
  const TriangularView<T> U = apply(transposition, upper(LU));
  if (plain) swap_rows(B, pivots, false);
  trsm(plain ? L : U, B);
  trsm(plain ? U : L, B);
  if (!plain) swap_rows(B, pivots, true);
}

template <Scalar T>
int potrf(Triangle triangle, MatrixView<T> A) {
  const MatrixView<T> L = triangle == Triangle::kLower ? A : transposed(A);
  return is_small(A) ? device::potrf(kTeam, device::lower(in_kernel(L)))
                     : static_cast<int>(cpu::factor_cholesky(L));
}

template <Scalar T>
int first_zero_on_diagonal(ConstView<T> U) {
  for (int k = 0; k < U.rows(); ++k) {
    if (U(k, k) == T{0}) return k + 1;
  }
  return 0;
}

magma_int_t* of_member(const Pivots& pivots, Index member) {
  return pivots.exist() ? pivots[member] : nullptr;
}

template <class Work>
void for_each_member(Queue& queue, int count, Work work) {
  host_queue(queue).enqueue([=] {
    for (Index member = 0; member < count; ++member) work(member);
  });
}

template <Scalar T>
class HostBatchedOperations final : public BatchedOperations<T> {
 public:
  void factor_lu(Queue& queue, Batch<T> A, Pivots pivots, magma_int_t* info) const override {
    for_each_member(queue, A.count, [=](Index b) { info[b] = getrf(A[b], of_member(pivots, b)); });
  }

  void solve_lu(Queue& queue, Transposition transposition, ConstBatch<T> LU, Pivots pivots,
                Batch<T> B) const override {
    for_each_member(queue, B.count,
                    [=](Index b) { getrs(transposition, LU[b], of_member(pivots, b), B[b]); });
  }

  void factor_and_solve_lu(Queue& queue, Batch<T> A, Pivots pivots, Batch<T> B,
                           magma_int_t* info) const override {
    factor_lu(queue, A, pivots, info);
    solve_lu(queue, Transposition::kNone, A.read_only(), pivots, B);
  }

  void invert_lu(Queue& queue, ConstBatch<T> LU, Pivots pivots, Batch<T> inverse,
                 magma_int_t* info) const override {
    for_each_member(queue, LU.count, [=](Index b) {
      assign(inverse[b], [](Index row, Index col) { return row == col ? T{1} : T{0}; });
      getrs(Transposition::kNone, LU[b], of_member(pivots, b), inverse[b]);
      if (info != nullptr) info[b] = first_zero_on_diagonal<T>(LU[b]);
    });
  }

  void factor_cholesky(Queue& queue, Triangle triangle, Batch<T> A, magma_int_t* info) const override {
    for_each_member(queue, A.count, [=](Index b) { info[b] = potrf(triangle, A[b]); });
  }

  void solve_cholesky(Queue& queue, Triangle triangle, ConstBatch<T> factor, Batch<T> B) const override {
    for_each_member(queue, B.count, [=](Index b) {
      const TriangularView<T> L = lower(triangle == Triangle::kLower ? factor[b] : adjoint(factor[b]));
      trsm(L, B[b]);
      trsm(adjoint(L), B[b]);
    });
  }

  void factor_and_solve_cholesky(Queue& queue, Triangle triangle, Batch<T> A, Batch<T> B,
                                 magma_int_t* info) const override {
    factor_cholesky(queue, triangle, A, info);
    solve_cholesky(queue, triangle, A.read_only(), B);
  }

  void substitute(Queue& queue, TriangularForm form, T alpha, ConstBatch<T> A, Batch<T> B) const override {
    for_each_member(queue, B.count, [=](Index b) {
      const MatrixView<T> X = B[b];
      if (alpha != T{1})
        assign(X, [&](Index row, Index col) { return alpha == T{0} ? alpha : alpha * X(row, col); });
      if (alpha == T{0}) return;
      const auto triangle = apply(form.transposition, TriangularView<T>{A[b], form.triangle, form.diagonal});
      form.side == Side::kLeft ? trsm(triangle, X) : trsm(transposed(triangle), transposed(X));
    });
  }
};

}  // namespace

template <Scalar T>
const BatchedOperations<T>& host_batched_operations() {
  static const auto* const instance = new HostBatchedOperations<T>;
  return *instance;
}

#define GABBRO_INSTANTIATE(T) template const BatchedOperations<T>& host_batched_operations<T>();
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
