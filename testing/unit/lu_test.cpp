#include <cmath>

#include "solver_fixture.hpp"

namespace gabbro::testing::unit {
namespace {

using enum Method;
using enum Task;

class Lu : public SolverFixture {
 protected:
  /// Checks every route that factors with pivots, under the real table and with blocks of one column.
  void check_exactly(const Dense& a, const Reference& expected) {
    for (const Index size : {0, 1}) {
      use_block_size(size);
      for (const Route& route : routes(kLu, kFactor)) check_exactly(route, a, expected);
    }
  }

  void check_exactly(const Route& route, const Dense& a, const Reference& expected) {
    attempt_call(route, a, {}, [&](Call& call) {
      require_info(call.run(), expected.info);
      require_equal(call.pivots(), expected.pivots);
      require_equal("factors", call.packed(), expected.packed);
    });
  }
};

TEST_P(Lu, SmallBlocks) { sweep_small_blocks(routes(kLu)); }
TEST_P(Lu, SmallBlocksWithoutPivots) { sweep_small_blocks(routes(kLuWithoutPivots)); }
TEST_P(Lu, RealTable) { sweep_real_table(routes(kLu)); }
TEST_P(Lu, RealTableWithoutPivots) { sweep_real_table(routes(kLuWithoutPivots)); }

TEST_P(Lu, TallAndWide) {
  const auto both_ways = [&](Index few, Index many, Index stride) {
    for (const Method method : {kLu, kLuWithoutPivots}) {
      sweep(routes(method, kFactor), {many, few}, 0, stride);
      sweep(routes(method, kFactor), {few, many}, 0, stride);
    }
  };
  for (const Index few : {1, 129, 257}) both_ways(few, 600, 7);
  use_block_size(kBlock);
  for (const Index few : {Index{1}, kBlock, kBlock + 1, 5 * kBlock}) both_ways(few, 5 * kBlock + 1, 3);
  both_ways(2 * kBlock + 1, 200, 1);
}

TEST_P(Lu, SolvesThatAreHalved) { sweep(routes(kLu, kSolve), {530, 530}, 140, 4); }

TEST_P(Lu, TiesBreakAsInLapack) {
  for (const Index size : {Index{0}, kBlock}) {
    use_block_size(size);
    const Dense a = size == 0 ? tied(330, 270) : tied(kOrder, kOrder);
    const Reference expected = lapack_lu(GetParam(), a);
    for (const Route& route : routes(kLu, kFactor)) check_exactly(route, a, expected);
  }
}

TEST_P(Lu, BackwardErrorIsWithinTwiceLapacks) {
  const double huge = 0.01 / unit_roundoff(GetParam());
  const std::vector<MatrixSpec> specs{
      {"rand"},           {"rands"},          {"randn"},      {"rand_dominant"}, {"rands_small"},
      {"rands_large"},    {"identity"},       {"jordan"},     {"kronecker"},     {"ones"},
      {"diag_geo"},       {"svd_arith"},      {"svd_geo"},    {"svd_cluster0"},  {"svd_cluster1"},
      {"svd_logrand"},    {"svd_rgeo", huge}, {"heev_randn"}, {"poev_geo"},      {"rands", 0, huge},
      {"svd_geo", 0, 1e4}};
  const std::array factors{"getrf_native", "getrf_gpu_expert hybrid"};
  const std::array solves{"gesv_gpu", "getrs_gpu T", "getrs_gpu C"};
  for (std::size_t k = 0; k < specs.size(); ++k) {
    for (const char* factor : factors)
      compare_errors(route_named(factor), route_named(solves.at(k % 3)), specs[k]);
  }
}

TEST_P(Lu, TrianglesWithHugeConditionNumbersSolveStably) {
  // A random triangle's condition number grows exponentially with its order. With a moderate solution,
  // multiplying by the inverse of a diagonal block leaves a residual that substitution does not.
  for (const Index size : {0, 16}) {
    use_block_size(size);
    const Index n = is_single(GetParam()) ? 70 : 150;
    const Dense a = with_diagonal(only(Part::kUpper, random(n, n)), 0.5);
    for (const char* name : {"getrs_gpu N", "getrs_gpu C", "gesv_gpu"}) {
      const Route& route = route_named(name);
      for (const Index nrhs : {1, 8, 140}) {
        const Dense b = (route.options.trans == MagmaNoTrans ? a : conjugate_transpose(a)) * random(n, nrhs);
        attempt_call(route, a, b, &Call::run_and_check);
      }
    }
  }
}

TEST_P(Lu, AZeroPivotInALateBlockIsReportedAndTheFactorisationEnds) {
  for (const Index size : {Index{0}, kBlock}) {
    use_block_size(size);
    const Index n = size == 0 ? 290 : kOrder;
    const Index step = n - 9;
    for (const Method method : {kLu, kLuWithoutPivots}) {
      Dense a = matrix_for(method, n, n);
      for (Index i = 0; i < n; ++i) a(i, step) = a(i, n - 2) = 0;
      const Dense b = random(n, 2);
      for (const Route& route : routes(method)) {
        if (route.task == kSolve || (size == 0 && route.name.contains("work"))) continue;
        attempt_call(route, a, b, [&](Call& call) {
          require_info(call.run(), step + 1);
          require_factors(a, call.factors(), GetParam());
          require_equal("B", call.solution(), b);
        });
      }
    }
  }
}

TEST_P(Lu, Ones) {
  check_exactly(filled(3, 3, 1), {from_rows({{1, 1, 1}, {1, 0, 0}, {1, 0, 0}}), {1, 2, 3}, 2});
}

TEST_P(Lu, ZeroFirstPivot) {
  for (const Dense& a : {Dense(2, 2), from_rows({{0, 1}, {0, 0}})}) check_exactly(a, {a, {1, 2}, 1});
}

TEST_P(Lu, SubnormalPivot) {
  const double tiny = is_single(GetParam()) ? static_cast<double>(1e-40F) : 1e-310;
  check_exactly(filled(2, 2, tiny), {from_rows({{tiny, tiny}, {1, 0}}), {1, 2}, 2});
}

TEST_P(Lu, EqualEntriesThatRoundStayFinite) {
  for (const Route& route : routes(kLu, kFactor)) {
    attempt_call(route, filled(3, 3, 0.8909), {}, [&](Call& call) {
      require_that(call.run() >= 0, gabbro_last_error());
      require_factors(filled(3, 3, 0.8909), call.factors(), GetParam());
    });
  }
}

TEST_P(Lu, EntriesNearUnderflow) {
  for (const Route& route : routes(kLu, kFactor)) {
    attempt_call(route, generate({"rands_ufl"}, 20, 20), {}, &Call::run_and_check);
  }
}

TEST_P(Lu, ATransposedSolveUndoesThePivots) {
  attempt_call(route_named("getrs_gpu T"), from_rows({{1, 2, 3}, {4, 5, 6}, {7, 8, 10}}),
               from_rows({{30}, {36}, {45}}), [&](Call& call) {
                 call.run_and_check();
                 require_equal(call.pivots(), {3, 3, 3});
                 require_close("x", call.solution(), from_rows({{1}, {2}, {3}}), filled(3, 1, 100), 3,
                               GetParam());
               });
}

TEST_P(Lu, NanAndInfinityEndWithValidPivots) {
  use_block_size(kBlock);
  for (const double special : {NAN, INFINITY}) {
    Dense one = random(kOrder, kOrder);
    one(kOrder - 3, kBlock + 1) = special;
    for (const Dense& a : {one, filled(kOrder, kOrder, special)}) {
      for (const char* name : {"getrf_native", "getrf_gpu_expert hybrid", "gesv_gpu"}) {
        attempt_call(route_named(name), a, random(kOrder, 2), [&](Call& call) {
          require_that(call.run() >= 0, gabbro_last_error());
          require_valid_pivots(call.pivots(), kOrder);
          require_that(!std::isfinite(frobenius_norm(call.packed())), "the factors are finite");
        });
      }
    }
  }
}

TEST_P(Lu, APivotOutOfRangeIsRefused) {
  for (const int pivot : {0, 6}) {
    attempt_call(route_named("getrs_gpu N"), random(5, 5), random(5, 1), [&](Call& call) {
      const int valid = std::exchange(call.arguments().ipiv[4], pivot);
      runtime_test::stderr_of([&] { call.run(); });
      require_info(call.arguments().info, -6);
      call.arguments().ipiv[4] = valid;
      call.require_unchanged();
    });
  }
}

GABBRO_IN_EACH_PRECISION(Lu);

}  // namespace
}  // namespace gabbro::testing::unit
