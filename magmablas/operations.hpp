#pragma once

#include "core/view.hpp"
#include "runtime/queue.hpp"

namespace gabbro {

/// Where a panel lies in its matrix, and where its results go. The pointers are device memory.
struct PanelOutput {
  /// The index of the panel's first row and column.
  Index offset;
  /// LAPACK's info. The first failure wins, and the host does not wait to hear of it.
  int* info;
  /// For the whole matrix: step k swaps rows k and pivots[k], counted from 0. Null for no pivoting.
  int* pivots = nullptr;
};

/// What rebuild_reflectors reads and writes beside its matrices, in device memory unless it says so.
template <class T>
struct Rebuilding {
  /// Whether the panel has no rows below its square.
  bool is_square;
  /// The info of the two Cholesky factorisations, which it clears.
  int* cholesky_info;
  T* tau;
  /// Whether the result must not be used; the same in pinned memory.
  int* rejected;
  int* rejected_on_host;
};

/// What a queue can do to matrices in its device's memory. Operations on empty views do nothing.
/// They are implemented once for each back end, and run on the library's own queues.
template <Scalar T>
class Operations {
 public:
  Operations() = default;
  Operations(const Operations&) = delete;
  Operations& operator=(const Operations&) = delete;
  virtual ~Operations() = default;

  /// C -= A * B.
  virtual void subtract_product(Queue& queue, ConstView<T> A, ConstView<T> B, MatrixView<T> C) const = 0;

  /// C = A * B, where A has some columns. The real and imaginary parts of an entry share one bound on their
  /// error.
  virtual void multiply(Queue& queue, ConstView<T> A, ConstView<T> B, MatrixView<T> C) const = 0;

  /// C -= A * A1^H on and below the diagonal of C, where A1 is the first C.cols() rows of A.
  virtual void subtract_hermitian_product(Queue& queue, ConstView<T> A, MatrixView<T> C) const = 0;

  /// Overwrites L's lower triangle with that of L^H * L. Returns false, having done nothing, unless the back
  /// end has a way to do that at once for so small a triangle.
  [[nodiscard]] virtual bool multiply_small_triangle(Queue& /*queue*/, MatrixView<T> /*L*/) const {
    return false;
  }

  /// A view with A's entries that the products take fastest as their left operand, or transposed as their
  /// right one. It is A itself, or a copy in the top left corner of `buffer`.
  [[nodiscard]] virtual ConstView<T> stage(Queue& queue, ConstView<T> A, MatrixView<T> buffer) const = 0;

  /// B = inverse(A) * B, by substitution. A transposed B gives a solve from the right.
  virtual void substitute(Queue& queue, TriangularView<T> A, MatrixView<T> B) const = 0;

  /// Swaps rows k and pivots[k] of A, for each k of `steps` in turn.
  virtual void swap_rows(Queue& queue, MatrixView<T> A, const int* pivots, Range steps) const = 0;

  /// Row i of `target` becomes row rows[i] of `source`. The two must not overlap.
  virtual void gather_rows(Queue& queue, ConstView<T> source, const int* rows,
                           MatrixView<T> target) const = 0;

  /// Copies a matrix, as seen, to a plain one, unless there is an `info`, in device memory,
  /// and it is set by then.
  virtual void copy(Queue& queue, ConstView<T> source, MatrixView<T> target, const int* info) const = 0;

  /// Copies a column between device and pinned memory without a copy engine, which serves one queue for as
  /// long as that has work.
  virtual void copy_indices(Queue& queue, ConstView<int> source, MatrixView<int> target) const = 0;

  /// The most columns that factor_lu_panel takes with this many rows.
  [[nodiscard]] virtual Index lu_panel_width(Queue& queue, Index rows) const = 0;

  /// LU with LAPACK's partial pivoting, of a panel with at least as many rows as columns.
  virtual void factor_lu_panel(Queue& queue, MatrixView<T> A, PanelOutput output) const = 0;

  /// The first A.cols() columns of a Cholesky factor, on and below the diagonal. After a pivot that is not
  /// positive they are incomplete, but finite if A was.
  virtual void factor_cholesky_panel(Queue& queue, MatrixView<T> A, PanelOutput output) const = 0;

  /// The small step that turns a Cholesky QR into LAPACK's reflectors, for up to kWidestRebuild<T> columns.
  /// With R = L^H and Q * inverse(R) orthonormal, it factors top - S * R = V * U without pivoting, in place
  /// of Q's top square, and chooses the signs S so that no pivot is small. Each sign is minus that of its
  /// pivot's real part. It rejects an L that is far from the identity, and a column that LAPACK might not
  /// have reflected.
  virtual void rebuild_reflectors(Queue& queue, ConstView<T> L, MatrixView<T> top,
                                  Rebuilding<T> output) const = 0;
};

/// One thread block's registers hold a square of this order.
template <class T>
constexpr int kWidestRebuild = sizeof(T) == 16 ? 64 : 128;
/// The largest sum of squares of L - I, under which two passes of Cholesky QR are as good as Householder's.
constexpr double kMostRebuildDrift = 1.0 / 16;
/// A column counts as already reduced if its diagonal entry is within this many epsilons of its norm.
constexpr int kReducedWithin = 4;

/// The operations of the back end in use.
template <Scalar T>
const Operations<T>& operations();

template <Scalar T>
const Operations<T>& host_operations();
template <Scalar T>
const Operations<T>& cuda_operations();

}  // namespace gabbro
