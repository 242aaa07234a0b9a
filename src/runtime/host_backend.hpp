#pragma once

#include <initializer_list>
#include <memory>

#include "runtime/backend.hpp"

namespace gabbro {

/// Devices that are the CPU, with worker threads for queues and separate allocations for their memory.
std::unique_ptr<Backend> make_host_backend();

/// Whether the pointer is outside the host back end's device and pinned memory.
bool is_pageable(const void* pointer);

/// Throws where a GPU would fail: if `device` is not current, or an operand is in another's memory.
void require_own(int device, std::initializer_list<const void*> operands);

}  // namespace gabbro
