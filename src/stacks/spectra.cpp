// Eigenvalues and singular values on stacks of small matrices.

#include "magmablas/batched_spectra.hpp"
#include "stacks/routines.hpp"

namespace gabbro {

template <Scalar T>
void SpectralStacks<T>::solve_eigenproblem(StackJob& job, int type, Triangle triangle, Stack<T> A, Stack<T> B,
                                           Real<T>* values, T* vectors) {
  A = job.reachable(A);
  if (type != 0) B = job.reachable(B);
  const Index n = A.rows.length;
  const Pile<Real<T>> W = job.result(values, n, 1, A.count);
  const Pile<T> V = job.result(vectors, n, n, A.count);
  job.for_each_group(A.count, 2 * n * n * Index{sizeof(T)}, false, [&](Group& group) {
    const Pile<T> work = vectors == nullptr ? group.workspace<T>(n, n) : group.own(V);
    const EigenBatch<T> problems{.A = group.load(group.own(A), work).batch(),
                                 .B = type == 0 ? Batch<T>{} : group.load(group.own(B)).batch(),
                                 .values = group.own(W).addresses(),
                                 .info = group.packed<magma_int_t>(1).data(),
                                 .type = type,
                                 .is_lower = triangle == Triangle::kLower,
                                 .has_vectors = vectors != nullptr};
    solve_members(group.queue(), problems);
    group.judge(problems.info);
  });
}

template <Scalar T>
void SpectralStacks<T>::decompose(StackJob& job, Stack<T> A, bool full, T* U, Real<T>* values, T* VT) {
  A = job.reachable(A);
  const Index m = A.rows.length;
  const Index n = A.cols.length;
  const Index steps = std::min(m, n);
  const Pile<T> left = job.result(U, m, full ? m : steps, A.count);
  const Pile<T> right = job.result(VT, full ? n : steps, n, A.count);
  const Pile<Real<T>> S = job.result(values, steps, 1, A.count);
  if (steps == 0) {
    job.set_to_identity(left);
    return job.set_to_identity(right);
  }
  job.for_each_group(A.count, m * n * Index{sizeof(T)}, false, [&](Group& group) {
    const SvdBatch<T> problems{.A = group.load(group.own(A)).batch(),
                               .U = U == nullptr ? Batch<T>{} : group.own(left).batch(),
                               .VT = VT == nullptr ? Batch<T>{} : group.own(right).batch(),
                               .values = group.own(S).addresses(),
                               .info = group.packed<magma_int_t>(1).data()};
    solve_members(group.queue(), problems);
    group.judge(problems.info);
  });
}

#define GABBRO_INSTANTIATE(T) template struct SpectralStacks<T>;
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
