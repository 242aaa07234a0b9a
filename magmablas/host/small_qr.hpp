#pragma once

#include <span>

#include "magmablas/host/scratch_matrix.hpp"

namespace gabbro::cpu {

/// LAPACK's QR or LQ routines, for host matrices that are not worth sending to a device. It takes all its
/// workspace when it is made.
template <Scalar T>
class SmallQr {
 public:
  /// For the reflectors that `tau` has room for, and up to `vectors` vectors that they act on.
  SmallQr(bool is_lq, std::span<T> tau, Index vectors);

  void factor(MatrixView<T> A) const;
  /// It writes to `reflectors`, and restores them.
  void apply(Side side, bool adjoined, MatrixView<T> reflectors, MatrixView<T> C) const;
  void generate(MatrixView<T> A) const;
  /// Given the factors of A, solves op(A) X = B by least squares or with the least norm. B has max(m, n)
  /// rows. Returns the place of the first zero on the diagonal, with B unchanged, or else 0.
  [[nodiscard]] Index solve(bool adjoined, MatrixView<T> factors, MatrixView<T> B) const;

 private:
  bool is_lq_;
  std::span<T> tau_;
  ScratchMatrix<T> work_;
};

}  // namespace gabbro::cpu
