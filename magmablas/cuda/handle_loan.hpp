#pragma once

#include <mutex>

#include "runtime/cuda_queue.hpp"

namespace gabbro::cuda {

/// A user's queue's cuBLAS handle for one call: on the queue's stream, with scalars on the host and no TF32.
/// Whatever its owner had set is put back afterwards.
class HandleLoan {
 public:
  explicit HandleLoan(CudaQueue& queue);
  HandleLoan(const HandleLoan&) = delete;
  HandleLoan& operator=(const HandleLoan&) = delete;
  ~HandleLoan();

  [[nodiscard]] cublasHandle_t handle() const { return handle_; }

 private:
  struct Settings {
    cudaStream_t stream;
    cublasMath_t math;
    cublasPointerMode_t scalars;
  };
  void change(const Settings& from, const Settings& to) const noexcept;

  /// Held for the default queue, which threads share.
  std::unique_lock<std::mutex> lock_;
  cublasHandle_t handle_ = nullptr;
  Settings ours_;
  Settings owners_{};
};

}  // namespace gabbro::cuda
