// Choosing a device and asking about it.

#include <charconv>
#include <cstdlib>
#include <numeric>
#include <string>
#include <string_view>

#include "api/runtime_door.hpp"

using namespace gabbro;

namespace {

int requested_devices() {
  const char* const variable = std::getenv("MAGMA_NUM_GPUS");
  if (variable == nullptr || *variable == '\0') return 1;
  const std::string_view text = variable;
  int count = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc{} || rest != text.end() || count < 1) {
    throw Error(MAGMA_ERR_ILLEGAL_VALUE, "MAGMA_NUM_GPUS is \"" + std::string(text) +
                                             "\"; it takes a positive whole number, so 1 is used");
  }
  return count;
}

DeviceInfo current_device_info() { return backend().device_info(backend().current_device()); }

}  // namespace

magma_int_t magma_num_gpus() {
  return value_or(__func__, 1,
                  [] { return std::min({requested_devices(), MagmaMaxGPUs, backend().device_count()}); });
}

void magma_getdevices(magma_device_t* devices, magma_int_t size, magma_int_t* num_dev) {
  *num_dev = value_or(__func__, 0, [&] {
    require_size(2, "size", size);
    return std::min<magma_int_t>(size, backend().device_count());
  });
  std::iota(devices, devices + *num_dev, 0);
}

void magma_getdevice(magma_device_t* dev) {
  *dev = value_or(__func__, 0, [] { return backend().current_device(); });
}

void magma_setdevice(magma_device_t dev) {
  guarded(__func__, [&] { select_device(dev); });
}

magma_int_t magma_getdevice_arch() {
  return value_or(__func__, 0, [] { return current_device_info().architecture; });
}

magma_int_t magma_getdevice_multiprocessor_count() {
  return value_or(__func__, 0, [] { return current_device_info().multiprocessors; });
}

size_t magma_mem_size(magma_queue_t queue) {
  size_t free_bytes = 0;
  on_queue(__func__, queue, [&](Queue&) { free_bytes = backend().memory_info().free_bytes; });
  return free_bytes;
}

magma_int_t magma_mem_info(size_t* freeMem, size_t* totalMem) {
  return guarded(__func__, [&] {
    const MemoryInfo info = backend().memory_info();
    *freeMem = info.free_bytes;
    *totalMem = info.total_bytes;
  });
}

magma_int_t magma_is_devptr(const void* ptr) {
  return value_or(__func__, -1, [&] { return backend().is_device_memory(ptr) ? 1 : 0; });
}
