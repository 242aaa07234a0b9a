#pragma once

#include <optional>

#include "runtime/copy_crew.hpp"

namespace gabbro {

/// Set when this thread starts to send results to a caller's host matrix. Until then a failed call can be
/// repeated elsewhere.
inline thread_local bool has_written_host_matrix = false;

/// Transfers that are under way.
class Delivery {
 public:
  void add(const Delivery& more) { arrivals_.append_range(more.arrivals_); }
  /// Blocks until their data has arrived, and throws if any failed.
  void wait() const {
    for (const auto& arrival : arrivals_) arrival.get();
  }

 private:
  friend class Courier;
  std::vector<std::shared_future<void>> arrivals_;
};

/// Moves blocks between the caller's memory and some devices while the calling thread goes on. It is not
/// ordered with any queue: the host waits for what a transfer needs, and for the transfer.
class Courier {
 public:
  /// Takes all that its transfers need, and waits for the work on the critical queues.
  explicit Courier(const Contexts& contexts);
  Courier(const Courier&) = delete;
  Courier& operator=(const Courier&) = delete;
  /// Waits, so that an exception cannot free memory under a transfer.
  ~Courier();

  /// Between two views that lie alike, of which `on_device` is the owner's. With a triangle they are square,
  /// and the caller's other triangle is neither read nor written.
  template <class T>
  Delivery carry(Direction direction, MatrixView<T> callers, int owner, MatrixView<T> on_device,
                 std::optional<Triangle> triangle = {}, Urgency urgency = Urgency::kAwaited) {
    if (triangle && callers.is_transposed()) triangle = opposite(*triangle);
    const auto as_bytes = [](MatrixView<T> view) {
      view = stored(view);
      constexpr Index kBytes = sizeof(T);
      return Bytes(reinterpret_cast<std::byte*>(view.data()), view.rows() * kBytes, view.cols(),
                   view.ld() * kBytes);
    };
    return carry_bytes(direction, as_bytes(callers), owner, as_bytes(on_device), triangle, urgency);
  }

  /// For every transfer so far.
  void wait() { all_.wait(); }

 private:
  using Bytes = MatrixView<std::byte>;
  Delivery carry_bytes(Direction direction, Bytes callers, int owner, Bytes on_device,
                       std::optional<Triangle> triangle, Urgency urgency);

  Contexts contexts_;
  std::shared_ptr<CopyCrew> crew_ = CopyCrew::shared();
  Delivery all_;
};

}  // namespace gabbro
