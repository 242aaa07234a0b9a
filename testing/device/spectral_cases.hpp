#pragma once

// The in-kernel eigensolvers and SVD on one member of a call, so that the same tests drive every team.

#include <gabbro/device/solvers.h>

#include <vector>

#include "testing/spectra/call.hpp"

namespace gabbro::testing::in_kernel {

/// Each member's workspace, in entries of the call's type, of which no routine may touch more than it asks
/// for.
int workspace_of(const spectra::Job& job);

struct SpectralKind {
  const char* name;
  Precision precision;
  /// Runs a team for each member. The workspaces lie side by side.
  void (*run)(const spectra::Call& call, void* work);
};

std::vector<SpectralKind> cpu_spectral_kinds();
std::vector<SpectralKind> gpu_spectral_kinds();

GABBRO_INLINE device::Vectors vectors_for(char letter) {
  using device::Vectors;
  if (letter == 'N') return Vectors::kNone;
  if (letter == 'M') return Vectors::kMultiply;
  return letter == 'A' ? Vectors::kAll : letter == 'S' ? Vectors::kSome : Vectors::kOverwrite;
}

/// For htev and bdsvd, the values come in as the diagonal, and `b`, which is real, is what lies beside it.
template <class T, class Team>
GABBRO_INLINE void run_member(Team team, const spectra::Call& call, int member, T* work) {
  using R = device::RealPart<T>;
  using spectra::Routine;
  const auto view = [&](const spectra::Operand& x, int rows, int cols) {
    return device::column_major(static_cast<T*>(x.base.address) + member * x.stride, rows, cols, x.ld);
  };
  const auto reals = [&](const spectra::Operand& x) {
    return static_cast<R*>(x.base.address) + member * x.stride;
  };
  const int m = call.m;
  const int n = call.n;
  const auto left = vectors_for(call.left);
  const auto right = vectors_for(call.right);
  const auto triangle = [&](const spectra::Operand& x) {
    return device::Triangular<device::Matrix<T>>{view(x, n, n), call.uplo == 'L'};
  };
  R* const w = reals(call.w);
  R* const real_work = reinterpret_cast<R*>(work);
  int info = 0;
  if (call.routine == Routine::htev) info = htev(team, left, w, reals(call.b), view(call.u, n, n), real_work);
  if (call.routine == Routine::bdsvd)
    info = bdsvd(team, left, right, w, reals(call.b), view(call.u, n, n), view(call.vt, n, n), real_work);
  if (call.routine == Routine::heev) info = heev(team, left, triangle(call.a), w, work);
  if (call.routine == Routine::hegst) hegst(team, call.type, triangle(call.a), triangle(call.b), work);
  if (call.routine == Routine::hegv)
    info = hegv(team, call.type, left, triangle(call.a), triangle(call.b), w, work);
  if (call.routine == Routine::gesvd)
    info = gesvd(team, left, right, view(call.a, m, n), w, view(call.u, m, m), view(call.vt, n, n), work);
  // The last thread, since the first is the one that works the status out.
  if (team.rank() == team.size() - 1) call.info[member] = info;
}

}  // namespace gabbro::testing::in_kernel
