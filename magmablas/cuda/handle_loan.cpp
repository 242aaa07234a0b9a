#include "magmablas/cuda/handle_loan.hpp"

namespace gabbro::cuda {
namespace {

constinit std::mutex default_queue_mutex;

}  // namespace

HandleSettings HandleSettings::of(cublasHandle_t handle) {
  HandleSettings found{};
  check(cublasGetStream(handle, &found.stream));
  check(cublasGetMathMode(handle, &found.math));
  check(cublasGetPointerMode(handle, &found.scalars));
  return found;
}

HandleLoan::HandleLoan(CudaQueue& queue) : ours_(HandleSettings::ours(queue)) {
  if (&queue == &backend().default_queue()) lock_ = std::unique_lock(default_queue_mutex);
  handle_ = queue.cublas();
  owners_ = HandleSettings::of(handle_);
  change(owners_, ours_);
}

HandleLoan::~HandleLoan() { change(ours_, owners_); }

// These cannot fail on a handle that has just been read. Setting a stream also drops the owner's workspace.
void HandleLoan::change(const HandleSettings& from, const HandleSettings& to) const noexcept {
  if (from.stream != to.stream) cublasSetStream(handle_, to.stream);
  if (from.math != to.math) cublasSetMathMode(handle_, to.math);
  if (from.scalars != to.scalars) cublasSetPointerMode(handle_, to.scalars);
}

}  // namespace gabbro::cuda
