#pragma once

// What the column steps compute with, on the CPU and inside a kernel alike.

#include <cmath>

#include "core/view.hpp"
#include "gabbro/device/matrix.h"

#ifdef __CUDACC__
#define GABBRO_IN_TEAM __device__
#else
#define GABBRO_IN_TEAM
#endif

namespace gabbro::steps {

/// An entry of any precision.
struct Entry {
  double re;
  double im;

  friend GABBRO_IN_TEAM Entry operator+(Entry a, Entry b) { return {a.re + b.re, a.im + b.im}; }
  friend GABBRO_IN_TEAM Entry operator-(Entry a, Entry b) { return {a.re - b.re, a.im - b.im}; }
  friend GABBRO_IN_TEAM Entry operator*(Entry a, double b) { return {a.re * b, a.im * b}; }
  friend GABBRO_IN_TEAM Entry operator*(Entry a, Entry b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  [[nodiscard]] GABBRO_IN_TEAM Entry conjugate() const { return {re, -im}; }
  [[nodiscard]] GABBRO_IN_TEAM double abs1() const { return fabs(re) + fabs(im); }
  [[nodiscard]] GABBRO_IN_TEAM double modulus() const { return hypot(re, im); }
};

/// A view whose precision is a run-time value, so that one kernel serves all four. It ignores conjugation.
struct Columns {
  void* data;
  Index rows;
  Index row_stride;
  Index col_stride;
  bool single;
  bool complex;

  template <class T>
  Columns(MatrixView<T> view)  // NOLINT(google-explicit-constructor)
      : data(const_cast<std::remove_const_t<T>*>(view.data())),
        rows(view.rows()),
        row_stride(view.row_stride()),
        col_stride(view.col_stride()),
        single(std::is_same_v<Real<std::remove_const_t<T>>, float>),
        complex(ComplexScalar<std::remove_const_t<T>>) {}

  template <class T, class Cols>
  GABBRO_IN_TEAM Columns(device::Matrix<T, int, Cols> view)  // NOLINT(google-explicit-constructor)
      : data(const_cast<std::remove_const_t<T>*>(view.data)),
        rows(view.rows),
        row_stride(view.row_stride),
        col_stride(view.col_stride),
        single(!device::kIsDouble<T>),
        complex(device::kIsComplex<T>) {}

  [[nodiscard]] GABBRO_IN_TEAM Entry get(Index row, Index col) const {
    return single ? read(address<float>(row, col)) : read(address<double>(row, col));
  }
  GABBRO_IN_TEAM void set(Index row, Index col, Entry value) const {
    single ? write(address<float>(row, col), value) : write(address<double>(row, col), value);
  }

 private:
  template <class R>
  [[nodiscard]] GABBRO_IN_TEAM R* address(Index row, Index col) const {
    return static_cast<R*>(data) + (row * row_stride + col * col_stride) * (complex ? 2 : 1);
  }
  template <class R>
  GABBRO_IN_TEAM Entry read(const R* parts) const {
    return {parts[0], complex ? parts[1] : R{0}};
  }
  template <class R>
  GABBRO_IN_TEAM void write(R* parts, Entry value) const {
    parts[0] = static_cast<R>(value.re);
    if (complex) parts[1] = static_cast<R>(value.im);
  }
};

/// A factor for each row, in device memory; null stands for ones.
struct Scales {
  const double* factors = nullptr;
  GABBRO_IN_TEAM double operator[](Index row) const { return factors == nullptr ? 1 : factors[row]; }
};

/// The row that each row comes from, in device memory; null stands for itself.
struct RowOrder {
  const int* sources = nullptr;
  GABBRO_IN_TEAM Index operator[](Index row) const { return sources == nullptr ? row : sources[row]; }
};

/// NaN if either is.
GABBRO_IN_TEAM inline double larger(double a, double b) { return b > a || std::isnan(b) ? b : a; }

/// The power of two that brings `size` nearest to 1; 1 if none does.
GABBRO_IN_TEAM inline double unit_scale(double size) {
  if (size == 0 || !std::isfinite(size)) return 1;
  return ldexp(1.0, -ilogb(fmin(fmax(size * 1.4, 0x1p-1020), 0x1p1020)));
}

}  // namespace gabbro::steps
