#include "testing/harness/device.hpp"

#include <gabbro/gabbro.h>

#include <array>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "testing/harness/gpu.hpp"
#include "testing/matrices/parallel.hpp"

namespace gabbro::testing {

void require_success(Index status, const std::string& action) {
  if (status >= 0) return;
  throw std::runtime_error("cannot " + action + ": " + magma_strerror(static_cast<magma_int_t>(status)) +
                           " (" + std::to_string(status) + ") " + gabbro_last_error());
}

AnyPointer Buffer::reserve(std::size_t bytes) {
  if (data_ == nullptr || bytes > capacity_) {
    release();
    require_success((memory_ == Memory::device   ? magma_malloc
                     : paging_ == Paging::pinned ? magma_malloc_pinned
                                                 : magma_malloc_cpu)(&data_, bytes),
                    "allocate " + std::to_string(bytes >> 20) + " MiB");
    capacity_ = bytes;
  }
  return {data_};
}

View Buffer::matrix(Precision precision, Index rows, Index cols, Index align) {
  const Index ld = (std::max<Index>(rows, 1) + align - 1) / align * align;
  if (ld > std::numeric_limits<magma_int_t>::max() ||
      ld * cols > std::numeric_limits<Index>::max() / element_size(precision)) {
    throw std::runtime_error("a " + std::to_string(rows) + " x " + std::to_string(cols) +
                             " matrix is too large");
  }
  return {reserve(ld * cols * element_size(precision)), precision, rows, cols, ld, memory_};
}

void Buffer::release() {
  if (data_ == nullptr) return;
  memory_ == Memory::device   ? magma_free(data_)
  : paging_ == Paging::pinned ? magma_free_pinned(data_)
                              : magma_free_cpu(data_);
  data_ = nullptr;
}

Device::Library::Library() { require_success(magma_init(), "start the library"); }
Device::Library::~Library() { magma_finalize(); }

Device::Device(int number) {
  const char* const name = gabbro_backend_name();
  if (name == nullptr) require_success(MAGMA_ERR_NOT_INITIALIZED, "start the library");
  backend_ = name;
  std::array<magma_device_t, MagmaMaxGPUs> devices{};
  magma_int_t count = 0;
  magma_getdevices(devices.data(), MagmaMaxGPUs, &count);
  if (number >= count) {
    throw std::runtime_error("there is no device " + std::to_string(number) + "; found " +
                             std::to_string(count));
  }
  magma_setdevice(number);
  magma_queue_create(number, &queue_);
}

Device::~Device() { magma_queue_destroy(queue_); }

void Device::copy(const View& from, const View& to) const {
  const int size = element_size(from.precision);
  if (from.memory == Memory::host && to.memory == Memory::host) {
    const char* const source = from.data;
    char* const target = to.data;
    parallel_ranges(from.cols, from.rows, [&](Index begin, Index end) {
      for (Index col = begin; col < end; ++col) {
        std::memcpy(target + col * to.ld * size, source + col * from.ld * size, from.rows * size);
      }
    });
    return;
  }
  const auto transfer = from.memory == Memory::host ? magma_setmatrix_internal
                        : to.memory == Memory::host ? magma_getmatrix_internal
                                                    : magma_copymatrix_internal;
  transfer(static_cast<magma_int_t>(from.rows), static_cast<magma_int_t>(from.cols), size, from.data,
           static_cast<magma_int_t>(from.ld), to.data, static_cast<magma_int_t>(to.ld), queue_, __func__,
           __FILE__, __LINE__);
}

void Device::synchronize() const {
  // The host back end has finished when its blocking calls return.
  if (is_gpu()) synchronize_gpu();
}

}  // namespace gabbro::testing
