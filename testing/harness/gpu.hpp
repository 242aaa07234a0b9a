/// What the harness asks of CUDA directly. In a build without CUDA each of these throws.
#pragma once

#include "testing/harness/kernels.hpp"

struct magma_queue;

namespace gabbro::testing {

/// Waits for the whole GPU, and throws std::runtime_error if anything on it failed.
void synchronize_gpu();

/// Runs `kernel` on a non-empty grid, and waits.
void run_on_gpu(const Kernel& kernel, Index rows, Index cols);

/// Enqueues cuBLAS's C = A B^T.
void multiply_on_gpu(const View& a, const View& b, const View& c, magma_queue* queue);

/// Enqueues a plain copy within device memory.
void copy_on_gpu(const void* from, void* to, std::size_t bytes);

}  // namespace gabbro::testing
