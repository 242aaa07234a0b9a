// The CPU panels on teams of several sizes, whatever the number of cores.

#include <cblas.h>

#include <future>

#include "each_precision.hpp"
#include "magmablas/host/cholesky_panel.hpp"
#include "magmablas/host/lu_panel.hpp"
#include "magmablas/host/panel_tuning.hpp"
#include "magmablas/host/thread_team.hpp"
#include "magmablas/host/threaded_lu.hpp"
#include "runtime/context.hpp"

namespace gabbro::testing::unit {
namespace {

class CpuPanel : public EachPrecision {
 protected:
  void TearDown() override {
    cpu::panel_tuning() = saved_;
    EachPrecision::TearDown();
  }

  void on_each_team(Shape shape, const std::function<void()>& body) {
    for (const int threads : {1, 2, 7}) {
      const Index leaf = threads == 2 ? 3 : cpu::PanelTuning::kWidestLeaf;
      cpu::panel_tuning() = {.threads = threads, .work_per_thread = 1, .lu_leaf = leaf};
      attempt(text(shape, " threads=", threads), body);
    }
  }

  [[nodiscard]] Reference lu(const Dense& a, bool pivoting = true) const {
    constexpr int kOffset = 11;
    GuardedMatrix A(GetParam(), a, Place::kHost, layout());
    Pivots pivots(pivoting ? a.cols() : 0);
    const Index info = with_scalar(GetParam(), [&]<class T>(T) {
      return cpu::factor_lu_panel(A.view<T>(), pivoting ? pivots.data() : nullptr, kOffset);
    });
    for (int& pivot : pivots) pivot += 1 - kOffset;
    return {A.read(), pivots, info};
  }

  [[nodiscard]] Reference whole_lu(const Dense& a, int threads) const {
    GuardedMatrix A(GetParam(), a, Place::kHost, layout());
    std::vector<magma_int_t> pivots(std::min(a.rows(), a.cols()));
    const int before = openblas_get_num_threads();
    openblas_set_num_threads(threads);
    const Index info =
        with_scalar(GetParam(), [&]<class T>(T) { return cpu::factor_lu_on_threads(A.view<T>(), pivots); });
    openblas_set_num_threads(before);
    return {A.read(), Pivots(pivots.begin(), pivots.end()), info};
  }

  [[nodiscard]] Reference cholesky(const Dense& a, Part triangle) const {
    GuardedMatrix A(GetParam(), a, Place::kHost, layout(), triangle);
    const Index info = with_scalar(GetParam(), [&]<class T>(T) {
      return cpu::factor_cholesky(triangle == Part::kLower ? A.view<T>() : transposed(A.view<T>()));
    });
    return {A.read(), {}, info};
  }

 private:
  cpu::PanelTuning saved_ = cpu::panel_tuning();
};

TEST_P(CpuPanel, Lu) {
  for (const Shape shape :
       std::vector<Shape>{{1, 1}, {500, 1}, {16, 16}, {65, 17}, {130, 130}, {449, 50}, {330, 290}}) {
    const bool pivoting = shape.cols != 50;
    const Dense a = pivoting ? random(shape.rows, shape.cols) : dominant(shape.rows, shape.cols);
    on_each_team(shape, [&] {
      const Reference result = lu(a, pivoting);
      require_info(result.info, 0);
      require_factors(a, lu_factors(result.packed, result.pivots), GetParam());
      if (pivoting && !is_single(GetParam())) require_equal(result.pivots, lapack_lu(GetParam(), a).pivots);
    });
  }
}

TEST_P(CpuPanel, TiesAndZeroPivotsAreLapacks) {
  Dense a = tied(200, 150);
  for (Index i = 0; i < a.rows(); ++i) a(i, 140) = 0;
  const Reference expected = lapack_lu(GetParam(), a);
  on_each_team({200, 150}, [&] {
    const Reference result = lu(a);
    require_equal(result.pivots, expected.pivots);
    require_equal("factors", result.packed, expected.packed);
    require_info(result.info, expected.info);
  });
}

TEST_P(CpuPanel, AWholeLuHasTheSameBitsOnAnyNumberOfThreads) {
  for (const Shape shape :
       std::vector<Shape>{{1, 1}, {300, 7}, {7, 300}, {96, 200}, {130, 290}, {290, 270}}) {
    attempt(text(shape), [&] {
      const Dense a = random(shape.rows, shape.cols);
      const Reference alone = whole_lu(a, 1);
      require_info(alone.info, 0);
      require_factors(a, lu_factors(alone.packed, alone.pivots), GetParam());
      const Reference shared = whole_lu(a, 3);
      require_equal(shared.pivots, alone.pivots);
      require_equal("factors", shared.packed, alone.packed);
    });
  }
}

TEST_P(CpuPanel, AWholeLuGoesOnPastZeroAndSubnormalPivots) {
  attempt("200x200", [&] {
    Dense a = tied(200, 200);
    for (Index i = 0; i < a.rows(); ++i) {
      a(i, 60) *= is_single(GetParam()) ? 0x1p-135 : 0x1p-1040;
      a(i, 140) = 0;
    }
    const Reference expected = lapack_lu(GetParam(), a);
    const Reference result = whole_lu(a, 2);
    require_equal(result.pivots, expected.pivots);
    require_equal("factors", result.packed, expected.packed);
    require_info(result.info, expected.info);
  });
}

TEST_P(CpuPanel, NanIsThePivotOnlyWhereItComesFirst) {
  for (const Index row : {0, 1, 64, 199}) {
    Dense a = random(200, 1);
    a(150, 0) = INFINITY;
    a(row, 0) = NAN;
    on_each_team({200, 1}, [&] { require_equal(lu(a).pivots, {row == 0 ? 1 : 151}); });
  }
}

TEST_P(CpuPanel, Cholesky) {
  for (const Index n : {1, 31, 32, 33, 100, 290}) {
    const Dense a = positive_definite(n);
    for (const Part triangle : {Part::kLower, Part::kUpper}) {
      on_each_team({n, n}, [&] {
        const Reference result = cholesky(a, triangle);
        require_info(result.info, 0);
        require_factors(a, cholesky_factors(result.packed, triangle), GetParam());
      });
    }
  }
}

TEST_P(CpuPanel, EveryMemberStopsAtABadCholeskyPivot) {
  for (const Index step : {0, 63, 64, 99}) {
    Dense a = positive_definite(100);
    a(step, step) = -1;
    on_each_team({100, 100}, [&] {
      const Reference result = cholesky(a, Part::kLower);
      require_info(result.info, step + 1);
      require_finite(result.packed);
    });
  }
}

TEST_P(CpuPanel, ConcurrentCallersGetTheSameBitsAndOpenBlasKeepsItsThreads) {
  const Dense a = positive_definite(130);
  const int blas_threads = openblas_get_num_threads();
  on_each_team({130, 130}, [&] {
    const auto both = [&] { return std::pair(lu(a).packed, cholesky(a, Part::kUpper).packed); };
    const auto alone = both();
    std::array<std::future<std::pair<Dense, Dense>>, 3> results;
    for (auto& result : results) result = std::async(std::launch::async, both);
    release_pools();
    for (auto& result : results) require_that(result.get() == alone, "the bits differ");
  });
  EXPECT_EQ(openblas_get_num_threads(), blas_threads);
}

GABBRO_IN_EACH_PRECISION(CpuPanel);

/// Counts the threads that have run a job and not yet ended.
struct Presence {
  static inline std::atomic<int> count = 0;
  Presence() { ++count; }
  Presence(const Presence&) = delete;
  Presence& operator=(const Presence&) = delete;
  ~Presence() { --count; }
};

TEST(ThreadTeam, KeepsItsThreadsUntilThePoolsAreReleased) {
  for (const int threads : {6, 3, 6}) {
    cpu::run_on_team(threads, [](cpu::Member member) {
      if (member.rank == 0) return;
      thread_local const Presence presence;
    });
    EXPECT_EQ(Presence::count, 5);
  }
  release_pools();
  EXPECT_EQ(Presence::count, 0);
}

}  // namespace
}  // namespace gabbro::testing::unit
