// The batched products that cuBLAS lacks, and the smallest.

#include "magmablas/batch_product.hpp"
#include "magmablas/cuda/arithmetic.cuh"
#include "magmablas/cuda/launch.cuh"

namespace gabbro::cuda {
namespace {

constexpr int kEntryThreads = 256;
constexpr int kMemberTile = 32;
constexpr int kMemberDepth = 8;
/// A tile's threads form a square, and each holds a square of sums.
constexpr int kMemberSide = 8;
constexpr int kMemberOwned = kMemberTile / kMemberSide;
constexpr int kTileThreads = kMemberSide * kMemberSide;
constexpr Index kMostProductBlocks = 1 << 30;

template <class T>
__device__ bool is_zero(T x) {
  return abs1(x) == 0;
}

template <class T>
__device__ T entry(const ProductMatrix<const T>& matrix, Index row, Index col) {
  return conj_if(matrix.conjugated, matrix(row, col));
}

template <class T>
__device__ int depth_of(const BatchProduct<T>& product, Index member) {
  return is_zero(product.alpha) ? 0 : product.k[member];
}

template <class T>
__device__ void store(const BatchProduct<T>& product, T& c, bool on_diagonal, T sum) {
  const auto trimmed = [&](T x) {
    return select(product.is_hermitian() && on_diagonal, from_real<T>(real(x)), x);
  };
  const T scaled_sum = product.alpha * sum;
  c = trimmed(is_zero(product.beta) ? scaled_sum : multiply_add(product.beta, trimmed(c), scaled_sum));
}

/// A thread for each entry of the result.
template <class T>
__global__ void entry_kernel(BatchProduct<T> product, Index entries) {
  const Index step = Index{block_count()} * kEntryThreads;
  for (Index index = Index{block_index()} * kEntryThreads + thread_index(); index < entries; index += step) {
    const Index row = index % product.m.largest;
    const Index col = index / product.m.largest % product.n.largest;
    const Index member = index / product.m.largest / product.n.largest;
    if (!product.writes(member, row, col)) continue;
    T sum{};
    if (const int depth = depth_of(product, member); depth > 0) {
      const auto A = product.a.member(member, product.m[member]);
      const auto B = product.b.member(member, depth);
#pragma unroll 4
      for (int k = 0; k < depth; ++k) sum = multiply_add(entry(A, row, k), entry(B, k, col), sum);
    }
    store(product, product.c.member(member, product.m[member])(row, col), row == col, sum);
  }
}

/// slab[k][i] = matrix(first_row + i, first_col + k), or zero past its end. Threads follow the storage.
template <class T>
__device__ void load_slab(const ProductMatrix<const T>& matrix, Index first_row, int rows, Index first_col,
                          int cols, T (&slab)[kMemberDepth][kMemberTile + 1]) {
  const bool by_columns = matrix.row_stride == 1;
#pragma unroll
  for (int part = 0; part < kMemberTile * kMemberDepth; part += kTileThreads) {
    const int index = part + thread_index();
    const int i = by_columns ? index % kMemberTile : index / kMemberDepth;
    const int k = by_columns ? index / kMemberTile : index % kMemberDepth;
    const bool inside = first_row + i < rows && first_col + k < cols;
    slab[k][i] = inside ? entry(matrix, first_row + i, first_col + k) : T{};
  }
}

template <class T>
__device__ void multiply_tile(const BatchProduct<T>& product, Index member, Index first_row,
                              Index first_col) {
  __shared__ T left[kMemberDepth][kMemberTile + 1];
  __shared__ T right[kMemberDepth][kMemberTile + 1];
  const int own_row = thread_index() % kMemberSide;
  const int own_col = thread_index() / kMemberSide;
  const int rows = product.m[member];
  const int cols = product.n[member];
  T sums[kMemberOwned][kMemberOwned] = {};
  if (const int depth = depth_of(product, member); depth > 0) {
    const auto A = product.a.member(member, rows);
    const auto B = product.b.member(member, depth);
    for (Index first = 0; first < depth; first += kMemberDepth) {
      load_slab(A, first_row, rows, first, depth, left);
      load_slab<T>({B.data, B.col_stride, B.row_stride, B.conjugated}, first_col, cols, first, depth, right);
      __syncthreads();
#pragma unroll 2
      for (int k = 0; k < kMemberDepth; ++k) {
#pragma unroll
        for (int owned = 0; owned < kMemberOwned * kMemberOwned; ++owned) {
          const int i = owned % kMemberOwned;
          const int j = owned / kMemberOwned;
          sums[j][i] = multiply_add(left[k][own_row + i * kMemberSide], right[k][own_col + j * kMemberSide],
                                    sums[j][i]);
        }
      }
      __syncthreads();
    }
  }
  const auto C = product.c.member(member, rows);
#pragma unroll
  for (int owned = 0; owned < kMemberOwned * kMemberOwned; ++owned) {
    const Index row = first_row + own_row + owned % kMemberOwned * kMemberSide;
    const Index col = first_col + own_col + owned / kMemberOwned * kMemberSide;
    if (product.writes(member, row, col))
      store(product, C(row, col), row == col, sums[owned / kMemberOwned][owned % kMemberOwned]);
  }
}

/// A block for each tile of the result.
template <class T>
__global__ void __launch_bounds__(kTileThreads)
    member_tile_kernel(BatchProduct<T> product, Index down, Index across) {
  for (Index tile = block_index(); tile < down * across * product.count; tile += block_count()) {
    const Index member = tile / down / across;
    const Index first_row = tile % down * kMemberTile;
    const Index first_col = tile / down % across * kMemberTile;
    if (product.writes(member, first_row, first_col)) multiply_tile(product, member, first_row, first_col);
  }
}

template <class T>
ProductOperand<DeviceScalar<T>> on_device(const ProductOperand<T>& operand) {
  return {operand.data.template as<DeviceScalar<T>>(), operand.ld, operand.op};
}

template <Scalar T>
DeviceScalar<T> on_device(T scalar) {
  if constexpr (ComplexScalar<T>) {
    return {scalar.real(), scalar.imag()};
  } else {
    return scalar;
  }
}

}  // namespace

template <Scalar T>
void multiply_batch(Queue& queue, const BatchProduct<T>& product) {
  using D = DeviceScalar<T>;
  const auto& [kind, m, n, k, alpha, a, b, beta, c, count] = product;
  const BatchProduct<D> argument{
      kind, m, n, k, on_device(alpha), on_device(a), on_device(b), on_device(beta), on_device(c), count};
  // A tile that is mostly padding costs more than it saves in loads.
  if (std::min(m.largest, n.largest) <= kMemberSide) {
    const Index entries = Index{m.largest} * n.largest * count;
    launch<entry_kernel<D>>(cuda_queue(queue),
                            {std::min(ceil_div(entries, kEntryThreads), kMostProductBlocks), kEntryThreads},
                            argument, entries);
  } else {
    const Index down = ceil_div<Index>(m.largest, kMemberTile);
    const Index across = ceil_div<Index>(n.largest, kMemberTile);
    launch<member_tile_kernel<D>>(cuda_queue(queue),
                                  {std::min(down * across * count, kMostProductBlocks), kTileThreads},
                                  argument, down, across);
  }
}

#define GABBRO_INSTANTIATE(T) template void multiply_batch<T>(Queue&, const BatchProduct<T>&);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cuda
