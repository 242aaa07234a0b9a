/// The started library, and memory on either side of it.
#pragma once

#include <string>

#include "testing/harness/view.hpp"

struct magma_queue;

namespace gabbro::testing {

/// Throws std::runtime_error, with the library's own cause, if `status` is a MAGMA error code.
void require_success(Index status, const std::string& action);

/// Whether host memory is `malloc`'s or pinned.
enum class Paging { pinned, pageable };

/// Device or host memory that only grows, so that a sweep seldom allocates.
class Buffer {
 public:
  explicit Buffer(Memory memory, Paging paging = Paging::pinned) : memory_(memory), paging_(paging) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { release(); }

  /// At least `bytes` bytes. Asking for more than ever before loses the contents.
  AnyPointer reserve(std::size_t bytes);
  /// The same as a matrix, whose leading dimension is a multiple of `align`.
  View matrix(Precision precision, Index rows, Index cols, Index align = 1);

 private:
  void release();

  Memory memory_;
  Paging paging_;
  void* data_ = nullptr;
  std::size_t capacity_ = 0;
};

/// Keeps the library started on one device. Create it before any Buffer.
class Device {
 public:
  explicit Device(int number = 0);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  const std::string& backend() const { return backend_; }
  bool is_gpu() const { return backend_ == "cuda"; }
  magma_queue* queue() const { return queue_; }

  /// Copies between any two memories, and waits.
  void copy(const View& from, const View& to) const;
  /// Waits for everything that runs on the device.
  void synchronize() const;
  /// Room for the checks' vectors.
  Buffer& scratch(Memory memory) { return memory == Memory::host ? host_scratch_ : device_scratch_; }

 private:
  /// First among the members, so that it outlives the buffers.
  struct Library {
    Library();
    Library(const Library&) = delete;
    Library& operator=(const Library&) = delete;
    ~Library();
  };

  Library library_;
  std::string backend_;
  magma_queue* queue_ = nullptr;
  Buffer host_scratch_{Memory::host};
  Buffer device_scratch_{Memory::device};
};

}  // namespace gabbro::testing
