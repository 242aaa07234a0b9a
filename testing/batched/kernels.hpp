/// The element-wise work of filling and checking a batch. As in the harness, each kernel is called for every
/// (row, member) of a grid, on the GPU or on the host.
#pragma once

#include "testing/batched/calls.hpp"
#include "testing/harness/device.hpp"
#include "testing/harness/kernels.hpp"

namespace gabbro::testing::batched {

/// Matrices in device memory, a fixed number of bytes apart.
struct Members {
  char* base = nullptr;
  Index stride_bytes = 0;
  Precision precision = Precision::z;
  Sizes rows{}, cols{}, ld{};

  GABBRO_HOST_DEVICE static Index at(const Sizes& sizes, Index member) {
    return sizes.each != nullptr ? sizes.each[member] : sizes.largest;
  }
  GABBRO_HOST_DEVICE View operator[](Index member) const {
    return {{base + member * stride_bytes},
            precision,
            at(rows, member),
            at(cols, member),
            at(ld, member),
            Memory::device};
  }
};

/// Turns entries on (-1, 1) into a matrix like the harness's positive definite ones.
struct MakePositiveDefinite {
  Members a;

  GABBRO_HOST_DEVICE void operator()(Index row, Index member) const {
    const View matrix = a[member];
    if (row >= matrix.rows) return;
    store(matrix, row, row, {2 * sqrt(static_cast<double>(matrix.rows)) + 2, 0});
    for (Index col = row + 1; col < matrix.cols; ++col)
      store(matrix, row, col, Operand{matrix, 'C'}(row, col));
  }
};

/// Clears all but three diagonals of A, and copies those to the columns of `bands`.
struct MakeTridiagonal {
  Members a;
  Members bands;

  GABBRO_HOST_DEVICE void operator()(Index row, Index member) const {
    const View matrix = a[member];
    for (Index col = 0; col < matrix.cols; ++col) {
      if (col < row - 1 || col > row + 1) {
        store(matrix, row, col, {});
      } else {
        store(bands[member], col < row ? col : row, 1 + col - row, load(matrix, row, col));
      }
    }
  }
};

/// B = A * X for a random X, so that a least-squares solution leaves no residual.
struct MakeConsistent {
  Members a;
  Members b;

  GABBRO_HOST_DEVICE void operator()(Index row, Index member) const {
    const View matrix = a[member];
    const View sides = b[member];
    for (Index side = 0; side < sides.cols; ++side) {
      Wide sum;
      for (Index col = 0; col < matrix.cols; ++col) {
        const Wide entry = load(matrix, row, col);
        const double x = RandomFill::uniform(1 + member + col * sides.cols + side);
        sum = {sum.re + entry.re * x, sum.im + entry.im * x};
      }
      store(sides, row, side, sum);
    }
  }
};

/// x = Q * x, or NaN if a reflector is not unitary. Its grid has one row.
struct MultiplyByQ {
  Members factors;
  Members tau;
  Members x;
  double tolerance = 0;

  GABBRO_HOST_DEVICE static Wide plus_product(Wide sum, Wide a, Wide b) {
    return {sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
  }

  GABBRO_HOST_DEVICE void operator()(Index /*row*/, Index member) const {
    const View V = factors[member];
    const View vector = x[member];
    for (Index k = tau[member].rows - 1; k >= 0; --k) {
      const auto v = [&](Index i) { return i == k ? Wide{1, 0} : load(V, i, k); };
      Wide dot;
      double length = 0;
      for (Index i = k; i < V.rows; ++i) {
        const Wide entry = v(i);
        dot = plus_product(dot, {entry.re, -entry.im}, load(vector, i, 0));
        length += entry.re * entry.re + entry.im * entry.im;
      }
      const Wide scalar = load(tau[member], k, 0);
      const double loss = fabs((scalar.re * scalar.re + scalar.im * scalar.im) * length / 2 - scalar.re);
      const Wide weight =
          loss <= tolerance ? plus_product({}, {-scalar.re, -scalar.im}, dot) : Wide{NAN, NAN};
      for (Index i = k; i < V.rows; ++i) store(vector, i, 0, plus_product(load(vector, i, 0), v(i), weight));
    }
  }
};

/// One part of op(A), for each member.
struct Operands {
  Members a;
  char op = 'N';
  Part part = Part::all;
};

/// The product with a vector, or the sums of the magnitudes in each row.
struct RowSums {
  Operands operands;
  Term term = Term::product;
  Members x;
  Members sums;

  GABBRO_HOST_DEVICE void operator()(Index row, Index member) const {
    const Operand operand{operands.a[member], operands.op, operands.part};
    if (row < operand.rows()) PartialRowSums{operand, term, x[member], sums[member], 1}(row, 0);
  }
};

/// errors[member] = |expected - P^T actual| / (n |A| |X|) in the infinity norm, or NaN for a pivot that
/// LAPACK could not have chosen. Its grid has one row.
struct Compare {
  Members a;
  Members expected;
  Members actual;
  Members a_sums;
  Members x_sums;               ///< Without it, |X| is 1.
  const int* pivots = nullptr;  ///< Without them, P is the identity.
  Index pivot_stride = 0;
  double* errors = nullptr;
  /// Reflectors spread their errors over a whole column, so for QR n is the longer side.
  bool by_longer_side = false;

  GABBRO_HOST_DEVICE void operator()(Index /*row*/, Index member) const {
    const View matrix = a[member];
    const View vector = actual[member];
    errors[member] = NAN;
    if (pivots != nullptr && !undo_swaps(vector, pivots + member * pivot_stride, matrix)) return;
    double residual = 0;
    double a_norm = 0;
    double x_norm = x_sums.base == nullptr ? 1 : 0;
    for (Index row = 0; row < matrix.rows && matrix.cols > 0; ++row) {
      const Wide wanted = load(expected[member], row, 0);
      const Wide found = load(vector, row, 0);
      residual = larger(residual, hypot(wanted.re - found.re, wanted.im - found.im));
      a_norm = larger(a_norm, load(a_sums[member], row, 0).re);
    }
    for (Index row = 0; row < matrix.cols && x_sums.base != nullptr; ++row)
      x_norm = larger(x_norm, load(x_sums[member], row, 0).re);
    if (!(a_norm < INFINITY && x_norm < INFINITY)) return;
    const Index n = by_longer_side && matrix.rows > matrix.cols ? matrix.rows : matrix.cols;
    errors[member] = residual == 0 ? 0 : residual / x_norm / a_norm / static_cast<double>(n);
  }

  /// Keeps a NaN.
  GABBRO_HOST_DEVICE static double larger(double kept, double next) {
    return next > kept || std::isnan(next) ? next : kept;
  }

  GABBRO_HOST_DEVICE static bool undo_swaps(const View& vector, const int* swaps, const View& matrix) {
    for (Index row = (matrix.rows < matrix.cols ? matrix.rows : matrix.cols) - 1; row >= 0; --row) {
      const Index other = swaps[row] - Index{1};
      if (other < row || other >= matrix.rows) return false;
      const Wide held = load(vector, row, 0);
      store(vector, row, 0, load(vector, other, 0));
      store(vector, other, 0, held);
    }
    return true;
  }
};

using BatchKernel =
    std::variant<MakePositiveDefinite, MakeTridiagonal, MakeConsistent, MultiplyByQ, RowSums, Compare>;

/// Enqueues `kernel` for a grid that is not empty, on the default stream. Only in a build with CUDA.
void enqueue_on_gpu(const BatchKernel& kernel, Index rows, Index members);

}  // namespace gabbro::testing::batched
