// Updates with FP16 operands alone, on shapes around the edges of the CUDA kernels' tiles.

#include <cmath>

#include "each_precision.hpp"
#include "magmablas/update.hpp"
#include "orientation.hpp"

namespace gabbro::testing::unit {
namespace {

using enum UpdateMath;

class KernelHalfUpdate : public EachPrecision {
 protected:
  /// Calls `check` as one case for each arithmetic, with each kernel.
  void in_each_way(const std::string& label, const std::function<void()>& check) {
    for (const UpdateMath math : {kSplitHalf, kHalf}) {
      for (const bool portable : {false, true}) {
        if (portable && !runtime_test::on_cuda()) continue;
        math_ = math;
        settings().portable_kernels = portable;
        attempt(text(label, splits() ? " split" : " half", portable ? " portable" : ""), check);
      }
    }
  }
  [[nodiscard]] bool splits() const { return math_ == kSplitHalf; }

  /// c - a * b, laid out as in LU.
  Dense updated(const Dense& c, const Dense& a, const Dense& b) {
    GuardedMatrix A = on_device(a);
    GuardedMatrix B = on_device(b);
    GuardedMatrix C = on_device(c);
    launch([&]<class T>(T, Context& context) {
      update(context.critical(), staged<T>(context, A.view<T>()), staged<T>(context, transposed(B.view<T>())),
             C.view<T>());
    });
    A.require_unchanged();
    B.require_unchanged();
    return C.read();
  }

  /// The lower part of c - a * a1^H, for the rows of a panel from `first` on, laid out as in Cholesky.
  Dense updated_hermitian(const Dense& c, const Dense& panel, Index first, Orientation orientation) {
    GuardedMatrix A = on_device(orientation(panel));
    GuardedMatrix C = on_device(orientation(c), orientation(Part::kLower));
    launch([&]<class T>(T, Context& context) {
      update_hermitian(context.critical(),
                       staged<T>(context, orientation.view<T>(A)).rows({first, panel.rows()}),
                       orientation.view<T>(C));
    });
    return orientation(C.read());
  }

  /// Rounding two operands to FP16 errs as much as 2^14 sums do, and splitting them as much as 12.
  void require_update(const Dense& actual, const Dense& c, const Dense& a, const Dense& b,
                      Part part = Part::kAll) {
    require_close("C", actual, only(part, c - a * b), magnitudes(c) + magnitudes(a) * magnitudes(b),
                  a.cols() + (splits() ? 6 : 1 << 13), GetParam());
  }

  /// Multiplies each entry by 2^exponent(row, col).
  static Dense scaled(const Dense& a, auto exponent) {
    return tabulate(a.rows(), a.cols(),
                    [&](Index i, Index j) { return a(i, j) * std::exp2(exponent(i, j)); });
  }

 private:
  void launch(auto body) {
    Context context;
    if (is_complex(GetParam())) {
      body(std::complex<float>{}, context);
    } else {
      body(float{}, context);
    }
    context.critical().sync();
  }

  /// In the middle of a larger buffer.
  template <class T>
  UpdateOperand<T> staged(Context& context, ConstView<T> A) {
    const Index first = pick(4);
    return StagingBuffer<T>(context, math_, first + A.rows() + pick(2), A.cols() + pick(70))
        .stage(context.critical(), A, first);
  }

  UpdateMath math_ = kStrict;
};

TEST_P(KernelHalfUpdate, Rectangles) {
  for (const auto& [shape, depth] : std::vector<std::pair<Shape, Index>>{{{1, 1}, 1},
                                                                         {{63, 65}, 7},
                                                                         {{128, 128}, 64},
                                                                         {{129, 127}, 33},
                                                                         {{257, 300}, 290},
                                                                         {{3100, 130}, 97}}) {
    const Dense a = random(shape.rows, depth);
    const Dense b = random(depth, shape.cols);
    const Dense c = random(shape.rows, shape.cols);
    in_each_way(text(shape, " depth=", depth), [&] {
      const Dense result = updated(c, a, b);
      require_update(result, c, a, b);
      require_equal("a second run", updated(c, a, b), result);
    });
  }
}

TEST_P(KernelHalfUpdate, Trapezoids) {
  for (const Shape shape : std::vector<Shape>{{1, 1}, {65, 64}, {300, 129}, {257, 257}, {3200, 70}}) {
    for (const Orientation orientation : {kPlain, kTransposed}) {
      const Index first = pick(9);
      Dense panel = random(first + shape.rows, 70);
      panel(first, 3) = 0x1p-60;  // One strip of tiles in FP32.
      const Dense a =
          tabulate(shape.rows, panel.cols(), [&](Index i, Index k) { return panel(first + i, k); });
      const Dense c = with_diagonal(random(shape.rows, shape.cols), 1);
      in_each_way(text(shape, ' ', orientation.name), [&] {
        require_update(updated_hermitian(c, panel, first, orientation), c, a,
                       conjugate_transpose(leading_block(a, shape.cols, a.cols())), Part::kLower);
      });
    }
  }
}

TEST_P(KernelHalfUpdate, OperandsRoundToNearest) {
  // Each row has one entry. The last needs 24 bits.
  const Dense a = from_rows(
      {{1 + 0x1p-11}, {1 + 0x3p-11}, {-0x1p100 - 0x3p88}, {1 + 0x1p-11 - 0x1p-23}, {1 + 0x1p-12 + 0x1p-23}});
  const Dense half = from_rows({{1}, {1 + 0x1p-9}, {-0x1p100 - 0x1p90}, {1}, {1}});
  Dense split = a;
  split(3, 0) = 1 + 0x1p-11;
  split(4, 0) = 1 + 0x1p-12;
  in_each_way("", [&] {
    require_equal("C", updated(Dense(a.rows(), 1), a, filled(1, 1, -1)), splits() ? split : half);
  });
}

TEST_P(KernelHalfUpdate, RowsAndColumnsOfAnyScale) {
  for (const auto& [left, right] : {std::pair{0, 0}, {-85, 80}, {85, -85}, {-35, -35}, {25, 25}}) {
    const Dense a = scaled(random(150, 40), [base = left](Index i, Index) { return base + i % 41 - 20; });
    const Dense b = scaled(random(40, 140), [base = right](Index, Index j) { return base + j % 37 - 18; });
    const Dense c(a.rows(), b.cols());
    in_each_way(text(left, ' ', right), [&] { require_update(updated(c, a, b), c, a, b); });
  }
}

TEST_P(KernelHalfUpdate, SmallEntriesCountWhereTheyMeetLargeOnes) {
  for (const int span : {10, 27, 33, 80}) {
    const auto inner = [&](Index k) { return static_cast<int>(k % 2) * span; };
    const Dense a = scaled(random(200, 50), [&](Index, Index k) { return -inner(k); });
    const Dense b = scaled(random(50, 131), [&](Index k, Index) { return inner(k); });
    const Dense c = random(a.rows(), b.cols());
    in_each_way(text("span=", span), [&] { require_update(updated(c, a, b), c, a, b); });
  }
}

TEST_P(KernelHalfUpdate, NanAndInfinityStayInTheirRowsAndColumns) {
  Dense a = random(300, 40);
  Dense b = random(40, 200);
  for (Index k = 0; k < a.cols(); ++k) a(290, k) = 0;
  Dense wild_a = a;
  Dense wild_b = b;
  wild_a(5, 7) = NAN;
  wild_b(39, 150) = INFINITY;
  for (Index k = 0; k < a.cols(); ++k) a(5, k) = b(k, 150) = 0;
  const Dense c = random(a.rows(), b.cols());
  in_each_way("", [&] {
    const Dense result = updated(c, wild_a, wild_b);
    const Dense others = tabulate(c.rows(), c.cols(), [&](Index i, Index j) {
      if (i != 5 && j != 150) return result(i, j);
      require_that(!std::isfinite(std::abs(result(i, j))), '[', i, ',', j, "] is finite");
      return c(i, j);
    });
    require_update(others, c, a, b);
  });
}

GABBRO_IN_SINGLE_PRECISION(KernelHalfUpdate);

}  // namespace
}  // namespace gabbro::testing::unit
