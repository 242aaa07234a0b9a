#include "guarded_matrix.hpp"

#include <cstring>

#include "checks.hpp"

namespace gabbro::testing::unit {

Index leading_dimension(Layout layout, Index rows) {
  if (layout == Layout::kTight) return std::max<Index>(rows, 1);
  return layout == Layout::kOdd ? (rows + 2) | 1 : round_up<Index>(rows + 1, 32);
}

GuardedMatrix::GuardedMatrix(Precision precision, const Dense& values, Place place, Layout layout,
                             std::function<bool(Index, Index)> in_part)
    : precision_(precision),
      in_part_(std::move(in_part)),
      rows_(values.rows()),
      cols_(values.cols()),
      ld_(leading_dimension(layout, rows_)),
      margin_(layout == Layout::kTight ? 0 : 2 * ld_ + (layout == Layout::kOdd ? 1 : 0)),
      original_(word_at(margin_, cols_), is_single(precision) ? 0x7FA00001 : 0x7FF00001) {
  with_scalar(precision, [&]<class T>(T) {
    for (Index j = 0; j < cols_; ++j) {
      for (Index i = 0; i < rows_; ++i) {
        const T value = narrowed<T>(values(i, j));
        if (in_part_(i, j)) std::memcpy(&original_[word_at(i, j)], &value, sizeof(T));
      }
    }
  });
  if (place == Place::kDevice) {
    device_.emplace(original_);
  } else {
    host_ = original_;
  }
}

Index GuardedMatrix::word_at(Index row, Index col) const {
  return (margin_ + row + col * ld_) * (element_size(precision_) / 4);
}

AnyPointer GuardedMatrix::data() { return {(device_ ? device_->data() : host_.data()) + word_at(0, 0)}; }

Dense GuardedMatrix::read() const {
  Words words = present();
  Dense values = with_scalar(precision_, [&]<class T>(T) {
    return tabulate(rows_, cols_, [&](Index i, Index j) {
      T value = 0;
      if (!in_part_(i, j)) return value;
      const Index word = word_at(i, j);
      std::memcpy(static_cast<void*>(&value), &words[word], sizeof(T));
      std::memcpy(&words[word], &original_[word], sizeof(T));
      return value;
    });
  });
  require_original(words, "a guard was written");
  return values;
}

void GuardedMatrix::require_unchanged() const { require_original(present(), "an input was changed"); }

void GuardedMatrix::require_original(const Words& words, const char* complaint) const {
  if (words == original_) return;
  const Index word = std::mismatch(words.begin(), words.end(), original_.begin()).first - words.begin();
  const Index element = word / (element_size(precision_) / 4) - margin_;
  throw std::runtime_error(
      text(complaint, " at [", element % ld_, ',', element / ld_, "] of ", rows_, 'x', cols_, ", ld ", ld_));
}

}  // namespace gabbro::testing::unit
