// Start-up, devices and memory through the C interface.

#include <cstdint>
#include <cstdlib>
#include <sstream>

#include "runtime_support.hpp"

namespace gabbro::runtime_test {
namespace {

TEST(StartUp, CallsAreCountedAndTheLibraryOutlivesTheLastFinalize) {
  int held = 0;  // by the test program itself
  stderr_of([&] {
    while (magma_finalize() == MAGMA_SUCCESS) ++held;
  });
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ((std::vector{magma_init(), magma_init(), magma_finalize(), magma_finalize()}),
              std::vector(4, 0));
    stderr_of([] { EXPECT_EQ(magma_finalize(), MAGMA_ERR_NOT_INITIALIZED); });
    EXPECT_EQ(stderr_of([] { EXPECT_EQ(OnDevice(counting(3)).values(), counting(3)); }), "");
  }
  while (held-- > 0) magma_init();
}

TEST(StartUp, TheEnvironmentIsPrintedAsComments) {
  const std::string text = stdout_of(magma_print_environment);
  EXPECT_TRUE(contains(text, "back end: " + backend_name()));
  EXPECT_TRUE(contains(text, "device 0"));
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) EXPECT_TRUE(line.starts_with('%')) << line;
}

int device_count() {
  magma_device_t devices[MagmaMaxGPUs];
  magma_int_t count = 0;
  magma_getdevices(devices, MagmaMaxGPUs, &count);
  return count;
}

TEST(Devices, TheListStopsAtItsSize) {
  for (const int size : {0, 1}) {
    magma_device_t devices[] = {-1, -1};
    magma_int_t count = -1;
    magma_getdevices(devices, size, &count);
    EXPECT_EQ((std::vector{count, devices[0], devices[1]}), (std::vector{size, size - 1, -1}));
  }
}

TEST(Devices, TheNumberToUseComesFromTheEnvironment) {
  setenv("MAGMA_NUM_GPUS", "100", 1);
  EXPECT_EQ(magma_num_gpus(), device_count());
  for (const char* bad : {"0", "-2", "two", "2x", "99999999999"}) {
    setenv("MAGMA_NUM_GPUS", bad, 1);
    EXPECT_TRUE(contains(stderr_of([] { EXPECT_EQ(magma_num_gpus(), 1); }), "MAGMA_NUM_GPUS"));
  }
  unsetenv("MAGMA_NUM_GPUS");
  EXPECT_EQ(magma_num_gpus(), 1);
}

TEST(Devices, AMissingOneIsReportedAndChangesNothing) {
  magma_setdevice(0);
  EXPECT_TRUE(contains(stderr_of([] { magma_setdevice(1000); }), "device = 1000"));
  const OwnedQueue other = new_queue();
  magma_queue_t queue = other.get();
  EXPECT_TRUE(contains(stderr_of([&] { magma_queue_create(-1, &queue); }), "magma_queue_create"));
  EXPECT_EQ(queue, nullptr);
  magma_device_t current = -1;
  magma_getdevice(&current);
  EXPECT_EQ(current, 0);
}

TEST(Devices, DescribeThemselves) {
  EXPECT_EQ(magma_getdevice_arch() >= 800, on_cuda());
  EXPECT_GE(magma_getdevice_multiprocessor_count(), 1);
  size_t free_bytes = 0, total_bytes = 0;
  ASSERT_EQ(magma_mem_info(&free_bytes, &total_bytes), MAGMA_SUCCESS);
  for (const size_t bytes : {free_bytes, magma_mem_size(new_queue().get())}) {
    EXPECT_GT(bytes, 0U);
    EXPECT_LT(bytes, total_bytes);
  }
}

struct Allocator {
  magma_int_t (*allocate)(double**, size_t);
  magma_int_t (*release)(void*);
  int failure;
};

constexpr Allocator kAllocators[] = {
    {magma_dmalloc, [](void* block) { return magma_free(block); }, MAGMA_ERR_DEVICE_ALLOC},
    {magma_dmalloc_pinned, [](void* block) { return magma_free_pinned(block); }, MAGMA_ERR_HOST_ALLOC},
    {magma_dmalloc_cpu, magma_free_cpu, MAGMA_ERR_HOST_ALLOC},
};

TEST(Allocation, EvenAnEmptyBlockIsValidAndAligned) {
  for (const auto& [allocate, release, failure] : kAllocators) {
    for (const size_t count : {0, 1, 1001}) {
      double* block = nullptr;
      ASSERT_EQ(allocate(&block, count), MAGMA_SUCCESS);
      EXPECT_NE(block, nullptr);
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(block) % 64, 0U);
      EXPECT_EQ(magma_is_devptr(block), failure == MAGMA_ERR_DEVICE_ALLOC ? 1 : 0);
      EXPECT_EQ(release(block), MAGMA_SUCCESS);
    }
    EXPECT_EQ(release(nullptr), MAGMA_SUCCESS);
  }
}

TEST(Allocation, ACountWhoseBytesWouldWrapAroundFails) {
  for (const Allocator& allocator : kAllocators) {
    double stale = 0;
    double* block = &stale;
    stderr_of(
        [&] { EXPECT_EQ(allocator.allocate(&block, SIZE_MAX / sizeof(double) + 2), allocator.failure); });
    EXPECT_EQ(block, nullptr);
    EXPECT_TRUE(contains(gabbro_last_error(), "cannot allocate"));
  }
}

TEST(Allocation, FreeingForeignMemoryIsRefused) {
  double on_stack = 0;
  stderr_of([&] {
    EXPECT_EQ(magma_free(&on_stack), MAGMA_ERR_INVALID_PTR);
    EXPECT_EQ(magma_free_pinned(&on_stack), MAGMA_ERR_INVALID_PTR);
  });
}

TEST(Allocation, MemsetWritesOnlyItsBytes) {
  const OwnedQueue queue = new_queue();
  const OnDevice bytes(std::vector<char>(5, 1));
  EXPECT_EQ(magma_memset(bytes.data() + 1, 7, 3), MAGMA_SUCCESS);
  EXPECT_EQ(magma_memset_async(bytes.data() + 2, 9, 1, queue.get()), MAGMA_SUCCESS);
  EXPECT_EQ(bytes.values(queue.get()), (std::vector<char>{1, 7, 9, 7, 1}));
}

}  // namespace
}  // namespace gabbro::runtime_test
