/// One factorisation or solve, described apart from the library that carries it out.
#pragma once

#include <functional>
#include <string>

#include "testing/harness/view.hpp"

namespace gabbro::testing {

enum class Method { lu, lu_nopiv, cholesky, qr, lq };
/// For QR and LQ, `both` is least squares, `solve` multiplies B by Q's adjoint, and `generate` forms Q.
enum class Steps { factor, solve, both, generate };

struct Problem {
  Method method = Method::lu;
  Steps steps = Steps::factor;
  char uplo = 'L';
  char trans = 'N';
  View a;                 ///< The matrix, or for Steps::solve its factors.
  View b;                 ///< The right-hand sides, which the solution overwrites.
  int* pivots = nullptr;  ///< On the host.
  AnyPointer tau{};       ///< On the host.

  bool factors() const { return steps == Steps::factor || steps == Steps::both; }
  bool solves() const { return steps == Steps::solve || steps == Steps::both; }
  bool is_orthogonal() const { return method >= Method::qr; }
  Index pivot_count() const { return std::min(a.rows, a.cols); }
};

/// Carries out a Problem with one library. Only `run` is timed; `finish` then collects the results and
/// returns LAPACK's info.
struct Runner {
  std::string name;
  std::function<void()> run;
  std::function<Index()> finish;
  /// For a solver that refines, after `finish`: its steps, or a negative number if it solved directly.
  std::function<Index()> steps{};
  /// Before each run, once the input is in place.
  std::function<void()> prepare{};
};

/// Such as "dgetrf", "zposv" or "sgesv_nopiv".
std::string routine_name(const Problem& problem);

/// The triangle, or a solve's transpose, or nothing: whichever the routine takes.
std::string option_letter(const Problem& problem);

/// Real operations, as LAPACK Working Note 41 counts them.
double flop_count(const Problem& problem);

}  // namespace gabbro::testing
