#pragma once

#include <mutex>

#include "runtime/cuda_queue.hpp"

namespace gabbro::cuda {

struct HandleSettings {
  cudaStream_t stream;
  cublasMath_t math;
  cublasPointerMode_t scalars;

  static HandleSettings of(cublasHandle_t handle);
  /// What the library's calls need: the queue's stream, no TF32, and scalars on the host.
  static HandleSettings ours(const CudaQueue& queue) {
    return {queue.stream(), CUBLAS_DEFAULT_MATH, CUBLAS_POINTER_MODE_HOST};
  }
  bool operator==(const HandleSettings&) const = default;
};

/// A user's queue's cuBLAS handle for one call, with our settings. Whatever its owner had set is put back
/// afterwards.
class HandleLoan {
 public:
  explicit HandleLoan(CudaQueue& queue);
  HandleLoan(const HandleLoan&) = delete;
  HandleLoan& operator=(const HandleLoan&) = delete;
  ~HandleLoan();

  [[nodiscard]] cublasHandle_t handle() const { return handle_; }

 private:
  void change(const HandleSettings& from, const HandleSettings& to) const noexcept;

  /// Held for the default queue, which threads share.
  std::unique_lock<std::mutex> lock_;
  cublasHandle_t handle_ = nullptr;
  HandleSettings ours_;
  HandleSettings owners_{};
};

}  // namespace gabbro::cuda
