#pragma once

#include <memory>

#include "runtime/backend.hpp"

namespace gabbro {

/// One device that is the CPU, with worker threads for queues and separate allocations for its memory.
std::unique_ptr<Backend> make_host_backend();

/// Whether the pointer is outside the host back end's device and pinned memory.
bool is_pageable(const void* pointer);

}  // namespace gabbro
