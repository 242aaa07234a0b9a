// Damaged copies of good input must be read or refused in words. The sanitizers see the rest.

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <random>

#include "core/error.hpp"
#include "core/settings.hpp"
#include "testing/matrices/matrix_market.hpp"

namespace gabbro::testing {
namespace {

std::string damaged(std::string text, std::mt19937& random) {
  static const std::vector<std::string> kPieces{"0",
                                                "1",
                                                "7",
                                                "-",
                                                "+",
                                                ".",
                                                "e",
                                                "D",
                                                "%",
                                                " ",
                                                "\t",
                                                "\n",
                                                "\r\n",
                                                "\xEF\xBB\xBF",
                                                std::string(1, '\0'),
                                                "\xFF",
                                                "nan",
                                                "inf",
                                                "K",
                                                "T",
                                                "1e999",
                                                "0x1p3",
                                                "2147483648",
                                                "4294967297",
                                                "9223372036854775807",
                                                "99999999999999999999"};
  for (auto edits = 1 + random() % 3; edits > 0; --edits) {
    const std::size_t place = random() % (text.size() + 1);
    const std::size_t removed = random() % 8 == 0 ? text.size() : random() % 3;
    text.replace(place, removed, random() % 4 == 0 ? "" : kPieces[random() % kPieces.size()]);
  }
  return text;
}

TEST(Fuzz, MatrixMarketFiles) {
  const std::string path = ::testing::TempDir() + "gabbro_fuzz_" + std::to_string(getpid()) + ".mtx";
  const std::vector<std::string> bodies{"coordinate real general\n% note\n3 2 3\n1 1 1.5\n3 2 -2e3\n2 1 4\n",
                                        "coordinate complex hermitian\n2 2 2\n1 1 1 0\n2 1 3 -4\n",
                                        "coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n",
                                        "array integer skew-symmetric\n3 3\n1\n2\n3\n",
                                        "array real general\n2 2\n1\n2\n3\n4\n"};
  std::mt19937 random(1);
  int accepted = 0;
  constexpr int kRounds = 5000;
  for (int round = 0; round < kRounds; ++round) {
    const std::string banner = "%%MatrixMarket matrix ";
    const std::string& body = bodies[round % bodies.size()];
    const std::string text = round % 7 == 0 ? damaged(banner + body, random) : banner + damaged(body, random);
    std::filesystem::remove(path);  // Overwriting would wait for the disk.
    std::ofstream(path, std::ios::binary) << text;
    try {
      MatrixMarketReader reader(path);
      // A sparse file may really be that large.
      if (static_cast<double>(reader.rows()) * static_cast<double>(reader.cols()) > 1e6) continue;
      for (const std::complex<float> entry : reader.read<std::complex<float>>())
        ASSERT_TRUE(std::isfinite(entry.real()) && std::isfinite(entry.imag())) << text;
      ++accepted;
    } catch (const std::runtime_error& error) {
      ASSERT_TRUE(std::string(error.what()).starts_with(path + ':')) << text << error.what();
    }
  }
  std::filesystem::remove(path);
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, kRounds / 2);
}

TEST(Fuzz, Settings) {
  const std::vector<std::pair<std::string, std::string>> variables{
      {"GABBRO_BACKEND", "host"}, {"GABBRO_DEVICES", "4"},         {"GABBRO_BLOCK_SIZE", "256"},
      {"GABBRO_MIN_SIZE", "0"},   {"GABBRO_MEMORY_LIMIT", "512M"}, {"GABBRO_TRANSPORT", "nccl"},
      {"GABBRO_LOG", "1"}};
  std::mt19937 random(2);
  for (std::size_t round = 0; round < 5000; ++round) {
    const std::string& name = variables[round % variables.size()].first;
    const std::string value = damaged(variables[round % variables.size()].second, random);
    try {
      const Settings parsed =
          parse_settings([&](const char* asked) { return asked == name ? value.c_str() : nullptr; });
      ASSERT_TRUE(parsed.devices.value_or(1) >= 1 && parsed.devices.value_or(1) <= MagmaMaxGPUs &&
                  parsed.block_size.value_or(1) >= 1 && parsed.min_size.value_or(0) >= 0 &&
                  parsed.memory_limit.value_or(1) >= 1)
          << name << '=' << value;
    } catch (const Error& error) {
      ASSERT_TRUE(std::string(error.what()).starts_with(name)) << error.what();
    }
  }
}

}  // namespace
}  // namespace gabbro::testing
