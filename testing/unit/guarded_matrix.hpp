#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "core/view.hpp"
#include "dense.hpp"
#include "runtime_support.hpp"

namespace gabbro::testing::unit {

enum class Place : std::uint8_t { kHost, kDevice };

enum class Layout : std::uint8_t {
  /// ld = rows in a block of exactly that size, so that a memory checker sees a read past either end.
  kTight,
  /// An odd ld and a start that is aligned to one element only.
  kOdd,
  /// Columns aligned to 128 bytes or more.
  kAligned,
};

Index leading_dimension(Layout layout, Index rows);

/// A matrix in the library's precision, with signalling NaNs around it and outside its part.
/// Using one spoils the result, and any arithmetic on one changes its bits.
class GuardedMatrix {
 public:
  GuardedMatrix(Precision precision, const Dense& values, Place place, Layout layout, Part part = Part::kAll)
      : GuardedMatrix(precision, values, place, layout,
                      [part](Index i, Index j) { return holds(part, i, j); }) {}
  /// With a part of any shape.
  GuardedMatrix(Precision precision, const Dense& values, Place place, Layout layout,
                std::function<bool(Index, Index)> in_part);

  [[nodiscard]] AnyPointer data();
  [[nodiscard]] int ld() const { return static_cast<int>(ld_); }
  template <class T>
  [[nodiscard]] MatrixView<T> view() {
    return {data(), rows_, cols_, ld_};
  }

  /// The present values, with zeros outside the part. Throws if a guard has changed.
  [[nodiscard]] Dense read() const;
  void require_unchanged() const;

 private:
  using Words = std::vector<std::uint32_t>;

  [[nodiscard]] Index word_at(Index row, Index col) const;
  [[nodiscard]] Words present() const { return device_ ? device_->values() : host_; }
  void require_original(const Words& words, const char* complaint) const;

  Precision precision_;
  std::function<bool(Index, Index)> in_part_;
  Index rows_;
  Index cols_;
  Index ld_;
  /// Guard elements before the first column and after the last.
  Index margin_;
  Words original_;
  Words host_;
  std::optional<runtime_test::OnDevice<std::uint32_t>> device_;
};

}  // namespace gabbro::testing::unit
