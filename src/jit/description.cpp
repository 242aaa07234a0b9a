#include "description.hpp"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <sstream>
#include <stdexcept>

namespace gabbro::jit {

std::vector<std::string> words_of(std::string_view text) {
  std::istringstream stream{std::string(text)};
  return {std::istream_iterator<std::string>(stream), {}};
}

Description::Description(std::string_view text) {
  for (const std::string& word : words_of(text)) {
    const std::size_t sign = word.find('=');
    if (sign == 0 || sign == std::string::npos) reject(word, "a field is written as name=value");
    const std::string field = word.substr(0, sign);
    if (!given_.emplace(field, word.substr(sign + 1)).second) reject(field, "it is given twice");
  }
}

void Description::reject(const std::string& field, const std::string& complaint) {
  throw std::invalid_argument(field + ": " + complaint);
}

std::optional<std::string> Description::text(const std::string& field) {
  asked_.insert(field);
  const auto found = given_.find(field);
  return found == given_.end() ? std::nullopt : std::optional(found->second);
}

int Description::number(const std::string& field, int least, int most, std::optional<int> by_default) {
  const std::optional<std::string> given = text(field);
  if (!given && by_default) return *by_default;
  if (!given) reject(field, "it is missing");
  int value = 0;
  const char* const end = given->data() + given->size();
  const auto [stop, error] = std::from_chars(given->data(), end, value);
  if (error != std::errc{} || stop != end || value < least || value > most)
    reject(field,
           "'" + *given + "' is not a number from " + std::to_string(least) + " to " + std::to_string(most));
  return value;
}

std::string Description::required_choice(const std::string& field, const std::string& choices) {
  if (!text(field)) reject(field, "it is missing, and must be one of: " + choices);
  return choice(field, choices);
}

std::string Description::choice(const std::string& field, const std::string& choices) {
  const std::vector<std::string> words = words_of(choices);
  std::string given = text(field).value_or(words.front());
  if (!std::ranges::contains(words, given)) reject(field, "'" + given + "' is not one of: " + choices);
  return given;
}

void Description::require_no_others(const std::string& function) const {
  for (const auto& [field, value] : given_) {
    if (asked_.contains(field)) continue;
    std::string complaint = "this " + function + " has no such field, only:";
    for (const std::string& known : asked_) complaint.append(" ").append(known);
    reject(field, complaint);
  }
}

}  // namespace gabbro::jit
