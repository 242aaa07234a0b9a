// The order of work on the C interface's queues.

#include <thread>

#include "runtime_support.hpp"

namespace gabbro::runtime_test {
namespace {

/// Each test writes a large block many times on one queue. A reader that does not wait sees an early value.
class QueueOrder : public ::testing::Test {
 protected:
  static constexpr int kBytes = 4 << 20;
  static constexpr char kLastValue = 50;

  void write_slowly(magma_queue_t queue) const {
    for (int value = 1; value <= kLastValue; ++value) magma_memset_async(block_.data(), value, kBytes, queue);
  }

  [[nodiscard]] char read(magma_queue_t queue) const {
    char value = 0;
    magma_getvector(1, 1, block_.data() + kBytes - 1, 1, &value, 1, queue);
    return value;
  }

  OnDevice<char> block_{std::vector<char>(kBytes)};
  OwnedQueue writer_ = new_queue();
  OwnedQueue reader_ = new_queue();
};

TEST_F(QueueOrder, TheDefaultStreamFollowsAQueue) {
  write_slowly(writer_.get());
  EXPECT_EQ(read(nullptr), kLastValue);
}

TEST_F(QueueOrder, AQueueFollowsTheDefaultStream) {
  write_slowly(nullptr);
  EXPECT_EQ(read(reader_.get()), kLastValue);
}

TEST_F(QueueOrder, QueuesOverTheDefaultStreamAreOneStream) {
  for (OwnedQueue* owner : {&writer_, &reader_}) {
    magma_queue_t queue = nullptr;
    magma_queue_create_from_cuda(0, nullptr, nullptr, nullptr, &queue);
    ASSERT_NE(queue, nullptr);
    owner->reset(queue);
  }
  write_slowly(writer_.get());
  EXPECT_EQ(read(reader_.get()), kLastValue);
}

TEST_F(QueueOrder, AQueueWaitsForAnEventThatIsDestroyedAtOnce) {
  magma_event_t written = nullptr;
  magma_event_create_untimed(&written);
  write_slowly(writer_.get());
  magma_event_record(written, writer_.get());
  magma_queue_wait_event(reader_.get(), written);
  magma_event_destroy(written);
  EXPECT_EQ(read(reader_.get()), kLastValue);
}

TEST_F(QueueOrder, TheHostWaitsForAnEvent) {
  magma_event_t written = nullptr;
  magma_event_create(&written);
  magma_event_sync(written);  // Never recorded, so there is nothing to wait for.
  write_slowly(writer_.get());
  magma_event_record(written, writer_.get());
  magma_event_sync(written);
  EXPECT_EQ(read(reader_.get()), kLastValue);
  magma_event_destroy(written);
}

TEST_F(QueueOrder, TheTimerWaitsForItsQueue) {
  const double start = magma_wtime();
  write_slowly(writer_.get());
  EXPECT_GT(magma_sync_wtime(writer_.get()), start);
  EXPECT_EQ(read(reader_.get()), kLastValue);
}

TEST_F(QueueOrder, WorkOutlivesItsQueue) {
  write_slowly(writer_.get());
  writer_.reset();
  EXPECT_EQ(read(nullptr), kLastValue);
}

TEST(QueueHandles, NullIsHarmlessToDestroyAndRefusedAsAnEvent) {
  const std::string complaints = stderr_of([] {
    magma_queue_destroy(nullptr);
    magma_event_destroy(nullptr);
    magma_queue_sync(nullptr);
  });
  EXPECT_EQ(complaints, "");
  EXPECT_TRUE(contains(stderr_of([] { magma_event_record(nullptr, nullptr); }), "argument 1"));
}

TEST(QueueHandles, OnlyTheCudaBackEndHasCudaHandles) {
  const OwnedQueue queue = new_queue();
  EXPECT_EQ(magma_queue_get_device(queue.get()), 0);
  EXPECT_EQ(magma_queue_get_cuda_stream(queue.get()) != nullptr, on_cuda());
  EXPECT_EQ(magma_queue_get_cublas_handle(queue.get()) != nullptr, on_cuda());
  EXPECT_EQ(magma_queue_get_cusparse_handle(queue.get()) != nullptr, on_cuda());
}

TEST(QueueThreads, EachThreadStartsUsesAndStopsTheLibraryOnItsOwn) {
  const auto use_library = [](int count) {
    for (int round = 0; round < 20; ++round) {
      EXPECT_EQ(magma_init(), MAGMA_SUCCESS);
      EXPECT_EQ(OnDevice(counting(count)).values(new_queue().get()), counting(count));
      EXPECT_EQ(magma_finalize(), MAGMA_SUCCESS);
    }
  };
  const std::jthread first(use_library, 10), second(use_library, 100), third(use_library, 1000);
}

}  // namespace
}  // namespace gabbro::runtime_test
