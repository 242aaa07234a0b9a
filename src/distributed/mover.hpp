#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "distributed/matrix.hpp"
#include "magmablas/team_columns.hpp"
#include "runtime/context.hpp"

namespace gabbro::distributed {

/// Where a rank works.
struct Site {
  Context& context;
  Grid& grid;
};

/// Row to[k] of a target comes from row from[k] of a source. An empty list counts up from 0.
struct RowMoves {
  std::span<const int> from{};
  std::span<const int> to{};
};

/// Does all of an algorithm's communication on one queue. Every rank that has a part in a call makes it.
class Mover {
 public:
  /// A matrix of any precision.
  struct AnyMatrix {
    template <class T>
    AnyMatrix(const Matrix<T>& A)  // NOLINT(google-explicit-constructor)
        : rows(A.rows), cols(A.cols), local(A.local), conjugated(A.local.is_conjugated()) {}
    Axis rows;
    Axis cols;
    steps::Columns local;
    bool conjugated;
  };

  /// Takes the workspace to move `length` x `width` entries at once, or their transpose.
  Mover(Site site, Queue& queue, Index length, Index width, Index entry_bytes);

  [[nodiscard]] Queue& queue() const { return queue_; }

  /// Copies a matrix to another layout. An entry comes from the nearest rank that has it. With `moves`, only
  /// those rows go; the two matrices may be one if none of them is both read and written.
  void move(const AnyMatrix& source, const AnyMatrix& target, RowMoves moves = {});

  /// Each of some ranks gets the sum of their matrices.
  template <class T>
  void add_up(Over ranks, MatrixView<T> A) {
    add_up(ranks, A, A.cols());
  }

 private:
  /// Places along one axis of a rank's part: a run, for as long as they are one.
  struct Lane {
    Range run;
    std::vector<int> list;
    const int* on_device = nullptr;

    void add(Index first, Index count);
    [[nodiscard]] Index size() const { return list.empty() ? run.size() : std::ssize(list); }
  };
  /// Along one axis: what goes to each of the target's owners, and what comes from each of the source's.
  struct Routes {
    std::vector<Lane> outgoing;
    std::vector<Lane> incoming;

    void plan(const Axis& source, const Axis& target, RowMoves moves);
  };
  struct Piece {
    steps::Columns matrix;
    const Lane* rows = nullptr;
    const Lane* cols = nullptr;
  };

  void add_up(Over ranks, const steps::Columns& A, Index cols);
  void upload_lists();
  void copy(Piece source, Piece target, Index rows, Index cols, bool conjugates);
  /// A plain matrix like another, at the free end of the arena.
  [[nodiscard]] steps::Columns pack_room(steps::Columns like, Index rows, Index cols);
  /// Calls `communicate(arena, stream)` with the arena, or a copy of it that the communicator reaches. That
  /// reads the bytes below `read_end`, and writes those from `written_begin` on.
  void on_communicator(Index read_end, Index written_begin, const auto& communicate);

  Grid& grid_;
  Queue& queue_;
  Index arena_bytes_;
  Index used_bytes_ = 0;
  std::byte* arena_;
  /// For a communicator that does not reach the device.
  std::byte* pinned_arena_;
  /// The host runs ahead of the queue, so its lists take turns in several columns.
  static constexpr int kTurns = 8;
  MatrixView<int> lists_;
  MatrixView<int> pinned_lists_;
  std::array<std::optional<Event>, kTurns> uploaded_;
  int turn_ = 0;
  std::array<Routes, 2> routes_;
};

}  // namespace gabbro::distributed
