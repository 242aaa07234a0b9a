#pragma once

#include "core/scalar.hpp"
#include "runtime/queue.hpp"

namespace gabbro {

/// out[b] = base + b * stride, for b below count. The stride is in bytes, and the array is in device memory.
void set_pointers(Queue& queue, void** out, void* base, Index stride, Index count);

/// out[b] = in[b] + offset, for b below count. The offset is in bytes; the two arrays may be one.
void displace_pointers(Queue& queue, void** out, void* const* in, Index offset, Index count);

}  // namespace gabbro
