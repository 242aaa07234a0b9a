#pragma once

// One call of an in-kernel solver as plain data, so that the same tests drive every team on the CPU and the
// GPU.

#include <gabbro/device/cholesky.h>
#include <gabbro/device/cluster.h>
#include <gabbro/device/lu.h>
#include <gabbro/device/tridiagonal.h>

#include <vector>

namespace gabbro::testing::in_kernel {

enum class Routine : unsigned char { kGetrf, kGetrs, kGesv, kPotrf, kPotrs, kPosv, kTrsm, kGtsv };

struct Operand {
  void* data;
  int rows;
  int cols;
  int ld;
  bool row_major;
};

/// gtsv's three diagonals are the columns of `a`.
struct Case {
  Routine routine;
  device::Op op;
  bool lower;
  bool unit_diagonal;
  Operand a;
  Operand b;
  int* pivots;
  /// One for each thread of the team.
  int* info;
};

/// A team runs each of so many cases, all at once.
constexpr int kCasesAtOnce = 4;

/// A team with a type of size.
struct Kind {
  const char* name;
  int threads;
  int least_order;
  int most_order;
  bool runs_lu;
  /// The cases are where the team can read them; the precision is LAPACK's letter.
  void (*run)(char precision, const Case* cases);
};

std::vector<Kind> cpu_kinds();
/// Those that the current GPU has.
std::vector<Kind> gpu_kinds();

/// Solves `count` systems of `order` unknowns, stored one after another, in a kernel laid out by the Plan for
/// `planned_order`: 2, 12, 40 or 60.
void solve_by_plan(int planned_order, int order, int count, const double* matrices, double* sides, int* info);

template <class Size>
GABBRO_INLINE Size size_of(int value) {
  if constexpr (device::kIsFixed<Size>) {
    return {};
  } else {
    return Size{value};
  }
}

template <class T, class Rows, class Cols>
GABBRO_INLINE auto view_of(const Operand& a) {
  const auto rows = size_of<Rows>(a.rows);
  const auto cols = size_of<Cols>(a.cols);
  T* const data = static_cast<T*>(a.data);
  return a.row_major ? device::row_major(data, rows, cols, a.ld)
                     : device::column_major(data, rows, cols, a.ld);
}

/// `A` is the case's matrix, or a copy of it.
template <class T, bool RunsLu = true, class Team, class View>
GABBRO_INLINE void run_case(Team team, const Case& call, View A) {
  const auto B = view_of<T, typename View::RowCount, int>(call.b);
  const device::Triangular<View> triangle{A, call.lower, call.unit_diagonal};
  int info = 0;
  if constexpr (RunsLu) {
    if (call.routine == Routine::kGetrf) info = getrf(team, A, call.pivots);
    if (call.routine == Routine::kGetrs) getrs(team, A, call.pivots, B, call.op);
    if (call.routine == Routine::kGesv) info = gesv(team, A, call.pivots, B);
  }
  if (call.routine == Routine::kPotrf) info = potrf(team, triangle);
  if (call.routine == Routine::kPotrs) potrs(team, triangle, B);
  if (call.routine == Routine::kPosv) info = posv(team, triangle, B);
  if (call.routine == Routine::kTrsm)
    trsm(team,
         call.op == device::Op::kNone      ? triangle
         : call.op == device::Op::kAdjoint ? adjoint(triangle)
                                           : transposed(triangle),
         B);
  if (call.routine == Routine::kGtsv) {
    const auto diagonals = view_of<T, int, int>(call.a);
    info = gtsv(team, diagonals.at(0, 0), diagonals.at(0, 1), diagonals.at(0, 2), B);
  }
  call.info[team.rank()] = info;
}

}  // namespace gabbro::testing::in_kernel
