#include "magmablas/cuda/handle_loan.hpp"

namespace gabbro::cuda {
namespace {

constinit std::mutex default_queue_mutex;

}  // namespace

HandleLoan::HandleLoan(CudaQueue& queue)
    : ours_{queue.stream(), CUBLAS_DEFAULT_MATH, CUBLAS_POINTER_MODE_HOST} {
  if (&queue == &backend().default_queue()) lock_ = std::unique_lock(default_queue_mutex);
  handle_ = queue.cublas();
  check(cublasGetStream(handle_, &owners_.stream));
  check(cublasGetMathMode(handle_, &owners_.math));
  check(cublasGetPointerMode(handle_, &owners_.scalars));
  change(owners_, ours_);
}

HandleLoan::~HandleLoan() { change(ours_, owners_); }

// These cannot fail on a handle that has just been read. Setting a stream also drops the owner's workspace.
void HandleLoan::change(const Settings& from, const Settings& to) const noexcept {
  if (from.stream != to.stream) cublasSetStream(handle_, to.stream);
  if (from.math != to.math) cublasSetMathMode(handle_, to.math);
  if (from.scalars != to.scalars) cublasSetPointerMode(handle_, to.scalars);
}

}  // namespace gabbro::cuda
