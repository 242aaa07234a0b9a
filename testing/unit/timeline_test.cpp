// The timeline and the log.

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/tuning.hpp"
#include "routes.hpp"

namespace gabbro::testing::unit {
namespace {

using runtime_test::contains;
using runtime_test::stderr_of;

std::string contents_of(const std::string& path) { return text(std::ifstream(path).rdbuf()); }

int run(const char* name, Index n) {
  return Call(route_named(name), Precision::d, with_diagonal(filled(n, n, 1), 50), filled(n, 1, 1),
              Layout::kTight)
      .run();
}

class Timeline : public ::testing::Test {
 protected:
  void TearDown() override {
    override_tuning(std::nullopt);
    std::filesystem::remove(path_);
  }

  std::string written() {
    EXPECT_EQ(gabbro_timeline_write(path_.c_str()), 0);
    return contents_of(path_);
  }

  std::string path_ = text(::testing::TempDir(), "gabbro timeline ", getpid(), ".json");
};

TEST_F(Timeline, NamesEveryStepOnTwoQueues) {
  override_tuning(Tuning::shrunk(4));
  gabbro_timeline_start();
  ASSERT_EQ(run("gesv_gpu", 40), 0);
  const std::string trace = written();
  for (const char* name :
       {"panel", "CPU panel", "swaps", "triangular solve", "update", "queue 0", "queue 1"}) {
    EXPECT_TRUE(contains(trace, text(R"("name":")", name, '"')));
  }
  EXPECT_TRUE(trace.starts_with("[{") && trace.ends_with("}]\n"));
  EXPECT_EQ(std::ranges::count(trace, '{'), std::ranges::count(trace, '}'));
  EXPECT_FALSE(contains(trace, R"("dur":-)"));
}

TEST_F(Timeline, StartingAgainDropsWhatWasRecorded) {
  gabbro_timeline_start();
  ASSERT_EQ(run("potrf_native lower", 5), 0);
  gabbro_timeline_start();
  EXPECT_FALSE(contains(written(), "panel"));
}

TEST_F(Timeline, WritingWithoutAStartOrToABadPathIsReported) {
  stderr_of([&] {
    EXPECT_EQ(gabbro_timeline_write(path_.c_str()), MAGMA_ERR_NOT_INITIALIZED);
    EXPECT_FALSE(std::filesystem::exists(path_));
    EXPECT_EQ(gabbro_timeline_write(nullptr), -1);
    gabbro_timeline_start();
    EXPECT_EQ(gabbro_timeline_write((path_ + "/missing").c_str()), MAGMA_ERR_FILESYSTEM);
    EXPECT_TRUE(contains(gabbro_last_error(), path_));
  });
}

/// The environment is read once, so each case is a new process. It uses the host, which starts at once.
class Log : public ::testing::Test {
 protected:
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  [[noreturn]] static void solve_and_exit(const char* log, const std::string& file, int expected_info) {
    setenv("GABBRO_BACKEND", "host", 1);
    setenv("GABBRO_LOG", log, 1);
    setenv("GABBRO_LOG_FILE", file.c_str(), 1);
    double a = 2;
    double b = 1;
    int pivot = 0;
    int info = 0;
    std::exit(magma_dgesv(1, 1, &a, 1, &pivot, &b, 1, &info) == expected_info && b == (info == 0 ? 0.5 : 1)
                  ? 0
                  : 1);
  }
};

TEST_F(Log, HasALineForEachCall) {
  EXPECT_EXIT(solve_and_exit("1", "", 0), ::testing::ExitedWithCode(0),
              "^gabbro: magma_dgesv size=1x1 backend=host path=cpu devices=0 cpu_panels=1 device_panels=0 "
              "info=0 ms=[0-9.]+\n$");
}

TEST_F(Log, IsAppendedToItsFile) {
  // The new process runs these lines too, and must keep this one's name for the file.
  setenv("GABBRO_TEST_LOG", text(::testing::TempDir(), "gabbro log ", getpid()).c_str(), 0);
  const std::string path = text(std::getenv("GABBRO_TEST_LOG"));
  std::ofstream(path) << "earlier\n";
  EXPECT_EXIT(solve_and_exit("1", path, 0), ::testing::ExitedWithCode(0), "^$");
  EXPECT_TRUE(contains(contents_of(path), "earlier\ngabbro: magma_dgesv "));
  std::filesystem::remove(path);
}

TEST_F(Log, ABadSettingFailsTheCallAndIsNamed) {
  EXPECT_EXIT(solve_and_exit("1", ::testing::TempDir(), MAGMA_ERR_FILESYSTEM), ::testing::ExitedWithCode(0),
              "GABBRO_LOG_FILE");
  EXPECT_EXIT(solve_and_exit("yes", "", MAGMA_ERR_ILLEGAL_VALUE), ::testing::ExitedWithCode(0),
              "GABBRO_LOG is");
}

}  // namespace
}  // namespace gabbro::testing::unit
