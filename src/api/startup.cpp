// Starting and stopping the library, and saying what it runs on.

#include <cblas.h>

#include <cstdio>
#include <mutex>

#include "api/door.hpp"
#include "runtime/context.hpp"
#include "runtime/cpu.hpp"

using namespace gabbro;

namespace {

// Neither needs a constructor or a destructor to run, since clients call from their static ones.
constinit std::mutex users_mutex;
constinit int users = 0;

void print_devices() {
  const Backend& chosen = backend();
  std::printf("%% back end: %s\n", chosen.name());
  for (int device = 0; device < chosen.device_count(); ++device) {
    const DeviceInfo info = chosen.device_info(device);
    std::printf("%% device %d: %s, %zu MiB", device, info.name.c_str(), info.total_bytes >> 20);
    if (chosen.kind() == BackendKind::kCuda) {
      std::printf(", %d multiprocessors, capability %d.%d", info.multiprocessors, info.architecture / 100,
                  info.architecture % 100 / 10);
    }
    std::printf("\n");
  }
}

}  // namespace

magma_int_t magma_init() {
  return guarded(__func__, [] {
    const std::scoped_lock lock(users_mutex);
    backend();
    ++users;
  });
}

magma_int_t magma_finalize() {
  return guarded(__func__, [] {
    const std::scoped_lock lock(users_mutex);
    if (users == 0) throw Error(MAGMA_ERR_NOT_INITIALIZED, "there is no magma_init left to match");
    if (--users == 0) release_pools();
  });
}

void magma_version(magma_int_t* major, magma_int_t* minor, magma_int_t* micro) {
  if (major != nullptr) *major = MAGMA_VERSION_MAJOR;
  if (minor != nullptr) *minor = MAGMA_VERSION_MINOR;
  if (micro != nullptr) *micro = MAGMA_VERSION_MICRO;
}

void magma_print_environment() {
  guarded(__func__, [] {
    std::printf("%% Gabbro %s, with the interface of MAGMA %d.%d.%d and a %zu-bit magma_int_t\n",
                GABBRO_VERSION, MAGMA_VERSION_MAJOR, MAGMA_VERSION_MINOR, MAGMA_VERSION_MICRO,
                8 * sizeof(magma_int_t));
#ifdef MAGMA_HAVE_CUDA
    std::printf("%% built with CUDA %d.%d for architectures %s\n", CUDA_VERSION / 1000,
                CUDA_VERSION % 1000 / 10, MAGMA_CUDA_ARCH);
#endif
    std::printf("%% %s; %d threads, %d usable cores\n", openblas_get_config(), openblas_get_num_threads(),
                usable_cores());
    print_devices();
  });
}
