#pragma once

// Our kernels, as the CUDA back end launches them. Each means what the operation of the same name does, and
// takes views that are not empty.

#include "magmablas/operations.hpp"
#include "runtime/cuda_queue.hpp"

namespace gabbro::cuda {

enum class Part : std::uint8_t { kWhole, kLower, kUpper };

/// C -= A * B in a part of C; cuBLAS loses much of its speed at odd leading dimensions, at small depths and
/// on triangles. Returns false, having done nothing, unless this is double precision on Hopper with staged
/// operands.
template <Scalar T>
bool subtract_product(CudaQueue& queue, ConstView<T> A, ConstView<T> B, MatrixView<T> C, Part part);

/// C -= A * B on any views. Returns false, having done nothing, unless it is small.
bool subtract_small_product(CudaQueue& queue, ConstView<float> A, ConstView<float> B, MatrixView<float> C);

template <Scalar T>
bool multiply_small_triangle(CudaQueue& queue, MatrixView<T> L);

/// For any number of columns.
template <Scalar T>
void substitute_tiles(CudaQueue& queue, TriangularView<T> A, MatrixView<T> B);

/// Column by column, with less latency. Returns false, having done nothing, if there are too many for that to
/// pay.
template <Scalar T>
bool substitute_vectors(CudaQueue& queue, TriangularView<T> A, MatrixView<T> B);

template <Scalar T>
void factor_cholesky_panel(CudaQueue& queue, MatrixView<T> A, PanelOutput output);

/// The most columns that factor_lu_panel takes with this many rows; 0 if the rows do not fit in registers.
template <Scalar T>
Index lu_panel_width(CudaQueue& queue, Index rows);

template <Scalar T>
void factor_lu_panel(CudaQueue& queue, MatrixView<T> A, PanelOutput output);

/// A panel of one column, of any height.
template <Scalar T>
void factor_lu_column(CudaQueue& queue, MatrixView<T> a, PanelOutput output);

template <Scalar T>
void rebuild_reflectors(CudaQueue& queue, ConstView<T> L, MatrixView<T> top, Rebuilding<T> output);

template <Scalar T>
void swap_rows(CudaQueue& queue, MatrixView<T> A, const int* pivots, Range steps);

template <Scalar T>
void gather_rows(CudaQueue& queue, ConstView<T> source, const int* rows, MatrixView<T> target);

/// Copies a view, as seen, to a column-major one, unless there is an `info` and it is set.
template <Scalar T>
void copy(CudaQueue& queue, ConstView<T> source, MatrixView<T> target, const int* info = nullptr);

/// out[b] = (in ? in[b] : base) + offset + b * stride, in bytes.
void offset_pointers(CudaQueue& queue, void** out, void* const* in, void* base, Index offset, Index stride,
                     Index count);

}  // namespace gabbro::cuda
