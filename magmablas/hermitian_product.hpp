#pragma once

// One rank's share of the product of a distributed Hermitian matrix and a vector.

#include "core/cyclic.hpp"
#include "runtime/queue.hpp"

namespace gabbro {

/// A rank's part of a Hermitian matrix that one triangle stands for. It is neither transposed nor conjugated.
template <class T>
struct HermitianPart {
  MatrixView<const T> entries;
  Holding rows;
  Holding cols;
  Triangle triangle;
};

/// The kernel leaves a sum for each row and each column of a tile of this shape.
template <class T>
constexpr int kProductTileRows = sizeof(T) == 16 ? 128 : 256;
constexpr int kProductTileCols = 128;

/// The entries of workspace for a part of up to this shape.
template <class T>
Index hermitian_product_room(Index rows, Index cols) {
  return ceil_div(cols, kProductTileCols) * rows + ceil_div(rows, kProductTileRows<T>) * cols;
}

/// y = A * x, where A has the part's entries and their mirror images, and zeros elsewhere. x and y are whole.
template <Scalar T>
void multiply_hermitian(Queue& queue, const HermitianPart<T>& A, const T* x, MatrixView<T> y, T* room);

namespace cuda {
template <Scalar T>
void multiply_hermitian(Queue& queue, const HermitianPart<T>& A, const T* x, MatrixView<T> y, T* room);
}  // namespace cuda

}  // namespace gabbro
