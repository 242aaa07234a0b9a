#pragma once

// One warp's share of A * transposed(B), from tiles in shared memory into registers.

#include "magmablas/cuda/arithmetic.cuh"

namespace gabbro::cuda {

/// A column-major matrix in shared memory, padded so that the products read it without bank conflicts.
template <class T, int Rows, int Cols>
struct alignas(16) SharedTile {
  static constexpr int kStride = Rows + (sizeof(T) == 16 ? 2 : 4);
  T data[Cols * kStride];

  __device__ T& operator()(int row, int col) { return data[row + col * kStride]; }
  __device__ const T& operator()(int row, int col) const { return data[row + col * kStride]; }
};

/// The columns that one step of a product takes.
constexpr int kProductStep = 8;

/// The transpose of a SharedTile, padded for that: what a row-major matrix is copied to without scattering
/// it.
template <class T, int Rows, int Cols>
struct alignas(16) RowMajorTile {
  static constexpr int kStride = Cols + 4;
  T data[Rows * kStride];

  __device__ const T& operator()(int row, int col) const { return data[row * kStride + col]; }
};

/// Where a warp's rows start in a tile, and whether it reads them conjugated.
template <class Tile>
struct WarpRows {
  const Tile& tile;
  int first;
  bool conjugated;

  __device__ auto operator()(int row, int col) const { return conj_if(conjugated, tile(first + row, col)); }
};

/// With ordinary multiply-adds. The lanes form an 8 x 4 grid, and read runs of entries that are adjacent in
/// memory.
template <class T, int M, int N, bool RowMajorA, bool RowMajorB>
class ScalarWarpProduct {
 public:
  /// A lane's operands for one step.
  struct Operands {
    T a[kProductStep][M / 8];
    T b[kProductStep][N / 4];
  };

  /// Reads columns k to k + kProductStep - 1.
  template <class TileA, class TileB>
  __device__ static Operands read(WarpRows<TileA> A, WarpRows<TileB> B, int k) {
    Operands operands;
    read<8, RowMajorA>(operands.a, A, lane_index() % 8, k);
    read<4, RowMajorB>(operands.b, B, lane_index() / 8, k);
    return operands;
  }

  __device__ void add(const Operands& operands) {
#pragma unroll
    for (int step = 0; step < kProductStep; ++step) {
#pragma unroll
      for (int j = 0; j < kCols; ++j) {
#pragma unroll
        for (int i = 0; i < kRows; ++i)
          sums_[j][i] = multiply_add(operands.a[step][i], operands.b[step][j], sums_[j][i]);
      }
    }
  }

  /// This lane's results form a grid of kRows x kCols entries of the product.
  static constexpr int kRows = M / 8;
  static constexpr int kCols = N / 4;
  __device__ static int row(int i) { return place<kRows, 8, RowMajorA>(lane_index() % 8, i); }
  __device__ static int col(int j) { return place<kCols, 4, RowMajorB>(lane_index() / 8, j); }
  __device__ T operator()(int i, int j) const { return sums_[j][i]; }
  __device__ T& operator()(int i, int j) { return sums_[j][i]; }

 private:
  template <int Count>
  static constexpr int kRun = Count * sizeof(T) < 16 ? Count : 16 / sizeof(T);

  template <int Count, int Lanes, bool RowMajor>
  __device__ static int place(int lane, int i) {
    constexpr int kAdjacent = RowMajor ? 1 : kRun<Count>;
    return (i / kAdjacent * Lanes + lane) * kAdjacent + i % kAdjacent;
  }

  template <int Lanes, bool RowMajor, int Count, class Tile>
  __device__ static void read(T (&values)[kProductStep][Count], WarpRows<Tile> from, int lane, int k) {
    constexpr int kLength = kRun < RowMajor ? kProductStep : Count > ;
    struct alignas(kLength * sizeof(T)) Run {
      T values[kLength];
    };
#pragma unroll
    for (int step = 0; step < kProductStep; step += RowMajor ? kLength : 1) {
#pragma unroll
      for (int i = 0; i < Count; i += RowMajor ? 1 : kLength) {
        const Run run = reinterpret_cast<const Run&>(
            from.tile(from.first + place<Count, Lanes, RowMajor>(lane, i), k + step));
#pragma unroll
        for (int r = 0; r < kLength; ++r) {
          values[RowMajor ? step + r : step][RowMajor ? i : i + r] = conj_if(from.conjugated, run.values[r]);
        }
      }
    }
  }

  T sums_[kCols][kRows] = {};
};

/// On Hopper's FP64 tensor cores, which round as fused multiply-adds do.
template <class T, int M, int N>
class TensorWarpProduct {
 public:
  struct Operands {
    T a[M / 16][4];
    T b[N / 8][2];
  };

  template <class TileA, class TileB>
  __device__ static Operands read(WarpRows<TileA> A, WarpRows<TileB> B, int k) {
    const int group = lane_index() / 4;
    k += lane_index() % 4;
    Operands operands;
#pragma unroll
    for (int e = 0; e < N / 4; ++e) operands.b[e / 2][e % 2] = B(e / 2 * 8 + group, k + e % 2 * 4);
#pragma unroll
    for (int e = 0; e < M / 4; ++e)
      operands.a[e / 4][e % 4] = A(e / 4 * 16 + e % 2 * 8 + group, k + e / 2 % 2 * 4);
    return operands;
  }

  __device__ void add(const Operands& operands) {
#pragma unroll
    for (int i = 0; i < M / 16; ++i) {
#pragma unroll
      for (int j = 0; j < N / 8; ++j) multiply(operands.a[i], operands.b[j], sums_[i][j]);
    }
  }

  static constexpr int kRows = M / 8;
  static constexpr int kCols = N / 4;
  __device__ static int row(int i) { return 8 * i + lane_index() / 4; }
  __device__ static int col(int j) { return j / 2 * 8 + lane_index() % 4 * 2 + j % 2; }
  __device__ T operator()(int i, int j) const { return sums_[i / 2][j / 2][i % 2 * 2 + j % 2]; }
  __device__ T& operator()(int i, int j) { return sums_[i / 2][j / 2][i % 2 * 2 + j % 2]; }

 private:
  __device__ static void mma([[maybe_unused]] const double (&a)[4], [[maybe_unused]] const double (&b)[2],
                             [[maybe_unused]] double& c0, [[maybe_unused]] double& c1,
                             [[maybe_unused]] double& c2, [[maybe_unused]] double& c3) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#endif
  }

  __device__ static void multiply(const T (&a)[4], const T (&b)[2], T (&c)[4]) {
    if constexpr (kIsComplex<T>) {
      const double a_re[4] = {a[0].re, a[1].re, a[2].re, a[3].re};
      const double a_im[4] = {a[0].im, a[1].im, a[2].im, a[3].im};
      mma(a_re, {b[0].re, b[1].re}, c[0].re, c[1].re, c[2].re, c[3].re);
      mma(a_re, {b[0].im, b[1].im}, c[0].im, c[1].im, c[2].im, c[3].im);
      mma(a_im, {-b[0].im, -b[1].im}, c[0].re, c[1].re, c[2].re, c[3].re);
      mma(a_im, {b[0].re, b[1].re}, c[0].im, c[1].im, c[2].im, c[3].im);
    } else {
      mma(a, b, c[0], c[1], c[2], c[3]);
    }
  }

  T sums_[M / 16][N / 8][4] = {};
};

template <class T, int M, int N, bool Tensor, bool RowMajorA = false, bool RowMajorB = false>
using WarpProduct =
    std::conditional_t<Tensor, TensorWarpProduct<T, M, N>, ScalarWarpProduct<T, M, N, RowMajorA, RowMajorB>>;

template <class Product>
__device__ void add_to(Product& total, const Product& part) {
#pragma unroll
  for (int e = 0; e < Product::kRows * Product::kCols; ++e) {
    const int i = e % Product::kRows;
    const int j = e / Product::kRows;
    total(i, j) = total(i, j) + part(i, j);
  }
}

/// Subtracts a warp's product from the block of a tile that starts at (row, col).
template <class Product, class T, int Rows, int Cols>
__device__ void subtract_from(SharedTile<T, Rows, Cols>& tile, int row, int col, const Product& product) {
  // All loads come first, since the compiler cannot tell that the entries differ.
  constexpr int kCount = Product::kRows * Product::kCols;
  const auto entry = [&](int e) -> T& {
    return tile(row + Product::row(e % Product::kRows), col + Product::col(e / Product::kRows));
  };
  T results[kCount];
#pragma unroll
  for (int e = 0; e < kCount; ++e) results[e] = entry(e) - product(e % Product::kRows, e / Product::kRows);
#pragma unroll
  for (int e = 0; e < kCount; ++e) entry(e) = results[e];
}

}  // namespace gabbro::cuda
