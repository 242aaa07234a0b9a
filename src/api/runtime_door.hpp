#pragma once

// What the runtime's entries add to door.hpp. Most have no status to return, so they report and go on.

#include <atomic>

#include "api/door.hpp"

namespace gabbro {

/// Whether the process has ever called an `_async` transfer, which a host-memory call may have to wait for.
inline std::atomic<bool> has_made_async_transfer = false;

/// Runs the body of a C entry that returns a value, or gives `fallback` if it throws.
template <class Value, class Body>
Value value_or(const char* routine, Value fallback, const Body& body) noexcept {
  guarded(routine, [&] { fallback = body(); });
  return fallback;
}

/// Runs the body of a C entry that takes a queue, with that queue's device current.
template <class Body>
magma_int_t on_queue(const char* routine, magma_queue_t handle, const Body& body) noexcept {
  return guarded(routine, [&] {
    Queue& queue = from_handle(handle);
    const DeviceScope scope(queue.device());
    body(queue);
  });
}

/// Makes an entry's first argument the current device.
inline void select_device(magma_device_t device) {
  require(device >= 0 && device < backend().device_count(), 1, "device", device);
  backend().set_device(device);
}

}  // namespace gabbro

/// In a definition, the unused end of an `_internal` symbol's parameters: the place of the call.
#define GABBRO_IGNORED_CALLER const char* /*func*/, const char* /*file*/, int /*line*/
