/// Every batched entry of the C interface behind one function, for the testers, the benchmark and the tests.
#pragma once

#include <string>

#include "testing/matrices/precision.hpp"

struct magma_queue;

namespace gabbro::testing::batched {

enum class Routine {
  getrf,
  getrs,
  gesv,
  getri,
  potrf,
  potrs,
  posv,
  geqrf,
  gels,
  gtsv,
  trsm,
  gemm,
  gemv,
  herk
};
enum class Form { batched, strided, vbatched, max, nocheck };

constexpr bool is_lu(Routine routine) { return routine <= Routine::getri; }
constexpr bool is_cholesky(Routine routine) { return routine >= Routine::potrf && routine <= Routine::posv; }
constexpr bool is_qr(Routine routine) { return routine == Routine::geqrf || routine == Routine::gels; }
constexpr bool only_factors(Routine routine) {
  return routine == Routine::getrf || routine == Routine::potrf || routine == Routine::geqrf;
}
constexpr bool factors(Routine routine) {
  return only_factors(routine) || routine == Routine::gesv || routine == Routine::posv ||
         routine == Routine::gels || routine == Routine::gtsv;
}
constexpr bool is_product(Routine routine) { return routine > Routine::trsm; }
constexpr bool is_varying(Form form) { return form >= Form::vbatched; }

/// Converts to whichever a routine wants: the one size or its bound, or the array of all.
struct Sizes {
  int largest = 0;
  int* each = nullptr;

  operator int() const { return largest; }  // NOLINT(google-explicit-constructor)
  operator int*() const { return each; }    // NOLINT(google-explicit-constructor)
};

/// A batch of matrices, vectors or pivots, in the terms of every form.
struct Argument {
  AnyPointer pointers{};
  AnyPointer base{};
  Index stride = 0;
  Sizes ld{};  ///< A vector's increment.
};

/// A routine and its options, as LAPACK's letters.
struct Variant {
  Routine routine = Routine::getrf;
  Form form = Form::batched;
  bool pivoting = true;
  char uplo = 'L';
  char trans = 'N';
  char trans_b = 'N';
  char side = 'L';
  char diag = 'N';
  /// gemm and herk have a second name, with magma_ for magmablas_.
  bool short_prefix = false;

  /// Whether the interface has this form of the routine.
  bool exists() const;
  bool has_pivots() const { return is_lu(routine) && pivoting; }
  /// Such as "gesv_nopiv_batched_strided".
  std::string name() const;
  /// The letters of the options that the routine takes.
  std::string letters() const;
};

/// A solver's A is m x n, and its B has k columns. b is also the inverse, or x; c is also y, tau, or the
/// diagonal between `below` and `above`.
struct Call : Variant {
  Precision precision = Precision::d;
  Sizes m{}, n{}, k{};
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  Argument a{}, b{}, c{}, pivots{}, below{}, above{};
  int* info = nullptr;
  int count = 0;
  magma_queue* queue = nullptr;
};

/// Returns the routine's status, or 0 if it has none.
int invoke(const Call& call);

/// Converts to the scalar of any precision.
struct AnyScalar {
  std::complex<double> value;

  template <class T>
  operator T() const {  // NOLINT(google-explicit-constructor)
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(value.real());
    } else {
      return {static_cast<decltype(T::x)>(value.real()), static_cast<decltype(T::x)>(value.imag())};
    }
  }
};

}  // namespace gabbro::testing::batched
