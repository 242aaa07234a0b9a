#include "api/batched_call.hpp"

#include <cstdlib>
#include <format>
#include <string>

#include "core/log.hpp"
#include "core/settings.hpp"

namespace gabbro {

void require_at_most(const char* name, Index size, Index most) {
  if (size <= most) return;
  throw Error(MAGMA_ERR_NOT_SUPPORTED, std::format("{} = {} is more than the limit of {}", name, size, most));
}

void BatchedCall::check_size(int position, const char* name, SizeArgument& size) {
  if (is_varying()) return defer({position, name, &size}, {SizeRule::kSize, size.each});
  require_size(position, name, size.given);
}

void BatchedCall::check_leading_dimension(int position, const char* name, const SizeArgument& ld,
                                          const Extent& rows) {
  if (is_varying())
    return defer({position, name, nullptr}, {SizeRule::kLeadingDimension, ld.each, rows.each});
  require_leading_dimension(position, name, ld.given, rows.largest);
}

void BatchedCall::check_increment(int position, const char* name, const SizeArgument& increment) {
  if (is_varying()) return defer({position, name, nullptr}, {SizeRule::kIncrement, increment.each});
  require(increment.given != 0 && increment.given == increment.largest, position, name, increment.given);
}

void BatchedCall::defer(const ArrayCheck& check, const SizeRule& rule) {
  require(rule.values != nullptr || count() <= 0, check.position, check.name, 0);
  checks_.push_back(check);
  rules_.push_back(rule);
}

bool BatchedCall::start(int count_position, const Extent& rows, const Extent& cols) {
  require_size(count_position, "batchCount", entry_.count);
  if (count() == 0 || (!is_varying() && (rows.largest == 0 || cols.largest == 0))) return false;
  queue_ = &from_handle(entry_.queue);
  scope_.emplace(queue_->device());
  if (settings().log) started_ = std::chrono::steady_clock::now();
  if (is_varying()) check_arrays();
  rows_ = rows.largest;
  cols_ = cols.largest;
  return true;
}

void BatchedCall::check_arrays() {
  const bool surveys = entry_.form != Form::kVbatchedMaxNocheck && !queue_->is_captured();
  if (!surveys && entry_.form == Form::kVbatched) {
    throw Error(MAGMA_ERR_NOT_SUPPORTED,
                "the sizes cannot be read while a CUDA graph is captured; use the _max_nocheck form");
  }
  const std::vector<Finding> findings = surveys ? survey(*queue_, rules_, count()) : std::vector<Finding>();
  for (std::size_t k = 0; k < checks_.size(); ++k) {
    const auto& [position, name, size] = checks_[k];
    if (surveys && findings[k].is_bad()) {
      const std::string entry = std::format("{}[{}]", name, findings[k].first_bad);
      reject_argument(position, entry.c_str(), findings[k].bad_value);
    }
    // A bound of 1 has even a batch of empty members get its info.
    if (size != nullptr) size->largest = std::max(1, surveys ? findings[k].largest : size->largest);
  }
}

Pivots BatchedCall::output(const Pivots& pivots, int steps) const {
  return pivots.exist() ? output("stride_ipiv", pivots, steps) : pivots;
}

void BatchedCall::check_stride(const char* name, Index stride, Index rows, Index cols, Index ld) const {
  if (entry_.form != Form::kStrided || count() == 1) return;
  // Members may interleave, as the blocks of a block column do.
  const auto [across, down] = std::div(std::abs(stride), ld);
  if ((across < cols && down < rows) || (across + 1 < cols && ld - down < rows)) {
    throw Error(MAGMA_ERR_ILLEGAL_VALUE, std::format("{} = {} makes the members overlap", name, stride));
  }
}

void BatchedCall::wait_as_magma(bool batched_waits) {
  waits_ = entry_.form == Form::kVbatched || (entry_.form == Form::kBatched && batched_waits);
}

void BatchedCall::finish() {
  if (queue_ == nullptr || !(waits_ || settings().log)) return;
  const bool captured = queue_->is_captured();
  if (!captured) queue_->sync();
  if (!settings().log) return;
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - started_;
  write_log(std::format("{} size={}x{} count={} backend={} {}", entry_.routine, rows_, cols_, count(),
                        backend().name(), captured ? "captured" : std::format("ms={:f}", elapsed.count())));
}

}  // namespace gabbro
