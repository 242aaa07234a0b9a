// Drawn calls of every family: in a sweep, from many threads, and short of memory. The variables
// GABBRO_TEST_SEED, GABBRO_TEST_CASES and GABBRO_TEST_SECONDS make the runs longer.

#include <chrono>
#include <cstdlib>
#include <future>

#include "drawn_call.hpp"
#include "each_precision.hpp"
#include "gabbro/gabbro.h"

#ifdef MAGMA_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

namespace gabbro::testing::unit {
namespace {

std::uint64_t setting(const char* name, std::uint64_t usual) {
  const char* const text = std::getenv(name);
  return text == nullptr ? usual : std::stoull(text);
}

class Stress : public ::testing::Test {
 protected:
  void SetUp() override {
    EachPrecision::SetUpTestSuite();
    settings().devices = 3;
  }
  void TearDown() override {
    override_tuning(std::nullopt);
    settings() = saved_;
  }

  static void run_and_check(const DrawnCall& call) {
    require_info(call.run(), 0);
    call.require_right();
  }

  /// A failure names the command that repeats it.
  void each_seed(std::uint64_t usual_count, const std::function<DrawnCall(std::uint64_t)>& draw,
                 const std::function<void(const DrawnCall&)>& check) const {
    for (std::uint64_t seed = first_seed_; seed < first_seed_ + setting("GABBRO_TEST_CASES", usual_count);
         ++seed) {
      const DrawnCall call = draw(seed);
      try {
        check(call);
      } catch (const std::exception& error) {
        ADD_FAILURE() << call.label << ": " << error.what() << "\nGABBRO_TEST_SEED=" << seed
                      << " GABBRO_TEST_CASES=1 gabbro_tests --gtest_filter=Stress."
                      << ::testing::UnitTest::GetInstance()->current_test_info()->name();
      }
    }
  }

  std::uint64_t first_seed_ = setting("GABBRO_TEST_SEED", 0);

 private:
  Settings saved_ = settings();
};

TEST_F(Stress, DrawnCallsAgreeWithLapack) {
  const auto draw = [](std::uint64_t seed) {
    // Small blocks take small matrices down every branch; some larger ones get the real table.
    const bool is_large = seed % 16 == 0;
    override_tuning(is_large ? std::nullopt
                             : std::optional(Tuning::shrunk(2 + static_cast<Index>(seed % 11))));
    return draw_call(seed, is_large ? 400 : 50);
  };
  each_seed(160, draw, run_and_check);
}

TEST_F(Stress, EachFailedAllocationChangesNothingAndTheNextCallWorks) {
  override_tuning(Tuning::shrunk(4));
  const auto check = [](const DrawnCall& call) {
    constexpr int kMostAllocations = 200;
    int info = 0;
    // The message gives the limit under which the next allocation is the one that fails.
    settings().memory_limit = 1;
    for (int failures = 0; (info = call.run()) == MAGMA_ERR_DEVICE_ALLOC; ++failures) {
      call.require_unchanged();
      const std::string cause = gabbro_last_error();
      require_that(failures < kMostAllocations && runtime_test::contains(cause, "GABBRO_MEMORY_LIMIT"),
                   cause);
      settings().memory_limit = std::stoull(cause.substr(cause.find_first_of("123456789")));
    }
    require_info(info, 0);
    call.require_right();
#ifdef MAGMA_HAVE_CUDA
    require_that(!runtime_test::on_cuda() || cudaGetLastError() == cudaSuccess,
                 "a CUDA error was left behind");
#endif
  };
  runtime_test::stderr_of([&] {
    each_seed(
        60, [](std::uint64_t seed) { return draw_call(seed, 24); }, check);
  });
}

TEST_F(Stress, EightThreadsCallAtOnce) {
  constexpr std::uint64_t kThreads = 8;
  constexpr std::uint64_t kLeastCalls = 12;
  override_tuning(Tuning::shrunk(9));
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(setting("GABBRO_TEST_SECONDS", 0));
  const auto keep_calling = [&](std::uint64_t thread) {
    for (std::uint64_t done = 0; done < kLeastCalls || std::chrono::steady_clock::now() < end; ++done) {
      const DrawnCall call = draw_call(first_seed_ + done * kThreads + thread, 50);
      EXPECT_NO_THROW(run_and_check(call)) << call.label;
    }
  };
  std::vector<std::future<void>> threads(kThreads);
  for (std::uint64_t thread = 0; thread < kThreads; ++thread)
    threads[thread] = std::async(std::launch::async, keep_calling, thread);
  for (std::future<void>& thread : threads) thread.get();
}

[[noreturn]] void exit_with_work_in_flight() {
  struct Client {
    magma_queue_t queue = nullptr;
    void* block = nullptr;

    void solve_and_leave_work() const {
      std::array<double, 2> system{4, 2};
      int pivot = 0;
      int info = 0;
      if (magma_dgesv(1, 1, system.data(), 1, &pivot, &system[1], 1, &info) != 0 || system[1] != 0.5)
        std::_Exit(1);
      for (int pass = 0; pass < 20; ++pass) magma_memset_async(block, pass, 1 << 24, queue);
    }
    ~Client() {
      solve_and_leave_work();
      magma_finalize();
    }
  };
  // Made after the library starts, so that CUDA is still there when it is destroyed.
  magma_init();
  settings().min_size = 0;
  static Client client;
  magma_queue_create(0, &client.queue);
  magma_malloc(&client.block, 1 << 24);
  client.solve_and_leave_work();
  std::exit(0);
}

TEST(Exit, IsCleanFromAStaticDestructorWithWorkInFlight) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, not a fork of this one.
  EXPECT_EXIT(exit_with_work_in_flight(), ::testing::ExitedWithCode(0), "^$");
}

}  // namespace
}  // namespace gabbro::testing::unit
