#include "testing/distributed/dealt_matrix.hpp"

#include <mutex>

#include "testing/harness/kernels.hpp"
#include "testing/matrices/parallel.hpp"

namespace gabbro::testing {
namespace {

Vector added_up(Vector x) {
  MPI_Allreduce(MPI_IN_PLACE, x.data(), static_cast<int>(2 * x.size()), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return x;
}

/// Written out, so that the library's own index arithmetic is not trusted.
std::vector<Index> held_indices(Index size, Index block, int place, int first, int count, Index origin) {
  std::vector<Index> indices;
  for (Index index = 0; index < size; ++index) {
    if ((index / block + first) % count == place) indices.push_back(index - origin);
  }
  return indices;
}

}  // namespace

Number entry_of(Precision precision, const void* array, Index k) {
  const Wide entry = load({{const_cast<void*>(array)}, precision}, k, 0);
  return {entry.re, entry.im};
}

Number random_entry(Precision precision, std::uint64_t seed, Index row, Index col) {
  std::uint64_t bits =
      (static_cast<std::uint64_t>(row) << 32) + static_cast<std::uint64_t>(col) + seed * 0x9E3779B97F4A7C15;
  for (const std::uint64_t factor : {0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0xD6E8FEB86659FD93})
    bits = (bits ^ bits >> 31) * factor;
  const int dropped = is_single(precision) ? 8 : 0;
  const auto part = [&](std::uint64_t half) {
    return static_cast<double>((half & 0xFFFFFFFF) >> dropped << dropped) * 0x1p-31 - 1;
  };
  return {part(bits >> 32), is_complex(precision) ? part(bits ^ bits >> 29) : 0};
}

DealtMatrix::DealtMatrix(gabbro_mp_grid_t grid, Precision precision, Index rows, Index cols,
                         const Placement& placement, Entries entries, Diagonals stored)
    : precision_(precision),
      rows_(rows),
      cols_(cols),
      placement_(placement),
      entries_(std::move(entries)),
      stored_(stored),
      descriptor_{placement.top + rows + placement.margin,
                  placement.left + cols + placement.margin,
                  placement.row_block,
                  placement.col_block,
                  placement.first_row,
                  placement.first_col,
                  0} {
  const gabbro_mp_grid_info_t at = gabbro_mp_grid_info(grid);
  row_at_ = held_indices(descriptor_.rows, placement.row_block, at.row, placement.first_row, at.rows,
                         placement.top);
  col_at_ = held_indices(descriptor_.cols, placement.col_block, at.col, placement.first_col, at.cols,
                         placement.left);
  descriptor_.ld = std::max<Index>(1, std::ssize(row_at_) + placement.margin);
  row_at_.resize(descriptor_.ld, -1);
  const std::size_t bytes = row_at_.size() * col_at_.size() * element_size(precision);
  host_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
  if (placement.memory == Memory::device && bytes > 0) on_device_ = buffer_.reserve(bytes).address;
  restore();
}

template <class State>
void DealtMatrix::each_place(const State& initial, const auto& visit, const auto& merge) const {
  std::mutex mutex;
  parallel_ranges(std::ssize(col_at_), std::ssize(row_at_), [&](Index begin, Index end) {
    State state = initial;
    for (Index j = begin; j < end; ++j) {
      for (Index i = 0; i < std::ssize(row_at_); ++i) visit(state, i, j);
    }
    const std::scoped_lock lock(mutex);
    merge(state);
  });
}

bool DealtMatrix::is_inside(Index i, Index j, Diagonals part) const {
  const Index row = row_at_[i];
  const Index col = col_at_[j];
  return row >= 0 && row < rows_ && col >= 0 && col < cols_ && part.hold(row, col);
}

Number DealtMatrix::initial_entry(Index i, Index j) const {
  return is_inside(i, j, stored_) ? entries_(row_at_[i], col_at_[j])
                                  : 1024.0 * random_entry(precision_, 0, i, j);
}

Number DealtMatrix::get(Index i, Index j) const {
  return entry_of(precision_, host_.get(), i + j * std::ssize(row_at_));
}

void DealtMatrix::generate() {
  each_place(
      0,
      [&](int, Index i, Index j) {
        const Number x = initial_entry(i, j);
        store({{host_.get()}, precision_}, i + j * std::ssize(row_at_), 0, {x.real(), x.imag()});
      },
      [](int) {});
}

void DealtMatrix::restore() {
  if (!host_is_original_) generate();
  host_is_original_ = on_device_ != nullptr;
  const auto ld = static_cast<magma_int_t>(row_at_.size());
  if (on_device_ != nullptr)
    magma_setmatrix(ld, std::ssize(col_at_), element_size(precision_), host_.get(), ld, on_device_, ld,
                    nullptr);
}

void DealtMatrix::fetch() {
  host_is_original_ = false;
  const auto ld = static_cast<magma_int_t>(row_at_.size());
  if (on_device_ != nullptr)
    magma_getmatrix(ld, std::ssize(col_at_), element_size(precision_), on_device_, ld, host_.get(), ld,
                    nullptr);
}

Vector DealtMatrix::product(const Vector& x, char op, Diagonals part, bool original) const {
  Vector y(op == 'N' ? rows_ : cols_);
  each_place(
      Vector(y.size()),
      [&](Vector& sum, Index i, Index j) {
        if (!is_inside(i, j, part)) return;
        const Number entry = original ? entries_(row_at_[i], col_at_[j]) : get(i, j);
        const auto [to, from] =
            op == 'N' ? std::pair(row_at_[i], col_at_[j]) : std::pair(col_at_[j], row_at_[i]);
        if (from < std::ssize(x)) sum[to] += (op == 'C' ? std::conj(entry) : entry) * x[from];
      },
      [&](const Vector& sum) {
        for (std::size_t k = 0; k < y.size(); ++k) y[k] += sum[k];
      });
  return added_up(std::move(y));
}

Vector DealtMatrix::times(const Vector& x, char op, Diagonals part) const {
  return product(x, op, part, false);
}
Vector DealtMatrix::original_times(const Vector& x, char op) const { return product(x, op, {}, true); }

double DealtMatrix::sum_of_squares(Diagonals part, bool original) const {
  double total = 0;
  each_place(
      0.0,
      [&](double& sum, Index i, Index j) {
        if (is_inside(i, j, part)) sum += std::norm(original ? entries_(row_at_[i], col_at_[j]) : get(i, j));
      },
      [&](double sum) { total += sum; });
  return over_ranks(total, MPI_DOUBLE, MPI_SUM);
}

double DealtMatrix::norm(Diagonals part) const { return std::sqrt(sum_of_squares(part, false)); }
double DealtMatrix::original_norm() const { return std::sqrt(sum_of_squares({}, true)); }

double DealtMatrix::largest(Diagonals part) const {
  double all = 0;
  each_place(
      0.0,
      [&](double& own, Index i, Index j) {
        if (is_inside(i, j, part)) own = std::max(own, std::norm(get(i, j)));
      },
      [&](double own) { all = std::max(all, own); });
  return std::sqrt(over_ranks(all, MPI_DOUBLE, MPI_MAX));
}

Vector DealtMatrix::columns(Index begin, Index end, Vector room) const {
  Vector whole = std::move(room);
  whole.assign(rows_ * (end - begin), 0);
  const Index first = std::ranges::lower_bound(col_at_, begin) - col_at_.begin();
  const Index count = std::ranges::lower_bound(col_at_, end) - col_at_.begin() - first;
  parallel_ranges(count, std::ssize(row_at_), [&](Index from, Index to) {
    for (Index j = first + from; j < first + to; ++j) {
      for (Index i = 0; i < std::ssize(row_at_); ++i) {
        if (is_inside(i, j, {})) whole[row_at_[i] + (col_at_[j] - begin) * rows_] = get(i, j);
      }
    }
  });
  return added_up(std::move(whole));
}

bool DealtMatrix::is_unchanged_beyond(Diagonals part) const {
  int changes = 0;
  each_place(
      0,
      [&](int& own, Index i, Index j) { own |= !is_inside(i, j, part) && get(i, j) != initial_entry(i, j); },
      [&](int own) { changes |= own; });
  return over_ranks(changes, MPI_INT, MPI_MAX) == 0;
}

}  // namespace gabbro::testing
