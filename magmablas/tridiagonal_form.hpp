#pragma once

// The whole reduction of a small Hermitian matrix to tridiagonal form, in one launch.

#include "runtime/queue.hpp"

namespace gabbro {

/// As LAPACK's hetrd has them. A is neither transposed nor conjugated, and the others may be pinned.
template <class T>
struct TridiagonalForm {
  MatrixView<T> A;
  Triangle triangle;
  Real<T>* d;
  Real<T>* e;
  T* tau;
};

/// The entries of workspace.
constexpr Index tridiagonal_form_room(Index order) { return 4 * order; }

/// The largest order, up to `wanted`, that the queue's device takes.
template <Scalar T>
Index largest_tridiagonal_form(Queue& queue, Index wanted);

template <Scalar T>
void reduce_to_tridiagonal(Queue& queue, const TridiagonalForm<T>& form, T* room);

namespace cuda {
template <Scalar T>
Index largest_tridiagonal_form(Queue& queue, Index wanted);
template <Scalar T>
void reduce_to_tridiagonal(Queue& queue, const TridiagonalForm<T>& form, T* room);
}  // namespace cuda

}  // namespace gabbro
