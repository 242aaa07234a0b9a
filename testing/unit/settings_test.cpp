#include "core/settings.hpp"

#include <gtest/gtest.h>

#include <map>
#include <string>

#include "core/error.hpp"

namespace gabbro {
namespace {

Settings parse(const std::map<std::string, const char*>& environment) {
  return parse_settings([&](const char* name) {
    const auto found = environment.find(name);
    return found == environment.end() ? nullptr : found->second;
  });
}

TEST(Settings, UnsetAndEmptyVariablesGiveTheDefaults) {
  for (const char* text : {static_cast<const char*>(nullptr), ""}) {
    const Settings parsed = parse_settings([text](const char*) { return text; });
    EXPECT_EQ(parsed.backend, BackendChoice::kAuto);
    EXPECT_FALSE(parsed.portable_kernels || parsed.block_size || parsed.memory_limit || parsed.log);
    EXPECT_EQ(parsed.log_file, "");
    EXPECT_FALSE(parsed.strict_math);
  }
}

TEST(Settings, EveryVariableIsRead) {
  EXPECT_EQ(parse({{"GABBRO_BACKEND", "host"}}).backend, BackendChoice::kHost);
  EXPECT_EQ(parse({{"GABBRO_BACKEND", "cuda"}}).backend, BackendChoice::kCuda);
  EXPECT_TRUE(parse({{"GABBRO_KERNELS", "portable"}}).portable_kernels);
  EXPECT_EQ(parse({{"GABBRO_BLOCK_SIZE", "96"}}).block_size, 96);
  EXPECT_EQ(parse({{"GABBRO_DEVICES", "8"}}).devices, 8);
  EXPECT_EQ(parse({{"GABBRO_MIN_SIZE", "0"}}).min_size, 0);
  EXPECT_EQ(parse({{"GABBRO_QUEUE_DELAYS", "7"}}).queue_delays, 7);
  EXPECT_TRUE(parse({{"GABBRO_LOG", "1"}}).log);
  EXPECT_TRUE(parse({{"GABBRO_MATH", "strict"}}).strict_math);
  EXPECT_FALSE(parse({{"GABBRO_MATH", "default"}}).strict_math);
  EXPECT_EQ(parse({{"GABBRO_LOG_FILE", "my log.txt"}}).log_file, "my log.txt");
}

TEST(Settings, MemoryLimitTakesUnitsInEitherCase) {
  const std::map<const char*, std::size_t> sizes{
      {"1000", 1000}, {"3k", 3U << 10}, {"512M", 512U << 20}, {"8G", 8ULL << 30}, {"2t", 2ULL << 40}};
  for (const auto& [text, bytes] : sizes)
    EXPECT_EQ(parse({{"GABBRO_MEMORY_LIMIT", text}}).memory_limit, bytes);
}

TEST(Settings, BadValueNamesTheVariableAndWhatItTakes) {
  struct Case {
    const char* name;
    const char* accepted;
    std::vector<const char*> values;
  };
  for (const auto& [name, accepted, values] :
       std::vector<Case>{{"GABBRO_BACKEND", "auto or cuda or host", {"gpu"}},
                         {"GABBRO_KERNELS", "auto or portable", {"1"}},
                         {"GABBRO_MATH", "default or strict", {"fast"}},
                         {"GABBRO_LOG", "0 or 1", {"yes", "2"}},
                         {"GABBRO_BLOCK_SIZE", "whole number", {"0", "-4", "1.5", "64x", "99999999999"}},
                         {"GABBRO_DEVICES", "from 1 to 8", {"0", "9", "all"}},
                         {"GABBRO_MIN_SIZE", "from 0", {"-1"}},
                         {"GABBRO_MEMORY_LIMIT", "512M", {"0", "-1", "M", "1.5G", "8Q", "99999999999T"}}}) {
    for (const char* value : values) {
      try {
        parse({{name, value}});
        ADD_FAILURE() << name << '=' << value << " was accepted";
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), MAGMA_ERR_ILLEGAL_VALUE);
        for (const char* part : {name, value, accepted}) {
          EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, error.what());
        }
      }
    }
  }
}

}  // namespace
}  // namespace gabbro
