#include "api/grid_call.hpp"

#include <format>

#include "core/log.hpp"

namespace gabbro::distributed {

Outcome GridCall::run(const Call& call, Index (*body)(GridCall&, const Call&)) noexcept {
  GridCall grid_call(call);
  try {
    require(call.grid != nullptr, 1, "grid", 0);
    return grid_call.conduct(body);
  } catch (...) {
    const bool refused = !grid_call.started_;
    return {refused && call.has_fallback ? MAGMA_ERR_NOT_SUPPORTED : report_exception(call.name), refused};
  }
}

Outcome GridCall::conduct(Index (*body)(GridCall&, const Call&)) {
  const auto began = std::chrono::steady_clock::now();
  const Grid before = *call_.grid;
  Index info = 0;
  try {
    agreement_.expect_same(0, static_cast<Index>(call_.routine) << 8 | call_.precision);
    open_log();
    info = body(*this, call_);
  } catch (...) {
    if (!agreed_ && call_.query == nullptr) agree(std::current_exception());
    throw;
  }
  if (!started_) return {};
  if (call_.has_fallback && call_.routine == Routine::kGels && info > 0) return {info, true};
  finish();

  if (const Grid& grid = *call_.grid; settings().log && grid.rank() == 0) {
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - began;
    write_log(std::format(
        "{} size={}x{} path=served grid={}x{} backend={} transport={} sent={} info={} ms={:g}", call_.name,
        call_.m == 0 ? call_.n : call_.m, call_.n, grid.rows, grid.cols, backend().name(),
        grid.communicator->transport(), grid.sent_bytes - before.sent_bytes, info, elapsed.count()));
  }
  return {info};
}

Index GridCall::size(const char* name, Index value) {
  require_size(next_shared(value), name, value);
  return value;
}

Triangle GridCall::triangle() {
  return require_triangle(next_shared(call_.uplo), static_cast<magma_uplo_t>(call_.uplo));
}

void GridCall::require_host_array(const char* name, const void* data, Index count) {
  const int position = next_own();
  if (count <= 0 || call_.query != nullptr) return;
  require(data != nullptr, position, name, 0);
  if (backend().is_device_memory(data))
    throw Error(-position, std::format("argument {}, {}, must be in host memory", position, name));
}

std::span<magma_int_t> GridCall::pivots(Index count, Access access) {
  const bool swaps = call_.ipiv != nullptr || call_.query != nullptr;
  const Index* const given = host_array<const Index>("ipiv", call_.ipiv, swaps ? count : 0);
  pivots_.resize(static_cast<std::size_t>(swaps ? count : 0));
  writes_pivots_ = access == Access::kWritten;
  // Ranks that swapped different rows would wait for each other.
  std::uint64_t digest = pivots_.size();
  for (std::size_t k = 0; k < pivots_.size() && !writes_pivots_ && call_.query == nullptr; ++k) {
    require(given[k] >= 1 && given[k] <= count, position_, "an entry of ipiv", given[k]);
    pivots_[k] = static_cast<magma_int_t>(given[k]);
    digest = digest * 0x9E3779B97F4A7C15 + static_cast<std::uint64_t>(given[k]);
  }
  agreement_.expect_same(position_, static_cast<Index>(digest));
  return pivots_;
}

GridCall::Placed GridCall::place(const char* name, const Submatrix& given, Index rows, Index cols,
                                 Access access, Index entry_bytes) {
  const int array_position = next_own();
  const int row_position = next_shared(given.row);
  const int col_position = next_shared(given.col);
  const int position = next_own();
  const auto named = [&](const char* prefix, const char* field = "") {
    return std::string(prefix) + name + field;
  };
  require(given.descriptor != nullptr, position, named("desc").c_str(), 0);
  const gabbro_mp_descriptor_t& layout = *given.descriptor;
  const Grid& grid = *call_.grid;
  const auto field = [&](const char* field_name, Index value, Index least, Index most) {
    agreement_.expect_same(position, value);
    require(value >= least && value <= most, position, named("desc", field_name).c_str(), value);
    return value;
  };
  const Index all_rows = field("->rows", layout.rows, 0, kLargestDealtSize);
  const Index all_cols = field("->cols", layout.cols, 0, kLargestDealtSize);
  const Index row_block = field("->row_block", layout.row_block, 1, INT64_MAX);
  const Index col_block = field("->col_block", layout.col_block, 1, INT64_MAX);
  field("->first_row", layout.first_row, 0, grid.rows - 1);
  field("->first_col", layout.first_col, 0, grid.cols - 1);
  const Axis row_axis = Axis::dealt(grid, Over::kRows, all_rows, row_block, layout.first_row);
  const Axis col_axis = Axis::dealt(grid, Over::kColumns, all_cols, col_block, layout.first_col);
  require_leading_dimension(position, named("desc", "->ld").c_str(), layout.ld, row_axis.local_size());

  const bool is_empty = rows == 0 || cols == 0;
  const auto range_from = [&](int at, const char* prefix, Index first, Index count, Index size) {
    if (first < 1 || (!is_empty && first - 1 > size - count)) {
      throw Error(-at, std::format("argument {}, {} = {}, puts {} indices outside the descriptor's 1 to {}",
                                   at, named(prefix), first, count, size));
    }
    return is_empty ? Range{0, count} : Range{first - 1, first - 1 + count};
  };
  const Range row_range = range_from(row_position, "i", given.row, rows, all_rows);
  const Range col_range = range_from(col_position, "j", given.col, cols, all_cols);
  Placed placed{row_axis.part(row_range), col_axis.part(col_range), nullptr, layout.ld};
  const Index local_rows = placed.rows.local_size();
  const Index local_cols = placed.cols.local_size();
  if (local_rows == 0 || local_cols == 0 || (given.local == nullptr && call_.query != nullptr)) return placed;

  require(given.local != nullptr, array_position, name, 0);
  placed.data = static_cast<std::byte*>(const_cast<void*>(given.local)) +
                (row_axis.local(row_range).begin + col_axis.local(col_range).begin * layout.ld) * entry_bytes;
  if (backend().is_device_memory(given.local)) return placed;

  const MatrixView<std::byte> copy =
      site().context.matrix<std::byte>(Memory::kDevice, local_rows * entry_bytes, local_cols);
  const auto bytes = [](Index count) { return static_cast<std::size_t>(count); };
  staged_.push_back({{placed.data, bytes(layout.ld * entry_bytes), copy.data(), bytes(copy.ld()),
                      bytes(copy.rows()), bytes(local_cols)},
                     access});
  return {placed.rows, placed.cols, copy.data(), copy.ld() / entry_bytes};
}

Site GridCall::site() {
  if (!context_) {
    scope_.emplace(call_.grid->device);
    context_.emplace();
    if (call_.query != nullptr) context_->rehearse();
  }
  return {*context_, *call_.grid};
}

bool GridCall::start() {
  Context& context = site().context;
  if (call_.query != nullptr) {
    *call_.query = {context.taken_bytes(Memory::kDevice), context.taken_bytes(Memory::kPinned)};
    return false;
  }
  agree(nullptr);
  started_ = true;
  for (const Staged& part : staged_) context.critical().copy(part.upload);
  return true;
}

void GridCall::agree(const std::exception_ptr& failure) {
  agreed_ = true;
  agreement_.reach(failure, [&](std::span<Index> values) { call_.grid->communicator->take_least(values); });
}

void GridCall::finish() {
  for (const auto& [upload, access] : staged_) {
    if (access == Access::kRead) continue;
    context_->critical().copy({upload.target, upload.target_pitch, const_cast<void*>(upload.source),
                               upload.source_pitch, upload.bytes, upload.count});
  }
  context_->finish();
  if (writes_pivots_) std::ranges::copy(pivots_, static_cast<Index*>(const_cast<void*>(call_.ipiv)));
}

}  // namespace gabbro::distributed
