#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

#include "core/error.hpp"
#include "runtime/backend.hpp"

struct cusparseContext;

namespace gabbro {

/// Clears a failure from CUDA's last-error state, where a client would find it.
bool succeeded(cudaError_t status) noexcept;
/// Throws an Error with the library's own words for a failure. MAGMA_ERR_DEVICE_ALLOC promises that the
/// caller's data is unchanged, which a kernel that finds no memory to load into cannot, so it has to be asked
/// for.
void check(cudaError_t status, int out_of_memory = MAGMA_ERR_UNKNOWN);
void check(cublasStatus_t status, int out_of_memory = MAGMA_ERR_UNKNOWN);

int gpu_count();
/// CUDA's number for a logical device.
inline int gpu_of(int device) { return device % gpu_count(); }

/// Device memory through which the blocks of one kernel signal each other. It starts as zeros, and what a
/// launch writes there carries that launch's epoch, so that nothing is cleared between launches.
struct Mailbox {
  static constexpr std::size_t kBytes = std::size_t{8} << 20;
  /// A counter that each launch leaves at zero.
  unsigned* tickets;
  void* slots;
  std::uint32_t epoch;
};

/// A CUDA stream with the library handles that are bound to it.
class CudaQueue final : public Queue {
 public:
  using Queue::copy;
  using Queue::record;
  using Queue::wait;

  /// Makes a stream on the current device, which must be `device`.
  CudaQueue(int device, QueueRole role);
  /// Borrows a stream and those handles that are not null.
  CudaQueue(int device, cudaStream_t stream, cublasHandle_t cublas, cusparseContext* cusparse);

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  /// A user's queue makes its handles at their first use, so that a queue for one call is cheap.
  [[nodiscard]] cublasHandle_t cublas();
  [[nodiscard]] bool has_cublas() const { return cublas_ != nullptr; }
  [[nodiscard]] cusparseContext* cusparse();

  /// The mailbox for one launch that uses `epochs` epochs, from the one returned upward.
  /// Only the library's own queues have one.
  [[nodiscard]] Mailbox mailbox(std::uint32_t epochs);

  void sync() override;
  void record(EventHandle event) override;
  void wait(EventHandle event) override;
  void copy(const Transfer& transfer) override;
  void fill(void* target, int byte, std::size_t bytes) override;
  [[nodiscard]] bool is_captured() const override;

 private:
  template <class Handle>
  using Held = std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)>;
  template <class Handle>
  static Held<Handle> borrowed(Handle handle) {
    return {handle, [](Handle) {}};
  }

  void clear_mailbox();

  Held<cudaStream_t> stream_ = borrowed<cudaStream_t>(nullptr);
  Held<cublasHandle_t> cublas_ = borrowed<cublasHandle_t>(nullptr);
  Held<cusparseContext*> cusparse_ = borrowed<cusparseContext*>(nullptr);
  Held<void*> mailbox_ = borrowed<void*>(nullptr);
  std::uint32_t next_epoch_ = 1;
};

/// The queue must be one of the CUDA back end's.
inline CudaQueue& cuda_queue(Queue& queue) { return static_cast<CudaQueue&>(queue); }

}  // namespace gabbro
