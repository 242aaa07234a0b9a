#include "solver_fixture.hpp"

#include <set>

namespace gabbro::testing::unit {

void SolverFixture::use_block_size(Index size) {
  block_size_ = size;
  override_tuning(size == 0 ? std::nullopt : std::optional(Tuning::shrunk(size)));
}

Dense SolverFixture::matrix_for(Method method, Index rows, Index cols) {
  if (method == Method::kCholesky) return positive_definite(rows);
  return method == Method::kLu ? random(rows, cols) : dominant(rows, cols);
}

void SolverFixture::attempt_call(const Route& route, const Dense& a, const Dense& b,
                                 const std::function<void(Call&)>& check, const std::string& remark) {
  const std::string label =
      text(route, ' ', Shape{a.rows(), a.cols()}, route.task == Task::kFactor ? "" : text(" nrhs=", b.cols()),
           block_size_ == 0 ? "" : text(" block=", block_size_), remark.empty() ? "" : " ", remark);
  attempt(label, [&] {
    Call call(route, GetParam(), a, b, layout());
    check(call);
  });
}

void SolverFixture::sweep(const std::vector<Route>& list, Shape shape, Index nrhs, Index stride) {
  const Dense a = matrix_for(list[0].method, shape.rows, shape.cols);
  const Dense b = random(shape.rows, nrhs);
  // In single precision, rounding decides between rows often enough to matter.
  const bool compare_pivots = list[0].method == Method::kLu && !is_single(GetParam());
  const Pivots expected = compare_pivots ? lapack_lu(GetParam(), a).pivots : Pivots();
  for (Index k = sweeps_++ % std::min(stride, std::ssize(list)); k < std::ssize(list); k += stride) {
    attempt_call(list[k], a, b, [&](Call& call) {
      call.run_and_check();
      if (compare_pivots) require_equal(call.pivots(), expected);
    });
  }
}

void SolverFixture::sweep_small_blocks(const std::vector<Route>& list) {
  for (const Index size : {1, 4, 7}) {
    use_block_size(size);
    for (const Index n :
         std::set<Index>{1, 2, size, size + 1, 2 * size - 1, 2 * size, 4 * size, 4 * size + 1}) {
      sweep(list, {n, n}, 1 + pick(3), 5);
    }
    sweep(list, {6 * size + 3, 6 * size + 3}, size + 1);
  }
}

void SolverFixture::sweep_real_table(const std::vector<Route>& list) {
  const std::array<Index, 5> widths{1, 2, 16, 17, 129};
  sweep(list, {1, 1}, 1);
  for (const Index edge : {32, 64, 128, 256, 512}) {
    for (const Index n : {edge - 1, edge, edge + 1})
      sweep(list, {n, n}, widths.at(pick(widths.size())), 2 + edge / 32);
  }
}

void SolverFixture::compare_errors(const Route& factor, const Route& solve, const MatrixSpec& spec) {
  // Enough entries that the ratio of two norms of rounding errors hardly varies.
  constexpr Index kLargeEnough = 200;
  const Precision precision = GetParam();
  const Dense a = generate(spec, kLargeEnough, kLargeEnough);
  const Dense b = random(kLargeEnough, 32);
  const bool cholesky = factor.method == Method::kCholesky;
  const Reference lapack =
      cholesky ? lapack_cholesky(precision, a, factor.part()) : lapack_lu(precision, a, Lapack::kTuned);
  const std::string remark = text(spec.name, " cond=", spec.cond, " cond_d=", spec.cond_d);

  const auto require_within_twice = [&](const char* what, double ours, double theirs) {
    const double u = unit_roundoff(precision);  // Rounding A itself is an error this large.
    require_that(ours <= 2 * std::max(theirs, u), what, ": error ", ours / u, " u, LAPACK's ", theirs / u,
                 " u");
  };
  const auto residual = [&](const Dense& c, const Dense& left, const Dense& right) {
    return is_single(precision) ? c - left * right : precise_residual(c, left, right);
  };
  const auto factor_error = [&](const Factors& factors) {
    return frobenius_norm(residual(with_rows_swapped(a, factors.pivots), factors.left, factors.right)) /
           frobenius_norm(a);
  };
  attempt_call(
      factor, a, b,
      [&](Call& call) {
        const int info = call.run();
        if (lapack.info == 0) require_info(info, 0);
        require_within_twice("factors", factor_error(call.factors()),
                             factor_error(cholesky ? cholesky_factors(lapack.packed, factor.part())
                                                   : lu_factors(lapack.packed, lapack.pivots)));
      },
      remark);
  if (lapack.info != 0) return;

  attempt_call(
      solve, a, b,
      [&](Call& call) {
        const auto error = [&](const Dense& x) {
          return frobenius_norm(residual(b, call.transposed_as_asked(a), x)) / frobenius_norm(a) /
                 frobenius_norm(x);
        };
        require_info(call.run(), 0);
        const char trans = lapacke_trans_const(static_cast<magma_trans_t>(solve.options.trans));
        require_within_twice("solution", error(call.solution()),
                             error(cholesky ? lapack_cholesky_solve(precision, lapack, factor.part(), b)
                                            : lapack_lu_solve(precision, lapack, trans, b)));
      },
      remark);
}

}  // namespace gabbro::testing::unit
