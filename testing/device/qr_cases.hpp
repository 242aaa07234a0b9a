#pragma once

// One call of an in-kernel QR routine as plain data.

#include <gabbro/device/least_squares.h>

#include "testing/device/cases.hpp"

namespace gabbro::testing::in_kernel {

enum class QrRoutine : unsigned char { kFactor, kMultiply, kGenerate, kLeastSquares, kModifiedLu };

struct QrCase {
  QrRoutine routine;
  /// For the first three: `a` is the adjoint of the matrix that LQ's routine gets.
  bool is_lq;
  device::Op op;
  int reflectors;
  Operand a;
  Operand b;
  void* tau;
  /// One for each thread of the team.
  int* info;
};

/// A team with types of size.
struct QrKind {
  const char* name;
  int threads;
  int most_rows;
  int most_cols;
  bool is_fixed;
  /// LAPACK's letters. Each kind has few, since they are slow to compile.
  const char* precisions;
  void (*run)(char precision, const QrCase& call);
  bool runs_lq = false;
};

std::vector<QrKind> cpu_qr_kinds();
std::vector<QrKind> gpu_qr_kinds();

/// LQ's routines only turn their views, so they need not be compiled for every team.
template <class T, class Rows, class Cols, bool RunsLq = false, class Team>
GABBRO_INLINE void run_qr_case(Team team, const QrCase& call) {
  const auto A = view_of<T, Rows, Cols>(call.a);
  const auto B = view_of<T, int, int>(call.b);
  T* const tau = static_cast<T*>(call.tau);
  int info = 0;
  if (RunsLq && call.is_lq) {
    if constexpr (RunsLq) {
      if (call.routine == QrRoutine::kFactor) gelqf(team, adjoint(A), tau);
      if (call.routine == QrRoutine::kMultiply) unmlq(team, adjoint(A), tau, B, call.op);
      if (call.routine == QrRoutine::kGenerate) unglq(team, adjoint(A), tau, call.reflectors);
    }
  } else {
    if (call.routine == QrRoutine::kFactor) geqrf(team, A, tau);
    if (call.routine == QrRoutine::kMultiply) unmqr(team, A, tau, B, call.op);
    if (call.routine == QrRoutine::kGenerate) ungqr(team, A, tau, call.reflectors);
  }
  if (call.routine == QrRoutine::kLeastSquares) info = gels(team, A, tau, B);
  if (call.routine == QrRoutine::kModifiedLu) modified_lu(team, A, tau);
  call.info[team.rank()] = info;
}

}  // namespace gabbro::testing::in_kernel
