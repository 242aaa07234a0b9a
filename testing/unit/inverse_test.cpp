// The inverses and the condition estimates, against LAPACK.

#include <lapacke.h>

#include "qr_checks.hpp"
#include "runtime/context.hpp"

namespace gabbro::testing::unit {
namespace {

enum class Routine : std::uint8_t { kTrtri, kUnitTrtri, kPotri, kLauum };
using enum Routine;

char letter(Part triangle) { return triangle == Part::kLower ? 'L' : 'U'; }
Dense hermitian(Part triangle, const Dense& a) {
  return only(triangle, a) + with_diagonal(conjugate_transpose(only(triangle, a)), 0);
}
double one_norm(Dense a) {
  return LAPACKE_zlange(LAPACK_COL_MAJOR, '1', a.rows(), a.cols(), AnyPointer{a.data()}, a.ld());
}

class Inverse : public EachPrecision {
 protected:
  auto call(auto... arguments) { return call_for(GetParam(), arguments...); }

  /// Returns the routine's info, and its part of the matrix with zeros for the rest.
  std::pair<int, Dense> run(Routine routine, Part triangle, Place place, const Dense& input) {
    const Part strict = triangle == Part::kLower ? Part::kBelowDiagonal : Part::kAboveDiagonal;
    GuardedMatrix a(GetParam(), input, place, layout(), routine == kUnitTrtri ? strict : triangle);
    int info = -99;
    const auto either = [&](auto s, auto d, auto c, auto z, auto gs, auto gd, auto gc, auto gz,
                            auto... diag) {
      const bool host = place == Place::kHost;
      call(host ? s : gs, host ? d : gd, host ? c : gc, host ? z : gz, magma_uplo_const(letter(triangle)),
           diag..., input.rows(), a.data(), a.ld(), &info);
    };
    if (routine == kPotri) {
      either(GABBRO_SDCZ(magma_, potri), GABBRO_SDCZ(magma_, potri_gpu));
    } else if (routine == kLauum) {
      either(GABBRO_SDCZ(magma_, lauum), GABBRO_SDCZ(magma_, lauum_gpu));
    } else {
      either(GABBRO_SDCZ(magma_, trtri), GABBRO_SDCZ(magma_, trtri_gpu),
             routine == kTrtri ? MagmaNonUnit : MagmaUnit);
    }
    return {info, a.read()};
  }

  int getri(GuardedMatrix& a, Pivots pivots) {
    const int n = static_cast<int>(pivots.size());
    int info = -99;
    call(GABBRO_SDCZ(magma_, getri_gpu), n, a.data(), a.ld(), pivots.data(), nullptr,
         n * magma_get_dgetri_nb(n), &info);
    return info;
  }

  Dense lapack_inverse(const Reference& lu) {
    GuardedMatrix x(GetParam(), lu.packed, Place::kHost, Layout::kTight);
    require_info(call(GABBRO_SDCZ(LAPACKE_, getri), LAPACK_COL_MAJOR, lu.packed.rows(), x.data(), x.ld(),
                      lu.pivots.data()),
                 0);
    return x.read();
  }

  /// The left residual must be that of substitution in every entry.
  void check_getri(const Dense& a) {
    attempt(text("getri n=", a.rows()), [&] {
      const Reference lu = lapack_lu(GetParam(), a);
      GuardedMatrix matrix = on_device(lu.packed);
      require_info(getri(matrix, lu.pivots), 0);
      const Factors factors = lu_factors(lu.packed, lu.pivots);
      const Dense x = matrix.read();
      const Dense swapped = transpose(with_rows_swapped(transpose(x), lu.pivots));
      require_close("X A", x * a, identity(a.rows()),
                    magnitudes(swapped) * magnitudes(factors.left) * magnitudes(factors.right), 2 * a.rows(),
                    GetParam());
    });
  }

  void check_triangle(Routine routine, Part triangle, Place place, const Dense& a) {
    const Index n = a.rows();
    attempt(text("routine ", static_cast<int>(routine), ' ', letter(triangle), " n=", n), [&] {
      const Reference cholesky = lapack_cholesky(GetParam(), a, triangle);
      require_info(cholesky.info, 0);
      const Dense factor = routine == kUnitTrtri ? with_diagonal(cholesky.packed, 1) : cholesky.packed;
      const auto [info, x] = run(routine, triangle, place, factor);
      require_info(info, 0);
      if (routine == kTrtri || routine == kUnitTrtri) {
        const Dense inverse = routine == kTrtri ? x : with_diagonal(x, 1);
        return require_close("X T", inverse * factor, identity(n), magnitudes(inverse) * magnitudes(factor),
                             n, GetParam());
      }
      const Dense root = routine == kLauum ? factor : run(kTrtri, triangle, place, factor).second;
      const Dense left = triangle == Part::kUpper ? root : conjugate_transpose(root);
      const Dense right = conjugate_transpose(left);
      require_close("product", x, only(triangle, left * right), magnitudes(left) * magnitudes(right), n,
                    GetParam());
      for (Index k = 0; k < n; ++k) require_that(x(k, k).imag() == 0, "the diagonal is not real");
    });
  }

  void check_all(const Dense& general, const Dense& definite) {
    check_getri(general);
    for (const Routine routine : {kTrtri, kUnitTrtri, kPotri, kLauum}) {
      for (const Part triangle : {Part::kLower, Part::kUpper})
        check_triangle(routine, triangle, pick(3) == 0 ? Place::kHost : Place::kDevice, definite);
    }
  }

  /// gecon for a norm's letter, or pocon for a triangle's.
  double rcond(char option, const Dense& factors, double norm) {
    const bool cholesky = option == 'L' || option == 'U';
    GuardedMatrix matrix = on_device(factors, !cholesky       ? Part::kAll
                                              : option == 'L' ? Part::kLower
                                                              : Part::kUpper);
    float narrow = -1;
    double wide = -1;
    int info = -99;
    const AnyPointer result = is_single(GetParam()) ? AnyPointer{&narrow} : AnyPointer{&wide};
    if (cholesky) {
      call(GABBRO_SDCZ(gabbro_, pocon_gpu), magma_uplo_const(option), factors.rows(), matrix.data(),
           matrix.ld(), norm, result, &info);
    } else {
      call(GABBRO_SDCZ(gabbro_, gecon_gpu), magma_norm_const(option), factors.rows(), matrix.data(),
           matrix.ld(), norm, result, &info);
    }
    require_info(info, 0);
    matrix.require_unchanged();
    return is_single(GetParam()) ? narrow : wide;
  }

  /// An estimate is a lower bound, and seldom a poor one.
  static void require_estimate(double rcond, double condition) {
    require_that(rcond * condition > 0.99 && rcond * condition < 3, "estimate ", 1 / rcond, " of ",
                 condition);
  }
};

TEST_P(Inverse, SmallBlocks) {
  for (const Index size : {1, 4, 7}) {
    override_tuning(Tuning::shrunk(size));
    for (const Index n : {size, size + 1, 3 * size, 6 * size + 1})
      check_all(random(n, n), positive_definite(n));
  }
}

TEST_P(Inverse, BlocksOfSeveralTiles) {
  check_all(random(70, 70), positive_definite(70));
  const bool gpu = runtime_test::on_cuda();
  override_tuning(Tuning::shrunk(gpu ? 66 : 34));
  const Index n = gpu ? 333 : 75;
  check_all(random(n, n), positive_definite(n));
}

TEST_P(Inverse, SmallHostMatricesStayOnTheCpu) {
  settings().log = true;
  const double huge = 0.001 / unit_roundoff(GetParam());
  const std::string log = runtime_test::stderr_of([&] {
    for (const Dense& a :
         {positive_definite(1), positive_definite(37), generate({"poev_geo", huge}, 99, 99)}) {
      for (const Routine routine : {kTrtri, kUnitTrtri, kPotri, kLauum}) {
        for (const Part triangle : {Part::kLower, Part::kUpper})
          check_triangle(routine, triangle, Place::kHost, a);
      }
    }
  });
  EXPECT_TRUE(runtime_test::contains(log, "path=cpu"));
  EXPECT_FALSE(runtime_test::contains(log, "path=device"));
}

TEST_P(Inverse, ASmallHostTriangleHasASmallLeftResidualAndKeepsAnInfinityInItsPlace) {
  constexpr Index kOrder = 32;
  const auto power = [](Index i, Index j) {
    return std::pow(static_cast<double>(i) / kOrder, kOrder - 1 - j);
  };
  const Dense r = only(Part::kUpper, lapack_qr(tabulate(kOrder, kOrder, power)).packed);
  for (const Part triangle : {Part::kLower, Part::kUpper}) {
    attempt(text(letter(triangle)), [&] {
      const Dense t = on_device(triangle == Part::kUpper ? r : transpose(r)).read();
      const Dense x = run(kTrtri, triangle, Place::kHost, t).second;
      require_close("X T", x * t, identity(kOrder), magnitudes(x) * magnitudes(t), kOrder, GetParam());
    });
  }
  const Dense x =
      run(kTrtri, Part::kLower, Place::kHost, from_rows({{2, 0, 0}, {0, 2, 0}, {INFINITY, 1, 2}})).second;
  EXPECT_EQ(x(1, 0), 0.0);
  EXPECT_EQ(x(2, 1), -0.25);
}

TEST_P(Inverse, IllConditionedAndBadlyScaled) {
  override_tuning(Tuning::shrunk(8));
  const double huge = 0.001 / unit_roundoff(GetParam());
  check_all(generate({"svd_geo", 100 * huge}, 40, 40), generate({"poev_geo", huge}, 40, 40));
  for (const char* name : {"rands_large", "rands_small"}) check_getri(generate({name}, 30, 30));
}

TEST_P(Inverse, AgreesWithLapack) {
  override_tuning(Tuning::shrunk(5));
  const Dense a = positive_definite(33);
  const Dense expected = lapack_inverse(lapack_lu(GetParam(), a));
  for (const Part triangle : {Part::kLower, Part::kUpper}) {
    const Dense x =
        run(kPotri, triangle, Place::kDevice, lapack_cholesky(GetParam(), a, triangle).packed).second;
    EXPECT_LT(frobenius_norm(hermitian(triangle, x) - expected),
              30 * unit_roundoff(GetParam()) * frobenius_norm(expected));
  }
}

TEST_P(Inverse, ASingularMatrixStaysAsItWas) {
  for (const Index zero : {0, 13, 20, 39}) {
    override_tuning(zero == 20 ? std::nullopt : std::optional(Tuning::shrunk(6)));
    Dense a = random(40, 40);
    a(zero, zero) = a(39, 39) = 0;
    attempt(text("zero at ", zero), [&] {
      for (const Routine routine : {kTrtri, kPotri}) {
        for (const Part triangle : {Part::kLower, Part::kUpper}) {
          const auto [info, x] =
              run(routine, triangle, zero == 13 || zero == 20 ? Place::kHost : Place::kDevice, a);
          require_info(info, zero + 1);
          require_equal("A", x, only(triangle, a));
        }
      }
      GuardedMatrix factors = on_device(a);
      require_info(getri(factors, Pivots(40, 40)), zero + 1);
      factors.require_unchanged();
      require_that(rcond('1', a, 1) == 0, "a singular matrix has an rcond");
    });
  }
}

TEST_P(Inverse, LosesNothingWhenMemoryRunsOut) {
  const Reference lu = lapack_lu(GetParam(), random(40, 40));
  int info = MAGMA_ERR_DEVICE_ALLOC;
  int refusals = -1;
  runtime_test::stderr_of([&] {
    for (Index limit = 1024; info == MAGMA_ERR_DEVICE_ALLOC; limit += limit / 4, ++refusals) {
      release_pools();
      settings().memory_limit = limit;
      GuardedMatrix factors = on_device(lu.packed);
      info = getri(factors, lu.pivots);
      if (info != 0) attempt(text("limit ", limit), [&] { factors.require_unchanged(); });
    }
  });
  EXPECT_EQ(info, 0);
  EXPECT_GT(refusals, 0);
}

TEST_P(Inverse, ConditionEstimates) {
  for (const MatrixSpec& spec :
       {MatrixSpec{"rands"}, {"svd_geo", 1e3}, {"svd_arith", 10, 30}, {"rands_large"}, {"rands_small"}}) {
    for (const Index n : {1, 2, 37}) {
      attempt(text(spec.name, " n=", n), [&] {
        const Dense a = generate(spec, n, n);
        const Reference lu = lapack_lu(GetParam(), a);
        const Dense x = lapack_inverse(lu);
        require_estimate(rcond('1', lu.packed, one_norm(a)), one_norm(a) * one_norm(x));
        const double row_norm = one_norm(transpose(a));
        require_estimate(rcond('I', lu.packed, row_norm), row_norm * one_norm(transpose(x)));
      });
    }
  }
  const Dense a = generate({"poev_geo", 1e3}, 37, 37);
  for (const Part triangle : {Part::kLower, Part::kUpper}) {
    attempt(text("Cholesky ", letter(triangle)), [&] {
      require_estimate(rcond(letter(triangle), lapack_cholesky(GetParam(), a, triangle).packed, one_norm(a)),
                       one_norm(a) * one_norm(lapack_inverse(lapack_lu(GetParam(), a))));
    });
  }
  EXPECT_EQ(rcond('1', filled(3, 3, NAN), 1), 0);
}

class InverseInASolve : public Inverse {};

TEST_P(InverseInASolve, TheConditionIsThatOfTheBalancedMatrix) {
  constexpr Index kOrder = 30;
  override_tuning(Tuning::shrunk(4));  // Without the estimate, this order would be refined.
  for (const Part part : {Part::kAll, Part::kLower, Part::kUpper}) {
    attempt(text("part ", static_cast<int>(part)), [&] {
      const Dense a = generate({part == Part::kAll ? "svd_geo" : "poev_geo", 1e5, 1e4}, kOrder, kOrder);
      Dense balanced = a;
      for (int pass = 0; pass < 2; ++pass) {
        std::vector<double> scales(kOrder, INFINITY);
        for (Index k = 0; k < a.size(); ++k)
          scales[k % kOrder] = std::min(scales[k % kOrder], 1 / std::abs(balanced.data()[k]));
        balanced = transpose(scaled(scales, balanced, std::vector(kOrder, 1.0)));
      }
      const Dense rhs = random(kOrder, 1);
      GuardedMatrix matrix(GetParam(), a, Place::kHost, layout(), part);
      GuardedMatrix b = on_device(rhs);
      gabbro_solve_report_t report{};
      double estimate = -1;
      require_info(call(gabbro_dsolve_rcond, gabbro_dsolve_rcond, gabbro_zsolve_rcond, gabbro_zsolve_rcond,
                        part == Part::kAll ? MagmaFull : magma_uplo_const(letter(part)), kOrder, 1,
                        matrix.data(), matrix.ld(), b.data(), b.ld(), b.data(), b.ld(),
                        part == Part::kLower ? nullptr : &report, &estimate),
                   0);
      require_that(report.method == GabbroMethodDouble, "it refined");
      require_that(frobenius_norm(a * b.read() - rhs) < 1e-15 * frobenius_norm(a) * frobenius_norm(b.read()),
                   "a wrong solution");
      require_estimate(estimate,
                       one_norm(balanced) * one_norm(lapack_inverse(lapack_lu(GetParam(), balanced))));
    });
  }
}

TEST_P(InverseInASolve, ASmallHostSystemStaysOnTheCpuUnlessItIsSingular) {
  settings().log = true;
  for (const Part part : {Part::kAll, Part::kLower, Part::kUpper}) {
    for (const bool singular : {false, true}) {
      attempt(text("part ", static_cast<int>(part), singular ? " singular" : ""), [&] {
        const Dense a = singular             ? Dense(33, 33)
                        : part == Part::kAll ? random(33, 33)
                                             : positive_definite(33);
        const Dense rhs = random(33, 2);
        GuardedMatrix A(GetParam(), a, Place::kHost, layout(), part);
        GuardedMatrix B(GetParam(), rhs, Place::kHost, layout());
        GuardedMatrix X(GetParam(), rhs, Place::kHost, layout());
        const std::string log = runtime_test::stderr_of([&] {
          EXPECT_EQ(call(gabbro_dsolve, gabbro_dsolve, gabbro_zsolve, gabbro_zsolve,
                         part == Part::kAll ? MagmaFull : magma_uplo_const(letter(part)), 33, 2, A.data(),
                         A.ld(), B.data(), B.ld(), X.data(), X.ld(), nullptr),
                    singular ? 1 : 0);
        });
        require_that(runtime_test::contains(log, singular ? "path=device" : "path=cpu"), log);
        A.require_unchanged();
        B.require_unchanged();
        if (singular) return X.require_unchanged();
        require_that(
            frobenius_norm(a * X.read() - rhs) < 1e-15 * frobenius_norm(a) * frobenius_norm(X.read()),
            "a wrong solution");
      });
    }
  }
}

TEST(InverseArguments, AreCheckedInOrder) {
  int info = 0;
  double rcond = 0;
  std::array pivots{1, 3};
  double* const none = nullptr;
  const int length = 2 * magma_get_dgetri_nb(2);
  const std::string said = runtime_test::stderr_of([&] {
    const std::vector codes{magma_dgetri_gpu(-1, none, 2, pivots.data(), none, length, &info),
                            magma_dgetri_gpu(2, none, 1, pivots.data(), none, length, &info),
                            magma_dgetri_gpu(2, none, 2, pivots.data(), none, length, &info),
                            magma_dgetri_gpu(2, none, 2, pivots.data(), none, length - 1, &info),
                            magma_dtrtri(MagmaFull, MagmaUnit, 2, none, 2, &info),
                            magma_dtrtri_gpu(MagmaLower, magma_diag_t(0), 2, none, 2, &info),
                            magma_dtrtri(MagmaLower, MagmaUnit, -1, none, 2, &info),
                            magma_dtrtri(MagmaLower, MagmaUnit, 2, none, 1, &info),
                            magma_dpotri(MagmaUpper, -1, none, 2, &info),
                            magma_dlauum_gpu(MagmaUpper, 2, none, 1, &info),
                            gabbro_dgecon_gpu(MagmaMaxNorm, 2, none, 2, 1, &rcond, &info),
                            gabbro_dpocon_gpu(MagmaLower, 2, none, 2, NAN, &rcond, &info)};
    EXPECT_EQ(codes, std::vector({-1, -3, -4, -6, -1, -2, -3, -5, -2, -4, -1, -5}));
  });
  EXPECT_TRUE(runtime_test::contains(said, "lwork"));
  EXPECT_EQ(magma_dgetri_gpu(0, none, 1, nullptr, none, 0, &info), 0);
  EXPECT_EQ(gabbro_dpocon_gpu(MagmaLower, 0, none, 1, 0, &rcond, &info), 0);
  EXPECT_EQ(rcond, 1);
  EXPECT_EQ(magma_get_sgetri_nb(999), magma_get_dgetri_nb(999));
}

GABBRO_IN_EACH_PRECISION(Inverse);
INSTANTIATE_TEST_SUITE_P(, InverseInASolve, ::testing::Values(Precision::d, Precision::z),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace gabbro::testing::unit
