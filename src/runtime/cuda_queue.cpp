#include "runtime/cuda_queue.hpp"

#include <cusparse.h>

#include <limits>

#include "core/error.hpp"
#include "magma_config.h"

namespace gabbro {
namespace {

constexpr std::size_t kTicketBytes = 256;

void check_sparse(cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  throw Error(MAGMA_ERR_UNKNOWN, std::string("cuSPARSE: ") + cusparseGetErrorString(status));
}

}  // namespace

bool succeeded(cudaError_t status) noexcept {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

void check(cudaError_t status, int out_of_memory) {
  if (succeeded(status)) return;
  if (status == cudaErrorNoKernelImageForDevice) {
    throw Error(MAGMA_ERR_UNKNOWN,
                "CUDA: this build has no code for the GPU, only for architectures " MAGMA_CUDA_ARCH
                " (GABBRO_BACKEND=host runs without it)");
  }
  throw Error(status == cudaErrorMemoryAllocation ? out_of_memory : MAGMA_ERR_UNKNOWN,
              std::string("CUDA: ") + cudaGetErrorString(status));
}

void check(cublasStatus_t status, int out_of_memory) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  // Short of memory, cublasCreate may say that CUDA did not start, and a routine only that it failed.
  const bool lacks_memory = status == CUBLAS_STATUS_ALLOC_FAILED || status == CUBLAS_STATUS_NOT_INITIALIZED;
  std::string cause = std::string("cuBLAS: ") + cublasGetStatusString(status);
  if (std::size_t free = 0, total = 0; succeeded(cudaMemGetInfo(&free, &total)))
    cause += ", with " + std::to_string(free >> 20) + " MiB of device memory free";
  throw Error(lacks_memory ? out_of_memory : MAGMA_ERR_UNKNOWN, cause);
}

int gpu_count() {
  static const int present = [] {
    int count = 0;
    check(cudaGetDeviceCount(&count));
    return count;
  }();
  return present;
}

CudaQueue::CudaQueue(int device, QueueRole role) : Queue(device) {
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  const int below_critical = role == QueueRole::kSupply ? (lowest + highest) / 2 : lowest;
  const int priority = role == QueueRole::kCritical ? highest : below_critical;
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(
            &stream, role == QueueRole::kUser ? cudaStreamDefault : cudaStreamNonBlocking, priority),
        MAGMA_ERR_DEVICE_ALLOC);
  stream_ = {stream, [](cudaStream_t owned) { succeeded(cudaStreamDestroy(owned)); }};
  if (role == QueueRole::kUser || role == QueueRole::kTransfer) return;

  // Made now, since an allocation that fails halfway through a factorisation would cost the caller's matrix.
  static_cast<void>(cublas());
  mailbox_ = {backend().allocate(Memory::kDevice, kTicketBytes + Mailbox::kBytes),
              [](void* owned) { backend().release(Memory::kDevice, owned); }};
  clear_mailbox();
}

CudaQueue::CudaQueue(int device, cudaStream_t stream, cublasHandle_t cublas, cusparseContext* cusparse)
    : Queue(device), stream_(borrowed(stream)), cublas_(borrowed(cublas)), cusparse_(borrowed(cusparse)) {
  if (cublas != nullptr) check(cublasSetStream(cublas, stream));
  if (cusparse != nullptr) check_sparse(cusparseSetStream(cusparse, stream));
}

cublasHandle_t CudaQueue::cublas() {
  if (!cublas_) {
    const DeviceScope scope(device());
    cublasHandle_t handle = nullptr;
    check(cublasCreate(&handle), MAGMA_ERR_DEVICE_ALLOC);
    cublas_ = {handle, [](cublasHandle_t owned) { cublasDestroy(owned); }};
    check(cublasSetStream(handle, stream()));
  }
  return cublas_.get();
}

cusparseContext* CudaQueue::cusparse() {
  if (!cusparse_) {
    const DeviceScope scope(device());
    cusparseHandle_t handle = nullptr;
    check_sparse(cusparseCreate(&handle));
    cusparse_ = {handle, [](cusparseHandle_t owned) { cusparseDestroy(owned); }};
    check_sparse(cusparseSetStream(handle, stream()));
  }
  return cusparse_.get();
}

Mailbox CudaQueue::mailbox(std::uint32_t epochs) {
  if (!mailbox_) throw Error(MAGMA_ERR_UNEXPECTED, "a user's queue has no mailbox");
  if (next_epoch_ > std::numeric_limits<std::uint32_t>::max() - epochs) clear_mailbox();
  const std::uint32_t first = next_epoch_;
  next_epoch_ += epochs;
  return {static_cast<unsigned*>(mailbox_.get()), static_cast<char*>(mailbox_.get()) + kTicketBytes, first};
}

void CudaQueue::clear_mailbox() {
  fill(mailbox_.get(), 0, kTicketBytes + Mailbox::kBytes);
  next_epoch_ = 1;
}

void CudaQueue::sync() { check(cudaStreamSynchronize(stream())); }

bool CudaQueue::is_captured() const {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream(), &status));
  return status != cudaStreamCaptureStatusNone;
}

void CudaQueue::record(EventHandle event) {
  check(cudaEventRecord(static_cast<cudaEvent_t>(event), stream()));
}

void CudaQueue::wait(EventHandle event) {
  check(cudaStreamWaitEvent(stream(), static_cast<cudaEvent_t>(event)));
}

void CudaQueue::copy(const Transfer& transfer) {
  const auto& [source, source_pitch, target, target_pitch, bytes, count] = transfer;
  if (bytes == 0 || count == 0) return;
  constexpr std::size_t kLargestPitch = std::numeric_limits<int>::max();
  if (count == 1 || (source_pitch == bytes && target_pitch == bytes)) {
    check(cudaMemcpyAsync(target, source, bytes * count, cudaMemcpyDefault, stream()));
  } else if (source_pitch <= kLargestPitch && target_pitch <= kLargestPitch) {
    check(cudaMemcpy2DAsync(target, target_pitch, source, source_pitch, bytes, count, cudaMemcpyDefault,
                            stream()));
  } else {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it misreads the structured binding
    for (std::size_t run = 0; run < count; ++run) {
      check(cudaMemcpyAsync(static_cast<char*>(target) + run * target_pitch,
                            static_cast<const char*>(source) + run * source_pitch, bytes, cudaMemcpyDefault,
                            stream()));
    }
  }
}

void CudaQueue::fill(void* target, int byte, std::size_t bytes) {
  if (bytes > 0) check(cudaMemsetAsync(target, byte, bytes, stream()));
}

}  // namespace gabbro
