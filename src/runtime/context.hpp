#pragma once

#include <array>
#include <memory>
#include <vector>

#include "core/error.hpp"
#include "core/view.hpp"
#include "runtime/memory_pool.hpp"
#include "runtime/queue.hpp"

namespace gabbro {

struct DevicePools;

enum class Direction : std::uint8_t { kToDevice, kToHost };

/// A column in device memory and its twin in pinned memory.
template <class T>
struct Mirrored {
  MatrixView<T> device;
  MatrixView<T> host;
};

/// A leading dimension that aligns the columns. An odd number of lines keeps them from competing for the same
/// cache sets.
template <class T>
Index aligned_ld(Index rows) {
  constexpr Index kAlignedElements = 128 / sizeof(T);
  return (ceil_div(rows, kAlignedElements) | 1) * kAlignedElements;
}

/// The same, except that short columns are not padded: that would cost more room than it saves time.
template <class T>
Index compact_ld(Index rows) {
  return rows * Index{sizeof(T)} < 512 ? std::max<Index>(rows, 1) : aligned_ld<T>(rows);
}

/// The queues and workspace that one call borrows from the pools of the device that is current at its start.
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
  [[nodiscard]] Queue& supply() const { return lent(*queues_.supply); }
  [[nodiscard]] Queue& bulk() const { return lent(*queues_.bulk); }
  /// For copies in one direction, beside the others' work. It is made at its first use, and its user
  /// waits for it.
  [[nodiscard]] Queue& transfers(Direction direction);
  [[nodiscard]] int device() const { return critical().device(); }

  /// Waits for the other three queues, after which no more work may be queued. Throws if any failed.
  void finish();
  /// The same for a destructor. False if any work failed.
  bool drain() noexcept;

  /// Uninitialised memory that lasts as long as the context, with aligned columns.
  template <class T>
  [[nodiscard]] MatrixView<T> matrix(Memory memory, Index rows, Index cols) {
    const Index ld = aligned_ld<T>(rows);
    return {static_cast<T*>(take(memory, ld * cols, sizeof(T))), rows, cols, ld};
  }

  /// The same as a transposed view, if asked: a queue copies only between views that lie alike.
  template <class T>
  [[nodiscard]] MatrixView<T> matrix(Memory memory, Index rows, Index cols, bool as_transposed) {
    if (!as_transposed) return matrix<T>(memory, rows, cols);
    const Index ld = compact_ld<T>(cols);
    return transposed(MatrixView<T>(array<T>(memory, ld * rows), cols, rows, ld));
  }

  template <class T>
  [[nodiscard]] T* array(Memory memory, Index count) {
    return static_cast<T*>(take(memory, count, sizeof(T)));
  }

  /// How much more device memory the call may take.
  [[nodiscard]] Index available_bytes() const;

  /// From now on workspace is only counted, so no work may use it.
  void rehearse() { rehearses_ = true; }
  [[nodiscard]] Index taken_bytes(Memory memory) const { return taken_.at(static_cast<std::size_t>(memory)); }

  template <class T>
  [[nodiscard]] Mirrored<T> mirrored(Index count) {
    return {matrix<T>(Memory::kDevice, count, 1), matrix<T>(Memory::kPinned, count, 1)};
  }

  struct Queues {
    std::unique_ptr<Queue> critical;
    std::unique_ptr<Queue> supply;
    std::unique_ptr<Queue> bulk;
    std::array<std::unique_ptr<Queue>, 2> transfers{};
  };

 private:
  /// A wait takes a microsecond even for an idle queue, which shows in a small call.
  Queue& lent(Queue& queue) const {
    only_critical_ = false;
    return queue;
  }
  void* take(Memory memory, Index count, std::size_t element_bytes);

  DevicePools& pools_;
  Queues queues_;
  std::vector<MemoryPool::Block> blocks_;
  std::array<Index, 2> taken_{};
  bool rehearses_ = false;
  mutable bool only_critical_ = true;
  bool finished_ = false;
  bool sound_ = true;
};

/// The contexts of the devices that share a call. An *owner* is a position in this list.
using Contexts = std::vector<Context*>;

/// A context on each of several devices, which may copy from each other.
class ContextGroup {
 public:
  /// On devices 0 to count - 1, or with no count on the current one.
  explicit ContextGroup(std::optional<int> count = {});
  ContextGroup(const ContextGroup&) = delete;
  ContextGroup& operator=(const ContextGroup&) = delete;
  ~ContextGroup();

  [[nodiscard]] const Contexts& all() const { return contexts_; }

 private:
  std::vector<std::unique_ptr<Context>> owned_;
  Contexts contexts_;
};

/// Frees the pooled queues and memory that no call is using. The next call makes them anew.
void release_pools() noexcept;

/// Has every later release_pools call `release`, for a pool that a higher layer keeps.
void on_release_pools(void (*release)() noexcept);

}  // namespace gabbro
