#include "out_of_core/streamer.hpp"

#include <bit>

#include "cholesky/factor.hpp"
#include "lu/factor.hpp"
#include "qr/factor.hpp"

namespace gabbro {
namespace {

using enum Direction;

Index power_of_two_within(Index value) {
  return static_cast<Index>(std::bit_floor(static_cast<std::size_t>(std::max<Index>(value, 1))));
}

}  // namespace

template <Scalar T>
Streamer<T>::Streamer(const Contexts& contexts, Courier& courier, const Method<T>& method, MatrixView<T> A)
    : contexts_(contexts),
      courier_(courier),
      method_(method),
      A_(lower_form(method.triangle.value_or(Triangle::kLower), A)),
      report_progress_(A.rows(), A.cols()) {
  take_workspace();

  // With less than the least, the pool's error says how much is missing.
  const Index whole = room_for_all(A_.rows(), A_.cols());
  const Index least = (1 + kChunkBuffers) * Room<T>::size_of(A_.rows(), 1);
  // Columns that cannot be factored in one go need the chunks' buffers, even if they would all fit.
  const Index enough = most_columns_ < A_.cols() ? std::max(whole, least) : whole;
  const Index size = std::min(enough, std::max(available_elements<T>(contexts), least));
  for (Context* context : contexts) rooms_.emplace_back(*context, size);
  if (!method.pivots.empty() && (size < whole || most_columns_ < A_.cols())) permuter_.emplace(A_.rows());
}

template <Scalar T>
void Streamer<T>::take_workspace() {
  const Index m = A_.rows();
  const Index available = available_elements<T>(contexts_);
  // The workspace is up to four block columns, with four more for several devices and four more for QR: a
  // fifth of the memory.
  const bool is_qr = !method_.tau.empty();
  const Index blocks_in_memory = (contexts_.size() == 1 ? 20 : 40) + (is_qr ? 20 : 0);
  const Index most_held = available / m * std::ssize(contexts_);
  most_columns_ = std::min(A_.cols(), std::max(m, std::min(most_held, available / blocks_in_memory)));
  widest_block_ = power_of_two_within(available / blocks_in_memory / std::max(m, most_columns_));
  factorization_ = method_.triangle ? make_staged_cholesky<T>(contexts_, *method_.triangle, m, widest_block_)
                   : is_qr ? make_staged_qr<T>(contexts_, m, most_columns_, method_.tau, widest_block_)
                           : make_staged_lu<T>(contexts_, m, most_columns_, method_.pivots, widest_block_);
}

template <Scalar T>
FactorResult Streamer<T>::factor() {
  const Index all_steps = std::min(A_.rows(), A_.cols());
  FactorResult result;
  std::vector<Range> earlier_slabs;
  while (true) {
    rest_ = A_({settled_, A_.rows()}, {settled_, A_.cols()});
    lay_out();
    result.append(factor_slab(), settled_);
    if (method_.triangle && result.info != 0) return result;
    if (slab_.cols < rest_.cols()) pass_chunks();
    if (settled_ + slab_steps() == all_steps) break;
    courier_.wait();
    earlier_slabs.push_back({settled_, settled_ + slab_steps()});
    settled_ = earlier_slabs.back().end;
  }
  if (method_.pivots.empty()) return result;
  for (const Range slab : earlier_slabs) permuter_->permute(A_.cols(slab), method_.pivots, slab.end);
  return result;
}

template <Scalar T>
std::optional<CyclicMatrix<T>> Streamer<T>::resident_factors() const {
  if (slab_.cols < A_.cols()) return std::nullopt;
  return A_.is_transposed() ? transposed(slab_) : slab_;
}

template <Scalar T>
CyclicMatrix<T> Streamer<T>::dealt_out(Index rows, Index cols) const {
  const BlockSizes& blocks = method_.triangle ? tuned_.cholesky_layout_blocks : tuned_.lu_layout_blocks;
  const Index block = std::min(blocks.at(std::min(rows, cols)), widest_block_);
  return {rows,
          cols,
          method_.triangle ? Dealt::kRows : Dealt::kColumns,
          CyclicLayout::of(block, narrow(std::ssize(contexts_))),
          {}};
}

template <Scalar T>
Index Streamer<T>::room_for_all(Index rows, Index cols) const {
  const auto [own_rows, own_cols] = dealt_out(rows, cols).shape_of(0);
  return Room<T>::size_of(own_rows, own_cols, A_.is_transposed());
}

template <Scalar T>
void Streamer<T>::lay_out() {
  const Index m = rest_.rows();
  const bool as_transposed = A_.is_transposed();
  const Index size = rooms_[0].left();
  chunk_rooms_ = rooms_;
  if (rest_.cols() <= most_columns_ && room_for_all(m, rest_.cols()) <= size) {
    slab_ = dealt_out(m, rest_.cols());
    for (Room<T>& room : chunk_rooms_) {
      const auto [rows, cols] = slab_.shape_of(narrow(std::ssize(slab_.parts)));
      slab_.parts.push_back(room.cut(rows, cols, as_transposed));
    }
    return;
  }

  // The chunks take up to a quarter: the wider the slab, the less often the rest has to travel.
  const Index columns = std::min(most_columns_, rest_.cols() - 1);
  chunk_width_ = std::min(tuned_.stream_chunk, power_of_two_within(Room<T>::most_columns(
                                                   size / 4 / kChunkBuffers, m, columns, as_transposed)));
  const Index chunks = kChunkBuffers * Room<T>::size_of(m, chunk_width_, as_transposed);
  Index width = Room<T>::most_columns(size - chunks, m, columns, as_transposed);
  width -= width % ceil_div(chunk_width_, 4);
  slab_copies_.clear();
  for (Room<T>& room : chunk_rooms_) slab_copies_.push_back(room.cut(m, width, as_transposed));
  slab_ = CyclicMatrix<T>::whole(slab_copies_[0]);
}

/// The stages double until catching up with them takes as long as a column takes to arrive. The last has the
/// wide updates that hide its panels.
template <Scalar T>
std::vector<Range> Streamer<T>::stages() const {
  std::vector<Range> all{{0, slab_.cols}};
  if (slab_.layout.owners > 1) return all;
  const Index unit = ceil_div(tuned_.stream_chunk, 4);
  for (Index end = std::min({tuned_.stream_depth, slab_.cols * 2 / 5, slab_.rows});
       end >= tuned_.stream_chunk; end /= 2) {
    all.front().begin = end / unit * unit;
    all.insert(all.begin(), {0, all.front().begin});
  }
  return all;
}

template <Scalar T>
FactorResult Streamer<T>::factor_slab() {
  const std::vector<Range> all_stages = stages();
  std::deque<Delivery> arrivals;
  for (const Range stage : all_stages) {
    for (const Range chunk : pieces(stage, tuned_.stream_chunk))
      arrivals.push_back(move(kToDevice, rows_of(chunk), chunk));
  }

  const std::span<magma_int_t> pivots =
      method_.pivots.empty() ? method_.pivots : method_.pivots.subspan(settled_, slab_steps());
  factorization_->start(slab_, settled_);
  sent_ = 0;
  FactorResult result;
  Index reach = 0;
  for (const Range stage : all_stages) {
    for (const Range chunk : pieces(stage, tuned_.stream_chunk)) {
      arrivals.front().wait();
      arrivals.pop_front();
      if (stage.begin == 0) continue;
      factorization_->catch_up(0, slab_.part(0, rows_of(chunk), {0, stage.begin}),
                               slab_.part(0, rows_of(chunk), chunk));
    }
    reach = stage.end;
    result = factorization_->factor_through(reach, [&](Index steps) {
      // A row of U is finished only when it has all of its columns.
      if (method_.triangle || reach == slab_.cols) send_finished(steps - steps % tuned_.stream_chunk);
      report_progress_(settled_, settled_ + steps, settled_ + reach);
    });
    if (method_.triangle && result.info != 0) break;
    if (stage.begin == slab_.rows) report_progress_(settled_, settled_ + slab_.rows, settled_ + reach);
  }

  send_finished(std::min(reach, slab_.rows));
  if (!method_.triangle) {
    // Later steps have swapped the rows of L until now.
    for (const Range band : pieces({0, sent_}, tuned_.stream_chunk))
      move(kToHost, {band.begin, slab_.rows}, band, Urgency::kBackground);
  }
  for (magma_int_t& pivot : pivots) pivot += static_cast<int>(settled_);
  return result;
}

template <Scalar T>
void Streamer<T>::send_finished(Index steps) {
  for (const Range band : pieces({sent_, steps}, tuned_.stream_chunk)) {
    method_.triangle ? move(kToHost, rows_of(band), band, Urgency::kBackground)
                     : move(kToHost, band, {band.end, slab_.cols}, Urgency::kBackground);
  }
  sent_ = steps;
}

template <Scalar T>
void Streamer<T>::pass_chunks() {
  const Index owners = std::ssize(contexts_);
  for (std::size_t owner = 1; owner < contexts_.size(); ++owner)
    contexts_[owner]->critical().template copy<T>(slab_copies_[0], slab_copies_[owner]);
  for (Context* context : contexts_) context->critical().sync();

  struct Chunk {
    Range columns;
    int owner;
    MatrixView<T> buffer;
    Delivery arrival{};
    std::optional<Event> caught_up{};
  };
  std::vector<MatrixView<T>> buffers;
  buffers.reserve(kChunkBuffers * owners);
  for (Index k = 0; k < kChunkBuffers * owners; ++k)
    buffers.push_back(chunk_rooms_[k % owners].cut(rest_.rows(), chunk_width_, A_.is_transposed()));
  std::vector<Chunk> chunks;
  for (const Range columns : pieces({slab_.cols, rest_.cols()}, chunk_width_)) {
    chunks.push_back(
        {columns, narrow(std::ssize(chunks) % owners),
         buffers[chunks.size() % buffers.size()]({0, rows_of(columns).size()}, {0, columns.size()})});
  }
  const auto carry = [&](Direction direction, const Chunk& chunk) {
    return move(direction, rows_of(chunk.columns), chunk.columns, chunk.owner, chunk.buffer,
                Urgency::kAwaited);
  };

  // Each device has one chunk that catches up, one that is queued behind it, and one on the bus.
  const Index count = std::ssize(chunks);
  for (Index k = 0; k < std::min(count, std::ssize(buffers)); ++k)
    chunks[k].arrival = carry(kToDevice, chunks[k]);
  for (Index k = 0; k < count + owners; ++k) {
    if (k < count) {
      Chunk& chunk = chunks[k];
      chunk.arrival.wait();
      factorization_->catch_up(
          chunk.owner, slab_copies_[chunk.owner](rows_of(chunk.columns), {0, slab_steps()}), chunk.buffer);
      chunk.caught_up = contexts_[chunk.owner]->bulk().record();
    }
    if (k < owners) continue;
    const Chunk& done = chunks[k - owners];
    backend().sync_event(done.caught_up->handle());
    const Delivery departure = carry(kToHost, done);
    report_progress_(settled_, settled_ + slab_steps(), settled_ + done.columns.end);
    if (const Index next = k - owners + std::ssize(buffers); next < count) {
      departure.wait();
      chunks[next].arrival = carry(kToDevice, chunks[next]);
    }
  }
}

template <Scalar T>
Delivery Streamer<T>::move(Direction direction, Range rows, Range cols, Urgency urgency) {
  Delivery delivery;
  Range& dealt = slab_.dealt == Dealt::kRows ? rows : cols;
  for (const Range block : slab_.layout.blocks(dealt)) {
    dealt = block;
    const int owner = slab_.layout.owner_of(block.begin);
    delivery.add(move(direction, rows, cols, owner, slab_.part(owner, rows, cols), urgency));
  }
  return delivery;
}

template <Scalar T>
Delivery Streamer<T>::move(Direction direction, Range rows, Range cols, int owner, MatrixView<T> there,
                           Urgency urgency) {
  const auto carry = [&](Range some_rows, Range some_cols, std::optional<Triangle> triangle = {}) {
    return courier_.carry(direction, rest_(some_rows, some_cols), owner,
                          there(some_rows.relative_to(rows.begin), some_cols.relative_to(cols.begin)),
                          triangle, urgency);
  };
  if (!method_.triangle || rows.begin >= cols.end) return carry(rows, cols);
  const Range diagonal{rows.begin, std::min(rows.end, cols.end)};
  Delivery delivery = carry(diagonal, diagonal, Triangle::kLower);
  delivery.add(carry({diagonal.end, rows.end}, diagonal));
  delivery.add(carry(rows, {cols.begin, diagonal.begin}));
  return delivery;
}

#define GABBRO_INSTANTIATE(T) template class Streamer<T>;
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
