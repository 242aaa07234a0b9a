#include "testing/matrices/matrix_market.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "testing/matrices/generate.hpp"

namespace gabbro::testing {
namespace {

using Complex = std::complex<double>;

class MatrixMarket : public ::testing::Test {
 protected:
  void TearDown() override { std::remove(path_.c_str()); }

  const std::string& path() const { return path_; }

  template <class T>
  std::vector<T> read(const std::string& text) {
    std::ofstream(path_, std::ios::binary) << text;
    const Matrix<T> a = read_matrix_market<T>(path_);
    return {a.begin(), a.end()};
  }

  /// `text` follows "%%MatrixMarket matrix "; `expected` is by columns.
  void expect_entries(const std::string& text, const std::vector<Complex>& expected) {
    EXPECT_EQ(read<Complex>(kBanner + text), expected) << text;
  }

  template <class T = Complex>
  void expect_refusal(const std::string& text, int line, const std::string& cause,
                      const char* banner = kBanner) {
    try {
      read<T>(banner + text);
      ADD_FAILURE() << "accepted: " << text;
    } catch (const std::runtime_error& error) {
      const std::string message = error.what();
      EXPECT_TRUE(message.starts_with(path_ + ":" + std::to_string(line) + ": ")) << message;
      EXPECT_TRUE(message.contains(cause)) << message;
    }
  }

 private:
  static constexpr const char* kBanner = "%%MatrixMarket matrix ";
  std::string path_ = ::testing::TempDir() + "gabbro_matrix_" + std::to_string(getpid()) + ".mtx";
};

TEST_F(MatrixMarket, ReadsEveryFormatFieldAndSymmetry) {
  expect_entries("coordinate real general\n2 3 2\n1 3 1.5\n2 1 -2\n", {0, -2, 0, 0, 1.5, 0});
  expect_entries("coordinate integer symmetric\n2 2 2\n1 1 4\n2 1 3\n", {4, 3, 3, 0});
  expect_entries("coordinate real symmetric\n2 2 1\n1 2 3\n", {0, 3, 3, 0});
  expect_entries("coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n", {0, 1, 1, 1});
  expect_entries("coordinate real skew-symmetric\n2 2 1\n2 1 3\n", {0, 3, -3, 0});
  expect_entries("coordinate complex symmetric\n2 2 1\n2 1 1 2\n", {0, {1, 2}, {1, 2}, 0});
  expect_entries("array real general\n2 2\n1\n2\n3\n4\n", {1, 2, 3, 4});
  expect_entries("array real symmetric\n2 2\n1\n2\n3\n", {1, 2, 2, 3});
  expect_entries("array integer skew-symmetric\n3 3\n1\n2\n3\n", {0, 1, 2, -1, 0, 3, -2, -3, 0});
  expect_entries("array complex hermitian\n2 2\n1 0\n2 3\n4 0\n", {1, {2, 3}, {2, -3}, 4});
  expect_entries("array real general\n0 0\n", {});
}

TEST_F(MatrixMarket, SumsDuplicates) {
  expect_entries("coordinate real symmetric\n2 2 4\n2 1 1\n1 1 5\n2 1 2\n1 1 1\n", {6, 3, 3, 0});
}

TEST_F(MatrixMarket, ReadsFilesAsPeopleSaveThem) {
  const std::vector<double> expected{0.646, 1500, -0.25};
  EXPECT_EQ(read<double>("\xEF\xBB\xBF%%MATRIXMARKET Matrix ARRAY Real General \r\n%%second\r\n\r\n 3\t1 \r\n"
                         ".646\t\r\n\r\n% note\r\n+1.5D+03\r\n-25.d-2"),
            expected);
  EXPECT_EQ(read<double>("\r%%MatrixMarket matrix array real general\r3 1\r.646\r1500\r-.25\r\r"), expected);
}

TEST_F(MatrixMarket, RefusesBadHeaders) {
  expect_refusal("", 1, "empty", "");
  expect_refusal("2 2\n", 1, "SYMMETRY', found '2 2'", "");
  expect_refusal(std::string("\xFF\xFE%\0%\0", 6), 1, "UTF-16", "");
  expect_refusal(std::string(1 << 21, 'a'), 1, "longer than");
  expect_refusal("array quaternion general\n", 1, "unknown field 'quaternion'");
  expect_refusal("array pattern general\n1 1\n", 1, "coordinate format");
  expect_refusal("array real general\n% note\n", 2, "before its size line");
  expect_refusal("coordinate real general\n2 2\n", 2, "ROWS COLUMNS ENTRIES");
  expect_refusal("array real general\n-2 2\n", 2, "number of rows");
  expect_refusal("array real general\n2 99999999999999999999\n", 2, "number of columns");
  expect_refusal("array real symmetric\n2 3\n", 2, "square");
  expect_refusal("coordinate real general\n2000000000 2000000000 1\n1 1 1\n", 2, "too large");
  expect_refusal<double>("array complex general\n1 1\n1 2\n", 2, "complex");
}

TEST_F(MatrixMarket, RefusesBadEntries) {
  expect_refusal("coordinate real general\n2 2 9000000000000\n1 1 1\n", 3, "after 1 of its 9000000000000");
  expect_refusal("array real general\n1 1\n1\n\n2\n", 5, "more than the 1 entries");
  expect_refusal("coordinate real general\n2 2 1\n0 1 1\n", 3, "row index is '0'");
  expect_refusal("coordinate real general\n2 2 1\n1 3 1\n", 3, "column index is '3'");
  expect_refusal("coordinate complex general\n2 2 1\n1 1 1\n", 3, "expected 4");
  expect_refusal("array real general\n1 1\n1,5\n", 3, "'1,5' is not a number");
  expect_refusal("array real general\n1 1\n1\xC2\xA0\n", 3, "'1\\xC2\\xA0' is not a number");
  expect_refusal("array real general\n1 1\nNaN\n", 3, "finite");
  expect_refusal<float>("array real general\n1 1\n1e100\n", 3, "overflows");
  expect_refusal("coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n", 4, "both sides");
  expect_refusal("coordinate real skew-symmetric\n2 2 1\n1 1 1\n", 3, "zero diagonal");
  expect_refusal("coordinate complex hermitian\n2 2 1\n1 1 1 1\n", 3, "real diagonal");
}

TEST_F(MatrixMarket, RefusesWhatIsNotAFile) {
  EXPECT_THROW(read_matrix_market<double>(path()), std::runtime_error);
  EXPECT_THROW(read_matrix_market<double>(::testing::TempDir()), std::runtime_error);
}

TEST_F(MatrixMarket, WrittenFilesReadBackExactly) {
  const Matrix<Complex> wide = generate_matrix<Complex>({"randn"}, 3, 4);
  write_matrix_market(path(), wide);
  EXPECT_TRUE(read_matrix_market<Complex>(path()) == wide);
  const Matrix<float> tall = generate_matrix<float>({"randn_small"}, 4, 3);
  write_matrix_market(path(), tall);
  EXPECT_TRUE(read_matrix_market<float>(path()) == tall);
}

TEST_F(MatrixMarket, FailedWriteKeepsTheOldFile) {
  const Matrix<double> old = generate_matrix<double>({}, 2, 2);
  const Matrix<double> large = generate_matrix<double>({}, 50, 50);
  write_matrix_market(path(), old);

  rlimit original{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &original), 0);
  const rlimit full_disk{1000, original.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &full_disk), 0);
  EXPECT_THROW(write_matrix_market(path(), large), std::runtime_error);
  setrlimit(RLIMIT_FSIZE, &original);
  std::signal(SIGXFSZ, handler);

  EXPECT_TRUE(read_matrix_market<double>(path()) == old);
}

}  // namespace
}  // namespace gabbro::testing
