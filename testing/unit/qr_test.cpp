// QR, LQ, their Q and least squares, through the C interface and against LAPACK.

#include <array>
#include <filesystem>

#include "core/error.hpp"
#include "dealt_matrix.hpp"
#include "qr_checks.hpp"
#include "testing/matrices/matrix_market.hpp"

namespace gabbro::testing::unit {
namespace {

constexpr Index kBlock = 6;

enum class QrEntry : std::uint8_t { kNative, kGpu, kHost, kOutOfCore, kDealt, kLq, kLqHost };
constexpr std::array kEntries{QrEntry::kNative, QrEntry::kGpu, QrEntry::kHost,  QrEntry::kOutOfCore,
                              QrEntry::kDealt,  QrEntry::kLq,  QrEntry::kLqHost};

class Qr : public QrChecks {
 protected:
  void SetUp() override {
    settings().devices = MagmaMaxGPUs;
    override_tuning(Tuning::shrunk(kBlock));
  }

  int call(auto... arguments) {
    info_ = 777;
    const int returned = call_for(GetParam(), arguments..., &info_);
    require_info(returned, info_);
    return returned;
  }
  [[nodiscard]] AnyPointer work() { return {work_.data()}; }

  /// LQ's entries get the adjoint, and give its QR.
  Reflectors factor(QrEntry entry, const Dense& matrix, int ngpu = 3) {
    const bool lq = entry >= QrEntry::kLq;
    const Dense a = lq ? conjugate_transpose(matrix) : matrix;
    const bool on_device = entry <= QrEntry::kGpu || entry == QrEntry::kLq;
    GuardedMatrix A = held(a, on_device ? Place::kDevice : Place::kHost);
    GuardedMatrix tau = held(filled(std::min(a.rows(), a.cols()), 1, NAN), Place::kHost);
    const auto plain = [&](auto s, auto d, auto c, auto z, auto... rest) {
      return call(s, d, c, z, a.rows(), a.cols(), A.data(), A.ld(), tau.data(), rest...);
    };
    if (entry == QrEntry::kNative) plain(GABBRO_SDCZ(magma_, geqrf_native));
    if (entry == QrEntry::kGpu) plain(GABBRO_SDCZ(magma_, geqrf_gpu), nullptr);
    if (entry == QrEntry::kHost) plain(GABBRO_SDCZ(magma_, geqrf), work(), a.cols());
    if (entry == QrEntry::kLq) plain(GABBRO_SDCZ(magma_, gelqf_gpu), work(), a.rows());
    if (entry == QrEntry::kLqHost) plain(GABBRO_SDCZ(magma_, gelqf), work(), a.rows());
    if (entry == QrEntry::kOutOfCore) {
      settings().memory_limit =
          (a.size() / 2 + 80 * std::max<Index>(a.rows(), 64)) * element_size(GetParam());
      call(GABBRO_SDCZ(magma_, geqrf_m), 1 + ngpu % 2, a.rows(), a.cols(), A.data(), A.ld(), tau.data(),
           work(), a.cols());
      settings().memory_limit.reset();
    }
    if (entry == QrEntry::kDealt) {
      Arguments x{.precision = GetParam(), .n = narrow(a.cols()), .lda = A.ld(), .ngpu = ngpu, .A = A.data()};
      const int block = call_for(GetParam(), GABBRO_SDCZ(magma_get_, geqrf_nb), a.rows(), a.cols());
      call_with_parts(x, narrow(a.rows()), {false, block}, [&](AnyPointer parts, int ld) {
        return call(GABBRO_SDCZ(magma_, geqrf2_mgpu), ngpu, a.rows(), a.cols(), parts, ld, tau.data());
      });
    }
    require_info(info_, 0);
    return {lq ? conjugate_transpose(A.read()) : A.read(), tau.read()};
  }

  void check(QrEntry entry, const Dense& a, const std::string& remark = "", int ngpu = 3) {
    attempt(text("entry ", static_cast<int>(entry), ' ', Shape{a.rows(), a.cols()}, ' ', remark),
            [&] { require_qr(a, factor(entry, a, ngpu)); });
  }

  /// Returns info, and leaves the solution in `b`.
  int least_squares(Place place, bool adjoined, const Dense& a, Dense& b) {
    GuardedMatrix A = held(a, place);
    GuardedMatrix B = held(b, place);
    const auto gels = [&](auto... routines) {
      return call(routines..., adjoined ? adjoint() : MagmaNoTrans, a.rows(), a.cols(), b.cols(), A.data(),
                  A.ld(), B.data(), B.ld(), work(), 1);
    };
    const int info =
        place == Place::kHost ? gels(GABBRO_SDCZ(magma_, gels)) : gels(GABBRO_SDCZ(magma_, gels_gpu));
    require_finite(A.read());
    b = B.read();
    return info;
  }

  void check_least_squares(Place place, bool adjoined, const Dense& a, Index nrhs, double condition) {
    attempt(text(Shape{a.rows(), a.cols()}, adjoined ? " adjoined" : ""), [&] {
      Dense b = random(std::max(a.rows(), a.cols()), nrhs);
      const Index unknowns = adjoined ? a.rows() : a.cols();
      const Dense expected = leading_block(lapack_least_squares(a, adjoined ? 'C' : 'N', b), unknowns, nrhs);
      require_info(least_squares(place, adjoined, a, b), 0);
      require_near("X", leading_block(b, unknowns, nrhs), expected, frobenius_norm(expected), 30 * condition);
    });
  }

  /// With small blocks, and then with the real table, under which the host matrices stay on the CPU.
  static void on_device_and_cpu(const std::function<void()>& body) {
    body();
    override_tuning(std::nullopt);
    settings().log = true;
    EXPECT_TRUE(runtime_test::contains(runtime_test::stderr_of(body), "path=cpu"));
  }

 private:
  int info_ = 0;
  std::array<Value, 1> work_{};
};
GABBRO_IN_EACH_PRECISION(Qr);

TEST_P(Qr, SmallBlocksThroughEveryEntry) {
  for (const QrEntry entry : kEntries) {
    for (const Shape shape : {Shape{1, 1}, {1, 9}, {9, 1}, {kBlock, kBlock}, {13, 12}, {25, 60}, {100, 37}})
      check(entry, random(shape.rows, shape.cols));
  }
  check(QrEntry::kOutOfCore, random(260, 300), "", 1);
  check(QrEntry::kOutOfCore, random(300, 260), "", 2);
}

TEST_P(Qr, RealTable) {
  override_tuning(std::nullopt);
  for (const Shape shape :
       {Shape{17, 17}, {64, 64}, {65, 65}, {128, 128}, {129, 127}, {130, 257}, {1500, 70}})
    check(kEntries.at(pick(3)), random(shape.rows, shape.cols));
  for (const QrEntry entry : kEntries) {
    for (const Shape shape : {Shape{1, 1}, {64, 9}, {50, 37}, {37, 50}})
      check(entry, random(shape.rows, shape.cols), "", 1);
  }
  for (const char* name : {"zero", "ones", "rands_ufl", "svd_arith_ofl"})
    check(QrEntry::kNative, generate({name}, 40, 33), name);
  if (runtime_test::on_cuda()) check(QrEntry::kDealt, random(700, 600));
}

TEST_P(Qr, NoWaitIsMissingOnAnyNumberOfDevices) {
  for (const int ngpu : {1, 2, 4, 8}) {
    settings().queue_delays = ngpu;
    check(QrEntry::kDealt, random(50, 61), text("ngpu=", ngpu), ngpu);
  }
  check(QrEntry::kHost, random(70, 61));
}

TEST_P(Qr, GivesLapacksSignsAndScalars) {
  for (const Index size : {Index{0}, kBlock}) {
    override_tuning(size == 0 ? std::nullopt : std::optional(Tuning::shrunk(size)));
    for (const Dense& a : {random(70, 40), generate({"svd_arith", 3}, 40, 40),
                           generate({"svd_arith", 3}, 70, 70), only(Part::kUpper, dominant(70, 70)),
                           with_diagonal(Dense(40, 40), 2), only(Part::kUpper, dominant(40, 40))}) {
      attempt(text("block=", size), [&] {
        const Reflectors expected = lapack_qr(a);
        const Reflectors found = factor(QrEntry::kGpu, a);
        require_near("the factors", found.packed, expected.packed, frobenius_norm(expected.packed), 100);
        require_near("tau", found.tau, expected.tau, std::sqrt(a.cols()), 100);
      });
    }
  }
}

TEST_P(Qr, IsStableOnEveryKindOfMatrix) {
  override_tuning(Tuning::shrunk(64));
  constexpr Index kRows = 90;
  constexpr Index kCols = 70;
  std::vector<MatrixSpec> specs{{"zero"},      {"ones"},          {"identity"},           {"jordan"},
                                {"kronecker"}, {"rand"},          {"rands_small"},        {"rands_large"},
                                {"rands_ufl"}, {"svd_arith_ofl"}, {"svd_arith", 10, 1e12}};
  for (const double cond : {1e2, 1e3, 1e4, 1e6, 1e8, 1e12, 1e16}) {
    for (const char* name : {"svd_geo", "svd_cluster0", "svd_cluster1"}) specs.push_back({name, cond});
  }
  for (const MatrixSpec& spec : specs) {
    check(QrEntry::kNative, generate(spec, kRows, kCols), text(spec.name, ' ', spec.cond));
    check(QrEntry::kNative, generate(spec, kRows, 32), text(spec.name, ' ', spec.cond));
  }
  Dense a = random(kRows, kCols);
  for (Index i = 0; i < kRows; ++i) {
    a(i, 3) = a(i, kCols - 1) = 0;
    a(i, 40) = a(i, 37);
  }
  check(QrEntry::kNative, a, "zero and repeated columns");
  check(QrEntry::kNative, rounded(random(kRows, 5) * random(5, kCols)), "rank 5");
}

TEST_P(Qr, SplitUpdatesKeepSinglePrecisionsAccuracy) {
  Tuning values = Tuning::shrunk(64);
  values.split_update_above = 0;
  override_tuning(values);
  for (const char* name : {"rand", "rands", "svd_geo"})
    check(QrEntry::kNative, generate({name}, 230, 200), name);
}

TEST_P(Qr, NanEndsInNan) {
  Dense a = random(30, 20);
  a(9, 7) = NAN;
  attempt("", [&] {
    require_that(std::isnan(frobenius_norm(factor(QrEntry::kNative, a).packed)), "the factors are numbers");
  });
}

TEST_P(Qr, MultipliesByQFromEitherSide) {
  on_device_and_cpu([&] {
    constexpr Index kOrder = 5 * kBlock + 1;  // Single precision then splits its products.
    for (const Index k : {Index{0}, Index{1}, 2 * kBlock + 1, kOrder}) {
      const Reflectors qr =
          k == 0 ? Reflectors{Dense(kOrder, 0), Dense(0, 1)} : factor(QrEntry::kNative, random(kOrder, k));
      for (int variant = 0; variant < 24; ++variant) {
        attempt(text("k=", k, " variant ", variant), [&] {
          const bool left = variant % 2 == 0;
          const bool adjoined = variant / 2 % 2 == 0;
          const bool lq = variant / 4 % 3 == 2;
          const Place place = variant / 4 % 3 == 0 ? Place::kDevice : Place::kHost;
          const Index vectors = (left ? 5 : 8) + variant / 12 * 14;
          const Dense c = left ? random(kOrder, vectors) : random(vectors, kOrder);
          GuardedMatrix A = held(lq ? conjugate_transpose(qr.packed) : qr.packed, place);
          GuardedMatrix tau = held(qr.tau, Place::kHost);
          GuardedMatrix C = held(c, place);
          const auto multiply = [&](auto s, auto d, auto x, auto z, auto... rest) {
            return call(s, d, x, z, left ? MagmaLeft : MagmaRight, adjoined ? adjoint() : MagmaNoTrans,
                        c.rows(), c.cols(), k, A.data(), A.ld(), tau.data(), C.data(), C.ld(), work(),
                        vectors, rest...);
          };
          require_info(lq                      ? multiply(GABBRO_ORTHOGONAL(mlq))
                       : place == Place::kHost ? multiply(GABBRO_ORTHOGONAL(mqr))
                                               : multiply(GABBRO_ORTHOGONAL(mqr_gpu), nullptr, 0),
                       0);
          A.require_unchanged();
          const Dense q = adjoined != lq ? conjugate_transpose(lapack_q(qr, kOrder)) : lapack_q(qr, kOrder);
          require_near("C", C.read(), left ? q * c : c * q, frobenius_norm(c), 30);
        });
      }
    }
  });
}

TEST_P(Qr, GeneratesQ) {
  on_device_and_cpu([&] {
    constexpr Index kRows = 31;
    for (const auto& [cols, k] : {std::pair<Index, Index>{1, 1}, {9, 0}, {20, 13}, {kRows, kRows}}) {
      const Reflectors qr =
          k == 0 ? Reflectors{Dense(kRows, 0), Dense(0, 1)} : factor(QrEntry::kNative, random(kRows, k));
      const Dense padded = tabulate(kRows, cols, [&, count = k](Index i, Index j) {
        return j < count && i > j ? qr.packed(i, j) : NAN;
      });
      for (int variant = 0; variant < 4; ++variant) {
        attempt(text(Shape{cols, k}, " variant ", variant), [&, n = cols, count = k] {
          const bool lq = variant == 3;
          GuardedMatrix A =
              held(lq ? conjugate_transpose(padded) : padded, variant == 0 ? Place::kDevice : Place::kHost);
          GuardedMatrix tau = held(qr.tau, Place::kHost);
          const auto generate_q = [&](auto s, auto d, auto c, auto z, auto... rest) {
            require_info(call(s, d, c, z, lq ? n : kRows, lq ? kRows : n, count, A.data(), A.ld(), tau.data(),
                              rest...),
                         0);
          };
          if (variant == 0) generate_q(GABBRO_ORTHOGONAL(gqr_gpu), nullptr, 0);
          if (variant == 1) generate_q(GABBRO_ORTHOGONAL(gqr), nullptr, 0);
          if (variant == 2) generate_q(GABBRO_ORTHOGONAL(gqr2));
          if (lq) generate_q(GABBRO_ORTHOGONAL(glq), work(), n);
          require_near("Q", lq ? conjugate_transpose(A.read()) : A.read(), lapack_q(qr, n), std::sqrt(n), 30);
        });
      }
    }
  });
}

TEST_P(Qr, SolvesTallWideAndTransposedSystems) {
  on_device_and_cpu([&] {
    for (const Shape shape : {Shape{1, 1}, {40, 17}, {17, 40}, {25, 25}, {60, 45}, {45, 60}}) {
      for (const bool adjoined : {false, true}) {
        for (const Place place : {Place::kHost, Place::kDevice})
          check_least_squares(place, adjoined, generate({"svd_arith", 4}, shape.rows, shape.cols),
                              1 + pick(9), 4);
      }
    }
    attempt("geqrs", [&] {
      const Dense a = generate({"svd_arith", 4}, 40, 17);
      const Dense b = random(40, 3);
      const Reflectors qr = factor(QrEntry::kGpu, a);
      GuardedMatrix A = on_device(qr.packed);
      GuardedMatrix tau = held(qr.tau, Place::kHost);
      GuardedMatrix B = on_device(b);
      require_info(call(GABBRO_SDCZ(magma_, geqrs_gpu), 40, 17, 3, A.data(), A.ld(), tau.data(), nullptr,
                        B.data(), B.ld(), work(), 1),
                   0);
      const Dense expected = leading_block(lapack_least_squares(a, 'N', b), 17, 3);
      require_near("X", leading_block(B.read(), 17, 3), expected, frobenius_norm(expected), 120);
    });
  });
}

TEST_P(Qr, AZeroOnTheDiagonalIsReportedAndNoEquationsGiveZero) {
  on_device_and_cpu([&] {
    attempt("", [&] {
      Dense a = random(20, 9);
      for (Index i = 0; i < a.rows(); ++i) a(i, 7) = 0;
      const Dense original = random(20, 2);
      Dense b = original;
      require_info(least_squares(Place::kDevice, false, a, b), 8);
      require_info(least_squares(Place::kHost, false, conjugate_transpose(a), b), 8);
      require_equal("B", b, original);
      require_info(least_squares(Place::kHost, false, Dense(0, 20), b), 0);
      require_equal("X", b, Dense(20, 2));
    });
  });
}

TEST_P(Qr, EachFailedAllocationLeavesTheInputAsItWas) {
  runtime_test::stderr_of([&] {
    attempt("", [&] {
      GuardedMatrix A = on_device(random(19, 30));
      GuardedMatrix B = on_device(random(30, 2));
      const auto gels = [&] {
        return call(GABBRO_SDCZ(magma_, gels_gpu), MagmaNoTrans, 19, 30, 2, A.data(), A.ld(), B.data(),
                    B.ld(), work(), 1);
      };
      for (settings().memory_limit = 512; gels() == MAGMA_ERR_DEVICE_ALLOC; *settings().memory_limit += 512) {
        A.require_unchanged();
        B.require_unchanged();
      }
      require_that(*settings().memory_limit > 512, "the limit was ignored");
    });
  });
}

/// GABBRO_TEST_MATRICES may name a folder of Matrix Market files, whose tall ones join a generated matrix.
TEST_P(Qr, GivesLapacksSolutionOfIllConditionedProblems) {
  override_tuning(std::nullopt);
  constexpr double kCondition = 2000;
  check_least_squares(Place::kDevice, false, generate({"svd_geo", kCondition}, 200, 80), 1, kCondition);
  const char* const folder = std::getenv("GABBRO_TEST_MATRICES");
  if (folder == nullptr || GetParam() != Precision::d) return;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.path().extension() != ".mtx") continue;
    if (MatrixMarketReader reader(file.path()); reader.rows() > reader.cols() && !reader.has_complex_values())
      check_least_squares(Place::kHost, false, reader.read<Value>(), 1, kCondition);
  }
}

TEST(QrArguments, AreReportedWithMagmasPositions) {
  const AnyPointer none;
  int info = 0;
  runtime_test::stderr_of([&] {
    EXPECT_EQ(magma_dgeqrf(-1, 2, none, 2, none, none, 2, &info), -1);
    EXPECT_EQ(magma_dgelqf_gpu(2, -1, none, 2, none, none, 2, &info), -2);
    EXPECT_EQ(magma_dgeqrf2_gpu(2, 2, none, 1, none, &info), -4);
    EXPECT_EQ(magma_dgeqrf(2, 2, none, 2, none, none, 1, &info), -7);
    EXPECT_EQ(magma_dgeqrf_m(9, 2, 2, none, 2, none, none, 2, &info), -1);
    EXPECT_EQ(magma_dgeqrf_m(1, 2, 2, none, 1, none, none, 2, &info), -5);
    EXPECT_EQ(magma_zunmqr(MagmaLeft, MagmaTrans, 2, 2, 2, none, 2, none, none, 2, none, 2, &info), -2);
    EXPECT_EQ(magma_dormqr(MagmaRight, MagmaTrans, 3, 2, 3, none, 3, none, none, 3, none, 3, &info), -5);
    EXPECT_EQ(magma_dormlq(MagmaLeft, MagmaTrans, 3, 2, 2, none, 1, none, none, 3, none, 3, &info), -7);
    EXPECT_EQ(magma_dormqr(MagmaLeft, MagmaTrans, 3, 2, 2, none, 3, none, none, 2, none, 3, &info), -10);
    EXPECT_EQ(magma_dorgqr2(2, 3, 1, none, 2, none, &info), -2);
    EXPECT_EQ(magma_dorglq(2, 3, 3, none, 2, none, none, 2, &info), -3);
    EXPECT_EQ(magma_dgels(MagmaNoTrans, 2, 3, 1, none, 2, none, 2, none, 9, &info), -8);
    EXPECT_EQ(magma_dgeqrs_gpu(2, 3, 1, none, 2, none, none, none, 2, none, 9, &info), -2);
  });
  EXPECT_EQ(magma_dgeqrf(0, 5, none, 1, none, none, 5, &info), 0);
}

TEST(QrArguments, AQueryInSinglePrecisionIsRoundedUp) {
  constexpr int kCols = (1 << 24) + 1;
  float length = 0;
  int info = 0;
  EXPECT_EQ(magma_sgeqrf(0, kCols, nullptr, 1, nullptr, &length, -1, &info), 0);
  EXPECT_GE(static_cast<int>(length), kCols);
  EXPECT_EQ(magma_sgeqrf(0, kCols, nullptr, 1, nullptr, &length, static_cast<int>(length), &info), 0);
}

/// Small enough for compute-sanitizer: a full and a ragged Cholesky QR panel, and one that is rejected.
using KernelQrPanel = Qr;
GABBRO_IN_EACH_PRECISION(KernelQrPanel);

TEST_P(KernelQrPanel, FastAndSafe) {
  override_tuning(std::nullopt);
  check(QrEntry::kNative, random(200, 165));
  check(QrEntry::kNative, filled(70, 24, 1));
  check(QrEntry::kNative, random(37, 24), "in one launch");
}

}  // namespace
}  // namespace gabbro::testing::unit
