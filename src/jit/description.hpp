#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace gabbro::jit {

std::vector<std::string> words_of(std::string_view text);

/// The fields of a description. What is wrong throws std::invalid_argument, and names the field.
class Description {
 public:
  explicit Description(std::string_view text);

  [[noreturn]] static void reject(const std::string& field, const std::string& complaint);

  std::optional<std::string> text(const std::string& field);
  /// Without a default the field is required.
  int number(const std::string& field, int least, int most, std::optional<int> by_default = {});
  /// One of the words of `choices`.
  std::string required_choice(const std::string& field, const std::string& choices);
  /// The same, and by default the first.
  std::string choice(const std::string& field, const std::string& choices);

  /// Rejects any field that nobody has asked for.
  void require_no_others(const std::string& function) const;

 private:
  std::map<std::string, std::string> given_;
  std::set<std::string> asked_;
};

}  // namespace gabbro::jit
