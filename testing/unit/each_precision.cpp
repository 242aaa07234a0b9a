#include "each_precision.hpp"

#include <malloc.h>

#include <array>
#include <numeric>

namespace gabbro::testing::unit {

void EachPrecision::SetUpTestSuite() {
  // The checks make many temporary matrices, and in a virtual machine fresh pages cost more than the checks.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
}

void EachPrecision::TearDown() {
  override_tuning(std::nullopt);
  settings() = saved_settings_;
  if (failures_.empty()) return;
  constexpr std::size_t kInFull = 3;
  constexpr std::size_t kNamed = 10;
  std::string report = text(failures_.size(), " of ", cases_, " cases failed");
  for (std::size_t k = 0; k < std::min(kNamed, failures_.size()); ++k) {
    report += k < kInFull
                  ? "\n  " + failures_[k]
                  : (k == kInFull ? "\n  also " : "; ") + failures_[k].substr(0, failures_[k].find(':'));
  }
  ADD_FAILURE() << report;
}

void EachPrecision::attempt(const std::string& label, const std::function<void()>& body) {
  constexpr std::array kLayoutNames{"tight", "odd", "aligned"};
  layout_ = static_cast<Layout>(pick(kLayoutNames.size()));
  ++cases_;
  try {
    body();
  } catch (const std::exception& error) {
    failures_.push_back(text(label, ' ', kLayoutNames.at(static_cast<int>(layout_)), ": ", error.what()));
  }
}

Dense EachPrecision::generate(const MatrixSpec& spec, Index rows, Index cols) {
  return with_scalar(GetParam(),
                     [&]<class T>(T) { return widened(generate_matrix<T>(spec, rows, cols, seed_)); });
}

Dense EachPrecision::positive_definite(Index order) {
  // Just past the random part's spectral radius: under a dominant diagonal a lost update would hardly show.
  const auto shift = static_cast<float>(2 * std::sqrt(order) + 2);
  return with_diagonal(generate({.name = "rands", .hermitian = true}, order, order), shift);
}

Dense EachPrecision::tied(Index rows, Index cols) {
  const std::array<Value, 4> units{1, -1, Value{0, 1}, Value{0, -1}};
  const auto unit = [&] { return units.at(pick(is_complex(GetParam()) ? 4 : 2)); };
  std::vector<Index> position(rows);
  std::ranges::iota(position, 0);
  std::shuffle(position.begin(), position.end(), random_);
  std::vector<Value> row_sign(rows);
  std::generate(row_sign.begin(), row_sign.end(), unit);

  Dense a(rows, cols);  // Each column is a run of ones, before the shuffle and the signs.
  for (Index j = 0; j < cols; ++j) {
    const Index begin = pick(rows);
    const Index end = begin + 1 + pick(rows - begin);
    const Value sign = unit();
    for (Index i = begin; i < end; ++i) a(position[i], j) = row_sign[i] * sign;
  }
  return a;
}

}  // namespace gabbro::testing::unit
