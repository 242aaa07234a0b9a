// The in-kernel solvers: with the CPU's team, and on the CUDA back end with every kind of team on the GPU.

#include <cmath>
#include <deque>
#include <limits>

#include "each_precision.hpp"
#include "testing/device/cases.hpp"

namespace gabbro::testing::unit {
namespace {

using device::Op;
using in_kernel::kCasesAtOnce;
using in_kernel::Kind;
using in_kernel::Routine;
using runtime_test::OnDevice;

struct Call {
  Routine routine;
  bool pivoting = true;
  Op op = Op::kNone;
  bool lower = true;
  bool unit_diagonal = false;

  [[nodiscard]] Part part() const {
    if (routine <= Routine::kGesv || routine == Routine::kGtsv) return Part::kAll;
    if (unit_diagonal) return lower ? Part::kBelowDiagonal : Part::kAboveDiagonal;
    return lower ? Part::kLower : Part::kUpper;
  }
};

struct System {
  Dense a;
  Dense b = Dense(a.rows(), 0);
  Pivots pivots = {};
  int info = 0;
};

Dense applied(Op op, const Dense& a) {
  return op == Op::kNone ? a : op == Op::kTranspose ? transpose(a) : conjugate_transpose(a);
}

/// Ints that the team can reach.
class Ints {
 public:
  Ints(const std::vector<int>& values, Place place) : host_(values) {
    if (place == Place::kDevice) device_.emplace(values);
  }
  int* data() { return device_ ? device_->data() : host_.data(); }
  [[nodiscard]] std::vector<int> values() const { return device_ ? device_->values() : host_; }

 private:
  std::vector<int> host_;
  std::optional<OnDevice<int>> device_;
};

class KernelSolvers : public EachPrecision {
 protected:
  using Check = std::function<void(const System& given, const System& found)>;

  void for_each_kind(const std::function<void()>& body) {
    const auto visit = [&](const std::vector<Kind>& kinds, Place place) {
      place_ = place;
      for (const Kind& kind : kinds) {
        kind_ = kind;
        body();
      }
    };
    visit(in_kernel::cpu_kinds(), Place::kHost);
#ifdef MAGMA_HAVE_CUDA
    if (runtime_test::on_cuda()) visit(in_kernel::gpu_kinds(), Place::kDevice);
#endif
  }

  /// Each team gets a system of its own from make(order). One has the largest order.
  void check(const Call& call, const std::function<System(Index)>& make, const Check& verify) {
    if (call.routine <= Routine::kGesv && !kind_.runs_lu) return;
    std::vector<System> systems;
    systems.reserve(kCasesAtOnce);
    for (int k = 0; k < kCasesAtOnce; ++k) systems.push_back(make(k == 1 ? kind_.most_order : any_order()));
    attempt(text(kind_.name, ", routine ", static_cast<int>(call.routine), ", op ", static_cast<int>(call.op),
                 call.lower ? ", lower" : ", upper", call.pivoting ? "" : ", no pivoting"),
            [&] {
              const std::vector<System> found = run(call, systems);
              for (int k = 0; k < kCasesAtOnce; ++k) verify(systems[k], found[k]);
            });
  }

  /// One matrix in every team that takes its order.
  void check_on(const Call& call, const System& system, const Check& verify) {
    const Index order = system.a.rows();
    if (order >= kind_.least_order && order <= kind_.most_order)
      check(call, [&](Index) { return system; }, verify);
  }

  Index any_order() { return kind_.least_order + pick(kind_.most_order - kind_.least_order + 1); }

  /// A * X must be B, within the rounding errors of factors whose magnitudes multiply to `growth`.
  void require_solution(const Dense& a, const Dense& growth, const Dense& x, const Dense& b) const {
    double largest = 0;
    for (const Value entry : growth) largest = std::max(largest, entry.real());
    require_close("A * X", a * x, b, filled(a.rows(), a.cols(), largest) * magnitudes(x), 3 * a.rows(),
                  GetParam());
  }
  void require_solution(const Dense& a, const Factors& factors, const Dense& x, const Dense& b) const {
    require_solution(a, magnitudes(factors.left) * magnitudes(factors.right), x, b);
  }

  Kind kind_{};

 private:
  std::vector<System> run(const Call& call, std::vector<System> systems) {
    const bool a_by_rows = call.routine != Routine::kGtsv && pick(2) == 0;
    const bool b_by_rows = pick(2) == 0;
    const auto stored = [](bool by_rows, const Dense& a) { return by_rows ? transpose(a) : a; };
    std::deque<GuardedMatrix> matrices;
    const auto operand = [&](const Dense& a, bool by_rows, Part part) {
      GuardedMatrix& matrix = matrices.emplace_back(
          GetParam(), stored(by_rows, a), place_, layout(),
          [=](Index i, Index j) { return by_rows ? holds(part, j, i) : holds(part, i, j); });
      return in_kernel::Operand{matrix.data(), static_cast<int>(a.rows()), static_cast<int>(a.cols()),
                                matrix.ld(), by_rows};
    };

    constexpr int kUnwritten = -7;
    std::deque<Ints> pivots;
    std::deque<Ints> infos;
    std::vector<in_kernel::Case> cases;
    for (System& system : systems) {
      system.pivots.resize(std::min(system.a.rows(), system.a.cols()) + 1, kUnwritten);
      int* const swaps = pivots.emplace_back(system.pivots, place_).data();
      cases.push_back({call.routine, call.op, call.lower, call.unit_diagonal,
                       operand(system.a, a_by_rows, call.part()), operand(system.b, b_by_rows, Part::kAll),
                       call.pivoting ? swaps : device::kNoPivoting,
                       infos.emplace_back(std::vector(kind_.threads, kUnwritten), place_).data()});
    }
    std::optional<OnDevice<in_kernel::Case>> on_gpu;
    kind_.run(static_cast<char>(GetParam()),
              place_ == Place::kHost ? cases.data() : on_gpu.emplace(cases).data());

    for (int k = 0; k < kCasesAtOnce; ++k) {
      const std::vector<int> info = infos[k].values();
      require_that(std::count(info.begin(), info.end(), info[0]) == kind_.threads,
                   "the threads disagree on info");
      systems[k] = {stored(a_by_rows, matrices[2 * k].read()), stored(b_by_rows, matrices[2 * k + 1].read()),
                    pivots[k].values(), info[0]};
      require_that(systems[k].pivots.back() == kUnwritten, "a pivot too many");
      systems[k].pivots.resize(call.pivoting ? systems[k].pivots.size() - 1 : 0);
    }
    return systems;
  }

  Place place_ = Place::kHost;
};
GABBRO_IN_EACH_PRECISION(KernelSolvers);

TEST_P(KernelSolvers, Lu) {
  for_each_kind([&] {
    for (const bool pivoting : {true, false}) {
      const auto matrix = [&](Index m, Index n) { return pivoting ? random(m, n) : dominant(m, n); };
      check(
          {Routine::kGetrf, pivoting}, [&](Index m) { return System{matrix(m, any_order())}; },
          [&](const System& given, const System& found) {
            require_info(found.info, 0);
            require_factors(given.a, lu_factors(found.a, found.pivots), GetParam());
          });
      check(
          {Routine::kGesv, pivoting}, [&](Index n) { return System{matrix(n, n), random(n, pick(4))}; },
          [&](const System& given, const System& found) {
            require_info(found.info, 0);
            require_solution(given.a, lu_factors(found.a, found.pivots), found.b, given.b);
          });
    }
  });
}

TEST_P(KernelSolvers, SolvesWithLapacksFactors) {
  for_each_kind([&] {
    for (const Op op : {Op::kNone, Op::kTranspose, Op::kAdjoint}) {
      const auto make = [&](Index n) {
        const Reference lu = lapack_lu(GetParam(), random(n, n));
        return System{lu.packed, random(n, 1 + pick(3)), lu.pivots};
      };
      check({Routine::kGetrs, true, op}, make, [&](const System& given, const System& found) {
        const Factors factors = lu_factors(given.a, given.pivots);
        const Dense swaps =
            with_rows_swapped(with_diagonal(filled(given.a.rows(), given.a.rows(), 0), 1), given.pivots);
        require_equal("factors", found.a, given.a);
        require_solution(applied(op, transpose(swaps) * factors.left * factors.right), factors, found.b,
                         given.b);
      });
    }
  });
}

TEST_P(KernelSolvers, TiesGoToTheFirstRow) {
  for_each_kind([&] {
    check(
        {Routine::kGetrf}, [&](Index n) { return System{tied(n, n)}; },
        [&](const System& given, const System& found) {
          const Reference lapack = lapack_lu(GetParam(), given.a);
          require_info(found.info, lapack.info);
          require_equal(found.pivots, lapack.pivots);
          require_equal("factors", found.a, lapack.packed);
        });
  });
}

TEST_P(KernelSolvers, Cholesky) {
  for_each_kind([&] {
    for (const bool lower : {true, false}) {
      const Part part = lower ? Part::kLower : Part::kUpper;
      const auto make = [&](Index n) { return System{positive_definite(n), random(n, 1 + pick(3))}; };
      for (const Routine routine : {Routine::kPotrf, Routine::kPosv}) {
        check({.routine = routine, .lower = lower}, make, [&](const System& given, const System& found) {
          const Factors factors = cholesky_factors(found.a, part);
          require_info(found.info, 0);
          require_factors(given.a, factors, GetParam(), part);
          if (routine == Routine::kPosv) require_solution(given.a, factors, found.b, given.b);
        });
      }
      check({.routine = Routine::kPotrs, .lower = lower}, make,
            [&](const System& given, const System& found) {
              const Factors factors = cholesky_factors(only(part, given.a), part);
              require_solution(factors.left * factors.right, factors, found.b, given.b);
            });
    }
  });
}

TEST_P(KernelSolvers, Triangular) {
  for_each_kind([&] {
    for (const Op op : {Op::kNone, Op::kTranspose, Op::kAdjoint}) {
      for (const bool lower : {true, false}) {
        const Call call{Routine::kTrsm, false, op, lower, pick(2) == 0};
        check(
            call, [&](Index n) { return System{random(n, n), random(n, 1 + pick(3))}; },
            [&](const System& given, const System& found) {
              const Dense stored = only(call.part(), given.a);
              const Dense a = applied(op, call.unit_diagonal ? with_diagonal(stored, 1) : stored);
              require_close("A * X", a * found.b, given.b, magnitudes(a) * magnitudes(found.b), a.rows(),
                            GetParam());
            });
      }
    }
  });
}

TEST_P(KernelSolvers, Tridiagonal) {
  const auto whole = [](const Dense& diagonals) {
    return tabulate(diagonals.rows(), diagonals.rows(), [&](Index i, Index j) {
      return std::abs(i - j) > 1 ? Value{} : diagonals(std::min(i, j), 1 + j - i);
    });
  };
  for_each_kind([&] {
    // Teams in step need one size.
    for (const Index n : {Index{kind_.most_order}, any_order()}) {
      check(
          {Routine::kGtsv, false}, [&](Index) { return System{random(n, 3), random(n, 1 + pick(9))}; },
          [&](const System& given, const System& found) {
            require_info(found.info, 0);
            // Partial pivoting at most doubles a tridiagonal matrix's entries.
            require_solution(whole(given.a), magnitudes(given.a + given.a), found.b, given.b);
          });
    }
    check_on({Routine::kGtsv, false}, {from_rows({{1, 1, 1}, {0, 1, 1}, {0, 1, 0}}), filled(3, 1, 1)},
             [](const System& /*given*/, const System& found) { require_info(found.info, 2); });
  });
}

TEST_P(KernelSolvers, BadPivotsAreLapacks) {
  const auto gives = [](int info, const Dense& factors, const Pivots& pivots = {}) {
    return [=](const System& /*given*/, const System& found) {
      require_info(found.info, info);
      require_equal("factors", found.a, factors);
      require_equal(found.pivots, pivots);
    };
  };
  const double subnormal = is_single(GetParam()) ? 0x1.8p-140 : 0x1.8p-1060;
  Dense last_is_nan = with_diagonal(filled(3, 3, 0), 1);
  last_is_nan(2, 2) = std::numeric_limits<double>::quiet_NaN();
  for_each_kind([&] {
    check_on({Routine::kGetrf}, {filled(3, 3, 1)},
             gives(2, from_rows({{1, 1, 1}, {1, 0, 0}, {1, 0, 0}}), {1, 2, 3}));
    check_on({Routine::kGetrf}, {from_rows({{0, 1}, {0, 0}})}, gives(1, from_rows({{0, 1}, {0, 0}}), {1, 2}));
    check_on({Routine::kGetrf, false}, {from_rows({{0, 1}, {2, 3}})}, gives(1, from_rows({{0, 1}, {2, 1}})));
    check_on({Routine::kGetrf}, {filled(2, 2, subnormal)},
             gives(2, from_rows({{subnormal, subnormal}, {1, 0}}), {1, 2}));
    check_on({Routine::kPotrf, false}, {filled(2, 2, 1)}, gives(2, from_rows({{1, 0}, {1, 0}})));
    check_on({Routine::kPotrf, false}, {last_is_nan},
             [](const System& /*given*/, const System& found) { require_info(found.info, 3); });
  });
}

#ifdef MAGMA_HAVE_CUDA
TEST(KernelPlans, LayOutEveryTeamsSystem) {
  if (!runtime_test::on_cuda()) GTEST_SKIP() << "needs the CUDA back end";
  for (const auto [planned, n, count] : {std::array{2, 2, 131}, {12, 9, 11}, {40, 33, 3}, {60, 49, 2}}) {
    // System k reverses and scales its unknowns, so that each needs its own pivots.
    std::vector<double> matrices(count * n * n);
    std::vector<double> sides(count * n);
    std::vector<double> expected(count * n);
    for (int k = 0; k < count; ++k) {
      for (int i = 0; i < n; ++i) {
        matrices[(k * n + n - 1 - i) * n + i] = 1 << k % 8;
        expected[k * n + n - 1 - i] = k + i;
        sides[k * n + i] = (k + i) << k % 8;
      }
    }
    OnDevice<double> a(matrices);
    OnDevice<double> b(sides);
    OnDevice<int> info(std::vector(count, -7));
    in_kernel::solve_by_plan(planned, n, count, a.data(), b.data(), info.data());
    EXPECT_EQ(b.values(), expected) << planned;
    EXPECT_EQ(info.values(), std::vector(count, 0)) << planned;
  }
}
#endif

}  // namespace
}  // namespace gabbro::testing::unit
