// Whole factorisations under each arithmetic of their updates.

#include <cmath>

#include "cholesky/factor.hpp"
#include "gabbro/gabbro.h"
#include "lu/factor.hpp"
#include "magmablas/update.hpp"
#include "solver_fixture.hpp"

namespace gabbro::testing::unit {
namespace {

/// Backward errors, in units of the roundoff.
struct Errors {
  double normwise;
  double componentwise;
};

class Math : public SolverFixture {
 protected:
  /// The bias of the tensor cores' sums would show only in deep products.
  const Index block_ = runtime_test::on_cuda() ? 256 : 48;
  const Index order_ = 3 * block_ + 5;

  void split_above(Index order) const {
    Tuning values = tuning_table<float>();
    values.lu_blocks = values.cholesky_blocks = BlockSizes::fixed(block_);
    values.cholesky_tail = values.lu_panel_bound_below = block_;
    values.split_update_above = order;
    override_tuning(values);
  }

  Factors factored(const Route& route, const Dense& a, gabbro_math_t math) {
    require_info(gabbro_set_math(math), 0);
    Call call(route, GetParam(), a, {}, layout());
    require_info(call.run(), 0);
    return call.factors();
  }

  [[nodiscard]] Errors errors(const Dense& a, const Factors& factors) const {
    const Dense residual = with_rows_swapped(a, factors.pivots) - factors.left * factors.right;
    const Dense scale = magnitudes(factors.left) * magnitudes(factors.right);
    require_finite(residual);
    double largest = 0;
    for (Index j = 0; j < a.cols(); ++j) {
      for (Index i = 0; i < a.rows(); ++i) {
        if (residual(i, j) != 0.0) largest = std::max(largest, std::abs(residual(i, j)) / scale(i, j).real());
      }
    }
    const double u = unit_roundoff(GetParam());
    return {frobenius_norm(residual) / frobenius_norm(a) / u, largest / u};
  }

  void compare_with_strict(const char* route, const char* matrix, const Dense& a) {
    split_above(0);
    attempt(text(route, ' ', matrix), [&] {
      const Errors strict = errors(a, factored(route_named(route), a, GabbroMathStrict));
      const Errors split = errors(a, factored(route_named(route), a, GabbroMathDefault));
      require_that(split.normwise <= 2 * strict.normwise && split.componentwise <= 2 * strict.componentwise,
                   "errors of ", split.normwise, " and ", split.componentwise, " u; strict has ",
                   strict.normwise, " and ", strict.componentwise);
    });
  }

  /// Powers of two up to 2^most and down to its reciprocal, in no order.
  std::vector<double> scales(Index most) {
    std::vector<double> result(order_);
    for (double& scale : result) scale = std::exp2(pick(2 * most + 1) - most);
    return result;
  }
};

TEST_P(Math, DefaultLuIsWithinTwiceStrictsErrors) {
  const Dense positive = generate({"rand"}, order_, order_);
  for (const auto& [name, a] : std::vector<std::pair<const char*, Dense>>{
           {"signed", random(order_, order_)},
           {"positive", positive},
           {"positive factors", generate({"rand_dominant"}, order_, order_)},
           {"scaled rows", scaled(scales(12), positive, scales(0))},
           {"scaled columns", scaled(scales(0), positive, scales(66))},
           {"scaled past FP16", scaled(scales(40), random(order_, order_), scales(40))}}) {
    compare_with_strict("getrf_native", name, a);
  }
}

TEST_P(Math, DefaultCholeskyIsWithinTwiceStrictsErrors) {
  const Dense positive = generate({.name = "rand_dominant", .hermitian = true}, order_, order_);
  // Every term of every sum is positive, and the sums are as large as the entries.
  const Dense factor = with_diagonal(only(Part::kLower, magnitudes(random(order_, order_))), 16);
  const Dense gram = widened(narrowed<float>(factor * transpose(factor)));
  const std::vector<double> wild = scales(50);
  for (const auto& [name, a] :
       std::vector<std::pair<const char*, Dense>>{{"signed", positive_definite(order_)},
                                                  {"positive", positive},
                                                  {"positive factors", gram},
                                                  {"scaled", scaled(wild, positive, wild)}}) {
    for (const char* route : {"potrf_native lower", "potrf_native upper"})
      compare_with_strict(route, name, a);
  }
}

TEST_P(Math, OnlyLargeDefaultFactorisationsSplit) {
  gabbro_set_math(GabbroMathDefault);
  if (runtime_test::on_cuda() &&
      choose_math<float>(Context().critical(), UpdateMath::kDefault, 1 << 20) == UpdateMath::kStrict)
    GTEST_SKIP() << "this GPU gains nothing from splitting";
  const Dense a = positive_definite(order_);
  for (const char* name : {"getrf_gpu", "potrf_gpu lower"}) {
    attempt(name, [&] {
      const auto distance_from_strict = [&](Index threshold) {
        split_above(threshold);
        return frobenius_norm(factored(route_named(name), a, GabbroMathDefault).left -
                              factored(route_named(name), a, GabbroMathStrict).left);
      };
      require_that(distance_from_strict(order_) == 0, "a small matrix is not strict");
      require_that(distance_from_strict(order_ - 1) > 0, "a large matrix is strict");
    });
  }
}

TEST_P(Math, HalfUpdatesHaveFp16sErrorAtAnyScale) {
  split_above(0);
  for (const double scale : {1.0, 0x1p-60, 0x1p60}) {
    const Dense unscaled = positive_definite(order_);
    const Dense a = tabulate(order_, order_, [&](Index i, Index j) { return scale * unscaled(i, j); });
    for (const Part part : {Part::kAll, Part::kLower, Part::kUpper}) {
      attempt(text("scale=", scale, " part=", static_cast<int>(part)), [&] {
        GuardedMatrix A = on_device(a, part);
        Pivots pivots(order_);
        with_scalar(GetParam(), [&]<class T>(T) {
          Context context;
          const FactorOptions options{.math = UpdateMath::kHalf};
          const Triangle triangle = part == Part::kLower ? Triangle::kLower : Triangle::kUpper;
          require_info((part == Part::kAll ? factor_lu(context, A.view<T>(), pivots, options)
                                           : factor_cholesky(context, triangle, A.view<T>(), options))
                           .info,
                       0);
        });
        const Errors found =
            errors(a, part == Part::kAll ? lu_factors(A.read(), pivots) : cholesky_factors(A.read(), part));
        constexpr double kHalfRoundoff = 1 << 13;
        require_that(found.componentwise > kHalfRoundoff / 64 && found.componentwise < 2 * kHalfRoundoff,
                     "an error of ", found.componentwise, " u");
      });
    }
  }
}

TEST_P(Math, TheCallSetsTheModeAndRefusesOthers) {
  for (const gabbro_math_t math : {GabbroMathStrict, GabbroMathDefault}) {
    EXPECT_EQ(gabbro_set_math(math), 0);
    EXPECT_EQ(gabbro_set_math(static_cast<gabbro_math_t>(2)), -1);
    EXPECT_EQ(gabbro_get_math(), math);
  }
}

GABBRO_IN_SINGLE_PRECISION(Math);

}  // namespace
}  // namespace gabbro::testing::unit
