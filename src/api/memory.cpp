// Device, pinned and ordinary host memory.

#include <cstdint>
#include <cstdlib>
#include <string>

#include "api/runtime_door.hpp"
#include "runtime/context.hpp"

using namespace gabbro;

namespace {

magma_int_t allocate(const char* routine, Memory memory, void** block, size_t bytes) {
  *block = nullptr;
  return guarded(routine, [&] {
    Backend& allocator = backend();
    try {
      *block = allocator.allocate(memory, bytes);
    } catch (const Error&) {
      release_pools();  // The library's idle workspace must not stand in the caller's way.
      *block = allocator.allocate(memory, bytes);
    }
  });
}

magma_int_t release(const char* routine, Memory memory, void* block) {
  if (block == nullptr) return MAGMA_SUCCESS;
  return guarded(routine, [&] {
    if (backend().release(memory, block)) return;
    throw Error(MAGMA_ERR_INVALID_PTR, std::string("the pointer is not the start of a block of ") +
                                           (memory == Memory::kDevice ? "device" : "pinned") + " memory");
  });
}

}  // namespace

magma_int_t magma_malloc(magma_ptr* ptr, size_t bytes) {
  return allocate(__func__, Memory::kDevice, ptr, bytes);
}

magma_int_t magma_malloc_pinned(void** ptr, size_t bytes) {
  return allocate(__func__, Memory::kPinned, ptr, bytes);
}

magma_int_t magma_malloc_cpu(void** ptr, size_t bytes) {
  *ptr = nullptr;
  return guarded(__func__, [&] {
    constexpr size_t kAlignment = 64;
    if (bytes > PTRDIFF_MAX || posix_memalign(ptr, kAlignment, std::max<size_t>(bytes, 1)) != 0) {
      throw Error(MAGMA_ERR_HOST_ALLOC, "cannot allocate " + std::to_string(bytes) + " bytes");
    }
  });
}

magma_int_t magma_free_internal(magma_ptr ptr, GABBRO_IGNORED_CALLER) {
  return release("magma_free", Memory::kDevice, ptr);
}

magma_int_t magma_free_pinned_internal(void* ptr, GABBRO_IGNORED_CALLER) {
  return release("magma_free_pinned", Memory::kPinned, ptr);
}

magma_int_t magma_free_cpu(void* ptr) {
  std::free(ptr);
  return MAGMA_SUCCESS;
}

magma_int_t magma_memset(void* ptr, int value, size_t count) {
  return on_queue(__func__, nullptr, [&](Queue& default_stream) {
    default_stream.fill(ptr, value, count);
    default_stream.sync();
  });
}

magma_int_t magma_memset_async(void* ptr, int value, size_t count, magma_queue_t queue) {
  return on_queue(__func__, queue, [&](Queue& filling) { filling.fill(ptr, value, count); });
}
