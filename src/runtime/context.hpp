#pragma once

#include <memory>
#include <vector>

#include "core/error.hpp"
#include "core/view.hpp"
#include "runtime/memory_pool.hpp"
#include "runtime/queue.hpp"

namespace gabbro {

struct DevicePools;

/// A column in device memory and its twin in pinned memory.
template <class T>
struct Mirrored {
  MatrixView<T> device;
  MatrixView<T> host;
};

/// The queues and workspace that one call borrows from the current device's pools.
///
/// Work on critical() starts after all that the default stream and the users' queues hold. An algorithm
/// starts and ends its work there, and takes all of its memory before it first writes to the caller's.
class Context {
 public:
  Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  /// Waits for the queues, so that an exception cannot free memory under running work.
  ~Context();

  /// For the work that the next step waits for; the device runs it first.
  [[nodiscard]] Queue& critical() const { return *queues_.critical; }
  /// For the work that keeps the bulk queue fed; it goes before the bulk.
  [[nodiscard]] Queue& supply() const { return *queues_.supply; }
  [[nodiscard]] Queue& bulk() const { return *queues_.bulk; }

  /// Uninitialised memory that lasts as long as the context, with aligned columns.
  template <class T>
  [[nodiscard]] MatrixView<T> matrix(Memory memory, Index rows, Index cols) {
    constexpr Index kAlignedElements = 128 / sizeof(T);
    // An odd number of lines keeps the columns from competing for the same cache sets.
    const Index ld = (ceil_div(rows, kAlignedElements) | 1) * kAlignedElements;
    return {static_cast<T*>(take(memory, ld * cols, sizeof(T))), rows, cols, ld};
  }

  template <class T>
  [[nodiscard]] Mirrored<T> mirrored(Index count) {
    return {matrix<T>(Memory::kDevice, count, 1), matrix<T>(Memory::kPinned, count, 1)};
  }

  struct Queues {
    std::unique_ptr<Queue> critical;
    std::unique_ptr<Queue> supply;
    std::unique_ptr<Queue> bulk;
  };

 private:
  void* take(Memory memory, Index count, std::size_t element_bytes);

  DevicePools& pools_;
  Queues queues_;
  std::vector<MemoryPool::Block> blocks_;
};

/// A copy in the context's device memory, queued on its critical queue.
template <class T>
MatrixView<std::remove_const_t<T>> device_copy(Context& context, MatrixView<T> matrix) {
  using Element = std::remove_const_t<T>;
  const MatrixView<Element> copy = context.matrix<Element>(Memory::kDevice, matrix.rows(), matrix.cols());
  context.critical().copy<Element>(matrix, copy);
  return copy;
}

/// Frees the pooled queues and memory that no call is using. The next call makes them anew.
void release_pools() noexcept;

/// Has every later release_pools call `release`, for a pool that a higher layer keeps.
void on_release_pools(void (*release)() noexcept);

}  // namespace gabbro
