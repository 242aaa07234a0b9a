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

  GABBRO_ANYWHERE static Index at(const Sizes& sizes, Index member) {
    return sizes.each != nullptr ? sizes.each[member] : sizes.largest;
  }
  GABBRO_ANYWHERE View operator[](Index member) const {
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

  GABBRO_ANYWHERE void operator()(Index row, Index member) const {
    const View matrix = a[member];
    if (row >= matrix.rows) return;
    store(matrix, row, row, {2 * sqrt(static_cast<double>(matrix.rows)) + 2, 0});
    for (Index col = row + 1; col < matrix.cols; ++col)
      store(matrix, row, col, Operand{matrix, 'C'}(row, col));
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

  GABBRO_ANYWHERE void operator()(Index row, Index member) const {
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

  GABBRO_ANYWHERE void operator()(Index /*row*/, Index member) const {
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
      if (x_sums.base != nullptr) x_norm = larger(x_norm, load(x_sums[member], row, 0).re);
    }
    if (!(a_norm < INFINITY && x_norm < INFINITY)) return;
    errors[member] = residual == 0 ? 0 : residual / x_norm / a_norm / static_cast<double>(matrix.cols);
  }

  /// Keeps a NaN.
  GABBRO_ANYWHERE static double larger(double kept, double next) {
    return next > kept || std::isnan(next) ? next : kept;
  }

  GABBRO_ANYWHERE static bool undo_swaps(const View& vector, const int* swaps, const View& matrix) {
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

using BatchKernel = std::variant<MakePositiveDefinite, RowSums, Compare>;

/// Enqueues `kernel` for a grid that is not empty, on the default stream. Only in a build with CUDA.
void enqueue_on_gpu(const BatchKernel& kernel, Index rows, Index members);

}  // namespace gabbro::testing::batched
