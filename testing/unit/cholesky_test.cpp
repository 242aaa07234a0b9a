#include <cmath>

#include "solver_fixture.hpp"

namespace gabbro::testing::unit {
namespace {

using enum Method;
using enum Task;

class Cholesky : public SolverFixture {
 protected:
  /// Every route that factors must report `info` and leave B alone.
  void check_failure(const Dense& a, Index info,
                     const std::function<void(const Route&, const Dense&)>& check_factor = {}) {
    const Dense b = random(a.rows(), 2);
    for (const Route& route : routes(kCholesky)) {
      if (route.task == kSolve) continue;
      attempt_call(route, a, b, [&](Call& call) {
        require_info(call.run(), info);
        require_equal("B", call.solution(), b);
        if (check_factor) check_factor(route, call.packed());
      });
    }
  }
};

TEST_P(Cholesky, SmallBlocks) { sweep_small_blocks(routes(kCholesky)); }
TEST_P(Cholesky, RealTable) { sweep_real_table(routes(kCholesky)); }
TEST_P(Cholesky, SolvesThatAreHalved) { sweep(routes(kCholesky, kSolve), {530, 530}, 140, 3); }

TEST_P(Cholesky, BlocksOfSeveralTiles) {
  use_block_size(70);
  sweep(routes(kCholesky, kFactor), {360, 360}, 0, 3);
}

TEST_P(Cholesky, BackwardErrorIsWithinTwiceLapacks) {
  const double huge = 0.001 / unit_roundoff(GetParam());
  const std::vector<MatrixSpec> specs{{"rand_dominant", 0, 1, true},
                                      {"randn_dominant", 0, 1, true},
                                      {"identity"},
                                      {"kronecker", 100},
                                      {"diag_geo"},
                                      {"poev_arith"},
                                      {"poev_geo"},
                                      {"poev_cluster0"},
                                      {"poev_cluster1"},
                                      {"poev_logrand"},
                                      {"poev_rgeo", huge},
                                      {"poev_arith_small"},
                                      {"poev_arith_large"},
                                      {"poev_arith", 0, 1e6}};
  for (std::size_t k = 0; k < specs.size(); ++k) {
    const auto compare = [&](const char* factor, const char* solve) {
      compare_errors(route_named(factor), route_named(solve), specs[k]);
    };
    if (k % 2 == 0) {
      compare("potrf_native lower", "posv_gpu lower");
      compare("potrf_expert_gpu upper hybrid", "potrs_gpu upper");
    } else {
      compare("potrf_native upper", "posv_gpu upper");
      compare("potrf_expert_gpu lower hybrid", "potrs_gpu lower");
    }
  }
}

TEST_P(Cholesky, ABadPivotInALateBlockLeavesTheLeadingFactorAndNoNan) {
  for (const Index size : {Index{0}, kBlock}) {
    use_block_size(size);
    const Index n = size == 0 ? 150 : kOrder;
    for (const Index step : {kBlock + 1, n - 9}) {
      Dense a = positive_definite(n);
      a(step, step) = 0;
      a(n - 2, n - 2) = -1;
      check_failure(a, step + 1, [&](const Route& route, const Dense& packed) {
        require_finite(packed);
        require_factors(leading_block(a, step, step),
                        cholesky_factors(leading_block(packed, step, step), route.part()), GetParam());
      });
    }
  }
}

TEST_P(Cholesky, Ones) {
  for (const Index size : {0, 1}) {
    use_block_size(size);
    check_failure(filled(2, 2, 1), 2, [](const Route& route, const Dense& packed) {
      require_finite(packed);
      const Dense left = cholesky_factors(packed, route.part()).left;
      require_equal("first column", leading_block(left, 2, 1), filled(2, 1, 1));
    });
  }
}

TEST_P(Cholesky, NanIsNotPositive) {
  check_failure(filled(2, 2, NAN), 1);
  check_failure(from_rows({{1, 0, 0}, {0, 1, 0}, {0, 0, NAN}}), 3);
}

TEST_P(Cholesky, NanAndInfinityBesideTheDiagonalFailInTheirRow) {
  use_block_size(kBlock);
  for (const double special : {NAN, INFINITY}) {
    Dense a = positive_definite(kOrder);
    a(30, 8) = a(8, 30) = special;
    check_failure(a, 31);
  }
}

TEST_P(Cholesky, TheImaginaryPartOfTheDiagonalIsIgnored) {
  use_block_size(kBlock);
  const Dense a = positive_definite(kOrder);
  for (const Route& route : routes(kCholesky, kFactor)) {
    attempt_call(route, with_diagonal(a, a(0, 0) + Value(0, 3)), {}, [&](Call& call) {
      require_info(call.run(), 0);
      require_factors(a, call.factors(), GetParam());
    });
  }
}

GABBRO_IN_EACH_PRECISION(Cholesky);

}  // namespace
}  // namespace gabbro::testing::unit
