#include "magmablas/host/panel_steps.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "magmablas/host/blas.hpp"
#include "magmablas/host/panel_tuning.hpp"

// A copy of a loop for each vector width. Clang cannot clone templates, and the choice among the copies
// would run before ThreadSanitizer has started.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define GABBRO_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default"), flatten))
#else
#define GABBRO_VECTORISED
#endif

namespace gabbro::cpu {
namespace {

/// The real numbers in a scalar.
template <Scalar T>
constexpr Index kParts = ComplexScalar<T> ? 2 : 1;

/// The scalars in four of the widest vector registers.
template <Scalar T>
constexpr Index kLanes = 256 / sizeof(T);

/// Calls `body(first, count)` on runs of kLanes rows and then on the rest. A full run's count is a constant,
/// so that the compiler keeps it in registers.
template <Scalar T>
void for_each_run(Index rows, auto body) {
  Index first = 0;
  for (; first + kLanes<T> <= rows; first += kLanes<T>)
    body(first, std::integral_constant<Index, kLanes<T>>());
  if (first < rows) body(first, rows - first);
}

/// A column-major view's real and imaginary parts, as alternate rows.
template <class T>
auto as_real(MatrixView<T> A) {
  using Element = std::remove_const_t<T>;
  using R = std::conditional_t<std::is_const_v<T>, const Real<Element>, Real<Element>>;
  if constexpr (ComplexScalar<Element>) {
    return MatrixView<R>(reinterpret_cast<R*>(A.data()), 2 * A.rows(), A.cols(), 2 * A.ld());
  } else {
    return A;
  }
}

/// Copies a view, as seen, into real storage. With `turned`, each complex column is followed by i times
/// itself.
template <Scalar T>
GABBRO_VECTORISED ConstView<Real<T>> pack(ConstView<T> A, bool turned, Real<T>* __restrict buffer) {
  using R = Real<T>;
  const Index ld = kParts<T> * A.rows();
  const Index copies = turned ? kParts<T> : 1;
  const R sign = A.is_conjugated() ? -1 : 1;
  for (Index j = 0; j < A.cols(); ++j) {
    const R* const source = reinterpret_cast<const R*>(&A(0, j));
    R* const target = buffer + j * copies * ld;
    const auto copy = [&](Index stride) {
      for_each_run<T>(A.rows(), [&](Index first, auto count) {
        for (Index i = first; i < first + count; ++i) {
          target[kParts<T> * i] = source[i * stride];
          if constexpr (ComplexScalar<T>) target[2 * i + 1] = sign * source[i * stride + 1];
        }
      });
    };
    if (A.is_transposed()) {
      copy(kParts<T> * A.ld());
    } else {
      copy(kParts<T>);
    }
    for (Index i = 0; copies == 2 && i < ld; i += 2) {
      target[ld + i] = -target[i + 1];
      target[ld + i + 1] = target[i];
    }
  }
  return {buffer, ld, copies * A.cols(), ld};
}

/// Calls `body` on successive parts of a range.
void for_each_part(Range range, Index size, auto body) {
  for (Index begin = range.begin; begin < range.end; begin += size)
    body(Range{begin, std::min(range.end, begin + size)});
}

template <Scalar T>
Real<T> size_of(T x) {
  if constexpr (ComplexScalar<T>) return std::abs(x.real()) + std::abs(x.imag());
  return std::abs(x);
}

}  // namespace

// OpenBLAS runs a small product on the calling thread, and with AVX-512 a small real one takes no lock and
// makes no copy. So a strip of A is kept in the first-level cache while B passes it, and a complex product is
// posed as a real one: A * B = A * Re(B) + i A * Im(B).
template <Scalar T>
void subtract_product_alone(ConstView<T> A, ConstView<T> B, MatrixView<T> C) {
  if (C.empty() || A.empty()) return;
  using R = Real<T>;
  constexpr Index kBufferSize = 32768 / sizeof(R);
  constexpr Index kColumnsWorthACopy = 24;
  constexpr Index kKernelColumns = 6;
  alignas(64) std::array<R, kBufferSize> a_buffer;
  alignas(64) std::array<R, kBufferSize> b_buffer;
  const bool copy_a = ComplexScalar<T> || A.is_transposed() || C.cols() >= kColumnsWorthACopy;
  const bool copy_b = ComplexScalar<T> && (B.is_transposed() || B.is_conjugated());

  const PanelTuning& tuned = panel_tuning();
  const Index depth = std::min(A.cols(), tuned.product_depth / kParts<T>);
  const Index height = kBufferSize / (kParts<T> * kParts<T> * depth) / kLanes<T> * kLanes<T>;
  const Index width = copy_b ? kBufferSize / (kParts<T> * depth)
                             : tuned.product_volume / kBufferSize / kKernelColumns * kKernelColumns;

  for_each_part(C.all_rows(), height, [&](Range rows) {
    for_each_part(A.all_cols(), depth, [&](Range terms) {
      const ConstView<R> a =
          copy_a ? pack<T>(A(rows, terms), true, a_buffer.data()) : as_real(A(rows, terms));
      for_each_part(C.all_cols(), width, [&](Range cols) {
        const ConstView<R> b =
            copy_b ? pack<T>(B(terms, cols), false, b_buffer.data()) : as_real(B(terms, cols));
        subtract_product<R>(a, b, as_real(C(rows, cols)));
      });
    });
  });
}

template <Scalar T>
GABBRO_VECTORISED void subtract_combination(ConstView<T> A, const T* weights, MatrixView<T> column) {
  using R = Real<T>;
  if (A.empty()) return;
  const ConstView<R> a = as_real(A);
  R* const target = as_real(column).data();
  for_each_run<R>(a.rows(), [&](Index first, auto count) {
    std::array<R, kLanes<R>> by_real{};
    std::array<R, kLanes<R>> by_imaginary{};
    for (Index j = 0; j < a.cols(); ++j) {
      const R* const source = a.data() + first + j * a.ld();
      for (Index i = 0; i < count; ++i) {
        by_real[i] += source[i] * std::real(weights[j]);
        if constexpr (ComplexScalar<T>) by_imaginary[i] += source[i] * weights[j].imag();
      }
    }
    for (Index i = 0; ComplexScalar<T> && i < count; i += 2) {
      by_real[i] -= by_imaginary[i + 1];
      by_real[i + 1] += by_imaginary[i];
    }
    for (Index i = 0; i < count; ++i) target[first + i] -= by_real[i];
  });
}

template <Scalar T>
GABBRO_VECTORISED void divide(MatrixView<T> column, T divisor) {
  constexpr Real<T> kLeast = std::numeric_limits<Real<T>>::min();
  T* const x = column.data();
  if (const Real<T> size = std::abs(divisor); size < kLeast || size > 1 / kLeast) {
    for (Index i = 0; i < column.rows(); ++i) x[i] /= divisor;
    return;
  }
  const T r = T{1} / divisor;
  for (Index i = 0; i < column.rows(); ++i) {
    if constexpr (ComplexScalar<T>) {  // operator* checks each product for NaN, which no vector can.
      x[i] = {x[i].real() * r.real() - x[i].imag() * r.imag(),
              x[i].real() * r.imag() + x[i].imag() * r.real()};
    } else {
      x[i] *= r;
    }
  }
}

template <Scalar T>
GABBRO_VECTORISED Largest find_largest(ConstView<T> column) {
  const T* const x = column.data();
  std::array<Real<T>, kLanes<T>> most;
  most.fill(-1);
  for_each_run<T>(column.rows(), [&](Index first, Index count) {
#pragma GCC unroll 1  // Unrolled, the loop is no longer recognised as a vector maximum.
    for (Index i = 0; i < count; ++i) most[i] = std::max(most[i], size_of(x[first + i]));
  });
  const Real<T> size = std::ranges::max(most);
  if (size < 0) return {};

  // Only the lanes that saw the largest size are searched for its place.
  Index row = column.rows();
  for (Index lane = 0; lane < kLanes<T>; ++lane) {
    for (Index i = lane; most[lane] == size && i < row; i += kLanes<T>) {
      if (size_of(x[i]) == size) row = i;
    }
  }
  return {size, row};
}

#define GABBRO_INSTANTIATE(T)                                                         \
  template void subtract_product_alone<T>(ConstView<T>, ConstView<T>, MatrixView<T>); \
  template void subtract_combination<T>(ConstView<T>, const T*, MatrixView<T>);       \
  template void divide<T>(MatrixView<T>, T);                                          \
  template Largest find_largest<T>(ConstView<T>);
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro::cpu
