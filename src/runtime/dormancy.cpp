#include "runtime/dormancy.hpp"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <string_view>

#include "core/loaded_modules.hpp"
#include "core/log.hpp"
#include "core/settings.hpp"

namespace gabbro {
namespace {

using GetContext = int (*)(void**);

constinit std::atomic<bool> is_awake = false;

unsigned long long libraries_loaded() {
  unsigned long long count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* result) {
        *static_cast<unsigned long long*>(result) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

/// Null unless the driver is loaded. A search takes longer than a small call, so it is repeated only after
/// some library has been loaded.
GetContext drivers_get_context() {
  static constinit std::atomic<GetContext> found = nullptr;
  static constinit std::atomic<unsigned long long> searched_at = 0;
  if (const unsigned long long loaded = libraries_loaded(); loaded != searched_at && found == nullptr) {
    const auto is_driver = [](std::string_view path, std::uintptr_t /*base*/) {
      return path.contains("/libcuda.so");
    };
    if (void* const driver =
            find_module(is_driver) ? dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) : nullptr)
      found = reinterpret_cast<GetContext>(dlsym(driver, "cuCtxGetCurrent"));
    searched_at = loaded;
  }
  return found;
}

/// The runtime would start CUDA in order to answer, so this asks the driver.
bool cuda_has_started() {
  constexpr int kNotInitialized = 3;
  const GetContext get_context = drivers_get_context();
  void* context = nullptr;
  return get_context != nullptr && get_context(&context) != kNotInitialized;
}

}  // namespace

bool is_dormant() {
  if (is_awake) return false;
  open_log();
  if (settings().backend != BackendChoice::kAuto || cuda_has_started()) end_dormancy();
  return !is_awake;
}

void end_dormancy() noexcept { is_awake = true; }

}  // namespace gabbro
