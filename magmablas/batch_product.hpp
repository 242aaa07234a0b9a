#pragma once

// gemm, gemv and herk on batches, as one product: C = alpha * A * B + beta * C.

#include "core/batch.hpp"
#include "runtime/queue.hpp"

namespace gabbro {

/// kVector has one column, which like gemv it leaves alone if the depth is zero. A Hermitian product reaches
/// one triangle, and takes its diagonal as real.
enum class ProductKind : std::uint8_t { kGeneral, kVector, kHermitianLower, kHermitianUpper };

/// One member of an operand, as the product sees it.
template <class T>
struct ProductMatrix {
  T* data;
  Index row_stride;
  Index col_stride;
  bool conjugated;

  /// The stored element: conjugation is not applied.
  GABBRO_HOST_DEVICE T& operator()(Index row, Index col) const {
    return data[row * row_stride + col * col_stride];
  }
};

/// A vector is a transposed row, whose leading dimension is its increment.
template <class T>
struct ProductOperand {
  Addresses<T> data;
  Extent ld;
  Transposition op;

  /// `rows` is the height as seen; with a negative increment a vector runs backwards from there.
  [[nodiscard]] GABBRO_HOST_DEVICE ProductMatrix<T> member(Index index, Index rows) const {
    const Index step = ld[index];
    if (op == Transposition::kNone) return {data[index], 1, step, false};
    return {data[index] + (step < 0 ? (1 - rows) * step : 0), step, 1, op == Transposition::kAdjoint};
  }
};

/// As in BLAS, a zero alpha reads neither A nor B, and a zero beta does not read C.
template <class T>
struct BatchProduct {
  ProductKind kind;
  Extent m, n, k;
  T alpha;
  ProductOperand<const T> a, b;
  T beta;
  ProductOperand<T> c;
  int count;

  [[nodiscard]] GABBRO_HOST_DEVICE bool is_hermitian() const { return kind >= ProductKind::kHermitianLower; }

  [[nodiscard]] GABBRO_HOST_DEVICE bool writes(Index member, Index row, Index col) const {
    if (row >= m[member] || col >= n[member]) return false;
    if (is_hermitian()) return kind == ProductKind::kHermitianLower ? row >= col : row <= col;
    return kind == ProductKind::kGeneral || k[member] > 0;
  }
};

/// Runs on users' queues, under the rules of BatchedOperations. The depth may be zero.
template <Scalar T>
void multiply_batch(Queue& queue, const BatchProduct<T>& product);

namespace cuda {

/// Returns false, having done nothing, unless cuBLAS has the routine and the queue's handle can serve.
template <Scalar T>
bool multiply_batch_in_cublas(Queue& queue, const BatchProduct<T>& product);

template <Scalar T>
void multiply_batch(Queue& queue, const BatchProduct<T>& product);

}  // namespace cuda
}  // namespace gabbro
