/// A batch of eigenproblems or singular value problems as plain data, for the testers and the tests.
#pragma once

#include "testing/matrices/precision.hpp"

struct magma_queue;

namespace gabbro::testing::spectra {

/// The last three exist only inside kernels.
enum class Routine : unsigned char { heev, hegv, gesvd, htev, bdsvd, hegst };

struct Job {
  Routine routine = Routine::heev;
  Precision precision = Precision::d;
  int m = 0;
  int n = 0;
  /// What becomes of the vectors, by gesvd's letters, or M to multiply. Eigenvectors are left ones.
  char left = 'O';
  char right = 'N';
  char uplo = 'L';
  int type = 1;

  constexpr bool is_svd() const { return routine == Routine::gesvd || routine == Routine::bdsvd; }
  constexpr bool has_b() const { return routine == Routine::hegv || routine == Routine::hegst; }
  constexpr int values() const { return m < n ? m : n; }
  constexpr int left_vectors() const { return left == 'N' ? 0 : left == 'A' ? m : values(); }
  constexpr int right_vectors() const { return right == 'N' ? 0 : right == 'A' ? n : values(); }
  constexpr Precision real_precision() const { return is_single(precision) ? Precision::s : Precision::d; }
};

/// The members lie `stride` elements apart. `pointers` leads to them too.
struct Operand {
  AnyPointer base{};
  AnyPointer pointers{};
  int ld = 1;
  Index stride = 0;
};

struct Call : Job {
  Operand a{}, b{}, u{}, vt{}, w{};
  int* info = nullptr;
  int count = 0;
  bool strided = false;
  magma_queue* queue = nullptr;
};

/// Returns the status of the C interface's routine.
int invoke(const Call& call);

}  // namespace gabbro::testing::spectra
