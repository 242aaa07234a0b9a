#pragma once

// For the tests that see the public interface alone. testing/install builds them against an installed library
// too, with either width of magma_int_t.

#include <magma_operators.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime_support.hpp"

namespace gabbro::runtime_test {

using I = magma_int_t;

template <class T>
T scalar(double real_part, double imaginary_part = 0) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(real_part);
  } else {
    using Real = decltype(T::x);
    return {static_cast<Real>(real_part), static_cast<Real>(imaginary_part)};
  }
}

/// `count` unpadded matrices, one after another, each different.
template <class T>
struct Blocks {
  I rows;
  I cols;
  I count;
  std::vector<T> values;

  Blocks(I m, I n, I blocks = 1) : rows(m), cols(n), count(blocks), values(m * n * blocks) {
    double angle = 0;
    for (T& value : values) {
      angle += 1;
      value = scalar<T>(std::sin(angle * angle), std::cos(angle * angle));
    }
  }

  T& at(I block, I row, I col) { return values[row + (col + block * cols) * rows]; }
  [[nodiscard]] T at(I block, I row, I col) const { return values[row + (col + block * cols) * rows]; }

  [[nodiscard]] Blocks with(std::vector<T> others) const {
    Blocks result = *this;
    result.values = std::move(others);
    return result;
  }
};

/// Hermitian and dominant, so positive definite and in no need of pivots.
template <class T>
Blocks<T> definite(I n, I count = 1) {
  Blocks<T> a(n, n, count);
  for (I b = 0; b < count; ++b) {
    for (I j = 0; j < n; ++j) {
      for (I i = 0; i < j; ++i) a.at(b, i, j) = conj(a.at(b, j, i));
      a.at(b, j, j) = scalar<T>(2.0 * static_cast<double>(n));
    }
  }
  return a;
}

/// Well conditioned, with each column's pivot in the row below the diagonal.
template <class T>
Blocks<T> needing_pivots(I n, I count = 1) {
  Blocks<T> a(n, n, count);
  for (I b = 0; b < count; ++b) {
    for (I j = 0; j < n; ++j) a.at(b, (j + 1) % n, j) = scalar<T>(4.0 * static_cast<double>(n));
  }
  return a;
}

/// LAPACK's pivots of needing_pivots.
inline std::vector<I> expected_pivots(I n, I count = 1) {
  std::vector<I> pivots(n * count);
  for (I k = 0; k < n * count; ++k) pivots[k] = std::min(k % n + 2, n);
  return pivots;
}

/// No routine gives this, and a store of 32 bits would leave half of it.
inline std::vector<I> unwritten(I count) { return std::vector<I>(count, -77); }

template <class T>
Blocks<T> identities(I n, I count = 1) {
  Blocks<T> a(n, n, count);
  for (I k = 0; k < n * n * count; ++k) a.values[k] = scalar<T>(k % (n * n) % (n + 1) == 0 ? 1 : 0);
  return a;
}

/// Whether A X = B in each block, to the rounding of the precision `Rounded`.
template <class T, class Rounded = T>
::testing::AssertionResult is_product(const Blocks<T>& a, const Blocks<T>& x, const Blocks<T>& b) {
  const double epsilon = std::numeric_limits<decltype(abs1(Rounded{}))>::epsilon();
  for (I block = 0; block < a.count; ++block) {
    for (I j = 0; j < x.cols; ++j) {
      for (I i = 0; i < a.rows; ++i) {
        T residual = b.at(block, i, j);
        double scale = abs1(residual);
        for (I k = 0; k < a.cols; ++k) {
          residual -= a.at(block, i, k) * x.at(block, k, j);
          scale += abs1(a.at(block, i, k)) * abs1(x.at(block, k, j));
        }
        if (abs1(residual) <= 4 * static_cast<double>(a.cols) * epsilon * scale) continue;
        return ::testing::AssertionFailure()
               << "block " << block << " is off by " << abs1(residual) << " at " << i << ',' << j;
      }
    }
  }
  return ::testing::AssertionSuccess();
}

/// A device array of pointers to `count` pieces, `stride` apart.
template <class T>
OnDevice<T*> pointers_into(const OnDevice<T>& array, I stride, I count) {
  std::vector<T*> pointers(count);
  for (I k = 0; k < count; ++k) pointers[k] = array.data() + k * stride;
  return OnDevice(pointers);
}

}  // namespace gabbro::runtime_test
