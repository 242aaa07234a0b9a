#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <string>

#include "checks.hpp"
#include "core/settings.hpp"
#include "core/tuning.hpp"
#include "guarded_matrix.hpp"

namespace gabbro::testing {

inline void PrintTo(Precision precision, std::ostream* out) { *out << static_cast<char>(precision); }

}  // namespace gabbro::testing

namespace gabbro::testing::unit {

struct Shape {
  Index rows;
  Index cols;
};
inline std::ostream& operator<<(std::ostream& out, Shape shape) {
  return out << shape.rows << 'x' << shape.cols;
}

/// Runs a test in s, d, c and z on seeded data, and restores the settings and the tuning afterwards.
class EachPrecision : public ::testing::TestWithParam<Precision> {
 public:
  static void SetUpTestSuite();

 protected:
  void TearDown() override;

  /// Runs one case with a layout of its own. What it throws fails the test but does not end it;
  /// only the first few failures are shown in full.
  void attempt(const std::string& label, const std::function<void()>& body);
  [[nodiscard]] Layout layout() const { return layout_; }

  [[nodiscard]] GuardedMatrix on_device(const Dense& values, Part part = Part::kAll) const {
    return {GetParam(), values, Place::kDevice, layout_, part};
  }

  /// A number from 0 to count - 1.
  Index pick(Index count) { return static_cast<Index>(random_() % count); }
  Dense generate(const MatrixSpec& spec, Index rows, Index cols);
  Dense random(Index rows, Index cols) { return generate({"rands"}, rows, cols); }
  /// Needs no pivoting.
  Dense dominant(Index rows, Index cols) { return generate({"rands_dominant"}, rows, cols); }
  Dense positive_definite(Index order);
  /// Totally unimodular, so that elimination is exact and nearly every pivot search is a tie.
  Dense tied(Index rows, Index cols);

 private:
  Settings saved_settings_ = settings();
  Seed seed_;
  std::mt19937 random_{1};
  Layout layout_ = Layout::kOdd;
  int cases_ = 0;
  std::vector<std::string> failures_;
};

}  // namespace gabbro::testing::unit

/// Instantiates a suite whose fixture is an EachPrecision, with names such as Lu.Ties/z.
#define GABBRO_IN_EACH_PRECISION(Suite)                                                               \
  INSTANTIATE_TEST_SUITE_P(, Suite,                                                                   \
                           ::testing::Values(Precision::s, Precision::d, Precision::c, Precision::z), \
                           ::testing::PrintToStringParamName())
#define GABBRO_IN_SINGLE_PRECISION(Suite)                                          \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values(Precision::s, Precision::c), \
                           ::testing::PrintToStringParamName())
