#pragma once

#include <memory>

#include "runtime/backend.hpp"

namespace gabbro {

/// False without a driver or a GPU. Throws if one is there and fails, since that must not pass for having
/// none.
bool gpu_is_present();

std::unique_ptr<Backend> make_cuda_backend();

}  // namespace gabbro
