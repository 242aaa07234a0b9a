#pragma once

// What the batched entries share. Every form of a routine turns its arguments into the same few types, so
// that one template checks and runs them all.

#include <chrono>
#include <optional>
#include <vector>

#include "api/door.hpp"
#include "magmablas/batch_survey.hpp"

namespace gabbro {

/// The suffix of an entry's name.
enum class Form : std::uint8_t { kBatched, kStrided, kVbatched, kVbatchedMax, kVbatchedMaxNocheck };

// NOLINTBEGIN(google-explicit-constructor)
struct SizeArgument : Extent {
  SizeArgument(magma_int_t size) : Extent{static_cast<int>(size)}, given(size) {}
  /// Without a bound, the check of the sizes finds one.
  SizeArgument(const magma_int_t* sizes, magma_int_t bound = 0) : Extent{static_cast<int>(bound), sizes} {}

  [[nodiscard]] const Extent& extent() const { return *this; }

  /// A uniform size as the caller gave it, for its check.
  magma_int_t given = 0;
};

struct PivotArgument : Pivots {
  PivotArgument() = default;
  PivotArgument(magma_int_t* const* array) : Pivots{array} {}
  PivotArgument(const magma_int_t* first, Index step)
      : Pivots{nullptr, const_cast<magma_int_t*>(first), step} {}
};
// NOLINTEND(google-explicit-constructor)

/// Matrices of the interface's scalar C, which may be const, before their sizes are checked.
template <class C>
struct MatrixArgument {
  using T = std::conditional_t<std::is_const_v<C>, const ScalarFor<std::remove_const_t<C>>, ScalarFor<C>>;

  MatrixArgument(C* const* array, SizeArgument lds) : data(Addresses<C>{array}.template as<T>()), ld(lds) {}
  MatrixArgument(C* first, magma_int_t lds, Index stride)
      : data{nullptr, reinterpret_cast<T*>(first), stride}, ld(lds) {}

  Addresses<T> data;
  SizeArgument ld;
};

/// Refuses a size that is past a routine's limit.
void require_at_most(const char* name, Index size, Index most);

/// One batched call, from its checks to its log line. Positions are those of the `_batched` form.
class BatchedCall {
 public:
  struct Entry {
    const char* routine;
    Form form;
    magma_int_t count;
    magma_queue_t queue;
  };

  /// Runs `body(call)`, and returns the status.
  template <class Body>
  static magma_int_t run(const Entry& entry, const Body& body) noexcept {
    return guarded(entry.routine, [&] {
      BatchedCall call(entry);
      body(call);
      call.finish();
    });
  }

  /// These check a number at once. An array is left to start(), which then sets the size's bound.
  void check_size(int position, const char* name, SizeArgument& size);
  void check_leading_dimension(int position, const char* name, const SizeArgument& ld, const Extent& rows);
  void check_increment(int position, const char* name, const SizeArgument& increment);

  /// Ends the checks and makes the queue's device current. False if the result is empty, which leaves nothing
  /// to do.
  [[nodiscard]] bool start(int count_position, const Extent& rows, const Extent& cols);

  [[nodiscard]] Queue& queue() const { return *queue_; }
  [[nodiscard]] int count() const { return static_cast<int>(entry_.count); }

  template <class C>
  [[nodiscard]] auto input(const MatrixArgument<C>& matrices, const Extent& rows, const Extent& cols) const {
    return Batch<typename MatrixArgument<C>::T>{
        matrices.data, rows, cols, {matrices.ld.largest, matrices.ld.each}, count()};
  }
  /// The same for what the call writes, which must not overlap.
  template <class C>
  [[nodiscard]] auto output(const char* stride_name, const MatrixArgument<C>& matrices, const Extent& rows,
                            const Extent& cols) const {
    check_stride(stride_name, matrices.data.stride, rows.largest, cols.largest, matrices.ld.largest);
    return input(matrices, rows, cols);
  }
  /// The same for vectors of this length.
  template <class C>
  [[nodiscard]] auto output(const char* stride_name, const Addresses<C>& vectors, int length) const {
    if (length > 0) check_stride(stride_name, vectors.stride, length, 1, length);
    return vectors.template as<ScalarFor<C>>();
  }
  [[nodiscard]] Pivots output(const Pivots& pivots, int steps) const;

  /// Has the call return finished where MAGMA's does, since clients lean on that: in the plain vbatched form,
  /// and if `batched_waits` in the batched one.
  void wait_as_magma(bool batched_waits);

 private:
  struct ArrayCheck {
    int position;
    const char* name;
    /// Null unless the array holds sizes.
    Extent* size;
  };

  explicit BatchedCall(const Entry& entry) : entry_(entry) {}
  void defer(const ArrayCheck& check, const SizeRule& rule);
  void check_arrays();
  void check_stride(const char* name, Index stride, Index rows, Index cols, Index ld) const;
  [[nodiscard]] bool is_varying() const { return entry_.form >= Form::kVbatched; }
  void finish();

  Entry entry_;
  std::vector<ArrayCheck> checks_;
  std::vector<SizeRule> rules_;
  Queue* queue_ = nullptr;
  std::optional<DeviceScope> scope_;
  std::chrono::steady_clock::time_point started_;
  int rows_ = 0;
  int cols_ = 0;
  bool waits_ = false;
};

}  // namespace gabbro

/// In an entry whose parameters have MAGMA's names: its BatchedCall::Entry.
#define GABBRO_ENTRY(form) {__func__, gabbro::Form::form, batchCount, queue}
