#include "solver_fixture.hpp"

namespace gabbro::testing::unit {
namespace {

TEST(BlockSizes, StepDownWithTheRemainingOrder) {
  constexpr BlockSizes kSizes{{{{100, 32}, {10, 8}, {0, 2}}}};
  for (const auto& [order, size] : {std::pair{101, 32}, {100, 8}, {11, 8}, {10, 2}, {0, 2}}) {
    EXPECT_EQ(kSizes.at(order), size) << "order " << order;
  }
  EXPECT_EQ(BlockSizes::fixed(7).at(1 << 30), 7);
}

using Tuned = SolverFixture;

TEST_P(Tuned, BlocksNeverGrowAsTheMatrixShrinks) {
  // The workspace is sized for the first block.
  const Tuning table = with_scalar(GetParam(), []<class T>(T) { return tuning_table<T>(); });
  for (const BlockSizes& sizes : {table.lu_blocks, table.cholesky_blocks}) {
    EXPECT_GT(sizes.at(1), 0);
    for (Index order = 1; order < 200000; ++order) ASSERT_LE(sizes.at(order), sizes.at(order + 1)) << order;
  }
}

TEST_P(Tuned, TheBlockSizeSettingDecidesTheNumberOfPanels) {
  settings().block_size = 10;
  for (const char* name : {"getrf_native", "getrf_gpu", "potrf_native lower", "potrf_gpu upper"}) {
    attempt_call(route_named(name), positive_definite(kOrder), {}, [](Call& call) {
      call.run_and_check();
      int on_cpu = 0;
      int on_device = 0;
      gabbro_last_panels(&on_cpu, &on_device);
      require_that(on_cpu + on_device == 5, on_cpu + on_device, " panels");
    });
  }
}

TEST_P(Tuned, TheLargestBlockSizeCostsNoMoreThanTheMatrix) {
  settings().block_size = std::numeric_limits<int>::max();
  for (const Method method : {Method::kLu, Method::kCholesky})
    sweep(routes(method, Task::kFactor), {9, 9}, 0);
}

GABBRO_IN_EACH_PRECISION(Tuned);

}  // namespace
}  // namespace gabbro::testing::unit
