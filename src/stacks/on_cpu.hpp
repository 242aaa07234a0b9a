#pragma once

// The routines of routines.hpp on the calling thread, for stacks in host memory that are not worth sending to
// a device. They serve only the ordinary case. Each returns false, with its results half written, as soon as
// a member is empty, not finite or close to singular; the device's routine then finds what to report.

#include "stacks/routines.hpp"

namespace gabbro {

template <Scalar T>
struct CpuStacks {
  static bool solve(std::optional<Triangle> triangle, const Stack<T>& A, const Stack<T>& B, T* X);
  static bool invert(const Stack<T>& A, T* X);
  static bool factor_lu(const Stack<T>& A, T* LU, int* pivots);
  static bool solve_lu(Transposition op, const Stack<T>& LU, const Stack<int>& pivots, const Stack<T>& B,
                       T* X);
  static bool factor_cholesky(Triangle triangle, const Stack<T>& A, T* factor);
  static bool solve_cholesky(Triangle triangle, const Stack<T>& factor, const Stack<T>& B, T* X);
  static bool factor_qr(const Stack<T>& A, Index inner, OrthogonalStacks<T>::Factors results);
  static bool least_squares(const Stack<T>& A, const Stack<T>& B, double cutoff, T* X, int* ranks);
  static bool solve_eigenproblem(int type, Triangle triangle, const Stack<T>& A, const Stack<T>& B,
                                 Real<T>* values, T* vectors);
  static bool decompose(const Stack<T>& A, bool full, T* U, Real<T>* values, T* VT);
};

}  // namespace gabbro
