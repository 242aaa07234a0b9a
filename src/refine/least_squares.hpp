#pragma once

#include <complex>
#include <span>
#include <vector>

namespace gabbro {

/// GMRES's small problem: the y that makes |length * e1 - H * y| least, for a Hessenberg H that grows by
/// columns.
class HessenbergLeastSquares {
 public:
  using Value = std::complex<double>;

  explicit HessenbergLeastSquares(double length) : length_(length), rotated_{1} {}

  /// The column has one more entry than the last, and the first has two.
  void add_column(std::span<const Value> column) {
    std::vector<Value>& h = triangle_.emplace_back(column.begin(), column.end());
    const std::size_t last = rotations_.size();
    for (std::size_t k = 0; k < last; ++k) rotations_[k].apply(h[k], h[k + 1]);
    const double size = std::hypot(std::abs(h[last]), std::abs(h[last + 1]));
    const Rotation rotation = rotations_.emplace_back(Rotation{h[last] / size, h[last + 1] / size});
    h[last] = size;
    rotated_.emplace_back();
    rotation.apply(rotated_[last], rotated_[last + 1]);
  }

  /// The least residual over the first one; NaN if H is singular or not finite.
  [[nodiscard]] double reduction() const { return length_ == 0 ? 0 : std::abs(rotated_.back()); }

  [[nodiscard]] std::vector<Value> solution() const {
    std::vector<Value> y(rotated_.begin(), rotated_.end() - 1);
    for (std::size_t k = y.size(); k-- > 0;) {
      y[k] /= triangle_[k][k];
      for (std::size_t i = 0; i < k; ++i) y[i] -= triangle_[k][i] * y[k];
    }
    for (Value& entry : y) entry *= length_;
    return y;
  }

 private:
  struct Rotation {
    Value cosine;
    Value sine;

    void apply(Value& upper, Value& lower) const {
      const Value top = std::conj(cosine) * upper + std::conj(sine) * lower;
      lower = cosine * lower - sine * upper;
      upper = top;
    }
  };

  double length_;
  std::vector<Value> rotated_;
  std::vector<Rotation> rotations_;
  std::vector<std::vector<Value>> triangle_;
};

}  // namespace gabbro
