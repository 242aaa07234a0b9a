#include "core/settings.hpp"

#include <cctype>
#include <charconv>
#include <cstdlib>
#include <initializer_list>
#include <limits>
#include <string_view>
#include <utility>

#include "core/error.hpp"

namespace gabbro {
namespace {

struct Variable {
  const char* name;
  std::string_view text;

  [[noreturn]] void reject(const std::string& accepted) const {
    throw Error(MAGMA_ERR_ILLEGAL_VALUE,
                std::string(name) + " is \"" + std::string(text) + "\"; it takes " + accepted);
  }

  /// The first choice is the default.
  template <class Value>
  Value one_of(std::initializer_list<std::pair<const char*, Value>> choices) const {
    std::string accepted;
    for (const auto& [word, value] : choices) {
      if (text.empty() || text == word) return value;
      accepted += (accepted.empty() ? "" : " or ") + std::string(word);
    }
    reject(accepted);
  }

  [[nodiscard]] std::optional<Index> count(int least = 1, int most = std::numeric_limits<int>::max()) const {
    if (text.empty()) return std::nullopt;
    int value = 0;
    const auto [rest, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc{} || rest != text.end() || value < least || value > most)
      reject("a whole number from " + std::to_string(least) + " to " + std::to_string(most));
    return value;
  }

  [[nodiscard]] std::optional<std::size_t> bytes() const {
    if (text.empty()) return std::nullopt;
    constexpr std::string_view kUnits = "KMGT";
    const std::size_t unit =
        kUnits.find(static_cast<char>(std::toupper(static_cast<unsigned char>(text.back()))));
    const std::size_t shift = unit == std::string_view::npos ? 0 : 10 * (unit + 1);
    const std::string_view digits = text.substr(0, text.size() - (shift == 0 ? 0 : 1));
    std::size_t value = 0;
    const auto [rest, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc{} || rest != digits.end() || value == 0 ||
        value > std::numeric_limits<std::size_t>::max() >> shift) {
      reject("a positive whole number of bytes, with K, M, G or T after it or not, such as 512M");
    }
    return value << shift;
  }
};

}  // namespace

Settings parse_settings(const std::function<const char*(const char*)>& lookup) {
  const auto variable = [&](const char* name) {
    const char* text = lookup(name);
    return Variable{name, text == nullptr ? "" : text};
  };
  using enum BackendChoice;
  return {
      .backend = variable("GABBRO_BACKEND")
                     .one_of<BackendChoice>({{"auto", kAuto}, {"cuda", kCuda}, {"host", kHost}}),
      .portable_kernels = variable("GABBRO_KERNELS").one_of<bool>({{"auto", false}, {"portable", true}}),
      .transport = variable("GABBRO_TRANSPORT")
                       .one_of<TransportChoice>({{"auto", TransportChoice::kAuto},
                                                 {"mpi", TransportChoice::kMpi},
                                                 {"nccl", TransportChoice::kNccl}}),
      .devices = variable("GABBRO_DEVICES").count(1, MagmaMaxGPUs),
      .block_size = variable("GABBRO_BLOCK_SIZE").count(),
      .min_size = variable("GABBRO_MIN_SIZE").count(0),
      .memory_limit = variable("GABBRO_MEMORY_LIMIT").bytes(),
      .queue_delays = variable("GABBRO_QUEUE_DELAYS").count(0),
      .log = variable("GABBRO_LOG").one_of<bool>({{"0", false}, {"1", true}}),
      .log_file = std::string(variable("GABBRO_LOG_FILE").text),
      .strict_math = variable("GABBRO_MATH").one_of<bool>({{"default", false}, {"strict", true}}),
  };
}

Settings& settings() {
  // Never destroyed: clients call the library from static destructors.
  static auto* const current = new Settings(parse_settings(std::getenv));
  return *current;
}

}  // namespace gabbro
