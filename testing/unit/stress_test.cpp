// Drawn calls of every family: in a sweep, from many threads, and short of memory. The variables
// GABBRO_TEST_SEED, GABBRO_TEST_CASES and GABBRO_TEST_SECONDS make the runs longer.

#include <cblas.h>
#include <malloc.h>

#include <chrono>
#include <cstdlib>
#include <future>

#include "allocation_watch.hpp"
#include "drawn_call.hpp"
#include "each_precision.hpp"
#include "gabbro/gabbro.h"
#include "runtime/context.hpp"

#ifdef MAGMA_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

namespace gabbro::testing::unit {
namespace {

std::uint64_t setting(const char* name, std::uint64_t usual) {
  const char* const text = std::getenv(name);
  return text == nullptr ? usual : std::stoull(text);
}

void require_no_cuda_error() {
#ifdef MAGMA_HAVE_CUDA
  require_that(!runtime_test::on_cuda() || cudaGetLastError() == cudaSuccess, "a CUDA error was left behind");
#endif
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
  each_seed(240, draw, run_and_check);
}

TEST_F(Stress, EachAllocationOverTheLimitChangesNothingAndTheNextCallWorks) {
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
    require_no_cuda_error();
  };
  runtime_test::stderr_of(
      [&] { each_seed(60, [](std::uint64_t seed) { return draw_call(seed, 24); }, check); });
}

/// Unlike the limit, this reaches pinned memory and what the queues and the copying threads take.
TEST_F(Stress, EachRefusedAllocationChangesNothingAndLeaksNothing) {
  override_tuning(Tuning::shrunk(4));
  int refusals = 0;
  const auto check = [&](const DrawnCall& call) {
    if (call.allocates_operands) return;
    release_pools();
    const AllocationWatch watch;
    for (int granted = 0, info = -1; info != 0; ++granted) {
      AllocationWatch::grant(granted);
      info = call.run();
      refusals += AllocationWatch::has_refused() ? 1 : 0;
      require_that(info == 0 || (AllocationWatch::has_refused() &&
                                 (info == MAGMA_ERR_DEVICE_ALLOC || info == MAGMA_ERR_HOST_ALLOC)),
                   "info is ", info, ": ", gabbro_last_error());
      require_no_cuda_error();
      info == 0 ? call.require_right() : call.require_unchanged();
      release_pools();
      require_that(AllocationWatch::live_blocks() == 0, "a block leaked after ", granted, " allocations");
    }
  };
  runtime_test::stderr_of(
      [&] { each_seed(20, [](std::uint64_t seed) { return draw_call(seed, 24); }, check); });
  // One batched call may need no memory.
  EXPECT_TRUE(refusals > 0 || setting("GABBRO_TEST_CASES", 0) == 1);
}

/// The heap can run out halfway through a call, so the operands are drawn again.
TEST_F(Stress, AnExhaustedHeapGivesAnErrorAndLeaksNothing) {
  override_tuning(Tuning::shrunk(4));
  std::uint64_t drawn = 0;
  const auto draw = [&](std::uint64_t seed) { return draw_call(drawn = seed, 12); };
  const auto check = [&](const DrawnCall& first) {
    if (first.allocates_operands) return;
    release_pools();
    const AllocationWatch watch;
    for (int granted = 0, info = -1; info != 0; granted += 1 + granted / 16) {
      const DrawnCall call = draw(drawn);
      AllocationWatch::grant_objects(granted);
      try {
        info = call.run();
      } catch (const std::bad_alloc&) {  // The test's own workspace.
        info = MAGMA_ERR_HOST_ALLOC;
      }
      AllocationWatch::grant_objects(std::nullopt);
      require_that(info == 0 || info == MAGMA_ERR_HOST_ALLOC, "info is ", info, " after ", granted,
                   " objects");
      if (info == 0) call.require_right();
    }
    release_pools();
    require_that(AllocationWatch::live_blocks() == 0, "a block leaked");
  };
  runtime_test::stderr_of([&] { each_seed(20, draw, check); });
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

/// Tests that read or take the GPU's free memory, and so need it to themselves.
class Alone : public Stress {
 protected:
  struct Use {
    Index heap;
    Index device;
  };

  static Use in_use() {
    const MemoryInfo device = runtime_test::on_cuda() ? backend().memory_info() : MemoryInfo{};
    const struct mallinfo2 heap = mallinfo2();
    return {static_cast<Index>(heap.uordblks + heap.hblkhd),
            static_cast<Index>(device.total_bytes - device.free_bytes)};
  }

  /// A leak shows in every stretch of calls, and the allocators' caches disturb only some.
  static void expect_level(std::uint64_t calls, const std::function<void(std::uint64_t)>& call) {
    constexpr std::uint64_t kStretches = 5;
    const std::uint64_t length = calls / kStretches;
    Use least{INT64_MAX, INT64_MAX};
    for (std::uint64_t stretch = 0; stretch < kStretches; ++stretch) {
      const Use before = in_use();
      for (std::uint64_t k = 0; k < length; ++k) call(k);
      const Use after = in_use();
      least = {std::min(least.heap, after.heap - before.heap),
               std::min(least.device, after.device - before.device)};
    }
    EXPECT_LT(least.heap, static_cast<Index>(16 * length));  // The heap's smallest block takes 32 bytes.
    EXPECT_LE(least.device, 0);
  }
};

#ifdef MAGMA_HAVE_CUDA

/// It comes first, since the kernels that a process has loaded need no more memory.
class AloneOnAFullGpu : public Alone {
 protected:
  using Filling = std::vector<std::unique_ptr<void, cudaError_t (*)(void*)>>;

  void SetUp() override {
    if (!runtime_test::on_cuda() || setting("GABBRO_TEST_FILL_GPU", 0) == 0)
      GTEST_SKIP() << "needs a GPU, and GABBRO_TEST_FILL_GPU=1 to take all of its memory";
    Alone::SetUp();
  }

  static Filling take_all_but(std::size_t bytes) {
    release_pools();
    Filling blocks;
    const auto take = [&](std::size_t size) {
      void* block = nullptr;
      if (cudaMalloc(&block, size) == cudaSuccess) blocks.emplace_back(block, cudaFree);
      return cudaGetLastError() == cudaSuccess;
    };
    EXPECT_TRUE(take(bytes));
    for (std::size_t size = std::size_t{1} << 36; size >= 1 << 16; size /= 2) {
      while (take(size)) {
      }
    }
    blocks.erase(blocks.begin());
    return blocks;
  }
};

TEST_F(AloneOnAFullGpu, ACallWorksOrSaysThatMemoryIsShort) {
  constexpr std::uint64_t kCalls = 40;
  settings().min_size = 0;
  std::uint64_t seed = first_seed_;
  std::vector<int> failures;
  for (const std::size_t mebibytes : {0, 8, 32, 64, 128, 256, 512, 2048}) {
    std::vector<std::pair<std::uint64_t, DrawnCall>> calls;
    for (; calls.size() < kCalls; ++seed) {
      if (DrawnCall call = draw_call(seed, 200); !call.allocates_operands)
        calls.emplace_back(seed, std::move(call));
    }
    const Filling filling = take_all_but(mebibytes << 20);
    failures.push_back(0);
    for (const auto& [own_seed, call] : calls) {
      SCOPED_TRACE(text("seed ", own_seed, ", ", call.label, ", with ", mebibytes, " MiB free"));
      int info = 0;
      const std::string said = runtime_test::stderr_of([&, &drawn = call] { info = drawn.run(); });
      EXPECT_NO_THROW(require_no_cuda_error());
      failures.back() += info == 0 ? 0 : 1;
      if (info == 0) {
        EXPECT_NO_THROW(call.require_right());
      } else if (info == MAGMA_ERR_DEVICE_ALLOC) {
        EXPECT_NO_THROW(call.require_unchanged());
      } else {
        EXPECT_TRUE(info < 0 && runtime_test::contains(said, "memory")) << said;
      }
    }
  }
  EXPECT_GT(failures.front(), 0);
  EXPECT_EQ(failures.back(), 0);
  for (std::uint64_t again = first_seed_; again < seed; ++again) {
    const DrawnCall call = draw_call(again, 200);
    EXPECT_NO_THROW(run_and_check(call))
        << "seed " << again << ", " << call.label << ", once memory is free again";
  }
}

TEST_F(AloneOnAFullGpu, AMatrixLargerThanWhatIsLeftIsSolved) {
  constexpr int kOrder = 12000;
  settings().devices = 1;
  const Matrix<double> a = generate_matrix<double>({"rands"}, kOrder, kOrder);
  const Matrix<double> ones = generate_matrix<double>({"ones"}, kOrder, 1);
  Matrix<double> factors = a;
  Matrix<double> x = ones;
  Pivots pivots(kOrder);
  int info = 0;
  const Filling filling = take_all_but(std::size_t{1} << 30);
  ASSERT_EQ(magma_dgesv(kOrder, 1, factors.data(), kOrder, pivots.data(), x.data(), kOrder, &info), 0);
  Matrix<double> residual = ones;
  cblas_dgemv(CblasColMajor, CblasNoTrans, kOrder, kOrder, -1, a.data(), kOrder, x.data(), 1, 1,
              residual.data(), 1);
  // No entry of A is above 1.
  EXPECT_LT(cblas_dasum(kOrder, residual.data(), 1) / kOrder,
            kOrder * unit_roundoff(Precision::d) * cblas_dasum(kOrder, x.data(), 1));
}

#endif

TEST_F(Alone, MemoryIsLevelOverDrawnCallsAndFinalizeGivesItBack) {
  constexpr std::uint64_t kDifferentCalls = 100;
  override_tuning(Tuning::shrunk(6));
  const auto call = [&](std::uint64_t k) {
    require_info(draw_call(first_seed_ + k % kDifferentCalls, 20).run(), 0);
  };
  // CUDA keeps the code of each kernel that has run.
  for (std::uint64_t k = 0; k < kDifferentCalls; ++k) call(k);
  release_pools();
  const Use before = in_use();

  const AllocationWatch watch;
  ASSERT_EQ(magma_init(), 0);
  expect_level(10000, call);
  EXPECT_GT(AllocationWatch::live_blocks(), 0U);
  ASSERT_EQ(magma_finalize(), 0);
  EXPECT_EQ(AllocationWatch::live_blocks(), 0U);
  // CUDA keeps a few pages for streams and events, less than one queue's mailbox.
  EXPECT_LT(in_use().device - before.device, 8 << 20);
}

TEST_F(Alone, MemoryIsLevelOverManyQueues) {
  constexpr int kOrder = 40;
  const Matrix<double> unit = generate_matrix<double>({"identity"}, kOrder, kOrder);
  const runtime_test::OnDevice<double> A({unit.begin(), unit.end()});
  const runtime_test::OnDevice<double> b(runtime_test::counting(kOrder));
  const runtime_test::OnDevice<int> infos({-1});
  expect_level(runtime_test::on_cuda() ? 5000 : 500, [&](std::uint64_t) {
    const runtime_test::OwnedQueue queue = runtime_test::new_queue();
    int info = magma_dposv_batched_strided(MagmaLower, kOrder, 1, A.data(), kOrder, 0, b.data(), kOrder, 0,
                                           infos.data(), 1, queue.get());
    require_info(info, 0);
    require_info(magma_dposv_gpu(MagmaLower, kOrder, 1, A.data(), kOrder, b.data(), kOrder, &info), 0);
  });
  EXPECT_EQ(b.values(), runtime_test::counting(kOrder));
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
