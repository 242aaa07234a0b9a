#include "runtime/backend.hpp"

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/settings.hpp"
#include "runtime/dormancy.hpp"
#include "runtime/host_backend.hpp"
#ifdef MAGMA_HAVE_CUDA
#include "runtime/cuda_backend.hpp"
#endif

namespace gabbro {
namespace {

std::unique_ptr<Backend> start_backend() {
  end_dormancy();
  open_log();
  const BackendChoice choice = settings().backend;
#ifdef MAGMA_HAVE_CUDA
  if (choice != BackendChoice::kHost && gpu_is_present()) return make_cuda_backend();
  const char* const obstacle = "no GPU is present";
#else
  const char* const obstacle = "this library was built without CUDA";
#endif
  if (choice == BackendChoice::kCuda) {
    throw Error(MAGMA_ERR_NOT_SUPPORTED, std::string("GABBRO_BACKEND is \"cuda\", but ") + obstacle);
  }
  return make_host_backend();
}

}  // namespace

Backend& backend() {
  static Backend* const started = start_backend().release();
  return *started;
}

DeviceScope::DeviceScope(int device) : previous_(backend().current_device()) {
  if (device != previous_) backend().set_device(device);
}

DeviceScope::~DeviceScope() {
  try {
    if (backend().current_device() != previous_) backend().set_device(previous_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the device is lost, and the next call says so
  }
}

}  // namespace gabbro
