#pragma once

#include "core/batch.hpp"
#include "runtime/queue.hpp"

namespace gabbro {

/// The factorisations and solves that a queue can do to batches, implemented once for each back end.
///
/// They run on users' queues, with the queue's device current. So they have no mailbox, never wait on the
/// host, can be captured in a CUDA graph, and keep nothing in the queue, which may be destroyed before their
/// work ends. No batch is empty(), though members of a varying one may be.
///
/// `info` gets LAPACK's value for every member, whatever it held; no member affects another.
template <Scalar T>
class BatchedOperations {
 public:
  BatchedOperations() = default;
  BatchedOperations(const BatchedOperations&) = delete;
  BatchedOperations& operator=(const BatchedOperations&) = delete;
  virtual ~BatchedOperations() = default;

  /// getrf, of any shape. It goes on past a zero pivot, whose column it leaves unscaled.
  virtual void factor_lu(Queue& queue, Batch<T> A, Pivots pivots, magma_int_t* info) const = 0;

  /// getrs: B = inverse(transposition(A)) * B, given A's factors. No pivot may be above its row.
  virtual void solve_lu(Queue& queue, Transposition transposition, ConstBatch<T> LU, Pivots pivots,
                        Batch<T> B) const = 0;

  /// gesv. It solves with a failed factor too.
  virtual void factor_and_solve_lu(Queue& queue, Batch<T> A, Pivots pivots, Batch<T> B,
                                   magma_int_t* info) const = 0;

  /// The inverses of matrices of one size, given their factors and pivots. `info`, which may be null, gets
  /// the place of U's first zero on the diagonal.
  virtual void invert_lu(Queue& queue, ConstBatch<T> LU, Pivots pivots, Batch<T> inverse,
                         magma_int_t* info) const = 0;

  /// potrf, which touches only `triangle`. After a pivot that is not positive the factor is incomplete, but
  /// finite if A was.
  virtual void factor_cholesky(Queue& queue, Triangle triangle, Batch<T> A, magma_int_t* info) const = 0;

  /// potrs.
  virtual void solve_cholesky(Queue& queue, Triangle triangle, ConstBatch<T> factor, Batch<T> B) const = 0;

  /// posv. It solves with a failed factor too.
  virtual void factor_and_solve_cholesky(Queue& queue, Triangle triangle, Batch<T> A, Batch<T> B,
                                         magma_int_t* info) const = 0;

  /// trsm: B = alpha * inverse(A) * B, or alpha * B * inverse(A). A zero alpha reads neither A nor B.
  virtual void substitute(Queue& queue, TriangularForm form, T alpha, ConstBatch<T> A, Batch<T> B) const = 0;
};

/// The operations of the back end in use.
template <Scalar T>
const BatchedOperations<T>& batched_operations();

template <Scalar T>
const BatchedOperations<T>& host_batched_operations();
template <Scalar T>
const BatchedOperations<T>& cuda_batched_operations();

}  // namespace gabbro
