// Which calls on host memory stay on the CPU before the GPU has started. Each case is a new process.

#include "api/placement.hpp"

#include <cblas.h>
#include <gabbro/stacks.h>

#include <cmath>
#include <cstdlib>

#include "core/starting_effort.hpp"
#include "runtime/dormancy.hpp"
#include "runtime_support.hpp"

namespace gabbro::runtime_test {
namespace {

class EarlyCalls : public ::testing::Test {
 protected:
  static constexpr int kOrder = 520;

  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  [[noreturn]] static void in_new_process(bool (*holds)()) {
    for (const char* name : {"GABBRO_BACKEND", "GABBRO_MIN_SIZE", "GABBRO_LOG_FILE"}) unsetenv(name);
    setenv("GABBRO_LOG", "1", 1);
    std::exit(holds() ? 0 : 1);
  }

  /// Solves for the last unknown alone, whose column is scaled.
  static bool solves(double scale = 1) {
    std::vector<double> a(std::size_t{kOrder} * kOrder);
    for (std::size_t k = 0; k < a.size(); ++k) a[k] = std::sin(static_cast<double>(k * k));
    for (int k = 0; k < kOrder; ++k) a[k * kOrder + (k + 1) % kOrder] += kOrder;
    std::for_each(a.end() - kOrder, a.end(), [&](double& entry) { entry *= scale; });
    const std::vector<double> b(a.end() - kOrder, a.end());
    std::vector<double> x = b;
    std::vector<magma_int_t> pivots(kOrder);
    magma_int_t info = 0;
    magma_dgesv(kOrder, 1, a.data(), kOrder, pivots.data(), x.data(), kOrder, &info);
    x.back() -= 1;
    return info == 0 && std::ranges::all_of(x, [](double error) { return std::abs(error) < 1e-13; });
  }
};

TEST_F(EarlyCalls, StayOnTheCpuUntilTheBackEndIsAskedFor) {
  EXPECT_EXIT(in_new_process([] { return solves() && is_dormant() && magma_init() == 0 && solves(); }),
              ::testing::ExitedWithCode(0), "backend=none path=cpu.*path=streamed");
}

TEST_F(EarlyCalls, DivideByASubnormalPivot) {
  EXPECT_EXIT(in_new_process([] { return solves(0x1p-1033); }), ::testing::ExitedWithCode(0), "path=cpu");
}

TEST_F(EarlyCalls, FollowTheSettings) {
  EXPECT_EXIT(in_new_process([] { return setenv("GABBRO_MIN_SIZE", "300", 1) == 0 && solves(); }),
              ::testing::ExitedWithCode(0), "path=streamed");
  EXPECT_EXIT(in_new_process([] { return setenv("GABBRO_BACKEND", "host", 1) == 0 && solves(); }),
              ::testing::ExitedWithCode(0), "path=streamed");
}

TEST_F(EarlyCalls, EndWhenATimelineStarts) {
  const auto records = [] {
    gabbro_timeline_start();
    return solves() && gabbro_timeline_write("/dev/null") == 0;
  };
  EXPECT_EXIT(in_new_process(records), ::testing::ExitedWithCode(0), "path=streamed");
}

TEST_F(EarlyCalls, ReportTheirEnd) {
  const auto each_reports = [] {
    std::vector<double> heard;
    gabbro_set_progress(
        [](double fraction, void* data) { static_cast<std::vector<double>*>(data)->push_back(fraction); },
        &heard);
    double a[] = {2, 1, 1, 3}, b[] = {4, 7}, tau[2], work[2];
    magma_int_t info = 0;
    return solves() && gabbro_dsolve(MagmaFull, 2, 1, a, 2, b, 2, b, 2, nullptr) == 0 &&
           magma_dgels(MagmaNoTrans, 2, 2, 1, a, 2, b, 2, work, 2, &info) == 0 &&
           magma_dgelqf(2, 2, a, 2, tau, work, 2, &info) == 0 && is_dormant() &&
           heard == std::vector<double>(4, 1);
  };
  EXPECT_EXIT(in_new_process(each_reports), ::testing::ExitedWithCode(0), "");
}

TEST_F(EarlyCalls, EndOnceTheyHaveCostAsMuchAsStarting) {
  const auto count_is_bounded = [] {
    // Fewer threads than the tuned 16 make a call up to 16 times as dear.
    int calls = 0;
    while (calls < 1000 && is_early<double>(square_workload({kStartingEffort / 159.5}, false))) ++calls;
    return calls >= 9 && calls < 160;
  };
  EXPECT_EXIT(in_new_process(count_is_bounded), ::testing::ExitedWithCode(0), "");
}

TEST_F(EarlyCalls, ExcludeWorkThatManyThreadsDoNotShorten) {
  const auto tall_qr_is_not = [] { return !is_early<double>(qr_workload(extent_of(10'000'000, 10))); };
  EXPECT_EXIT(in_new_process(tall_qr_is_not), ::testing::ExitedWithCode(0), "");

  const auto stack_is_not = [] {
    openblas_set_num_threads(16);
    constexpr std::int64_t kMembers = 1500, kSize = 64;
    const std::vector<double> a(kSize * kSize, 1);
    std::vector<double> values(kMembers * kSize);
    const std::int64_t shape[] = {kMembers, kSize, kSize}, strides[] = {0, 1, kSize};
    const gabbro_stack_t stack{a.data(), 3, shape, strides};
    gabbro_stack_call_t call{};
    call.precision = GabbroDouble;
    return gabbro_stack_eigen(&call, 1, MagmaLower, &stack, nullptr, values.data(), nullptr) == 0;
  };
  EXPECT_EXIT(in_new_process(stack_is_not), ::testing::ExitedWithCode(0), "path=stack");
}

#ifdef MAGMA_HAVE_CUDA
TEST_F(EarlyCalls, EndWhenTheProgramStartsCuda) {
  const auto notices = [] { return is_dormant() && (cudaFree(nullptr) == cudaSuccess) != is_dormant(); };
  EXPECT_EXIT(in_new_process(notices), ::testing::ExitedWithCode(0), "");
}
#endif

}  // namespace
}  // namespace gabbro::runtime_test
