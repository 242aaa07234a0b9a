#include "runtime/memory_pool.hpp"

#include <gtest/gtest.h>

#include "core/error.hpp"
#include "core/settings.hpp"
#include "runtime/context.hpp"

namespace gabbro {
namespace {

int code_of(const auto& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.code();
  }
  return 0;
}

class Pool : public ::testing::Test {
 protected:
  void TearDown() override {
    pool_.clear();
    settings().memory_limit = saved_limit_;
  }

  int code_of_taking(std::size_t bytes) {
    return code_of([&] { static_cast<void>(pool_.take(bytes)); });
  }

  MemoryPool pool_{Memory::kDevice};
  std::optional<std::size_t> saved_limit_ = settings().memory_limit;
};

TEST_F(Pool, ABlockIsReusedOnceItIsBackAndNotBefore) {
  MemoryPool::Block first = pool_.take(4000);
  const void* const address = first.get();
  const MemoryPool::Block second = pool_.take(4000);
  EXPECT_NE(second.get(), address);
  first.reset();
  EXPECT_EQ(pool_.take(3900).get(), address);
}

TEST_F(Pool, ABlockServesNeitherALargerNorAMuchSmallerRequest) {
  const void* const address = pool_.take(1 << 20).get();
  EXPECT_NE(pool_.take(1000).get(), address);
  EXPECT_NE(pool_.take((1 << 20) + 1).get(), address);
}

TEST_F(Pool, ClearingFreesOnlyTheSpareBlocks) {
  const MemoryPool::Block kept = pool_.take(1000);
  const void* const spare = pool_.take(8 << 20).get();
  EXPECT_TRUE(backend().is_device_memory(spare));
  pool_.clear();
  EXPECT_FALSE(backend().is_device_memory(spare));
  EXPECT_TRUE(backend().is_device_memory(kept.get()));
}

TEST_F(Pool, AHugeBlockIsNotKept) {
  const void* const address = pool_.take(backend().memory_info().total_bytes / 15).get();
  EXPECT_FALSE(backend().is_device_memory(address));
}

TEST_F(Pool, TheLimitCountsTheBlocksInUse) {
  settings().memory_limit = 4096;
  MemoryPool::Block block = pool_.take(3072);
  EXPECT_EQ(code_of_taking(1024), 0);
  EXPECT_EQ(code_of_taking(1025), MAGMA_ERR_DEVICE_ALLOC);
  block.reset();
  EXPECT_EQ(code_of_taking(4096), 0);
}

TEST_F(Pool, PinnedMemoryIsNotLimited) {
  settings().memory_limit = 1;
  MemoryPool pinned(Memory::kPinned);
  EXPECT_NE(pinned.take(4096), nullptr);
  pinned.clear();
}

TEST_F(Pool, StillWorksAfterAnImpossibleRequest) {
  EXPECT_EQ(code_of_taking(std::size_t{1} << 60), MAGMA_ERR_DEVICE_ALLOC);
  EXPECT_EQ(code_of_taking(100), 0);
}

TEST(Contexts, ReuseQueuesButNeverShareThem) {
  const Queue* const earlier = &Context().critical();
  const Context first;
  const Context second;
  EXPECT_EQ(&first.critical(), earlier);
  EXPECT_NE(&second.critical(), earlier);
}

TEST(Contexts, RefuseWorkspaceWhoseSizeOverflows) {
  Context context;
  EXPECT_EQ(
      code_of([&] { static_cast<void>(context.matrix<double>(Memory::kDevice, 2147483647, 2147483647)); }),
      MAGMA_ERR_DEVICE_ALLOC);
}

}  // namespace
}  // namespace gabbro
