// The routines of gabbro/mp.h, which libgabbro_mp reaches through gabbro_distributed_core.

#include "api/grid_call.hpp"
#include "core/log.hpp"
#include "distributed/cholesky.hpp"
#include "distributed/least_squares.hpp"
#include "distributed/lu_solver.hpp"
#include "distributed/refined_solve.hpp"
#include "distributed/tridiagonal.hpp"
#include "refine/small_system.hpp"

namespace gabbro::distributed {
namespace {

using enum Access;

template <Scalar T>
Index getrf(GridCall& call, const Call& given) {
  const Index m = call.size("m", given.m);
  const Index n = call.size("n", given.n);
  const Matrix<T> A = call.matrix<T>("A", given.A, m, n, kWritten);
  const std::span<magma_int_t> pivots = call.pivots(std::min(m, n), kWritten);
  GridLu<T> lu(call.site(), A, pivots);
  return call.start() ? lu.run() : 0;
}

/// getrs or gesv.
template <Scalar T>
Index solve_general(GridCall& call, const Call& given) {
  const bool factors = given.routine == Routine::kGesv;
  const Transposition op =
      factors ? Transposition::kNone
              : require_transposition(call.next_shared(given.trans), static_cast<magma_trans_t>(given.trans));
  const Index n = call.size("n", given.n);
  const Index nrhs = call.size("nrhs", given.k);
  const Matrix<T> A = call.matrix<T>("A", given.A, n, n, factors ? kWritten : kRead);
  const std::span<magma_int_t> pivots = call.pivots(n, factors ? kWritten : kRead);
  const Matrix<T> B = call.matrix<T>("B", given.B, n, nrhs, kWritten);
  std::optional<GridLu<T>> lu;
  if (factors) lu.emplace(call.site(), A, pivots);
  GridLuSolver<T> solver(call.site(), A, nrhs);
  if (!call.start()) return 0;
  const Index info = lu ? lu->run() : 0;
  if (info == 0) solver.solve(op, pivots, B);
  return info;
}

template <Scalar T>
Index mixed_gesv(GridCall& call, const Call& given) {
  const Index n = call.size("n", given.n);
  const Index nrhs = call.size("nrhs", given.k);
  const Matrix<T> A = call.matrix<T>("A", given.A, n, n, kWritten);
  const std::span<magma_int_t> pivots = call.pivots(n, kWritten);
  const Matrix<T> B = call.matrix<T>("B", given.B, n, nrhs, kRead);
  const Matrix<T> X = call.matrix<T>("X", given.X, n, nrhs, kWritten);
  Index* const iter = call.host_array<Index>("iter", given.iter, 1);
  const Site site = call.site();
  GridRefinedSolve<T> refined(site, A, nrhs, pivots);
  GridLu<T> lu(site, A, pivots);
  GridLuSolver<T> solver(site, A, nrhs);
  if (!call.start()) return 0;

  std::optional<MixedResult> small;
  if (site.grid.size() == 1 && !pivots.empty())
    small = refine_small_system<T>(site.context, {A.local, B.local}, automatic_plan(n, false), X.local,
                                   pivots, nullptr);
  const Refinement refinement = small ? small->refinement : n == 0 ? Refinement{} : refined.solve(B, X);
  *iter = refinement.converged ? refinement.steps : -1;
  if (refinement.converged) return 0;
  if (const Index info = lu.run(); info != 0) return info;
  refined.copy(B, X);
  solver.solve(Transposition::kNone, pivots, X);
  return 0;
}

/// potrf, potrs or posv.
template <Scalar T>
Index positive_definite(GridCall& call, const Call& given) {
  const bool factors = given.routine != Routine::kPotrs;
  const bool solves = given.routine != Routine::kPotrf;
  const Triangle triangle = call.triangle();
  const Index n = call.size("n", given.n);
  const Index nrhs = solves ? call.size("nrhs", given.k) : 0;
  const Matrix<T> A = call.matrix<T>("A", given.A, n, n, factors ? kWritten : kRead);
  const Matrix<T> B = solves ? call.matrix<T>("B", given.B, n, nrhs, kWritten) : Matrix<T>{};
  std::optional<GridCholesky<T>> cholesky;
  if (factors) cholesky.emplace(call.site(), triangle, A);
  std::optional<Substitution<T>> substitution;
  if (solves) substitution.emplace(call.site(), A, nrhs);
  if (!call.start()) return 0;
  const Index info = cholesky ? cholesky->run() : 0;
  if (info == 0 && solves) substitution->solve(cholesky_solves(triangle), B);
  return info;
}

template <Scalar T>
Index geqrf(GridCall& call, const Call& given) {
  const Index m = call.size("m", given.m);
  const Index n = call.size("n", given.n);
  const Matrix<T> A = call.matrix<T>("A", given.A, m, n, kWritten);
  T* const tau = call.host_array<T>("tau", given.tau, std::min(m, n));
  GridQr<T> qr(call.site(), A, {tau, static_cast<std::size_t>(std::min(m, n))});
  return call.start() ? qr.run() : 0;
}

template <Scalar T>
bool is_adjoined(GridCall& call, const Call& given) {
  return require_adjoint<T>(call.next_shared(given.trans), static_cast<magma_trans_t>(given.trans));
}

template <Scalar T>
Index unmqr(GridCall& call, const Call& given) {
  const Side side = require_side(call.next_shared(given.side), static_cast<magma_side_t>(given.side));
  const bool adjoined = is_adjoined<T>(call, given);
  const Index m = call.size("m", given.m);
  const Index n = call.size("n", given.n);
  const Index order = side == Side::kLeft ? m : n;
  require(given.k >= 0 && given.k <= order, call.next_shared(given.k), "k", given.k);
  const Matrix<T> A = call.matrix<T>("A", given.A, order, given.k, kRead);
  const T* const tau = call.host_array<const T>("tau", given.tau, given.k);
  const Matrix<T> C = call.matrix<T>("C", given.B, m, n, kWritten);
  GridOrthogonal<T> Q(call.site(), A, side, C);
  if (call.start()) Q.apply(tau, adjoined);
  return 0;
}

template <Scalar T>
Index gels(GridCall& call, const Call& given) {
  const bool adjoined = is_adjoined<T>(call, given);
  const Index m = call.size("m", given.m);
  const Index n = call.size("n", given.n);
  const Index nrhs = call.size("nrhs", given.k);
  const Matrix<T> A = call.matrix<T>("A", given.A, m, n, kWritten);
  const Matrix<T> B = call.matrix<T>("B", given.B, std::max(m, n), nrhs, kWritten);
  GridLeastSquares<T> solver(call.site(), A, B);
  return call.start() ? solver.solve(adjoined) : 0;
}

template <Scalar T>
Index hetrd(GridCall& call, const Call& given) {
  const Triangle triangle = call.triangle();
  const Index n = call.size("n", given.n);
  const Matrix<T> A = call.matrix<T>("A", given.A, n, n, kWritten);
  Real<T>* const d = call.host_array<Real<T>>("d", given.d, n);
  Real<T>* const e = call.host_array<Real<T>>("e", given.e, n - 1);
  T* const tau = call.host_array<T>("tau", given.tau, n - 1);
  GridTridiagonal<T> reduction(call.site(), triangle, A);
  if (call.start()) reduction.run(d, e, tau);
  return 0;
}

/// scatter or gather, a strip at a time through the root's device.
template <Scalar T>
Index carry_whole(GridCall& call, const Call& given) {
  const bool scatters = given.routine == Routine::kScatter;
  const Grid& grid = *given.grid;
  const Index m = call.size("m", given.m);
  const Index n = call.size("n", given.n);
  const Matrix<T> A = call.matrix<T>("A", given.A, m, n, scatters ? kWritten : kRead);
  require(given.root >= 0 && given.root < grid.size(), call.next_shared(given.root), "root", given.root);
  const int root = grid.by_rows ? given.root : given.root % grid.rows * grid.cols + given.root / grid.rows;
  const bool is_root = root == grid.rank() && m > 0 && n > 0;
  require(!is_root || given.whole != nullptr, call.next_own(), "whole", 0);
  require(!is_root || given.ld >= m, call.next_own(), "ld", given.ld);
  const MatrixView<T> all(static_cast<T*>(const_cast<void*>(given.whole)), m, n, given.ld);

  const Site site = call.site();
  Queue& queue = site.context.critical();
  const Index block = tuning<T>().grid_solve_block;
  const Index width = std::clamp<Index>(n, 1, std::max<Index>(1, 8 * block * block / std::max<Index>(m, 1)));
  const MatrixView<T> room = site.context.matrix<T>(Memory::kDevice, is_root ? m : 0, width);
  Mover mover(site, queue, m, width, sizeof(T));
  if (!call.start()) return 0;
  for (const Range cols : pieces({0, n}, width)) {
    const Matrix<T> strip = laid_at(grid, root, room, m, cols.size());
    if (scatters && is_root) queue.copy<T>(all.cols(cols), strip.local);
    scatters ? mover.move(strip, A.some_cols(cols)) : mover.move(A.some_cols(cols), strip);
    if (!scatters && is_root) queue.copy<T>(strip.local, all.cols(cols));
  }
  return 0;
}

template <Scalar T>
Index any_routine(GridCall& call, const Call& given) {
  switch (given.routine) {
    case Routine::kGetrf:
      return getrf<T>(call, given);
    case Routine::kGetrs:
    case Routine::kGesv:
      return solve_general<T>(call, given);
    case Routine::kPotrf:
    case Routine::kPotrs:
    case Routine::kPosv:
      return positive_definite<T>(call, given);
    case Routine::kGeqrf:
      return geqrf<T>(call, given);
    case Routine::kUnmqr:
      return unmqr<T>(call, given);
    case Routine::kGels:
      return gels<T>(call, given);
    case Routine::kHetrd:
      return hetrd<T>(call, given);
    case Routine::kScatter:
    case Routine::kGather:
      return carry_whole<T>(call, given);
    case Routine::kMixedGesv:
      if constexpr (!SingleScalar<T>) return mixed_gesv<T>(call, given);
  }
  throw Error(MAGMA_ERR_UNEXPECTED, "there is no such routine");
}

class TheCore final : public Core {
 public:
  Outcome serve(const Call& call) const noexcept override {
    return GridCall::run(call, call.precision == 's'   ? any_routine<float>
                               : call.precision == 'd' ? any_routine<double>
                               : call.precision == 'c' ? any_routine<std::complex<float>>
                                                       : any_routine<std::complex<double>>);
  }
  [[nodiscard]] const Settings& settings() const override { return gabbro::settings(); }
  void write_log(const std::string& line) const override { gabbro::write_log(line); }
  int report_failure(const char* routine, int code, const char* cause) const noexcept override {
    return gabbro::report_failure(routine, code, cause);
  }
};

}  // namespace
}  // namespace gabbro::distributed

const gabbro::distributed::Core* gabbro_distributed_core() {
  static constexpr gabbro::distributed::TheCore kCore{};
  return &kCore;
}
