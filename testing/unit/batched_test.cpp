// The batched routines' results, in every form.

#include "batched_fixture.hpp"

namespace gabbro::testing::unit {
namespace {

using enum Routine;
using runtime_test::on_cuda;

class Batched : public BatchedFixture {
 protected:
  /// Enough members to fill several blocks, and part of another.
  static Index count_for(Index order) {
    if (!on_cuda()) return order > 16 ? 2 : 3;
    return order <= 8 ? 131 : order <= 32 ? 19 : order <= 128 ? 3 : 2;
  }

  /// Each order takes the next few variants, in a shuffled order.
  void sweep_orders(Routine routine) {
    constexpr std::array<Index, 8> kWidths{1, 1, 2, 3, 4, 9, 17, 33};
    std::vector<Variant> list = variants(routine);
    for (Index k = std::ssize(list); k > 1; --k) std::swap(list[k - 1], list[pick(k)]);
    std::vector<Index> orders{1, 2, 3, 4, 7, 8, 16, 17, 32, 33, 65};
    if (on_cuda()) {
      for (Index order = 1; order <= 66; ++order) orders.push_back(order);
      for (const Index edge : {96, 128, 160, 192, 256, 384, 512})
        orders.insert(orders.end(), {edge - 1, edge, edge + 1});
      orders.push_back(600);
    }
    Index turn = 0;
    for (const Index n : orders) {
      // The commonest form at every size, since it has kernels of its own.
      if (on_cuda() && routine < gemm) check_shape({routine}, {n, n, 1}, count_for(n));
      const Variant& variant = list[turn++ % std::ssize(list)];
      const Index width = kWidths.at(pick(kWidths.size()));
      const BatchShape shape = routine != trsm       ? BatchShape{n, n, width}
                               : variant.side == 'L' ? BatchShape{n, width}
                                                     : BatchShape{width, n};
      check_shape(variant, shape, count_for(n));
    }
  }

  void sweep_variants(Routine routine) {
    for (const Variant& variant : variants(routine)) {
      for (const Index most : {8, on_cuda() ? 32 : 0, on_cuda() ? 90 : 0}) {
        if (most > 0) check_shape(variant, {1 + pick(most), 1 + pick(most), 1 + pick(most)}, 2 + pick(4));
      }
    }
  }

  /// Puts `odd` among good members of its size, which must come out right; `check` sees its own result.
  void among_neighbours(const Variant& variant, const Dense& odd,
                        const std::function<void(const Member&, int)>& check) {
    constexpr Index kPlace = 2;
    std::vector<Member> members = members_for(variant, {odd.rows(), odd.cols(), 2}, 5);
    members[kPlace] = member_from(GetParam(), variant, odd, random(odd.rows(), 2));
    attempt_run(variant, members, [&](BatchedRun& run) {
      run.run();
      run.collect();
      for (const Index member : {0, 1, 3, 4}) run.require_right(member);
      require_valid_pivots(run.result(kPlace).pivots, odd.rows());
      check(run.result(kPlace), run.info(kPlace));
    });
  }

  void expect_lu(const Dense& a, int info, const Dense& packed, const Pivots& pivots) {
    for (const Variant& variant : variants({getrf, gesv})) {
      among_neighbours(variant, a, [&](const Member& found, int found_info) {
        require_info(found_info, info);
        require_equal("factors", found.a, packed);
        if (variant.pivoting) require_equal(found.pivots, pivots);
      });
    }
  }

  /// Orders that the different kernels take.
  static std::vector<Index> kernel_orders() {
    return on_cuda() ? std::vector<Index>{3, 8, 13, 32, 50, 100, 200} : std::vector<Index>{3, 13};
  }

  /// Each system is A, B and the X that must come out.
  void expect_solutions(const Variant& variant, const std::vector<std::array<Dense, 3>>& systems) {
    std::vector<Member> members;
    members.reserve(systems.size());
    for (const auto& [a, b, x] : systems) members.push_back(member_from(GetParam(), variant, a, b));
    attempt_run(variant, members, [&](BatchedRun& run) {
      run.run();
      run.require_all_right();
      for (Index k = 0; k < std::ssize(systems); ++k) {
        const Dense& x = systems[k][2];
        require_close("x", run.result(k).b, x, filled(x.rows(), x.cols(), kCondition), x.rows(), GetParam());
      }
    });
  }

  static Dense example() { return from_rows({{1, 2, 3}, {4, 5, 6}, {7, 8, 10}}); }
  /// The example's, roughly.
  static constexpr double kCondition = 100;
};
GABBRO_IN_EACH_PRECISION(Batched);

TEST_P(Batched, EveryVariant) {
  for (const Routine routine : {getrf, getrs, gesv, getri, potrf, potrs, posv, trsm}) sweep_variants(routine);
}

TEST_P(Batched, GetrfSizes) { sweep_orders(getrf); }
TEST_P(Batched, GetrsSizes) { sweep_orders(getrs); }
TEST_P(Batched, GesvSizes) { sweep_orders(gesv); }
TEST_P(Batched, GetriSizes) { sweep_orders(getri); }
TEST_P(Batched, PotrfSizes) { sweep_orders(potrf); }
TEST_P(Batched, PotrsSizes) { sweep_orders(potrs); }
TEST_P(Batched, PosvSizes) { sweep_orders(posv); }
TEST_P(Batched, TrsmSizes) { sweep_orders(trsm); }

TEST_P(Batched, TallAndWideLu) {
  const Index far = on_cuda() ? 1100 : 90;
  const std::vector<Variant> list = variants(getrf);
  Index turn = 0;
  for (const Index near : {1, 5, 32, 33, 70}) {
    for (const Index other : {near + 1, 3 * near, far}) {
      check_shape(list[turn++ % std::ssize(list)], {near, other}, 2);
      check_shape(list[turn % std::ssize(list)], {other, near}, 2);
    }
  }
}

TEST_P(Batched, MoreMembersThanTheGpuHoldsAtOnce) {
  if (!on_cuda()) GTEST_SKIP() << "needs the CUDA back end";
  for (const Variant& variant :
       {Variant{gesv}, Variant{posv}, Variant{gesv, Form::vbatched}, Variant{posv, Form::vbatched}}) {
    for (const Index n : {12, 40, 70}) check_shape(variant, {n, n, 1}, 30000 / n);
  }
}

/// The last order has more strips than a cluster has blocks.
TEST_P(Batched, OneLargeMemberWithFewColumns) {
  if (!on_cuda()) GTEST_SKIP() << "needs the CUDA back end";
  for (const Variant& variant : variants({getrs, posv, trsm})) {
    if (variant.routine == trsm && pick(8) != 0) continue;
    const Index n = 129 + pick(200);
    check_shape(variant, {n, n, 1 + pick(3)}, 1 + pick(2));
  }
  for (const Index n : {600, 1100}) check_shape({posv}, {n, n, 1}, 1);
}

/// What only long batches, huge members or a full GPU would take.
TEST_P(Batched, OtherBranchesOfTheTuning) {
  if (!on_cuda()) GTEST_SKIP() << "needs the CUDA back end";
  for (const bool strips_fit : {true, false}) {
    Tuning values = tuning<double>();
    values.batch.many_members = values.batch.lu_left_looking_members = values.batch.mixed_warps = 1;
    values.batch.mixed_small_warps = values.batch.mixed_share = 1;
    values.batch.cholesky_spread_above = values.batch.cholesky_spread_per_member = 0;
    if (!strips_fit) values.batch.strip_bytes = values.batch.cluster_cholesky_order = 1;
    values.batch.cluster_solve_above = strips_fit ? 0 : 1000;
    override_tuning(values);
    for (const Variant& variant : variants({getrf, getrs, gesv, getri, potrf, posv, trsm})) {
      if (variant.routine == trsm && pick(8) != 0) continue;
      const Index most = variant.routine == getrf || pick(3) != 0 ? 140 : 16;
      check_shape(variant, {1 + pick(most), 1 + pick(most), 1 + pick(pick(2) == 0 ? 8 : 40)}, 4);
    }
    check_shape({gesv, Form::vbatched}, {36, 36, 2}, 300);
  }
}

/// Every kernel once, at sizes that suit racecheck.
class KernelBatches : public BatchedFixture {};
GABBRO_IN_EACH_PRECISION(KernelBatches);

TEST_P(KernelBatches, EveryKernel) {
  for (const Index n : {4, 11, 30, 70}) {
    for (const Variant& variant : {Variant{getrf}, {getri}, {gesv, Form::vbatched}, {posv}})
      check_shape(variant, {n, n, 3}, n < 32 ? 3 : 1);
  }
  Variant transposed{getrs};
  transposed.trans = 'C';
  check_shape(transposed, {70, 70, 1}, 1);
  check_shape(transposed, {35, 35, 70}, 1);
  for (const Variant& variant : {transposed, Variant{posv}}) check_shape(variant, {140, 140, 1}, 1);
  for (const Routine routine : {getrf, getri}) check_shape({routine}, {2, 2}, 37);

  Tuning values = tuning<double>();
  values.batch.cholesky_spread_above = values.batch.cholesky_spread_per_member = values.batch.sweep_warps = 0;
  values.batch.lu_left_looking_members = values.batch.strip_bytes = values.batch.cluster_cholesky_order = 1;
  override_tuning(values);
  for (const Routine routine : {getrf, potrf}) check_shape({routine}, {70, 70}, 1);
}

TEST_P(Batched, TiesGoToTheFirstRow) {
  for (const Index n : kernel_orders()) {
    const Dense a = tied(n, n);
    const Reference lapack = lapack_lu(GetParam(), a);
    for (const Form form : {Form::batched, Form::vbatched}) {
      among_neighbours({getrf, form}, a, [&](const Member& found, int info) {
        require_info(info, lapack.info);
        require_equal(found.pivots, lapack.pivots);
        require_equal("factors", found.a, lapack.packed);
      });
    }
  }
}

TEST_P(Batched, SingularLu) {
  expect_lu(filled(3, 3, 1), 2, from_rows({{1, 1, 1}, {1, 0, 0}, {1, 0, 0}}), {1, 2, 3});
  for (const Dense& a : {filled(2, 2, 0), from_rows({{0, 1}, {0, 0}})}) expect_lu(a, 1, a, {1, 2});
  for (const Variant& variant : variants({getrf, gesv})) {
    attempt_run(variant,
                std::vector(3, member_from(GetParam(), variant, filled(3, 3, 0.8909F), random(3, 1))),
                [](BatchedRun& run) {
                  run.run();
                  run.collect();
                  for (Index member = 0; member < 3; ++member) {
                    require_finite(run.result(member).a);
                    require_valid_pivots(run.result(member).pivots, 3);
                  }
                });
  }
}

TEST_P(Batched, SubnormalPivot) {
  const double tiny = is_single(GetParam()) ? 1e-40F : 1e-310;
  expect_lu(filled(2, 2, tiny), 2, from_rows({{tiny, tiny}, {1, 0}}), {1, 2});
}

TEST_P(Batched, ExtremeScales) {
  const double huge = is_single(GetParam()) ? 0x1p100 : 0x1p900;
  for (const Index n : kernel_orders()) {
    for (const Routine routine : {gesv, posv}) {
      std::vector<Member> members = members_for({routine}, {n, n, 1}, 3);
      for (Dense Member::* operand : {&Member::a, &Member::b}) {
        for (Value& entry : members[0].*operand) entry *= huge;
        for (Value& entry : members[2].*operand) entry = entry / huge;
      }
      attempt_run({routine}, members, [](BatchedRun& run) {
        run.run();
        run.require_all_right();
      });
    }
  }
}

TEST_P(Batched, ASingularMemberReportsItsFirstZeroPivot) {
  for (const Index n : kernel_orders()) {
    for (const Variant& variant : variants({getrf, gesv, getri})) {
      const Index zero = pick(n);
      Dense a = dominant(n, n);
      for (Index row = 0; row < n; ++row) a(row, zero) = a(row, n - 1) = 0;
      among_neighbours(variant, a, [&](const Member& found, int info) {
        require_info(info, zero + 1);
        require_finite(found.a);
        if (variant.has_pivots()) require_factors(a, lu_factors(found.a, found.pivots), GetParam());
      });
    }
  }
}

TEST_P(Batched, AnIndefiniteMemberReportsItsFirstBadMinor) {
  for (const Variant& variant : variants({potrf, posv})) {
    among_neighbours(variant, filled(2, 2, 1), [&](const Member& found, int info) {
      require_info(info, 2);
      require_finite(found.a);
      require_that(found.a(0, 0) == 1.0 && found.a(1, 0) + found.a(0, 1) == 1.0, "the first column is wrong");
    });
    for (const Index n : kernel_orders()) {
      const Index bad = pick(n);
      Dense a = positive_definite(n);
      a(bad, bad) = a(n - 1, n - 1) = -1;
      among_neighbours(variant, a, [&](const Member& found, int info) {
        require_info(info, bad + 1);
        require_finite(found.a);
        const Part triangle = variant.uplo == 'L' ? Part::kLower : Part::kUpper;
        require_factors(leading_block(a, bad, bad),
                        cholesky_factors(leading_block(found.a, bad, bad), triangle), GetParam());
      });
    }
  }
}

TEST_P(Batched, ANanMemberHarmsNoNeighbour) {
  for (const Variant& variant : variants({potrf, posv})) {
    among_neighbours(variant, filled(2, 2, NAN), [](const Member&, int info) { require_info(info, 1); });
    among_neighbours(variant, from_rows({{1, 0, 0}, {0, 1, 0}, {0, 0, NAN}}),
                     [](const Member&, int info) { require_info(info, 3); });
  }
  for (const Index n : kernel_orders()) {
    for (const Form form : {Form::batched, Form::vbatched}) {
      Dense a = positive_definite(n);
      const Index bad = pick(n);
      a(bad, bad) = NAN;
      among_neighbours({posv, form}, a, [&](const Member&, int info) { require_info(info, bad + 1); });
      // No pivot is zero, so LAPACK's info is 0, but the NaN must show.
      for (const Dense& spoilt : {a, filled(n, n, NAN)}) {
        among_neighbours({gesv, form}, spoilt, [](const Member& found, int info) {
          require_info(info, 0);
          require_that(
              std::any_of(found.b.begin(), found.b.end(), [](Value x) { return std::isnan(x.real()); }),
              "the NaN was lost");
        });
      }
    }
  }
}

TEST_P(Batched, TransposedSolve) {
  for (const Variant& variant : variants(getrs)) {
    if (variant.trans == 'N' || !variant.pivoting) continue;
    expect_solutions(variant, {{example(), from_rows({{30}, {36}, {45}}), from_rows({{1}, {2}, {3}})}});
  }
  among_neighbours({getrf}, example(),
                   [](const Member& found, int) { require_equal(found.pivots, {3, 3, 3}); });
}

TEST_P(Batched, MixedSizes) {
  std::vector<std::array<Dense, 3>> systems{
      {filled(1, 1, 2), filled(1, 1, 4), filled(1, 1, 2)},
      {from_rows({{2, 1}, {1, 3}}), from_rows({{4}, {7}}), from_rows({{1}, {2}})},
      {}};
  for (const Routine routine : {potrs, posv}) expect_solutions({routine, Form::vbatched}, systems);
  systems.push_back({example(), from_rows({{14}, {32}, {53}}), from_rows({{1}, {2}, {3}})});
  for (const Routine routine : {getrs, gesv}) expect_solutions({routine, Form::vbatched}, systems);
}

TEST_P(Batched, ManyRightHandSides) {
  for (const Index nrhs : {1025, 4096}) {
    const std::array<Dense, 3> system{with_diagonal(Dense(3, 3), 2), filled(3, nrhs, 1),
                                      filled(3, nrhs, 0.5)};
    for (const Routine routine : {getrs, gesv, potrs, posv}) expect_solutions({routine}, {system, system});
  }
}

TEST_P(Batched, EveryProduct) {
  for (const Routine routine : {gemm, gemv, herk}) {
    sweep_variants(routine);
    for (const Variant& variant : variants(routine)) {
      if (pick(on_cuda() ? 1 : 8) == 0)
        check_shape(variant, {33 + pick(40), 33 + pick(40), 17 + pick(20)}, 3);
    }
  }
}

TEST_P(Batched, AZeroFactorLeavesItsOperandUnread) {
  for (const Variant& variant : variants({trsm, gemm, gemv, herk})) {
    if (pick(on_cuda() ? 1 : 4) != 0) continue;
    const Index n = pick(2) == 0 ? 5 : 20;
    const bool zero_alpha = variant.routine == trsm || pick(2) == 0;
    std::vector<Member> members = members_for(variant, {n, n, n}, 2);
    for (Member& member : members) {
      if (variant.routine == gemv && member.a.size() == 0) continue;  // BLAS then leaves y alone.
      for (Dense* unread : {zero_alpha ? &member.a : &member.c, zero_alpha ? &member.b : &member.c})
        std::fill(unread->begin(), unread->end(), NAN);
    }
    attempt_run(variant, members, [&](BatchedRun& run) {
      (zero_alpha ? run.call.alpha : run.call.beta) = 0;
      run.run();
      run.require_all_right();
    });
  }
}

TEST_P(Batched, AProductOfNoDepthScalesTheResult) {
  for (const Routine routine : {gemm, herk}) check_shape({routine}, {20, 20, 0}, 2);
}

}  // namespace
}  // namespace gabbro::testing::unit
