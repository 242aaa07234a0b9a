#pragma once

#include <array>
#include <exception>
#include <string>

#include "core/error.hpp"
#include "distributed/grid.hpp"

namespace gabbro::distributed {

/// Gives all ranks one verdict on a call before any starts on it, so that none is left waiting for another.
class Agreement {
 public:
  /// Notes an argument that must be the same on every rank.
  void expect_same(int position, Index value) {
    positions_.at(count_) = position;
    values_.at(1 + 2 * count_) = value;
    values_.at(2 + 2 * count_) = ~value;
    ++count_;
  }

  /// Every rank calls it once, with its own failure if it has one. Throws the same code on all or on none.
  /// `take_least` is a Communicator's.
  void reach(const std::exception_ptr& failure, const auto& take_least) {
    const Error own = failure ? as_error(failure) : Error(0, "");
    values_[0] = failure ? -own.code() : INT64_MAX;
    take_least(std::span<Index>(values_));
    if (values_[0] == -own.code()) throw Error(own);
    if (values_[0] != INT64_MAX) throw Error(static_cast<int>(-values_[0]), "another rank refused the call");
    for (std::size_t k = 0; k < count_; ++k) {
      if (values_.at(1 + 2 * k) == ~values_.at(2 + 2 * k)) continue;
      const int position = positions_.at(k);
      if (position == 0) throw Error(MAGMA_ERR_ILLEGAL_VALUE, "the ranks called different routines");
      throw Error(-position, "argument " + std::to_string(position) + " differs between ranks");
    }
  }

 private:
  static Error as_error(const std::exception_ptr& failure) {
    try {
      std::rethrow_exception(failure);
    } catch (...) {
      return with_current_failure([](int code, const char* cause) { return Error(code, cause); });
    }
  }

  static constexpr std::size_t kMost = 40;
  std::array<int, kMost> positions_{};
  /// Minus the least failure's code; then each value beside its complement, whose least gives its greatest.
  std::array<Index, 1 + 2 * kMost> values_{};
  std::size_t count_ = 0;
};

}  // namespace gabbro::distributed
