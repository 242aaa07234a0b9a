// Small QR: the same checks for the in-kernel routines with each kind of team, and for the batched ones in
// each class of sizes.

#include <cstring>

#include "batched_fixture.hpp"
#include "qr_checks.hpp"
#include "testing/device/qr_cases.hpp"

namespace gabbro::testing::unit {
namespace {

using device::Op;
using in_kernel::QrKind;
using in_kernel::QrRoutine;
using runtime_test::OnDevice;

struct Call {
  QrRoutine routine;
  bool is_lq = false;
  Op op = Op::kNone;
  int reflectors = 0;
};

struct Problem {
  Dense a;
  Dense b = Dense(a.rows(), 0);
  Dense tau = filled(std::min(a.rows(), a.cols()), 1, NAN);
  int info = -77;
};

Dense rows_of(const Dense& a, Index begin, Index end) {
  return tabulate(end - begin, a.cols(), [&](Index i, Index j) { return a(begin + i, j); });
}

class KernelSmallQr : public QrChecks {
 protected:
  using Verify = std::function<void(const Problem& given, const Problem& found)>;

  /// Calls `body` with some shapes for each kind of team, and then for the batched routines.
  void for_each_shape(bool batched_too, const std::function<void(Index m, Index n)>& body) {
    const auto visit = [&](const std::vector<QrKind>& kinds, Place place) {
      place_ = place;
      for (const QrKind& kind : kinds) {
        if (std::strchr(kind.precisions, static_cast<char>(GetParam())) == nullptr) continue;
        kind_ = kind;
        body(kind.most_rows, kind.most_cols);
        if (kind.is_fixed) continue;
        for (const Shape shape : {Shape{1, 1}, {kind.most_rows, 2}, {3, kind.most_cols}, {6, 6}})
          body(shape.rows, shape.cols);
        body(1 + pick(kind.most_rows), 1 + pick(kind.most_cols));
      }
    };
    visit(in_kernel::cpu_qr_kinds(), Place::kHost);
#ifdef MAGMA_HAVE_CUDA
    if (runtime_test::on_cuda()) visit(in_kernel::gpu_qr_kinds(), Place::kDevice);
#endif
    kind_.reset();
    if (!batched_too) return;
    for (const Shape shape :
         {Shape{1, 1}, {3, 3}, {4, 2}, {6, 5}, {5, 8}, {11, 11}, {16, 9}, {9, 4}, {61, 3}})
      body(shape.rows, shape.cols);
    if (!runtime_test::on_cuda()) return;  // The host has one path for all sizes.
    for (const Shape shape : {Shape{17, 23},
                              {32, 32},
                              {41, 33},
                              {53, 64},
                              {70, 67},
                              {9, 130},
                              {130, 9},
                              {259, 19},
                              {131, 35},
                              {257, 33},
                              {40, 7},
                              {3, 70}})
      body(shape.rows, shape.cols);
  }

  /// A batch has several problems from `make`, and of the smallest enough for more than one warp.
  void check(const Call& call, const std::function<Problem()>& make, const Verify& verify) {
    if (call.is_lq && !(kind_ && kind_->runs_lq)) return;
    std::vector<Problem> given{make()};
    const Dense& a = given[0].a;
    const std::string label = text(kind_ ? kind_->name : "batched", ' ', Shape{a.rows(), a.cols()},
                                   call.is_lq ? " LQ" : "", " op ", static_cast<int>(call.op));
    const Index count = kind_ ? 1 : std::max<Index>(2, 1 + 140 / (a.rows() + a.cols()) / 2);
    while (std::ssize(given) < count) given.push_back(make());
    attempt(label, [&] {
      const std::vector<Problem> found =
          kind_ ? std::vector{run_in_kernel(call, given[0])} : run_batched(call, given);
      for (Index k = 0; k < count; ++k) verify(given[k], found[k]);
    });
  }

  /// Of low condition, so that results can be compared entry by entry.
  Dense benign(Index m, Index n) { return rounded(generate({"svd_arith", 3}, m, n)); }
  Problem factored(Index m, Index n) {
    const Reflectors qr = lapack_qr(random(m, n));
    return {rounded(qr.packed), Dense(m, 0), rounded(qr.tau)};
  }
  [[nodiscard]] double largest_power() const { return is_single(GetParam()) ? 0x1p127 : 0x1p1023; }
  [[nodiscard]] double subnormal_power() const { return is_single(GetParam()) ? 0x1p-135 : 0x1p-1040; }

  void check_least_squares(const std::function<Problem()>& make, Op op = Op::kNone) {
    check({QrRoutine::kLeastSquares, false, op}, make, [&](const Problem& given, const Problem& found) {
      const Index unknowns = op == Op::kNone ? given.a.cols() : given.a.rows();
      const Dense expected =
          rows_of(lapack_least_squares(given.a, op == Op::kNone ? 'N' : 'C', given.b), 0, unknowns);
      require_info(found.info, 0);
      // The error of a least-squares solution also grows with the residual.
      const double ratio = magnitudes(given.b)(0, 0).real() == 0 ? 0 : largest(given.b) / largest(given.a);
      require_near("X", rows_of(found.b, 0, unknowns), expected,
                   frobenius_norm(expected) + (std::isfinite(ratio) ? ratio : 0), 90);
    });
  }

  std::optional<QrKind> kind_;

 private:
  static double largest(const Dense& a) {
    double most = 0;
    for (const Value entry : a) most = std::max(most, std::abs(entry));
    return most;
  }

  Problem run_in_kernel(const Call& call, const Problem& problem) {
    const bool by_rows = pick(2) == 0;
    const auto stored = [&](const Dense& a) { return by_rows ? transpose(a) : a; };
    GuardedMatrix A = held(stored(problem.a), place_);
    GuardedMatrix B = held(problem.b, place_);
    GuardedMatrix tau = held(problem.tau, place_);
    std::vector<int> info(kind_->threads, problem.info);
    std::optional<OnDevice<int>> on_gpu;
    kind_->run(static_cast<char>(GetParam()),
               {call.routine,
                call.is_lq,
                call.op,
                call.reflectors,
                {A.data(), narrow(problem.a.rows()), narrow(problem.a.cols()), A.ld(), by_rows},
                {B.data(), narrow(problem.b.rows()), narrow(problem.b.cols()), B.ld(), false},
                tau.data(),
                place_ == Place::kHost ? info.data() : on_gpu.emplace(info).data()});
    if (on_gpu) info = on_gpu->values();
    require_that(std::count(info.begin(), info.end(), info[0]) == kind_->threads,
                 "the threads disagree on info");
    return {stored(A.read()), B.read(), tau.read(), info[0]};
  }

  std::vector<Problem> run_batched(const Call& call, std::vector<Problem> problems) {
    const auto batch_of = [&](Dense Problem::* operand) {
      std::vector<Dense> members;
      members.reserve(problems.size());
      for (const Problem& problem : problems) members.push_back(problem.*operand);
      return GuardedBatch(GetParam(), members, layout(), Part::kAll);
    };
    GuardedBatch matrices = batch_of(&Problem::a);
    GuardedBatch sides = batch_of(&Problem::b);
    GuardedBatch scalars = batch_of(&Problem::tau);
    Arrays arrays(false);
    const batched::Argument A = matrices.argument(arrays);
    const batched::Argument B = sides.argument(arrays);
    const batched::Argument tau = scalars.argument(arrays);
    const OnDevice<int> info(std::vector(problems.size(), call.routine == QrRoutine::kGenerate ? 0 : -77));
    const int m = narrow(problems[0].a.rows());
    const int n = narrow(problems[0].a.cols());
    const int nrhs = narrow(problems[0].b.cols());
    const magma_trans_t trans = call.op == Op::kNone ? MagmaNoTrans : adjoint();
    const auto run = [&](auto... arguments) {
      require_info(call_for(GetParam(), arguments..., narrow(std::ssize(problems)), nullptr), 0);
    };
    const bool strided = pick(2) == 0;
    if (call.routine == QrRoutine::kFactor) {
      strided ? run(GABBRO_SDCZ(magma_, geqrf_batched_strided), m, n, A.base, A.ld, A.stride, tau.base,
                    tau.stride, info.data())
              : run(GABBRO_SDCZ(magma_, geqrf_batched), m, n, A.pointers, A.ld, tau.pointers, info.data());
    } else if (call.routine == QrRoutine::kGenerate) {
      strided ? run(GABBRO_ORTHOGONAL(gqr_batched_strided), m, n, call.reflectors, A.base, A.ld, A.stride,
                    tau.base, tau.stride)
              : run(GABBRO_ORTHOGONAL(gqr_batched), m, n, call.reflectors, A.pointers, A.ld, tau.pointers);
    } else {
      strided ? run(GABBRO_SDCZ(magma_, gels_batched_strided), trans, m, n, nrhs, A.base, A.ld, A.stride,
                    B.base, B.ld, B.stride, info.data())
              : run(GABBRO_SDCZ(magma_, gels_batched), trans, m, n, nrhs, A.pointers, A.ld, B.pointers, B.ld,
                    info.data());
    }
    const std::vector<int> infos = info.values();
    const std::array found{matrices.read(), sides.read(), scalars.read()};
    for (std::size_t k = 0; k < problems.size(); ++k)
      problems[k] = {found[0][k], found[1][k], found[2][k], infos[k]};
    return problems;
  }

  Place place_ = Place::kHost;
};
GABBRO_IN_EACH_PRECISION(KernelSmallQr);

TEST_P(KernelSmallQr, GivesLapacksFactors) {
  for_each_shape(true, [&](Index m, Index n) {
    const auto verify = [&](const Problem& given, const Problem& found) {
      const Reflectors expected = lapack_qr(given.a);
      require_info(found.info, 0);
      require_near("the factors", found.a, expected.packed, frobenius_norm(expected.packed), 100);
      require_near("tau", found.tau, expected.tau, std::sqrt(n), 100);
    };
    // The diagonal keeps each head far from zero, where rounding would pick its sign.
    const auto plain = [&] { return Problem{rounded(with_diagonal(random(m, n), 3 * std::sqrt(m)))}; };
    for (const bool is_lq : {false, true}) check({QrRoutine::kFactor, is_lq}, plain, verify);
    // A tail of zeros needs no reflector, but one whose squares underflow does.
    check(
        {QrRoutine::kFactor},
        [&] {
          Dense a = only(Part::kUpper, plain().a);
          if (m > 1 && pick(2) == 0) a(m - 1, 0) = is_single(GetParam()) ? 0x1p-90 : 0x1p-700;
          return Problem{a};
        },
        verify);
  });
}

TEST_P(KernelSmallQr, IsStableAtAnyRankAndScale) {
  for_each_shape(true, [&](Index m, Index n) {
    const std::array powers{largest_power() / 64,
                            subnormal_power(),
                            std::sqrt(largest_power()),
                            std::sqrt(subnormal_power()),
                            0.0,
                            1.0};
    const std::vector<std::function<Dense()>> kinds{
        [&] { return random(m, n); }, [&] { return filled(m, n, static_cast<double>(pick(2))); },
        [&] { return random(m, 2) * random(2, n); }, [&] { return times(powers.at(pick(4)), random(m, n)); },
        [&] {
          std::vector<double> graded(n);
          for (double& scale : graded) scale = powers.at(pick(powers.size()));
          return scaled(std::vector(m, 1.0), random(m, n), graded);
        }};
    for (const auto& kind : kinds) {
      check(
          {QrRoutine::kFactor}, [&] { return Problem{rounded(kind())}; },
          [&](const Problem& given, const Problem& found) { require_qr(given.a, {found.a, found.tau}); });
    }
  });
}

TEST_P(KernelSmallQr, NanStaysInItsOwnProblem) {
  for_each_shape(true, [&](Index m, Index n) {
    int made = 0;
    const auto make = [&] {
      Problem problem{random(m, n), random(std::max(m, n), 1)};
      if (made++ % 2 == 0) problem.a(pick(m), pick(n)) = NAN;
      return problem;
    };
    for (const QrRoutine routine : {QrRoutine::kFactor, QrRoutine::kLeastSquares}) {
      made = 0;
      check({routine}, make, [&](const Problem& given, const Problem& found) {
        const Dense& result = routine == QrRoutine::kFactor ? found.a : found.b;
        require_that(std::isfinite(frobenius_norm(result)) == std::isfinite(frobenius_norm(given.a)),
                     "a NaN came or went");
      });
    }
  });
}

TEST_P(KernelSmallQr, MultipliesByQ) {
  for_each_shape(false, [&](Index m, Index n) {
    for (int variant = 0; variant < 6; ++variant) {
      const Call call{QrRoutine::kMultiply, variant >= 3, static_cast<Op>(variant % 3)};
      const auto make = [&] {
        Problem problem = factored(m, n);
        problem.b = random(m, 1 + pick(14));
        return problem;
      };
      check(call, make, [&](const Problem& given, const Problem& found) {
        Dense q = lapack_q({given.a, given.tau}, m);
        if (call.is_lq) q = conjugate_transpose(q);
        if (call.op != Op::kNone) q = call.op == Op::kAdjoint ? conjugate_transpose(q) : transpose(q);
        require_equal("the factors", found.a, given.a);
        require_near("C", found.b, q * given.b, frobenius_norm(given.b), 30);
      });
    }
  });
}

TEST_P(KernelSmallQr, GeneratesQ) {
  for_each_shape(true, [&](Index m, Index most) {
    const Index n = std::min(m, most);
    for (const Index count : {n, pick(n)}) {
      check(
          {QrRoutine::kGenerate, count < n && pick(2) == 0, Op::kNone, narrow(count)},
          [&] { return factored(m, n); },
          [&](const Problem& given, const Problem& found) {
            require_near("Q", found.a, lapack_q({given.a, rows_of(given.tau, 0, count)}, n), std::sqrt(n),
                         30);
          });
    }
  });
}

TEST_P(KernelSmallQr, SolvesAsLapackAtAnyScale) {
  for_each_shape(true, [&](Index m, Index n) {
    const auto problem = [&, m, n](Index nrhs, double scale_of_a, double scale_of_b) {
      return [&, m, n, nrhs, scale_of_a, scale_of_b] {
        return Problem{rounded(times(scale_of_a, benign(m, n))),
                       rounded(times(scale_of_b, random(std::max(m, n), nrhs)))};
      };
    };
    for (const Index nrhs : {1, 5}) {
      check_least_squares(problem(nrhs, 1, 1));
      if (!kind_) check_least_squares(problem(nrhs, 1, 1), Op::kAdjoint);
    }
    check_least_squares(problem(1, largest_power(), largest_power()));
    check_least_squares(problem(2, largest_power(), largest_power() * 0x1p-60));
    check_least_squares(problem(2, subnormal_power(), subnormal_power()));
    check_least_squares(problem(1, 0, 1));
  });
}

TEST_P(KernelSmallQr, ReportsTheFirstZeroOnTheDiagonal) {
  for_each_shape(true, [&](Index m, Index n) {
    const Index steps = std::min(m, n);
    if (steps < 2) return;
    const Index zero = 1 + pick(steps - 1);
    const auto make = [&] {
      const Dense a = random(m, n);
      return Problem{tabulate(m, n, [&](Index i, Index j) { return (m < n ? i : j) >= zero ? 0 : a(i, j); }),
                     random(std::max(m, n), 1)};
    };
    check({QrRoutine::kLeastSquares}, make,
          [&](const Problem& /*given*/, const Problem& found) { require_info(found.info, zero + 1); });
  });
}

TEST_P(KernelSmallQr, ModifiedLuRebuildsTheReflectors) {
  for_each_shape(false, [&](Index m, Index most) {
    const Index n = std::min(m, most);
    check(
        {QrRoutine::kModifiedLu}, [&] { return Problem{rounded(lapack_q(lapack_qr(random(m, n)), n))}; },
        [&](const Problem& given, const Problem& found) {
          const Dense& signs = found.tau;
          const Dense tau = tabulate(n, 1, [&](Index k, Index) { return -found.a(k, k) * signs(k, 0); });
          const Dense expected =
              tabulate(m, n, [&](Index i, Index j) { return given.a(i, j) * signs(j, 0); });
          require_near("Q S", lapack_q({found.a, tau}, n), expected, std::sqrt(n), 30);
          for (Index k = 0; k < n; ++k) require_that(std::abs(found.a(k, k)) >= 1, "pivot ", k, " is small");
        });
  });
}

using KernelBatchedTridiagonal = QrChecks;
GABBRO_IN_EACH_PRECISION(KernelBatchedTridiagonal);

TEST_P(KernelBatchedTridiagonal, SolvesAllButTheSingularMember) {
  for (const auto& [order, nrhs, count] : {BatchShape{1, 1, 3}, {2, 3, 35}, {50, 1, 17}, {9, 400, 3}}) {
    attempt(text(Shape{order, nrhs}), [&, n = order, nrhs = nrhs, count = count] {
      std::vector<Dense> diagonals;
      std::vector<Dense> sides;
      for (Index k = 0; k < count; ++k) {
        diagonals.push_back(k == 1 ? Dense(n, 3) : random(n, 3));
        sides.push_back(random(n, nrhs));
      }
      GuardedBatch matrices(GetParam(), diagonals, layout(), Part::kAll);
      GuardedBatch solutions(GetParam(), sides, layout(), Part::kAll);
      Arrays arrays(false);
      const batched::Argument A = matrices.argument(arrays);
      const batched::Argument B = solutions.argument(arrays);
      const auto band = [&](int k) {
        return AnyPointer{static_cast<char*>(A.base) + k * A.ld.largest * element_size(GetParam())};
      };
      const OnDevice<int> info(std::vector(count, -77));
      require_info(call_for(GetParam(), GABBRO_SDCZ(magma_, gtsv_batched_strided), n, nrhs, band(0), band(1),
                            band(2), A.stride, B.base, B.ld, B.stride, info.data(), count, nullptr),
                   0);
      const std::vector<int> infos = info.values();
      const std::vector<Dense> found = solutions.read();
      static_cast<void>(matrices.read());
      for (Index k = 0; k < count; ++k) {
        require_info(infos[k], k == 1 ? 1 : 0);
        const Dense a = tabulate(n, n, [&](Index i, Index j) {
          return std::abs(i - j) > 1 ? Value{} : diagonals[k](std::min(i, j), 1 + j - i);
        });
        if (k != 1) require_near("A X", a * found[k], sides[k], frobenius_norm(found[k]), 30);
      }
    });
  }
}

TEST(BatchedQr, RefusesBadArgumentsAndSizesPastTheLimit) {
  const AnyPointer none;
  constexpr int kPast = GABBRO_QR_BATCHED_MAX_SIZE + 1;
  const std::string said = runtime_test::stderr_of([&] {
    EXPECT_EQ(magma_dgeqrf_batched(-1, 2, none, 2, none, none, 1, nullptr), -1);
    EXPECT_EQ(magma_dgeqrf_batched(2, -1, none, 2, none, none, 1, nullptr), -2);
    EXPECT_EQ(magma_dgeqrf_batched(2, 2, none, 1, none, none, 1, nullptr), -4);
    EXPECT_EQ(magma_dgeqrf_batched(2, 2, none, 2, none, none, -1, nullptr), -7);
    EXPECT_EQ(magma_dgeqrf_batched_strided(2, 2, none, 2, 4, none, 1, none, 2, nullptr),
              MAGMA_ERR_ILLEGAL_VALUE);
    EXPECT_EQ(magma_dorgqr_batched(2, 3, 1, none, 2, none, 1, nullptr), -2);
    EXPECT_EQ(magma_cungqr_batched(3, 2, 3, none, 3, none, 1, nullptr), -3);
    EXPECT_EQ(magma_zgels_batched(MagmaTrans, 2, 2, 1, none, 2, none, 2, none, 1, nullptr), -1);
    EXPECT_EQ(magma_dgels_batched(MagmaTrans, 2, 3, 1, none, 2, none, 2, none, 1, nullptr), -8);
    EXPECT_EQ(magma_sgtsv_batched(3, 1, none, none, none, none, 2, none, 1, nullptr), -7);
    EXPECT_EQ(magma_sgeqrf_batched(2, kPast, none, 2, none, none, 1, nullptr), MAGMA_ERR_NOT_SUPPORTED);
    EXPECT_EQ(magma_dgels_batched(MagmaNoTrans, kPast, 2, 1, none, kPast, none, kPast, none, 1, nullptr),
              MAGMA_ERR_NOT_SUPPORTED);
  });
  EXPECT_TRUE(runtime_test::contains(said, "m = 513 is more than the limit of 512"));
}

TEST(BatchedQr, AnEmptyCallTouchesNothingAndNoEquationsGiveZero) {
  const AnyPointer none;
  EXPECT_EQ(magma_dgeqrf_batched(0, 2, none, 1, none, none, 1, nullptr), 0);
  EXPECT_EQ(magma_dgeqrf_batched(2, 2, none, 2, none, none, 0, nullptr), 0);
  EXPECT_EQ(magma_dgels_batched(MagmaNoTrans, 2, 2, 0, none, 2, none, 2, none, 1, nullptr), 0);
  EXPECT_EQ(magma_dgtsv_batched(0, 1, none, none, none, none, 1, none, 1, nullptr), 0);
  const OnDevice<double> b(runtime_test::counting(6));
  const OnDevice<int> info({-77, -77});
  EXPECT_EQ(
      magma_dgels_batched_strided(MagmaNoTrans, 0, 3, 1, none, 1, 0, b.data(), 3, 3, info.data(), 2, nullptr),
      0);
  EXPECT_EQ(b.values(), std::vector(6, 0.0));
  EXPECT_EQ(info.values(), std::vector(2, 0));
}

TEST(BatchedQr, ManyMatricesAndManyRightHandSides) {
  for (const auto& [count, nrhs] : {std::pair{65536, 1}, {524281, 1}, {2, 1025}, {2, 4096}}) {
    const auto repeated = [](std::initializer_list<float> values, int times) {
      std::vector<float> all;
      for (int k = 0; k < times; ++k) all.insert(all.end(), values);
      return all;
    };
    const OnDevice<float> a(repeated({2, 1, 1, 3}, count));
    const OnDevice<float> b(repeated({4, 7}, count * nrhs));
    const OnDevice<int> info(std::vector(count, -77));
    ASSERT_EQ(magma_sgels_batched_strided(MagmaNoTrans, 2, 2, nrhs, a.data(), 2, 4, b.data(), 2, 2 * nrhs,
                                          info.data(), count, nullptr),
              0);
    float error = 0;
    int unknown = 0;
    for (const float x : b.values())
      error = std::max(std::abs(x - static_cast<float>(1 + unknown++ % 2)), error);
    EXPECT_LT(error, 1e-6) << count << ' ' << nrhs;
    EXPECT_TRUE(info.values() == std::vector(count, 0));
  }
}

}  // namespace
}  // namespace gabbro::testing::unit
