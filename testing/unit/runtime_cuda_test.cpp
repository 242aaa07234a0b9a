// What clients that also call CUDA themselves rely on.

#include "runtime_support.hpp"

#ifdef MAGMA_HAVE_CUDA

#include <cuda_runtime_api.h>

namespace gabbro::runtime_test {
namespace {

TEST(Converters, GiveCublasItsOwnEnums) {
  EXPECT_EQ(cublas_trans_const(MagmaNoTrans), CUBLAS_OP_N);
  EXPECT_EQ(cublas_trans_const(MagmaTrans), CUBLAS_OP_T);
  EXPECT_EQ(cublas_trans_const(MagmaConjTrans), CUBLAS_OP_C);
  EXPECT_EQ(cublas_uplo_const(MagmaUpper), CUBLAS_FILL_MODE_UPPER);
  EXPECT_EQ(cublas_uplo_const(MagmaLower), CUBLAS_FILL_MODE_LOWER);
  EXPECT_EQ(cublas_diag_const(MagmaUnit), CUBLAS_DIAG_UNIT);
  EXPECT_EQ(cublas_side_const(MagmaRight), CUBLAS_SIDE_RIGHT);
}

class BesideCuda : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!on_cuda()) GTEST_SKIP() << "needs the CUDA back end";
  }
  void TearDown() override {
    if (!on_cuda()) return;
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  }

  static cudaStream_t stream_of(cublasHandle_t handle) {
    cudaStream_t stream = nullptr;
    EXPECT_EQ(cublasGetStream(handle, &stream), CUBLAS_STATUS_SUCCESS);
    return stream;
  }
};

TEST_F(BesideCuda, AQueueIsABlockingStreamWithItsHandleBoundToIt) {
  const OwnedQueue queue = new_queue();
  cudaStream_t stream = magma_queue_get_cuda_stream(queue.get());
  unsigned flags = cudaStreamNonBlocking;
  ASSERT_EQ(cudaStreamGetFlags(stream, &flags), cudaSuccess);
  EXPECT_EQ(flags, unsigned{cudaStreamDefault});
  EXPECT_EQ(stream_of(magma_queue_get_cublas_handle(queue.get())), stream);
}

TEST_F(BesideCuda, ABorrowedStreamAndHandleOutliveTheQueue) {
  cudaStream_t stream = nullptr;
  cublasHandle_t handle = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  ASSERT_EQ(cublasCreate(&handle), CUBLAS_STATUS_SUCCESS);
  magma_queue_t queue = nullptr;
  magma_queue_create_from_cuda(0, stream, handle, nullptr, &queue);
  EXPECT_EQ(magma_queue_get_cuda_stream(queue), stream);
  EXPECT_EQ(magma_queue_get_cublas_handle(queue), handle);
  magma_queue_destroy(queue);
  EXPECT_EQ(stream_of(handle), stream);
  EXPECT_EQ(cublasDestroy(handle), CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

TEST_F(BesideCuda, EventsCarryTiming) {
  magma_event_t events[2] = {};
  for (magma_event_t& event : events) {
    magma_event_create(&event);
    magma_event_record(event, nullptr);
  }
  magma_event_sync(events[1]);
  float milliseconds = -1;
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, events[0], events[1]), cudaSuccess);
  EXPECT_GE(milliseconds, 0);
  for (magma_event_t event : events) magma_event_destroy(event);
}

TEST_F(BesideCuda, BlocksAreCudasOwn) {
  void* block = nullptr;
  ASSERT_EQ(magma_malloc(&block, 8), MAGMA_SUCCESS);
  EXPECT_EQ(cudaFree(block), cudaSuccess);
  ASSERT_EQ(cudaMallocManaged(&block, 8), cudaSuccess);
  EXPECT_EQ(magma_is_devptr(block), 0);
  EXPECT_EQ(magma_free(block), MAGMA_SUCCESS);
}

TEST_F(BesideCuda, AFailureLeavesNoErrorBehind) {
  void* block = nullptr;
  stderr_of([&] { EXPECT_EQ(magma_malloc(&block, size_t{1} << 50), MAGMA_ERR_DEVICE_ALLOC); });
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

}  // namespace
}  // namespace gabbro::runtime_test

#endif
