#pragma once

#include <optional>
#include <vector>

#include "api/arguments.hpp"
#include "distributed/agreement.hpp"
#include "distributed/call.hpp"
#include "distributed/mover.hpp"

namespace gabbro::distributed {

enum class Access : std::uint8_t { kRead, kWritten };

/// One rank's side of a call on a grid. A routine takes its arguments in order, makes its algorithms, which
/// take their workspace, and then starts.
class GridCall {
 public:
  /// Runs `body`, which returns LAPACK's info.
  static Outcome run(const Call& call, Index (*body)(GridCall&, const Call&)) noexcept;

  /// The position of an argument that is the same on every rank.
  int next_shared(Index value) {
    agreement_.expect_same(++position_, value);
    return position_;
  }
  int next_own() { return ++position_; }

  Index size(const char* name, Index value);
  Triangle triangle();
  /// An array in host memory.
  template <class T>
  T* host_array(const char* name, const void* data, Index count) {
    require_host_array(name, data, count);
    return static_cast<T*>(const_cast<void*>(data));
  }
  /// A copy of the caller's pivots, or room for them; empty if the caller has none.
  std::span<magma_int_t> pivots(Index count, Access access);

  /// A part that is in host memory is copied to the device at the start, and back at the end if it is
  /// written.
  template <Scalar T>
  Matrix<T> matrix(const char* name, const Submatrix& given, Index rows, Index cols, Access access) {
    const Placed placed = place(name, given, rows, cols, access, sizeof(T));
    return {placed.rows,
            placed.cols,
            {static_cast<T*>(placed.data), placed.rows.local_size(), placed.cols.local_size(), placed.ld}};
  }

  [[nodiscard]] Site site();

  /// Throws on every rank if any has failed. False for a query.
  [[nodiscard]] bool start();

 private:
  struct Placed {
    Axis rows;
    Axis cols;
    void* data;
    Index ld;
  };
  struct Staged {
    Transfer upload;
    Access access;
  };

  explicit GridCall(const Call& call) : call_(call) {}
  Outcome conduct(Index (*body)(GridCall&, const Call&));
  void require_host_array(const char* name, const void* data, Index count);
  Placed place(const char* name, const Submatrix& given, Index rows, Index cols, Access access,
               Index entry_bytes);
  void agree(const std::exception_ptr& failure);
  void finish();

  const Call& call_;
  /// The grid is the first argument.
  int position_ = 1;
  Agreement agreement_;
  bool agreed_ = false;
  bool started_ = false;
  std::vector<magma_int_t> pivots_;
  bool writes_pivots_ = false;
  std::vector<Staged> staged_;
  std::optional<DeviceScope> scope_;
  std::optional<Context> context_;
};

}  // namespace gabbro::distributed
