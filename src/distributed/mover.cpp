#include "distributed/mover.hpp"

#include <map>

#include "magma_config.h"
#include "magmablas/entry_map.hpp"
#include "magmablas/operations.hpp"
#include "magmablas/refinement_operations.hpp"
#include "runtime/timeline.hpp"

#ifdef MAGMA_HAVE_CUDA
#include "runtime/cuda_queue.hpp"
#endif

namespace gabbro::distributed {
namespace {

using Message = Communicator::Message;

Index entry_bytes_of(const steps::Columns& A) { return (A.single ? 4 : 8) * (A.complex ? 2 : 1); }

void* stream_of([[maybe_unused]] Queue& queue) {
#ifdef MAGMA_HAVE_CUDA
  return cuda_queue(queue).stream();
#else
  return nullptr;
#endif
}

void require_room(bool enough) {
  if (!enough) throw Error(MAGMA_ERR_UNEXPECTED, "a message is larger than its workspace");
}

}  // namespace

void Mover::Lane::add(Index first, Index count) {
  if (list.empty() && (run.empty() || run.end == first)) {
    run = {run.empty() ? first : run.begin, first + count};
    return;
  }
  for (; !run.empty(); ++run.begin) list.push_back(static_cast<int>(run.begin));
  for (Index place = first; place < first + count; ++place) list.push_back(static_cast<int>(place));
}

void Mover::Routes::plan(const Axis& source, const Axis& target, RowMoves moves) {
  outgoing.assign(static_cast<std::size_t>(target.held.layout.owners), {});
  incoming.assign(static_cast<std::size_t>(source.held.layout.owners), {});
  const auto route = [&](Index from, Index to, Index count) {
    const int sender = source.held.owner_of(from);
    const int receiver = target.held.owner_of(to);
    if (sender == source.held.owner) outgoing[receiver].add(source.held.below(from), count);
    if (receiver == target.held.owner) incoming[sender].add(target.held.below(to), count);
  };
  const auto [from, to] = moves;
  for (Index k = 0; k < std::max(std::ssize(from), std::ssize(to)); ++k)
    route(from.empty() ? k : from[k], to.empty() ? k : to[k], 1);
  if (!from.empty() || !to.empty()) return;

  for (Index begin = 0, count = 0; begin < source.size; begin += count) {
    count = source.size - begin;
    for (const Holding& held : {source.held, target.held})
      count = held.layout.first_block({held.shift + begin, held.shift + begin + count}).size();
    route(begin, begin, count);
  }
}

Mover::Mover(Site site, Queue& queue, Index length, Index width, Index entry_bytes)
    : grid_(site.grid),
      queue_(queue),
      arena_bytes_(grid_.size() == 1 ? 0 : length * width * entry_bytes),
      arena_(site.context.array<std::byte>(Memory::kDevice, arena_bytes_)),
      pinned_arena_(site.context.array<std::byte>(Memory::kPinned,
                                                  grid_.communicator->uses_streams() ? 0 : arena_bytes_)),
      lists_(site.context.matrix<int>(Memory::kDevice, 2 * (length + width), 1)),
      pinned_lists_(site.context.matrix<int>(Memory::kPinned, lists_.rows(), kTurns)) {}

void Mover::move(const AnyMatrix& source, const AnyMatrix& target, RowMoves moves) {
  const Span span(queue_, "move");
  Routes& rows = routes_[0];
  Routes& cols = routes_[1];
  rows.plan(source.rows, target.rows, moves);
  cols.plan(source.cols, target.cols, {});
  upload_lists();

  const auto piece_for = [&](int rank) {
    return Piece{source.local, &rows.outgoing[grid_.coordinate(rank, target.rows.over)],
                 &cols.outgoing[grid_.coordinate(rank, target.cols.over)]};
  };
  const auto piece_from = [&](int rank) {
    return Piece{target.local, &rows.incoming[grid_.coordinate(rank, source.rows.over)],
                 &cols.incoming[grid_.coordinate(rank, source.cols.over)]};
  };
  const int self = grid_.rank();
  const auto each_peer = [&](const auto& piece_of, const auto& visit) {
    for (int turn = 1; turn < grid_.size(); ++turn) {
      const int peer = (self + turn) % grid_.size();
      const auto in_reach = [&](Over over) {
        return source.rows.over == over || source.cols.over == over ||
               grid_.coordinate(peer, over) == grid_.coordinate(self, over);
      };
      const Piece piece = piece_of(peer);
      const Index bytes = piece.rows->size() * piece.cols->size() * entry_bytes_of(source.local);
      if (bytes > 0 && in_reach(Over::kRows) && in_reach(Over::kColumns))
        visit(peer, piece, static_cast<std::size_t>(bytes));
    }
  };
  const bool conjugates = source.conjugated != target.conjugated;

  used_bytes_ = 0;
  std::vector<Message> sends;
  std::map<std::pair<const Lane*, const Lane*>, void*> packed;
  each_peer(piece_for, [&](int peer, const Piece& piece, std::size_t bytes) {
    void*& data = packed[{piece.rows, piece.cols}];
    if (data == nullptr) {
      const steps::Columns room = pack_room(source.local, piece.rows->size(), piece.cols->size());
      copy(piece, {room}, piece.rows->size(), piece.cols->size(), conjugates);
      data = room.data;
    }
    sends.push_back({peer, data, bytes});
    grid_.sent_bytes += static_cast<Index>(bytes);
    ++grid_.sent_messages;
  });
  const Piece kept = piece_for(self);
  copy(kept, piece_from(self), kept.rows->size(), kept.cols->size(), conjugates);

  const Index sent_bytes = used_bytes_;
  std::vector<Message> receives;
  std::vector<steps::Columns> arrivals;
  each_peer(piece_from, [&](int peer, const Piece& piece, std::size_t bytes) {
    arrivals.push_back(pack_room(source.local, piece.rows->size(), piece.cols->size()));
    receives.push_back({peer, arrivals.back().data, bytes});
  });
  if (used_bytes_ == 0) return;

  on_communicator(sent_bytes, sent_bytes, [&](std::byte* arena, void* stream) {
    for (std::vector<Message>* messages : {&sends, &receives}) {
      for (Message& message : *messages)
        message.data = arena + (static_cast<std::byte*>(message.data) - arena_);
    }
    grid_.communicator->exchange(sends, receives, stream);
  });
  for (std::size_t k = 0; k < receives.size(); ++k) {
    const Piece piece = piece_from(receives[k].peer);
    copy({arrivals[k]}, piece, piece.rows->size(), piece.cols->size(), false);
  }
}

void Mover::add_up(Over ranks, const steps::Columns& A, Index cols) {
  const int count = grid_.size(ranks);
  if (count == 1 || A.rows * cols == 0) return;
  const Span span(queue_, "sum");
  used_bytes_ = 0;
  const steps::Columns room = pack_room(A, A.rows, cols);
  copy({A}, {room}, A.rows, cols, false);
  on_communicator(used_bytes_, 0, [&](std::byte* arena, void* stream) {
    grid_.communicator->add_up(ranks, arena, static_cast<std::size_t>(used_bytes_ / (A.single ? 4 : 8)),
                               A.single, stream);
  });
  copy({room}, {A}, A.rows, cols, false);
  grid_.sent_bytes += 2 * used_bytes_ * (count - 1) / count;
  grid_.sent_messages += 2 * (count - 1);
}

void Mover::on_communicator(Index read_end, Index written_begin, const auto& communicate) {
  if (grid_.communicator->uses_streams()) return communicate(arena_, stream_of(queue_));
  const auto transfer = [&](std::byte* from, std::byte* to, Range bytes) {
    if (!bytes.empty())
      queue_.copy<std::byte>({from + bytes.begin, bytes.size(), 1, bytes.size()},
                             {to + bytes.begin, bytes.size(), 1, bytes.size()});
  };
  transfer(arena_, pinned_arena_, {0, read_end});
  queue_.sync();
  communicate(pinned_arena_, nullptr);
  transfer(pinned_arena_, arena_, {written_begin, used_bytes_});
}

steps::Columns Mover::pack_room(steps::Columns like, Index rows, Index cols) {
  like.data = arena_ + used_bytes_;
  like.rows = like.col_stride = rows;
  like.row_stride = 1;
  used_bytes_ += rows * cols * entry_bytes_of(like);
  require_room(used_bytes_ <= arena_bytes_);
  return like;
}

void Mover::upload_lists() {
  std::optional<Event>& uploaded = uploaded_.at(static_cast<std::size_t>(turn_));
  const MatrixView<int> pinned = pinned_lists_.cols({turn_, turn_ + 1});
  Index count = 0;
  for (Routes& routes : routes_) {
    for (std::vector<Lane>* lanes : {&routes.outgoing, &routes.incoming}) {
      for (Lane& lane : *lanes) {
        if (lane.list.empty()) continue;
        if (count == 0 && uploaded) backend().sync_event(uploaded->handle());
        require_room(count + lane.size() <= lists_.rows());
        std::ranges::copy(lane.list, &pinned(count, 0));
        lane.on_device = &lists_(count, 0);
        count += lane.size();
      }
    }
  }
  if (count == 0) return;
  operations<float>().copy_indices(queue_, pinned.rows({0, count}), lists_.rows({0, count}));
  uploaded = queue_.record();
  turn_ = (turn_ + 1) % kTurns;
}

void Mover::copy(Piece source, Piece target, Index rows, Index cols, bool conjugates) {
  if (rows == 0 || cols == 0) return;
  // Neighbouring threads should write neighbouring memory.
  const bool transposes = target.matrix.row_stride != 1;
  if (transposes) std::swap(rows, cols);
  const auto select = [&](Piece piece) {
    steps::Columns& A = piece.matrix;
    const auto start = [](const Lane* lane) {
      return lane == nullptr || !lane->list.empty() ? 0 : lane->run.begin;
    };
    const auto order = [](const Lane* lane) {
      return steps::RowOrder{lane == nullptr ? nullptr : lane->on_device};
    };
    A.data = static_cast<std::byte*>(A.data) +
             (start(piece.rows) * A.row_stride + start(piece.cols) * A.col_stride) * entry_bytes_of(A);
    A.rows = rows;
    if (transposes) {
      std::swap(A.row_stride, A.col_stride);
      std::swap(piece.rows, piece.cols);
    }
    return steps::CopySelected::Selection{A, order(piece.rows), order(piece.cols)};
  };
  const auto from = select(source);
  const auto to = select(target);
  if (from.rows.sources || from.cols.sources || to.rows.sources || to.cols.sources) {
    refinement_operations<float>().run(queue_, steps::CopySelected{from, to, rows, conjugates}, cols);
  } else {
    map_entries(queue_, {.matrices = {from.matrix, to.matrix, cols, conjugates}});
  }
}

}  // namespace gabbro::distributed
