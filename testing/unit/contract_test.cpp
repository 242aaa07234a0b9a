// What every factorisation and solve promises beside the right answer.

#include <chrono>
#include <future>
#include <latch>
#include <thread>

#include "api/door.hpp"
#include "runtime/host_queue.hpp"
#include "solver_fixture.hpp"

#ifdef MAGMA_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

namespace gabbro::testing::unit {
namespace {

using runtime_test::on_cuda;
using runtime_test::stderr_of;

class Contract : public SolverFixture {
 protected:
  void on_every_route(Index n, const std::function<void(const Route&, Call&)>& check) {
    for (const Route& route : all_routes()) {
      attempt_call(route, matrix_for(route.method, n, n), random(n, 3),
                   [&](Call& call) { check(route, call); });
    }
  }
};

/// The nearest value to a valid one that the routine must refuse.
int bad_value(const Arguments& valid, int Arguments::* argument) {
  if (argument == &Arguments::lda || argument == &Arguments::ldb) return std::max(valid.m, 1) - 1;
  const bool is_size = argument == &Arguments::m || argument == &Arguments::n || argument == &Arguments::nrhs;
  return is_size ? -1 : 0;
}

TEST_P(Contract, ABadArgumentIsReportedByItsPositionAndChangesNothing) {
  stderr_of([&] {
    for (const Index n : {0, 4}) {
      on_every_route(n, [](const Route& route, Call& call) {
        const Arguments valid = call.arguments();
        for (const auto [argument, position] : route.checked) {
          call.arguments().*argument = bad_value(valid, argument);
          require_info(call.run(), -position);
          require_that(runtime_test::contains(gabbro_last_error(), text("argument ", position)),
                       gabbro_last_error());
          call.arguments() = valid;
        }
        call.require_unchanged();
      });
    }
  });
}

TEST_P(Contract, AZeroSizeSucceedsAndTouchesNothing) {
  on_every_route(4, [](const Route& route, Call& call) {
    for (int Arguments::* size : {&Arguments::m, &Arguments::n, &Arguments::nrhs}) {
      if (!route.takes(size)) continue;
      const int valid = std::exchange(call.arguments().*size, 0);
      require_info(call.run(), 0);
      call.arguments().*size = valid;
    }
    call.require_unchanged();
  });
}

TEST_P(Contract, AWorkspaceQueryTouchesNothingAndItsAnswerIsAccepted) {
  on_every_route(4, [](const Route& route, Call& call) {
    if (!route.name.contains("_work")) return;
    call.arguments().host_bytes = call.arguments().device_bytes = -1;
    require_info(call.run(), 0);
    require_that(call.arguments().host_bytes == 0 && call.arguments().device_bytes == 0,
                 "it asks for workspace");
    call.require_unchanged();
    call.run_and_check();
  });
}

TEST_P(Contract, EachFailedAllocationLeavesTheInputAsItWas) {
  use_block_size(4);
  stderr_of([&] {
    on_every_route(17, [](const Route& route, Call& call) {
      int failures = 0;
      // The message gives the limit under which the next allocation is the one that fails.
      for (settings().memory_limit = 1; call.run() == MAGMA_ERR_DEVICE_ALLOC; ++failures) {
        call.require_unchanged();
        const std::string cause = gabbro_last_error();
        require_that(failures < 20 && runtime_test::contains(cause, "GABBRO_MEMORY_LIMIT"), cause);
        settings().memory_limit = std::stoull(cause.substr(cause.find_first_of("123456789")));
      }
      require_info(call.arguments().info, 0);
      call.require_results();
      require_that(failures > 0 || route.task == Task::kSolve, "the limit was ignored");
    });
  });
}

TEST_P(Contract, ThePanelsGoWhereTheModeSays) {
  use_block_size(kBlock);
  on_every_route(10 * kBlock, [](const Route& route, Call& call) {
    if (route.task == Task::kSolve) return;
    require_info(call.run(), 0);
    int on_cpu = 0;
    int on_device = 0;
    gabbro_last_panels(&on_cpu, &on_device);
    require_that((on_cpu == 0) == (route.place == Place::kHost || route.name.contains("native")) &&
                     (on_device == 0) == route.name.ends_with("hybrid"),
                 on_cpu, " panels on the CPU, ", on_device, " on the device");
  });
}

TEST_P(Contract, ConcurrentCallsGiveTheBitsOfALoneCall) {
  constexpr Index kSize = 300;
  constexpr int kThreads = 3;
  use_block_size(64);
  for (const char* name :
       {"gesv_gpu", "getrf_native", "getrf_gpu_expert hybrid", "posv upper", "potrf_native lower"}) {
    const Route& route = route_named(name);
    const Dense a = matrix_for(route.method, kSize, kSize);
    const Dense b = random(kSize, 1);
    attempt_call(route, a, b, [&](Call& alone) {
      alone.run_and_check();
      std::vector<std::unique_ptr<Call>> calls(kThreads);
      for (auto& call : calls) call = std::make_unique<Call>(route, GetParam(), a, b, layout());
      std::vector<std::future<int>> infos;
      infos.reserve(kThreads);
      for (const auto& call : calls) infos.push_back(std::async(std::launch::async, &Call::run, call.get()));
      for (auto& info : infos) require_info(info.get(), 0);
      for (const auto& call : calls) {
        require_equal(call->pivots(), alone.pivots());
        require_equal("factors", call->packed(), alone.packed());
        require_equal("solution", call->solution(), alone.solution());
      }
    });
  }
}

GABBRO_IN_EACH_PRECISION(Contract);

void sleep_briefly(void* /*unused*/ = nullptr) { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }

/// Puts slow work on a queue.
void delay(magma_queue_t queue) {
#ifdef MAGMA_HAVE_CUDA
  if (on_cuda()) {
    ASSERT_EQ(cudaLaunchHostFunc(queue == nullptr ? nullptr : magma_queue_get_cuda_stream(queue),
                                 sleep_briefly, nullptr),
              cudaSuccess);
    return;
  }
#endif
  host_queue(from_handle(queue)).enqueue([] { sleep_briefly(); });
}

/// The matrix's first entry is NaN until `queue` gets round to writing it.
void solve_behind(magma_queue_t queue, const char* name) {
  Call call(route_named(name), Precision::d, from_rows({{4, 2}, {2, 10}}), from_rows({{8}, {22}}),
            Layout::kOdd);
  const runtime_test::OnDevice<double> entries({NAN, 4});
  call.arguments().queues = {queue, queue};
  magma_dcopyvector(1, entries.data(), 1, call.arguments().A, 1, queue);
  delay(queue);
  magma_dcopyvector_async(1, entries.data() + 1, 1, call.arguments().A, 1, queue);
  EXPECT_NO_THROW(call.run_and_check()) << name;
}

TEST(StreamOrder, ACallFollowsTheDefaultStreamAndTheQueues) {
  const runtime_test::OwnedQueue queue = runtime_test::new_queue();
  for (magma_queue_t writer : {magma_queue_t{}, queue.get()}) {
    for (const char* name : {"gesv_gpu", "getrf_gpu_expert hybrid", "potrf_expert_gpu_work lower native"}) {
      solve_behind(writer, name);
    }
  }
}

/// The one entry of a pinned matrix is negative until a slow transfer on that device has replaced it.
void factor_behind_a_transfer(int device, int ngpu) {
  const DeviceScope scope(device);
  magma_queue_t queue = nullptr;
  magma_queue_create(device, &queue);
  const runtime_test::OnDevice<double> entry({4});
  double* a = nullptr;
  ASSERT_EQ(magma_dmalloc_pinned(&a, 1), 0);
  *a = -1;
  delay(queue);
  magma_dgetvector_async(1, entry.data(), 1, a, 1, queue);
  int info = 0;
  EXPECT_EQ(magma_dpotrf_m(ngpu, MagmaLower, 1, a, 1, &info), 0);
  EXPECT_EQ(*a, 2);
  magma_free_pinned(a);
  magma_queue_destroy(queue);
}

TEST(StreamOrder, AHostMemoryCallFollowsTheCurrentDeviceWhereverItRuns) {
  const Settings saved = settings();
  factor_behind_a_transfer(0, 1);
  settings().devices = 3;
  settings().min_size = 0;
  factor_behind_a_transfer(2, 2);
  settings() = saved;
}

[[noreturn]] void solve_from_threads_and_exit() {
  constexpr int kThreads = 4;
  std::latch start(kThreads);
  std::array<std::future<bool>, kThreads> right;
  for (auto& result : right) {
    result = std::async(std::launch::async, [&] {
      std::array<double, 4> a{2, 1, 1, 3};
      std::array<double, 2> x{4, 7};
      std::array<int, 2> ipiv{};
      int info = 0;
      start.arrive_and_wait();
      return magma_dgesv(2, 1, a.data(), 2, ipiv.data(), x.data(), 2, &info) == 0 && x[0] == 1 && x[1] == 2;
    });
  }
  int wrong = 0;
  for (auto& result : right) wrong += result.get() ? 0 : 1;
  std::exit(wrong);
}

TEST(FirstCall, NeedsNoInitEvenFromSeveralThreadsAndPrintsNothing) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, not a fork of this one.
  EXPECT_EXIT(solve_from_threads_and_exit(), ::testing::ExitedWithCode(0), "^$");
}

#ifdef MAGMA_HAVE_CUDA

TEST(StreamOrder, AWorkRoutineFollowsItsNonBlockingStream) {
  if (!on_cuda()) GTEST_SKIP() << "needs a GPU";
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  magma_queue_t queue = nullptr;
  magma_queue_create_from_cuda(0, stream, nullptr, nullptr, &queue);
  solve_behind(queue, "getrf_expert_gpu_work native");
  magma_queue_destroy(queue);
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

#endif

}  // namespace
}  // namespace gabbro::testing::unit
