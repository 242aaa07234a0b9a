/// Reading a command line. Every fault is a std::invalid_argument that names the option.
#pragma once

#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "testing/matrices/precision.hpp"

namespace gabbro::testing {

/// Keeps empty pieces, so that a stray separator is noticed.
std::vector<std::string> split(const std::string& text, char separator);

class Arguments {
 public:
  static constexpr Index kLargest = std::numeric_limits<int>::max();

  explicit Arguments(std::vector<std::string> words) : words_(std::move(words)) {}

  /// Moves to the next option; false at the end.
  bool next_option();
  /// Whether the current option is any of the blank-separated `names`.
  bool is(const std::string& names) const;
  const std::string& option() const { return option_; }

  /// Whether a word that is not an option follows.
  bool has_value() const;
  /// Takes the current option's value.
  std::string value();
  /// Takes it as a comma-separated list.
  std::vector<std::string> values() { return split(value(), ','); }
  /// The same, where each item must be one of the blank-separated `choices`.
  std::vector<std::string> values_from(const std::string& choices);

  Index to_integer(const std::string& text, Index least, Index most = kLargest) const;
  double to_real(const std::string& text, double least,
                 double most = std::numeric_limits<double>::max()) const;

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  std::vector<std::string> words_;
  std::size_t next_ = 0;
  std::string option_;
};

}  // namespace gabbro::testing
