// The mixed-precision solvers, through the C interface.

#include <array>
#include <cmath>
#include <filesystem>

#include "each_precision.hpp"
#include "magmablas/small_refinement.hpp"
#include "refine/progress.hpp"
#include "testing/matrices/matrix_market.hpp"

namespace gabbro::testing::unit {
namespace {

using runtime_test::OnDevice;

constexpr int kOrder = 45;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The largest |b - A x| / (|A| |x| + |b|), in extended precision.
double componentwise_error(const Dense& a, const Dense& b, const Dense& x) {
  using Long = std::complex<long double>;
  double largest = 0;
  for (Index col = 0; col < b.cols(); ++col) {
    std::vector<Long> residual(&b(0, col), &b(0, col) + b.rows());
    std::vector<long double> bound(b.rows());
    for (Index k = 0; k < a.cols(); ++k) {
      for (Index row = 0; row < a.rows(); ++row) {
        if (a(row, k) == 0.0) continue;
        residual[row] -= Long(a(row, k)) * Long(x(k, col));
        bound[row] += std::abs(a(row, k) * x(k, col));
      }
    }
    for (Index row = 0; row < a.rows(); ++row) {
      const auto error = static_cast<double>(std::abs(residual[row]) / (bound[row] + std::abs(b(row, col))));
      if (residual[row] != 0.0L) largest = std::isnan(error) ? kInfinity : std::max(largest, error);
    }
  }
  return largest;
}

enum class Entry : std::uint8_t { kClassical, kSolve, kAutomatic, kGmres, kExpert };

struct Request {
  Entry entry = Entry::kSolve;
  Part part = Part::kAll;
  magma_trans_t trans = MagmaNoTrans;
  magma_refinement_t factorization = Magma_PREC_SHT;
  magma_refinement_t solver = Magma_REFINE_GMSTRS;
};

struct Outcome {
  int info = 0;
  /// Negative if the solve was in double precision.
  int iter = 0;
  gabbro_solve_report_t report{};
  Dense x;
  Dense a;
  Pivots pivots;
  std::vector<int> order;
  std::vector<float> dworks;
};

class Refinement : public EachPrecision {
 protected:
  void SetUp() override { override_tuning(Tuning::shrunk(8)); }

  [[nodiscard]] bool real() const { return GetParam() == Precision::d; }
  int call(auto real_routine, auto complex_routine, auto... arguments) const {
    return real() ? real_routine(arguments...) : complex_routine(arguments...);
  }

  [[nodiscard]] std::vector<Entry> entries() const {
    if (real()) return {Entry::kClassical, Entry::kSolve, Entry::kAutomatic, Entry::kGmres, Entry::kExpert};
    return {Entry::kClassical, Entry::kSolve};
  }

  Outcome solve(const Request& request, const Dense& matrix, const Dense& rhs) {
    const auto n = static_cast<int>(matrix.rows());
    const auto nrhs = static_cast<int>(rhs.cols());
    GuardedMatrix a = on_device(matrix, request.part);
    GuardedMatrix b = on_device(rhs);
    GuardedMatrix x = on_device(filled(n, nrhs, NAN));
    const OnDevice<int> order{std::vector<int>(n)};
    const OnDevice<Value> double_room{std::vector<Value>(rhs.size())};
    const OnDevice<float> single_room{std::vector<float>((real() ? 1 : 2) * matrix.rows() * (n + nrhs + 1))};
    const AnyPointer dworkd{double_room.data()};
    const AnyPointer dworks{single_room.data()};
    const magma_uplo_t uplo = request.part == Part::kAll     ? MagmaFull
                              : request.part == Part::kLower ? MagmaLower
                                                             : MagmaUpper;
    Outcome out;
    out.pivots.resize(n);
    double seconds = 0;
    const auto gesv = [&](auto d, auto z, auto... rest) {
      call(d, z, request.trans, n, nrhs, a.data(), a.ld(), out.pivots.data(), order.data(), b.data(), b.ld(),
           x.data(), x.ld(), dworkd, dworks, rest...);
    };
    const auto unpivoted = [&](auto d, auto z, auto... rest) {
      out.info = call(d, z, uplo, n, nrhs, a.data(), a.ld(), b.data(), b.ld(), x.data(), x.ld(), rest...);
    };
    if (request.entry == Entry::kSolve) {
      unpivoted(gabbro_dsolve, gabbro_zsolve, &out.report);
      out.iter = out.report.method == GabbroMethodDouble ? -1 : out.report.steps;
    } else if (request.entry == Entry::kClassical) {
      uplo == MagmaFull ? gesv(magma_dsgesv_gpu, magma_zcgesv_gpu, &out.iter, &out.info)
                        : unpivoted(magma_dsposv_gpu, magma_zcposv_gpu, dworkd, dworks, &out.iter, &out.info);
    } else if (uplo != MagmaFull && request.entry == Entry::kAutomatic) {
      unpivoted(magma_dshposv_gpu, magma_dshposv_native, &out.iter, &out.info);
    } else if (uplo != MagmaFull) {
      unpivoted(magma_dshposv_gpu_expert, magma_dshposv_gpu_expert, dworkd, dworks, &out.iter, MagmaHybrid,
                request.entry == Entry::kGmres ? 1 : 0, 1, 1.0F, 0.1F, &out.info);
    } else if (request.entry == Entry::kExpert) {
      gesv(magma_dxgesv_gmres_gpu, magma_dxgesv_gmres_gpu, request.factorization, request.solver, &out.iter,
           &out.info, &seconds);
      require_that(seconds > 0, "no time for the factors");
    } else {
      const auto routine = request.entry == Entry::kGmres ? magma_dsgesv_iteref_gpu : magma_dhgesv_iteref_gpu;
      gesv(routine, routine, &out.iter, &out.info);
    }
    b.require_unchanged();
    if (out.iter >= 0 || request.entry == Entry::kSolve) a.require_unchanged();
    if (out.info != 0) x.require_unchanged();
    out.x = x.read();
    out.a = a.read();
    out.order = order.values();
    out.dworks = single_room.values();
    return out;
  }

  /// A refined solution must be as good as LAPACK's in every row, and any other one in norm.
  Outcome solve_and_check(const Request& request, const Dense& matrix, const Dense& b) {
    Outcome out = solve(request, matrix, b);
    const Dense a = request.trans == MagmaNoTrans ? matrix
                    : request.trans == MagmaTrans ? transpose(matrix)
                                                  : conjugate_transpose(matrix);
    require_info(out.info, 0);
    const double tolerance = std::sqrt(a.rows()) * 0x1p-53;
    if (out.iter < 0) {
      const double residual = frobenius_norm(b - a * out.x);
      require_that(residual <= 4 * tolerance * frobenius_norm(a) * frobenius_norm(out.x), "residual ",
                   residual);
    } else if (const double error = componentwise_error(a, b, out.x); error > tolerance) {
      const double lapack = componentwise_error(
          a, b, lapack_lu_solve(GetParam(), lapack_lu(GetParam(), a, Lapack::kTuned), 'N', b));
      require_that(error <= 10 * lapack, "error ", error, ", LAPACK's ", lapack, ", iter ", out.iter);
    }
    return out;
  }

  /// Checks each entry point; with `refined`, none may fall back.
  void check_entries(const std::string& label, Request request, const Dense& a, const Dense& b,
                     bool refined) {
    for (const Entry entry : entries()) {
      if (entry == Entry::kSolve && request.trans != MagmaNoTrans) continue;
      request.entry = entry;
      attempt(text(label, " entry=", static_cast<int>(entry), " part=", static_cast<int>(request.part),
                   " trans=", request.trans),
              [&] {
                const int iter = solve_and_check(request, a, b).iter;
                require_that(iter >= 0 || !refined, "fell back with iter ", iter);
              });
    }
  }

  /// Runs `body` with every step a launch of its own, and again with small systems in one launch.
  static void in_both_ways(const std::function<void()>& body) {
    for (const Index one_launch_order : {0, kSmallRefinementOrder}) {
      SCOPED_TRACE(text("one launch up to order ", one_launch_order));
      Tuning tuned = Tuning::shrunk(8);
      tuned.refine_one_launch_order = one_launch_order;
      override_tuning(tuned);
      body();
    }
  }

  /// Powers of ten from -decades to decades.
  std::vector<double> scales(int decades) {
    std::vector<double> values(kOrder);
    for (double& value : values) value = std::pow(10.0, pick(2 * decades + 1) - decades);
    return values;
  }
};
INSTANTIATE_TEST_SUITE_P(, Refinement, ::testing::Values(Precision::d, Precision::z),
                         ::testing::PrintToStringParamName());

TEST_P(Refinement, ConvergesForEachTransposeTriangleAndWidth) {
  for (const auto& [n, nrhs] : {std::pair{33, 1}, {64, 3}, {kOrder, 19}}) {
    const Dense b = random(n, nrhs);
    for (const magma_trans_t trans : {MagmaNoTrans, MagmaTrans, real() ? MagmaTrans : MagmaConjTrans})
      check_entries(text("n=", n), {.trans = trans}, generate({"svd_arith", 30}, n, n), b, true);
    for (const Part part : {Part::kLower, Part::kUpper})
      check_entries(text("n=", n), {.part = part}, positive_definite(n), b, true);
  }
  for (const int n : {1, 2, 3}) check_entries(text("n=", n), {}, random(n, n), random(n, 2), false);
}

TEST_P(Refinement, SmallSystemsTakeOneLaunch) {
  override_tuning(std::nullopt);
  settings().log = true;
  const auto takes_one_launch = [&](Request request, const Dense& a, int nrhs) {
    const std::string log = runtime_test::stderr_of([&] {
      attempt(text("n=", a.rows(), " nrhs=", nrhs, " part=", static_cast<int>(request.part),
                   " trans=", request.trans),
              [&] {
                const int iter = solve_and_check(request, a, random(a.rows(), nrhs)).iter;
                require_that(iter > 0, "iter ", iter);
              });
    });
    return log.contains("path=one-launch");
  };
  for (const auto& [n, nrhs] : {std::pair{7, 1}, {32, 8}, {33, 2}, {64, 3}, {65, 1}, {33, 9}}) {
    const bool is_small = n <= 64 && nrhs <= 8;
    for (const magma_trans_t trans : {MagmaNoTrans, MagmaTrans, MagmaConjTrans})
      EXPECT_EQ(
          takes_one_launch({Entry::kClassical, Part::kAll, trans}, generate({"svd_arith", 30}, n, n), nrhs),
          is_small);
    for (const Part part : {Part::kLower, Part::kUpper})
      EXPECT_EQ(takes_one_launch({Entry::kClassical, part}, positive_definite(n), nrhs), is_small);
  }
  for (const Entry entry : entries()) {
    if (entry == Entry::kSolve) continue;
    EXPECT_EQ(takes_one_launch({entry, Part::kAll, MagmaNoTrans, Magma_PREC_SS, Magma_REFINE_IRSTRS},
                               dominant(20, 20), 1),
              entry == Entry::kClassical || entry == Entry::kAutomatic);
  }
}

TEST_P(Refinement, SmallSystemsLeaveTheSameFactorsInTheWorkspace) {
  for (const Part part : {Part::kAll, Part::kLower, Part::kUpper}) {
    // The two ways size a complex entry differently, and so could choose other row scales for a general
    // matrix.
    Dense a = positive_definite(kOrder);
    if (part == Part::kAll) a = tabulate(kOrder, kOrder, [&](Index i, Index j) { return a(i, j).real(); });
    std::vector<std::vector<float>> left;
    in_both_ways([&] { left.push_back(solve({Entry::kClassical, part}, a, random(kOrder, 1)).dworks); });
    EXPECT_NE(left[0][0], 0);
    for (std::size_t k = 0; k < left[0].size(); ++k) ASSERT_NEAR(left[0][k], left[1][k], 1e-4) << k;
  }
}

TEST_P(Refinement, ConvergesWithTheRealTableOnColumnsLongerThanAThreadBlock) {
  override_tuning(std::nullopt);
  const int n = runtime_test::on_cuda() ? 2101 : 150;
  const Dense b = random(n, 1);
  const Dense general = random(n, n);
  const Dense definite = generate({.name = "rands_dominant", .hermitian = true}, n, n);
  const Entry entry = real() ? Entry::kGmres : Entry::kClassical;
  attempt("general", [&] { EXPECT_GT(solve_and_check({entry}, general, b).iter, 0); });
  attempt("definite", [&] { EXPECT_GT(solve_and_check({entry, Part::kUpper}, definite, b).iter, 0); });
}

TEST_P(Refinement, IsAccurateAtEachConditionAndSpectrum) {
  for (const std::string spectrum : {"arith", "geo", "cluster0", "cluster1", "logrand"}) {
    for (const double cond : {1e1, 1e4, 1e6, 1e8, 1e10, 1e13, 1e16}) {
      const Dense b = random(kOrder, 1);
      const Dense a = generate({"svd_" + spectrum, cond}, kOrder, kOrder);
      // At 1e16 rounding can leave a pivot that is exactly zero.
      if (cond < 1e16 || solve({}, a, b).info == 0)
        check_entries(text(spectrum, ' ', cond), {}, a, b, cond == 1e1);
      if (cond < 1e16)
        check_entries(text(spectrum, ' ', cond), {.part = Part::kLower},
                      generate({"poev_" + spectrum, cond}, kOrder, kOrder), b, cond == 1e1);
    }
  }
}

TEST_P(Refinement, ScalingDoesNoHarm) {
  in_both_ways([&] {
    const std::vector<double> ones(kOrder, 1);
    for (const auto& [row_decades, col_decades] : {std::pair{20, 0}, {0, 20}, {20, 20}, {60, 60}}) {
      const std::string label = text("decades ", row_decades, ' ', col_decades);
      const std::vector<double> rows = scales(row_decades);
      const std::vector<double> cols = scales(col_decades);
      const Dense a = scaled(rows, generate({"svd_arith", 10}, kOrder, kOrder), cols);
      const Dense b = random(kOrder, 2);
      for (const Dense& rhs : {b, scaled(rows, b, ones), a * b}) check_entries(label, {}, a, rhs, false);
      check_entries(label, {.trans = MagmaTrans}, a, scaled(cols, b, ones), false);
      check_entries(label, {.part = Part::kUpper}, scaled(rows, positive_definite(kOrder), rows),
                    scaled(rows, b, ones), true);
      attempt(label, [&] { EXPECT_GE(solve_and_check({}, a, scaled(rows, b, ones)).iter, 0) << label; });
    }
    for (const double size : {1e-140, 1e-42, 1e-7, 1e6, 1e40, 1e140}) {
      const Dense a = scaled(std::vector(kOrder, size), dominant(kOrder, kOrder), ones);
      check_entries(text("size ", size), {}, a, scaled(ones, random(kOrder, 2), {size, 1}), true);
    }
  });
}

TEST_P(Refinement, ZerosPassAndNothingThatIsNotFiniteDoes) {
  in_both_ways([&] {
    const Dense a = positive_definite(kOrder);
    for (const Entry entry : entries()) {
      for (const Part part : {Part::kAll, Part::kLower}) {
        attempt(text("entry=", static_cast<int>(entry)), [&] {
          const Outcome zeros = solve({entry, part}, a, Dense(kOrder, 2));
          require_that(zeros.iter == 0, "iter ", zeros.iter, " for zeros");
          require_equal("x", zeros.x, Dense(kOrder, 2));
          Dense b = scaled(scales(0), random(kOrder, 2), {0, 1});
          require_that(solve_and_check({entry, part}, a, b).iter > 0, "a zero column made it fall back");
          for (const double bad : {std::nan(""), kInfinity}) {
            Dense bad_a = a;
            bad_a(9, 2) = bad;
            require_that(solve({entry, part}, bad_a, random(kOrder, 1)).iter < 0, bad, " in A passed");
            b(7, 0) = bad;
            require_that(solve({entry, part}, a, b).iter == (entry == Entry::kSolve ? -1 : -2), bad,
                         " in B passed");
          }
        });
      }
    }
  });
}

TEST_P(Refinement, FallsBackOnTheHilbertMatrix) {
  in_both_ways([&] {
    const Dense a = tabulate(10, 10, [](Index i, Index j) { return 1 / static_cast<double>(i + j + 1); });
    attempt("order 10", [&] {
      const Outcome out = solve_and_check({Entry::kClassical}, a, a * filled(10, 1, 1));
      EXPECT_EQ(out.iter, -31);
      require_factors(a, lu_factors(out.a, out.pivots), GetParam());
    });
  });
}

TEST_P(Refinement, ReportsSingularAndIndefiniteMatrices) {
  in_both_ways([&] {
    for (const Entry entry : entries()) {
      for (const Part part : {Part::kAll, Part::kLower}) {
        Dense a = identity(kOrder);
        a(20, 20) = 0;
        const Outcome out = solve({entry, part}, a, random(kOrder, 1));
        EXPECT_EQ(out.info, 21);
        EXPECT_EQ(out.iter, entry == Entry::kSolve ? -1 : -3);
      }
    }
  });
}

TEST_P(Refinement, ClimbsOnlyAsFarAsItMust) {
  constexpr int kLarge = 100;
  const Dense b = random(kLarge, 1);
  const auto report = [&](const Dense& a, Part part = Part::kAll) {
    return solve_and_check({.part = part}, a, b).report;
  };
  const Dense easy = dominant(kLarge, kLarge);
  EXPECT_EQ(report(easy).method, GabbroMethodHalf);
  EXPECT_GT(report(easy).backward_error, 0);
  EXPECT_LE(report(easy).backward_error, 10 * 0x1p-53);
  EXPECT_EQ(report(random(kLarge, kLarge)).method, GabbroMethodSplitHalf);
  EXPECT_EQ(report(positive_definite(kLarge), Part::kLower).method, GabbroMethodHalf);
  EXPECT_EQ(report(generate({"poev_geo", 1e6}, kLarge, kLarge), Part::kLower).method, GabbroMethodSplitHalf);

  const gabbro_solve_report_t hopeless = report(generate({"svd_geo", 1e14}, kLarge, kLarge));
  EXPECT_EQ(hopeless.method, GabbroMethodDouble);
  EXPECT_LE(hopeless.steps, 8);
  EXPECT_LT(hopeless.backward_error, 1e-14);

  gabbro_set_math(GabbroMathStrict);
  EXPECT_EQ(report(easy).method, GabbroMethodSingle);
  override_tuning(std::nullopt);
  EXPECT_EQ(report(easy).method, GabbroMethodDouble);
}

TEST_P(Refinement, GmresConvergesWhereClassicalStepsDoNotAndRepeatsItsBits) {
  const auto draw = [&] { return generate({"svd_cluster1", 1e10}, kOrder, kOrder); };
  Dense a = draw();
  const Dense b = random(kOrder, 3);
  // In one draw of forty the last single-precision pivot rounds to zero, which leaves nothing to refine with.
  if (solve({Entry::kClassical}, a, b).iter == -3) a = draw();
  EXPECT_EQ(solve_and_check({Entry::kClassical}, a, b).iter, -31);
  const Outcome out = solve_and_check({}, a, b);
  EXPECT_GT(out.iter, 0);
  EXPECT_EQ(solve({}, a, b).x, out.x);
}

TEST_P(Refinement, SolveTakesHostMemoryAndMayOverwriteB) {
  for (const int n : {5, kOrder}) {
    attempt(text("n=", n), [&] {
      const Dense matrix = random(n, n);
      const Dense rhs = random(n, 2);
      GuardedMatrix a(GetParam(), matrix, Place::kHost, layout());
      GuardedMatrix b(GetParam(), rhs, Place::kHost, layout());
      require_info(call(gabbro_dsolve, gabbro_zsolve, MagmaFull, n, 2, a.data(), a.ld(), b.data(), b.ld(),
                        b.data(), b.ld(), nullptr),
                   0);
      a.require_unchanged();
      require_equal("x", b.read(), solve({}, matrix, rhs).x);
    });
  }
}

TEST_P(Refinement, LosesNothingWhenMemoryRunsOut) {
  const Dense a = generate({"svd_geo", 1e14}, kOrder, kOrder);
  const Dense b = random(kOrder, 1);
  runtime_test::stderr_of([&] {
    int info = MAGMA_ERR_DEVICE_ALLOC;
    for (std::size_t limit = 2048; info == MAGMA_ERR_DEVICE_ALLOC; limit += limit / 8) {
      settings().memory_limit = limit;
      info = solve({Entry::kClassical}, a, b).info;  // Checks that a failure changes nothing.
    }
    EXPECT_EQ(info, 0);
  });
}

TEST_P(Refinement, SolvesWithSinglePrecisionFactors) {
  in_both_ways([&] {
    const Precision single = real() ? Precision::s : Precision::c;
    const Dense a = generate({"svd_arith", 10}, kOrder, kOrder);
    const Dense rhs = random(kOrder, 3);
    Reference lu = lapack_lu(single, a);
    GuardedMatrix factors(single, lu.packed, Place::kDevice, layout());
    for (const magma_trans_t trans : {MagmaNoTrans, MagmaTrans, MagmaConjTrans}) {
      std::vector<int> order(kOrder);
      magma_swp2pswp(trans, kOrder, lu.pivots.data(), order.data());
      GuardedMatrix b = on_device(rhs);
      int info = 0;
      EXPECT_EQ(call(magma_dsgetrs_gpu, magma_zcgetrs_gpu, trans, kOrder, 3, factors.data(), factors.ld(),
                     OnDevice(order).data(), b.data(), b.ld(), b.data(), b.ld(), nullptr, &info),
                0);
      const Dense expected = lapack_lu_solve(single, lu, lapacke_trans_const(trans), rhs);
      EXPECT_LT(frobenius_norm(b.read() - expected), 1e-5 * frobenius_norm(expected));

      Outcome out = solve({Entry::kClassical, Part::kAll, trans}, a, rhs);
      magma_swp2pswp(trans, kOrder, out.pivots.data(), order.data());
      EXPECT_EQ(out.order, order);
    }
  });
}

/// GABBRO_TEST_MATRICES may name a folder of Matrix Market files, in place of the samples.
TEST_P(Refinement, IsAccurateOnMatrixFiles) {
  const char* const chosen = std::getenv("GABBRO_TEST_MATRICES");
  int solved = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(chosen != nullptr ? chosen : GABBRO_SAMPLE_MATRICES)) {
    if (file.path().extension() != ".mtx") continue;
    MatrixMarketReader reader(file.path());
    if (reader.rows() != reader.cols() || (real() && reader.has_complex_values())) continue;
    const Dense a = reader.read<Value>();
    if (lapack_lu(GetParam(), a, Lapack::kTuned).info != 0) continue;
    override_tuning(Tuning::shrunk(std::max<Index>(1, a.rows() / 8)));
    const Dense b = a * filled(a.rows(), 1, 1);
    check_entries(file.path(), {}, a, b, false);
    if (is_hermitian(a) && lapack_cholesky(GetParam(), a, Part::kLower).info == 0)
      check_entries(file.path(), {.part = Part::kLower}, a, b, false);
    ++solved;
  }
  EXPECT_GT(solved, 0);
}

using RefinementExpert = Refinement;
INSTANTIATE_TEST_SUITE_P(, RefinementExpert, ::testing::Values(Precision::d),
                         ::testing::PrintToStringParamName());

TEST_P(RefinementExpert, DoesWhatItIsTold) {
  const Dense a = generate({"svd_geo", 100}, kOrder, kOrder);
  const Dense b = random(kOrder, 2);
  for (int solver = Magma_REFINE_IRSTRS; solver <= Magma_REFINE_GMGMDTRS; ++solver) {
    const auto steps = [&](magma_refinement_t factorization) {
      return solve_and_check(
                 {Entry::kExpert, Part::kAll, MagmaTrans, factorization, magma_refinement_t(solver)}, a, b)
          .iter;
    };
    EXPECT_GT(steps(Magma_PREC_SS), 0) << solver;
    EXPECT_GT(steps(Magma_PREC_XSH_STC), 0) << solver;
    EXPECT_GT(steps(Magma_PREC_SHT), steps(Magma_PREC_SS)) << solver;
  }
}

TEST_P(RefinementExpert, HybridCholeskyKeepsToBlocksWhereTheDeviceWouldTakeTheRestAtOnce) {
  Tuning tuned = Tuning::shrunk(8);
  tuned.cholesky_tail = kOrder;
  override_tuning(tuned);
  attempt("lower", [&] {
    EXPECT_GT(
        solve_and_check({Entry::kGmres, Part::kLower}, positive_definite(kOrder), random(kOrder, 1)).iter, 0);
    int on_cpu = 0;
    int on_device = 0;
    gabbro_last_panels(&on_cpu, &on_device);
    EXPECT_EQ(on_cpu, ceil_div(kOrder, 8));
    EXPECT_EQ(on_device, 0);
  });
}

TEST(RefinementArguments, AreReportedWithMagmasPositions) {
  int iter = 0;
  int info = 0;
  const AnyPointer none;
  const auto gesv = [&](auto routine, std::array<int, 5> s, auto... rest) {
    return routine(MagmaNoTrans, s[0], s[1], none, s[2], none, none, none, s[3], none, s[4], none, none,
                   rest...);
  };
  const auto expert = [&](magma_refinement_t factorization, magma_refinement_t solver) {
    return gesv(magma_dxgesv_gmres_gpu, {2, 1, 2, 2, 2}, factorization, solver, &iter, &info, nullptr);
  };
  runtime_test::stderr_of([&] {
    for (std::size_t bad = 0; bad < 5; ++bad) {
      std::array<int, 5> s{2, 1, 2, 2, 2};
      s.at(bad) = bad < 2 ? -1 : 1;
      const auto position = [&](std::array<int, 5> positions) { return -positions.at(bad); };
      EXPECT_EQ(gesv(magma_zcgesv_gpu, s, &iter, &info), position({1, 2, 4, 8, 10}));
      EXPECT_EQ(gesv(magma_dhgesv_iteref_gpu, s, &iter, &info), position({2, 3, 5, 9, 11}));
      EXPECT_EQ(magma_dshposv_gpu(MagmaLower, s[0], s[1], none, s[2], none, s[3], none, s[4], &iter, &info),
                position({1, 2, 4, 7, 9}));
      EXPECT_EQ(
          magma_dsgetrs_gpu(MagmaTrans, s[0], s[1], none, s[2], none, none, s[3], none, s[4], none, &info),
          position({2, 3, 5, 8, 10}));
      EXPECT_EQ(gabbro_dsolve(MagmaFull, s[0], s[1], none, s[2], none, s[3], none, s[4], none),
                position({2, 3, 5, 7, 9}));
    }
    EXPECT_EQ(expert(Magma_PREC_HD, Magma_REFINE_IRSTRS), MAGMA_ERR_NOT_SUPPORTED);
    EXPECT_EQ(expert(Magma_PREC_SST, Magma_REFINE_IRSTRS), -14);
    EXPECT_EQ(expert(Magma_PREC_SS, Magma_PREC_SS), -15);
    EXPECT_EQ(gabbro_dsolve(MagmaFull, 2, 1, none, 2, none, 2, none, 2, none), -4);
    EXPECT_EQ(magma_shpotrf_gpu(MagmaUpper, 2, none, 2, &info), -1);
    EXPECT_EQ(magma_dgesv_rbt(magma_bool_t(7), 2, 1, none, 2, none, 2, &info), -1);
  });
  EXPECT_EQ(gesv(magma_dsgesv_gpu, {2, 0, 2, 2, 2}, &iter, &info), 0);
  EXPECT_EQ(gabbro_zsolve(MagmaUpper, 0, 1, none, 1, none, 1, none, 1, none), 0);
}

TEST(RefinementProgress, SeesAStallWithinFourSteps) {
  for (const auto& [rate, steps] : {std::pair{0.1, 8}, {0.9, 4}, {2.0, 4}, {std::nan(""), 1}}) {
    Progress progress(5e7, 30);
    while (!progress.converged() && !progress.stalled())
      progress.add_step(5e7 * std::pow(rate, progress.steps() + 1));
    EXPECT_EQ(progress.steps(), steps) << rate;
    EXPECT_EQ(progress.converged(), rate == 0.1);
  }
}

using RefineByButterflies = EachPrecision;
GABBRO_IN_EACH_PRECISION(RefineByButterflies);

TEST_P(RefineByButterflies, SolvesWhatNeedsPivoting) {
  const auto error = [&](magma_bool_t refine, const Dense& matrix) {
    const auto n = static_cast<int>(matrix.rows());
    const Dense rhs = random(n, 3);
    GuardedMatrix a(GetParam(), matrix, Place::kHost, layout());
    GuardedMatrix b(GetParam(), rhs, Place::kHost, layout());
    int info = 0;
    require_info(call_for(GetParam(), GABBRO_SDCZ(magma_, gesv_rbt), refine, n, 3, a.data(), a.ld(), b.data(),
                          b.ld(), &info),
                 0);
    a.require_unchanged();
    return componentwise_error(matrix, rhs, b.read()) / unit_roundoff(GetParam());
  };
  for (const int n : {2, 7, kOrder, 128}) {
    attempt(text("n=", n), [&] {
      const Dense hollow = with_diagonal(random(n, n), 0);
      EXPECT_LE(error(MagmaTrue, hollow), std::sqrt(n) + 2) << n;
      EXPECT_LE(error(MagmaFalse, hollow), 1e4) << n;
      EXPECT_LE(error(MagmaTrue, tabulate(n, n, [n](Index i, Index j) { return j == (i + 3) % n ? 1 : 0; })),
                std::sqrt(n) + 2)
          << n;
    });
  }
}

}  // namespace
}  // namespace gabbro::testing::unit
