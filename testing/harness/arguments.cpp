#include "testing/harness/arguments.hpp"

#include <algorithm>
#include <charconv>
#include <sstream>
#include <stdexcept>

namespace gabbro::testing {
namespace {

bool is_among(const std::string& word, const std::string& words) {
  const std::vector<std::string> list = split(words, ' ');
  return std::find(list.begin(), list.end(), word) != list.end();
}

template <class Number>
Number parse(const Arguments& arguments, const std::string& text, Number least, Number most) {
  Number value{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error == std::errc() && stop == end && value >= least && value <= most) return value;
  std::ostringstream cause;
  cause << "'" << text << "' is not a " << (std::is_integral_v<Number> ? "whole number" : "number")
        << " from " << least << " to " << most;
  arguments.fail(cause.str());
}

}  // namespace

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> pieces(1);
  for (const char letter : text) {
    if (letter == separator) {
      pieces.emplace_back();
    } else {
      pieces.back() += letter;
    }
  }
  return pieces;
}

bool Arguments::next_option() {
  if (next_ == words_.size()) return false;
  option_ = words_[next_++];
  return true;
}

bool Arguments::is(const std::string& names) const { return is_among(option_, names); }

bool Arguments::has_value() const {
  return next_ < words_.size() && (words_[next_] == "-" || !words_[next_].starts_with('-'));
}

std::string Arguments::value() {
  if (next_ == words_.size() || words_[next_].empty() || words_[next_].starts_with("--"))
    fail("needs a value");
  return words_[next_++];
}

std::vector<std::string> Arguments::values_from(const std::string& choices) {
  std::vector<std::string> items = values();
  const auto stranger =
      std::find_if(items.begin(), items.end(), [&](const auto& item) { return !is_among(item, choices); });
  if (stranger != items.end()) fail("'" + *stranger + "' is not one of: " + choices);
  return items;
}

Index Arguments::to_integer(const std::string& text, Index least, Index most) const {
  return parse(*this, text, least, most);
}

double Arguments::to_real(const std::string& text, double least, double most) const {
  return parse(*this, text, least, most);
}

void Arguments::fail(const std::string& cause) const { throw std::invalid_argument(option_ + ": " + cause); }

}  // namespace gabbro::testing
