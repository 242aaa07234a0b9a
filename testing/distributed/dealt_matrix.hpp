/// A rank's part of a test matrix. Nothing here holds more than that part and a few whole vectors.
#pragma once

#include <gabbro/mp.h>

#include <functional>
#include <limits>
#include <memory>
#include <vector>

#include "testing/harness/device.hpp"

namespace gabbro::testing {

using Number = std::complex<double>;
using Vector = std::vector<Number>;
/// A submatrix's entries, by row and column.
using Entries = std::function<Number(Index, Index)>;

template <class T>
T over_ranks(T value, MPI_Datatype type, MPI_Op operation) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, type, operation, MPI_COMM_WORLD);
  return value;
}

/// Entry k of a host array.
Number entry_of(Precision precision, const void* array, Index k);

/// From -1 to 1 in each part that the precision has, and exact in it.
Number random_entry(Precision precision, std::uint64_t seed, Index row, Index col);

/// Where a submatrix lies in a larger matrix, and how that is dealt.
struct Placement {
  Index row_block = 64;
  Index col_block = 64;
  int first_row = 0;
  int first_col = 0;
  Index top = 0;
  Index left = 0;
  /// The rows and columns after the submatrix, and the padding of the leading dimension.
  Index margin = 0;
  Memory memory = Memory::device;
};

/// The entries whose column less their row is within some bounds.
struct Diagonals {
  Index lowest = std::numeric_limits<Index>::min();
  Index highest = std::numeric_limits<Index>::max();

  static Diagonals of(char uplo) { return uplo == 'L' ? Diagonals{.highest = 0} : Diagonals{.lowest = 0}; }
  bool hold(Index row, Index col) const { return col - row >= lowest && col - row <= highest; }
};

/// Its methods are collective over MPI_COMM_WORLD, which the grid must span.
class DealtMatrix {
 public:
  /// Only the `stored` entries are the matrix's. The others, and all around it, are large guards.
  DealtMatrix(gabbro_mp_grid_t grid, Precision precision, Index rows, Index cols, const Placement& placement,
              Entries entries, Diagonals stored = {});

  /// The four arguments of a call.
  AnyPointer array() { return {placement_.memory == Memory::device ? on_device_ : host_.get()}; }
  Index first_row() const { return placement_.top + 1; }
  Index first_col() const { return placement_.left + 1; }
  gabbro_mp_descriptor_t* descriptor() { return &descriptor_; }
#define GABBRO_ARGUMENTS_OF(A) (A).array(), (A).first_row(), (A).first_col(), (A).descriptor()

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }

  /// Puts the original entries back, and takes those that a call has left.
  void restore();
  void fetch();

  /// op(A) * x for 'N', 'T' or 'C', with some of the entries as last fetched; and with all of the original
  /// ones.
  Vector times(const Vector& x, char op = 'N', Diagonals part = {}) const;
  Vector original_times(const Vector& x, char op = 'N') const;
  /// The Frobenius norms of those.
  double norm(Diagonals part = {}) const;
  double original_norm() const;
  double largest(Diagonals part) const;
  /// Some whole columns, one after another, in `room`.
  Vector columns(Index begin, Index end, Vector room = {}) const;
  /// Whether all but some entries are as they were.
  bool is_unchanged_beyond(Diagonals part) const;
  bool guards_hold() const { return is_unchanged_beyond(stored_); }

 private:
  /// Calls `visit(i, j)` for each place in some local columns, on several threads, then `merge` on one at a
  /// time.
  template <class State>
  void each_place(const State& initial, const auto& visit, const auto& merge) const;
  bool is_inside(Index i, Index j, Diagonals part) const;
  Number initial_entry(Index i, Index j) const;
  Number get(Index i, Index j) const;
  void generate();
  Vector product(const Vector& x, char op, Diagonals part, bool original) const;
  double sum_of_squares(Diagonals part, bool original) const;

  Precision precision_;
  Index rows_;
  Index cols_;
  Placement placement_;
  Entries entries_;
  Diagonals stored_;
  gabbro_mp_descriptor_t descriptor_;
  /// The submatrix's index for each local row and column, which may be outside it.
  std::vector<Index> row_at_;
  std::vector<Index> col_at_;
  std::unique_ptr<std::byte[]> host_;
  bool host_is_original_ = false;
  Buffer buffer_{Memory::device};
  void* on_device_ = nullptr;
};

}  // namespace gabbro::testing
