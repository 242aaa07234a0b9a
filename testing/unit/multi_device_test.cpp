// Matrices that are dealt to several devices, or that stream through them from the host.

#include <cstring>

#include "gabbro/gabbro.h"
#include "magmablas/operations.hpp"
#include "runtime/courier.hpp"
#include "runtime/host_queue.hpp"
#include "solver_fixture.hpp"

namespace gabbro::testing::unit {
namespace {

using runtime_test::on_cuda;
using runtime_test::stderr_of;

constexpr std::array kDeviceCounts{1, 2, 3, 4, 8};

std::vector<Route> routes_where(const std::function<bool(const Route&)>& wanted) {
  std::vector<Route> list;
  std::ranges::copy_if(all_routes(), std::back_inserter(list), wanted);
  return list;
}

std::vector<Route> dealt_routes() { return routes_where(&Route::takes_parts); }
std::vector<Route> streamed_routes() {
  return routes_where([](const Route& route) { return route.place == Place::kHost && !route.takes_parts(); });
}

class Owners : public SolverFixture {
 protected:
  void SetUp() override {
    settings().devices = MagmaMaxGPUs;
    use_block_size(kBlock);
  }

  /// Only a factorisation by LU takes the shape's rows.
  void on_routes(const std::vector<Route>& list, int ngpu, Shape shape,
                 const std::function<void(Call&)>& check = &Call::run_and_check) {
    for (Route route : list) {
      if (!route.takes(&Arguments::ngpu) && ngpu > 1) continue;
      route.options.ngpu = ngpu;
      const Index rows = route.takes(&Arguments::m) ? shape.rows : shape.cols;
      attempt_call(route, matrix_for(route.method, rows, shape.cols), random(rows, 1 + pick(2 * kBlock)),
                   check, text("ngpu=", ngpu));
    }
  }

  /// Runs under the least limit that the call accepts, times `slack`. Every smaller one must change nothing.
  static void run_in_tight_memory(Call& call, double slack) {
    settings().memory_limit = 1;
    int refusals = 0;
    for (; call.run() == MAGMA_ERR_DEVICE_ALLOC; ++refusals) {
      call.require_unchanged();
      const std::string cause = gabbro_last_error();
      const double needed = std::stod(cause.substr(cause.find_first_of("123456789")));
      settings().memory_limit = static_cast<std::size_t>(needed * slack);
    }
    require_that(refusals > 0, "one byte was enough");
    require_info(call.arguments().info, 0);
    call.require_results();
  }

  /// The limit under which a device holds about this share of a matrix.
  void limit_to(double share, Index order) const {
    settings().memory_limit =
        static_cast<std::size_t>(share * static_cast<double>(order * order * element_size(GetParam())));
  }
};

TEST_P(Owners, DealtMatricesWithRaggedBlocksAndMoreDevicesThanBlocks) {
  for (const int ngpu : kDeviceCounts) {
    for (const Shape shape :
         {Shape{kBlock + 1, kBlock + 1}, {4 * kBlock, 7 * kBlock}, {11 * kBlock + 1, 9 * kBlock + 5}})
      on_routes(dealt_routes(), ngpu, shape);
  }
}

TEST_P(Owners, StreamedMatricesThatFit) {
  for (const int ngpu : kDeviceCounts) on_routes(streamed_routes(), ngpu, {8 * kBlock + 1, 9 * kBlock + 5});
}

TEST_P(Owners, LimitsSoTightThatOnlyAFewColumnsFit) {
  stderr_of([&] {
    for (const int ngpu : kDeviceCounts) {
      const Shape shape = ngpu % 2 == 0 ? Shape{45, 70} : Shape{75, 66};
      on_routes(streamed_routes(), ngpu, shape,
                [&](Call& call) { run_in_tight_memory(call, ngpu == 1 ? 1 : 1.2); });
    }
  });
}

TEST_P(Owners, OutOfCoreInStagesWithLapacksPivots) {
  constexpr Index kSize = 200;
  limit_to(0.4, kSize);
  for (const int ngpu : {1, 2}) {
    on_routes(streamed_routes(), ngpu, {kSize, kSize});
  }
  const Dense a = tied(kSize, kSize);
  const Reference expected = lapack_lu(GetParam(), a);
  attempt_call(route_named("getrf"), a, {}, [&](Call& call) {
    settings().log = true;
    const std::string log = stderr_of([&] { call.run(); });
    require_that(runtime_test::contains(log, "path=out-of-core"), log);
    require_info(call.arguments().info, expected.info);
    require_equal(call.pivots(), expected.pivots);
    require_equal("factors", call.packed(), expected.packed);
  });
}

TEST_P(Owners, OutOfCoreReportsABadPivotInALaterSlab) {
  constexpr Index kSize = 150;
  constexpr Index kStep = 120;
  limit_to(0.4, kSize);
  for (const char* name : {"gesv", "posv lower", "posv upper"}) {
    const Route& route = route_named(name);
    Dense a = matrix_for(route.method, kSize, kSize);
    for (Index i = 0; i < kSize; ++i) a(i, kStep) = a(kStep, i) = 0;
    const Dense b = random(kSize, 2);
    attempt_call(route, a, b, [&](Call& call) {
      require_info(call.run(), kStep + 1);
      require_finite(call.packed());
      require_equal("B", call.solution(), b);
    });
  }
}

TEST_P(Owners, PinnedMatricesGiveTheBitsOfPageableOnes) {
  for (const char* name : {"gesv", "posv lower", "posv upper"}) {
    const Route& route = route_named(name);
    const Dense a = matrix_for(route.method, kOrder, kOrder);
    const Dense b = random(kOrder, 2);
    attempt_call(route, a, b, [&](Call& pageable) {
      pageable.run_and_check();
      Call pinned(route, GetParam(), a, b, Layout::kTight);
      const std::size_t bytes = kOrder * kOrder * element_size(GetParam());
      void* block = nullptr;
      require_info(magma_malloc_pinned(&block, bytes), 0);
      void* const guarded = std::exchange(pinned.arguments().A.address, block);
      std::memcpy(block, guarded, bytes);
      pinned.run();
      std::memcpy(guarded, block, bytes);
      magma_free_pinned(block);
      require_equal("factors", pinned.packed(), pageable.packed());
      require_equal("solution", pinned.solution(), pageable.solution());
    });
  }
}

TEST_P(Owners, TheCallersDeviceStaysCurrent) {
  const DeviceScope scope(5);
  const auto check = [](Call& call) {
    call.run_and_check();
    require_that(backend().current_device() == 5, "device ", backend().current_device(), " is current");
  };
  on_routes(dealt_routes(), 3, {20, 20}, check);
  for (const int ngpu : {1, 3}) on_routes(streamed_routes(), ngpu, {20, 20}, check);
}

TEST_P(Owners, ProgressRisesToOneOnTheCallingThread) {
  constexpr Index kSize = 150;
  static thread_local std::vector<double> fractions;
  for (const char* name : {"getrf", "potrf upper", "getrf_native", "getrf_mgpu", "potrf_mgpu lower"}) {
    const Route& route = route_named(name);
    attempt_call(route, matrix_for(route.method, kSize, kSize), {}, [&](Call& call) {
      settings().memory_limit.reset();
      if (route.name == "getrf" || route.name == "potrf upper") limit_to(0.4, kSize);
      fractions.clear();
      gabbro_set_progress([](double fraction, void* /*data*/) { fractions.push_back(fraction); }, nullptr);
      call.run();
      gabbro_set_progress(nullptr, nullptr);
      call.require_results();
      require_that(fractions.size() > 10 && std::ranges::is_sorted(fractions) && fractions.front() < 0.3 &&
                       fractions.back() == 1,
                   fractions.size(), " reports");
    });
  }
}

TEST_P(Owners, AVeryWideMatrixFitsEveryCountOfDevicesAndReportsItsEnd) {
  static thread_local double last_fraction = 0;
  gabbro_set_progress([](double fraction, void* /*data*/) { last_fraction = fraction; }, nullptr);
  const auto check = [](Call& call) {
    last_fraction = 0;
    call.run_and_check();
    require_that(last_fraction == 1, "the last report was ", last_fraction);
  };
  on_routes({route_named("getrf")}, 1, {kBlock, 50}, check);
  use_block_size(512);
  settings().memory_limit = 8000 * element_size(GetParam());
  for (const int ngpu : {1, 8}) on_routes({route_named("getrf_m")}, ngpu, {2, 20000}, check);
  gabbro_set_progress(nullptr, nullptr);
}

GABBRO_IN_EACH_PRECISION(Owners);

using OwnersDelayed = Owners;
INSTANTIATE_TEST_SUITE_P(, OwnersDelayed, ::testing::Values(Precision::s, Precision::z),
                         ::testing::PrintToStringParamName());

TEST_P(OwnersDelayed, NoWaitIsMissing) {
  const std::vector<Route> streamed = routes_where([](const Route& route) {
    return route.name.ends_with("trf_m") || route.name == "potrf_m lower" || route.name == "gesv" ||
           route.name == "posv upper";
  });
  for (const int ngpu : kDeviceCounts) {
    settings().queue_delays = ngpu;
    settings().memory_limit.reset();
    on_routes(dealt_routes(), ngpu, {10 * kBlock, 10 * kBlock});
    limit_to(1.0 / ngpu + 0.2, 130);
    if (ngpu < 4) on_routes(streamed, ngpu, {130, 130});
  }
}

class OwnersOnTheHost : public ::testing::Test {
 protected:
  void SetUp() override {
    if (on_cuda()) GTEST_SKIP() << "a GPU has these checks in its hardware";
    settings().devices = 2;
  }
  void TearDown() override { settings() = saved_; }

 private:
  Settings saved_ = settings();
};

TEST_F(OwnersOnTheHost, AnOperationOnAnotherDevicesMemoryIsRejected) {
  const ContextGroup group(2);
  Context& first = *group.all()[0];
  Context& second = *group.all()[1];
  const MatrixView<double> own = first.matrix<double>(Memory::kDevice, 2, 2);
  const MatrixView<double> foreign = second.matrix<double>(Memory::kDevice, 2, 2);
  EXPECT_THROW(operations<double>().subtract_product(first.critical(), own, foreign, own), Error);
  EXPECT_THROW(operations<double>().substitute(second.critical(), lower(foreign), foreign), Error)
      << "it is not current";
  EXPECT_THROW(second.critical().record(first.critical().record().handle()), Error);
  EXPECT_NO_THROW(first.critical().copy<double>(foreign, own));
}

TEST_F(OwnersOnTheHost, DelaysExposeAMissingWait) {
  const auto overtakings = [](bool waits) {
    std::atomic<int> written = 0;
    int count = 0;
    const Context context;
    for (int round = 1; round <= 500; ++round) {
      host_queue(context.critical()).enqueue([&written, round] { written = round; });
      if (waits) context.bulk().follow(context.critical());
      // Without a delay this is a long head start.
      host_queue(context.bulk()).enqueue([] { std::this_thread::sleep_for(std::chrono::microseconds(100)); });
      host_queue(context.bulk()).enqueue([&, round] { count += written < round ? 1 : 0; });
      context.bulk().sync();
    }
    context.critical().sync();
    return count;
  };
  settings().queue_delays = 1;
  EXPECT_GT(overtakings(false), 0);
  EXPECT_EQ(overtakings(true), 0);
}

using HostMemory = SolverFixture;
GABBRO_IN_EACH_PRECISION(HostMemory);

TEST_P(HostMemory, SmallProblemsStayOnTheCpuUnlessTheSettingSaysOtherwise) {
  for (const Route& route : streamed_routes()) {
    for (const Index n : {5, 15, 31, 45, 50}) {
      for (const bool on_cpu : {true, false}) {
        attempt_call(route, matrix_for(route.method, n, n), random(n, 2), [&](Call& call) {
          settings().min_size =
              on_cpu ? std::nullopt : std::optional<Index>(route.task == Task::kSolve ? 1 : n);
          settings().log = true;
          const std::string log = stderr_of([&] { call.run(); });
          call.require_results();
          require_that(runtime_test::contains(log, on_cpu ? "path=cpu" : "path=streamed"), log);
        });
      }
    }
  }
}

TEST_P(HostMemory, SmallProblemsGetRightWhatOpenBlasDoesNot) {
  constexpr Index kSize = 70;
  const double tiny = is_single(GetParam()) ? 0x1p-140 : 0x1p-1060;
  for (const Dense& a : {filled(40, 43, tiny), filled(43, 40, 1), filled(kSize, kSize + 3, tiny),
                         filled(kSize + 3, kSize, 1)}) {
    attempt_call(route_named("getrf"), a, {}, [&](Call& call) {
      require_info(call.run(), 2);
      require_equal("factors", call.packed(), tabulate(a.rows(), a.cols(), [&](Index i, Index j) {
                      return i == 0 ? a(0, 0) : j == 0 ? 1.0 : 0.0;
                    }));
    });
  }
  Dense a = positive_definite(kSize);
  a(7, 7) = NAN;
  for (const char* name : {"potrf lower", "potrf upper"})
    attempt_call(route_named(name), a, {}, [](Call& call) { require_info(call.run(), 8); });
}

TEST_P(HostMemory, ADevicePointerIsRefused) {
  attempt_call(route_named("getrf_gpu"), random(64, 64), {}, [&](Call& call) {
    stderr_of([&] { route_named("getrf").call(call.arguments()); });
    require_info(call.arguments().info, -3);
    call.require_unchanged();
  });
}

TEST_P(HostMemory, ColumnsLongerThanAParcel) {
  use_block_size(2);
  for (const char* name : {"getrf", "potrf lower", "potrf upper"})
    attempt_call(route_named(name), positive_definite(75), {}, &Call::run_and_check);
}

}  // namespace
}  // namespace gabbro::testing::unit
