// Each operation of a back end alone, on shapes around the edges of the CUDA kernels' tiles.

#include <numeric>

#include "each_precision.hpp"
#include "magmablas/operations.hpp"
#include "orientation.hpp"
#include "runtime/context.hpp"

namespace gabbro::testing::unit {
namespace {

using runtime_test::OnDevice;

/// The orientations of an operand that BLAS can express, given the output's.
std::vector<Orientation> operands_for(Orientation output) {
  return {kPlain, kTransposed, output.transposes ? kConjugated : kAdjoined};
}

class Kernel : public EachPrecision {
 protected:
  /// Calls `body(operations, queue)` and waits for what it queued.
  template <class Body>
  void launch(Body body) {
    const Context context;
    with_scalar(GetParam(), [&]<class T>(T) { body(operations<T>(), context.critical()); });
    context.critical().sync();
  }
};

class KernelLuPanel : public Kernel {
 protected:
  /// A way to spread a panel's rows over the device.
  struct Path {
    const char* name;
    Index grid_block_rows;
    Index cluster_rows;
    Index register_rows;
    bool portable = false;
  };
  static constexpr Index kAny = 1 << 20;
  static constexpr Index kOffset = 37;

  /// Calls `body` on each path, all of which take panels of more than 128 rows.
  void on_each_path(const std::function<void()>& body) {
    for (const Path& path : {Path{"cluster", 128, 8192, kAny}, Path{"grid", 128, 128, kAny},
                             Path{"memory", 128, 128, 128}, Path{"portable", 1024, 8192, kAny, true}}) {
      Tuning values = with_scalar(GetParam(), []<class T>(T) { return tuning_table<T>(); });
      values.panel_grid_block_rows = path.grid_block_rows;
      values.panel_cluster_rows = path.cluster_rows;
      values.panel_register_rows = path.register_rows;
      override_tuning(values);
      settings().portable_kernels = path.portable;
      path_ = path.name;
      body();
      if (!runtime_test::on_cuda()) return;  // The host has one path.
    }
  }

  /// Calls `check` on a shape, narrowed to the widest panel that the device takes.
  void on_shape(Shape shape, const std::function<void(Index, Index)>& check) {
    attempt(text(path_, ' ', shape), [&] {
      launch([&](const auto& ops, Queue& queue) {
        shape.cols = std::min(shape.cols, ops.lu_panel_width(queue, shape.rows));
      });
      check(shape.rows, shape.cols);
    });
  }

  /// The pivots count from the panel's first row; info is as the kernel left it.
  Reference factor(const Dense& a, bool pivoting, Index offset, int earlier_info = 0) {
    GuardedMatrix A = on_device(a);
    const OnDevice<int> info({earlier_info});
    const OnDevice<int> pivots(Pivots(offset + a.cols() + 1, -1));
    launch([&]<class T>(const Operations<T>& ops, Queue& queue) {
      ops.factor_lu_panel(queue, A.view<T>(), {offset, info.data(), pivoting ? pivots.data() : nullptr});
    });
    Reference result{A.read(), {}, info.values()[0]};
    const Pivots written = pivots.values();
    for (Index k = 0; k < std::ssize(written); ++k) {
      if (pivoting && k >= offset && k < offset + a.cols()) {
        result.pivots.push_back(static_cast<int>(written[k] - offset + 1));
      } else {
        require_that(written[k] == -1, "pivots[", k, "] was written, with offset ", offset);
      }
    }
    return result;
  }

  void check_random(Shape shape, bool pivoting) {
    on_shape(shape, [&](Index m, Index n) {
      const Dense a = pivoting ? random(m, n) : dominant(m, n);
      const Reference result = factor(a, pivoting, pick(2) * kOffset);
      require_factors(a, lu_factors(result.packed, result.pivots), GetParam());
      require_info(result.info, 0);
      if (pivoting && !is_single(GetParam())) require_equal(result.pivots, lapack_lu(GetParam(), a).pivots);
    });
  }

  /// Calls `check` on a panel for one block, and on one for each other path.
  void everywhere(const std::function<void(Index, Index)>& check) {
    on_shape({90, 70}, check);
    on_each_path([&] { on_shape({700, 70}, check); });
  }

 private:
  const char* path_ = "table";
};

TEST_P(KernelLuPanel, OneBlock) {
  for (const Shape shape : std::vector<Shape>{{1, 1},
                                              {2, 2},
                                              {40, 1},
                                              {16, 16},
                                              {33, 17},
                                              {32, 32},
                                              {127, 33},
                                              {128, 128},
                                              {129, 65},
                                              {256, 127}}) {
    check_random(shape, true);
  }
}

TEST_P(KernelLuPanel, ManyBlocks) {
  on_each_path([&] {
    for (const Shape shape : std::vector<Shape>{{129, 128}, {257, 1}, {512, 33}, {1025, 72}, {2100, 40}}) {
      check_random(shape, true);
    }
  });
}

TEST_P(KernelLuPanel, TallUnderTheTable) {
  for (const Index rows : {257, 4097, 8192, 8193, 20001}) check_random({rows, 35}, true);
}

TEST_P(KernelLuPanel, WithoutPivots) {
  check_random({1, 1}, false);
  check_random({128, 128}, false);
  on_each_path([&] { check_random({777, 100}, false); });
}

TEST_P(KernelLuPanel, TiesGoToTheFirstRow) {
  everywhere([&](Index m, Index n) {
    const Dense a = tied(m, n);
    const Reference result = factor(a, true, 0);
    const Reference expected = lapack_lu(GetParam(), a);
    require_equal(result.pivots, expected.pivots);
    require_equal("factors", result.packed, expected.packed);
    require_info(result.info, expected.info);
  });
}

TEST_P(KernelLuPanel, TheFirstZeroPivotIsRecorded) {
  everywhere([&](Index m, Index n) {
    Dense a = random(m, n);
    for (Index i = 0; i < m; ++i) a(i, n / 2) = a(i, n - 1) = 0;
    const Reference result = factor(a, true, kOffset);
    require_factors(a, lu_factors(result.packed, result.pivots), GetParam());
    require_info(result.info, kOffset + n / 2 + 1);
    require_info(factor(a, true, kOffset, 5).info, 5);
  });
}

TEST_P(KernelLuPanel, SubnormalPivotsDivide) {
  everywhere([&](Index m, Index /*n*/) {
    const Dense a = filled(m, 1, is_single(GetParam()) ? 0x1p-140 : 0x1p-1060);
    Dense expected = filled(m, 1, 1);
    expected(0, 0) = a(0, 0);
    require_equal("factors", factor(a, true, 0).packed, expected);
  });
}

TEST_P(KernelLuPanel, NanAndInfinityLeaveValidPivots) {
  everywhere([&](Index m, Index n) {
    Dense a = random(m, n);
    a(m - 1, 2 % n) = INFINITY;  // One path takes a single column.
    a(m / 2, 20 % n) = NAN;
    for (Index i = 0; i < m; ++i) a(i, n / 2) = NAN;
    require_valid_pivots(factor(a, true, 0).pivots, m);
  });
}

class KernelCholeskyPanel : public Kernel {
 protected:
  Reference factor(const Dense& a, Orientation side, Index offset, int earlier_info = 0) {
    GuardedMatrix A = on_device(side(a), side(Part::kLower));
    const OnDevice<int> info({earlier_info});
    launch([&]<class T>(const Operations<T>& ops, Queue& queue) {
      ops.factor_cholesky_panel(queue, side.view<T>(A), {offset, info.data()});
    });
    return {side(A.read()), {}, info.values()[0]};
  }
};

TEST_P(KernelCholeskyPanel, SquareAndTall) {
  for (const auto [m, n] : std::vector<Shape>{{1, 1},
                                              {70, 1},
                                              {33, 33},
                                              {64, 64},
                                              {65, 65},
                                              {65, 63},
                                              {128, 64},
                                              {200, 100},
                                              {321, 321},
                                              {450, 129}}) {
    const Dense a = leading_block(positive_definite(m), m, n);
    for (const Orientation side : {kPlain, kTransposed}) {
      attempt(text(Shape{m, n}, ' ', side.name), [&] {
        const Reference result = factor(a, side, pick(100));
        require_factors(a, cholesky_factors(result.packed, Part::kLower), GetParam(), Part::kLower);
        require_info(result.info, 0);
      });
    }
  }
}

TEST_P(KernelCholeskyPanel, TheFirstBadPivotIsRecordedAndTheRestStaysFinite) {
  for (const Index step : {0, 63, 64, 149}) {
    const Orientation side = step % 2 == 0 ? kPlain : kTransposed;
    attempt(text("230x150 ", side.name, " step ", step), [&] {
      Dense a = leading_block(positive_definite(230), 230, 150);
      a(step, step) = a(149, 149) = -1;
      const Reference result = factor(a, side, 10);
      require_info(result.info, 10 + step + 1);
      require_finite(result.packed);
      require_info(factor(a, side, 10, 5).info, 5);
    });
  }
}

class KernelSubstitute : public Kernel {
 protected:
  /// Spreads the shapes over every form of the solve.
  /// `coupling` is the size of the entries beside the diagonal; small ones keep the solution from growing.
  void check_every_form(const std::vector<Shape>& shapes, double coupling = 1.0 / 16) {
    coupling_ = coupling;
    std::size_t turn = 0;
    for (const Orientation b_side : {kPlain, kTransposed}) {
      for (const Orientation a_side : operands_for(b_side)) {
        for (const Triangle triangle : {Triangle::kLower, Triangle::kUpper}) {
          for (const Diagonal diagonal : {Diagonal::kStored, Diagonal::kUnit}) {
            check(shapes[turn++ % shapes.size()], a_side, triangle, diagonal, b_side);
          }
        }
      }
    }
  }

 private:
  void check(Shape shape, Orientation a_side, Triangle triangle, Diagonal diagonal, Orientation b_side) {
    const bool unit = diagonal == Diagonal::kUnit;
    const Part part = triangle == Triangle::kLower ? Part::kLower : Part::kUpper;
    const Part strict = a_side(part) == Part::kLower ? Part::kBelowDiagonal : Part::kAboveDiagonal;
    const auto label = text(shape, part == Part::kLower ? " lower" : " upper", unit ? " unit" : "",
                            " A=", a_side.name, " B=", b_side.name);
    attempt(label, [&] {
      const Dense entries = random(shape.rows, shape.rows);
      const Dense a = only(part, tabulate(shape.rows, shape.rows, [&](Index i, Index j) {
                             if (i != j) return entries(i, j) * coupling_;
                             return unit ? 1 : entries(i, j) + 2.0;
                           }));
      const Dense b = random(shape.rows, shape.cols);
      GuardedMatrix A = on_device(a_side(a), unit ? strict : a_side(part));
      GuardedMatrix B = on_device(b_side(b));
      launch([&]<class T>(const Operations<T>& ops, Queue& queue) {
        ops.substitute(queue, {a_side.view<T>(A), triangle, diagonal}, b_side.view<T>(B));
      });
      A.require_unchanged();
      const Dense x = b_side(B.read());
      require_finite(x);
      require_close("A X", a * x, b, magnitudes(a) * magnitudes(x), shape.rows, GetParam());
    });
  }

  double coupling_ = 0;
};

TEST_P(KernelSubstitute, DominantTilesAreInverted) {
  check_every_form({{333, 1}, {450, 2}, {384, 1}}, 1.0 / 128);
}

TEST_P(KernelSubstitute, OneColumn) {
  check_every_form({{1, 1}, {63, 1}, {64, 1}, {65, 1}, {128, 1}, {200, 1}, {333, 1}});
}

TEST_P(KernelSubstitute, AFewColumns) {
  check_every_form({{1, 2}, {63, 16}, {64, 3}, {65, 8}, {128, 9}, {200, 2}, {333, 15}});
}

TEST_P(KernelSubstitute, ManyColumns) {
  check_every_form({{1, 70}, {63, 17}, {64, 64}, {65, 65}, {128, 300}, {200, 33}, {333, 129}});
}

TEST_P(KernelSubstitute, TilesTakeAnyNumberOfColumns) {
  Tuning values = with_scalar(GetParam(), []<class T>(T) { return tuning_table<T>(); });
  values.solve_vector_strips = 0;
  override_tuning(values);
  check_every_form({{1, 70}, {63, 17}, {64, 64}, {65, 65}, {128, 2}, {200, 33}, {97, 31}});
}

TEST_P(KernelSubstitute, AnInfinitySparesTheEarlierUnknowns) {
  constexpr Index kOrder = 333;
  const Dense a = with_diagonal(only(Part::kLower, times(1.0 / 128, random(kOrder, kOrder))), 2);
  // In each half of a tile that is substituted, and in one that is inverted.
  for (const Index row : {13, 50, 300}) {
    attempt(text("row ", row), [&] {
      Dense b = random(kOrder, 1);
      b(row, 0) = INFINITY;
      GuardedMatrix A = on_device(a, Part::kLower);
      GuardedMatrix B = on_device(b);
      launch([&]<class T>(const Operations<T>& ops, Queue& queue) {
        ops.substitute(queue, {A.view<T>(), Triangle::kLower, Diagonal::kStored}, B.view<T>());
      });
      const Dense x = leading_block(B.read(), row, 1);
      const Dense leading = leading_block(a, row, row);
      require_close("A X", leading * x, leading_block(b, row, 1), magnitudes(leading) * magnitudes(x), row,
                    GetParam());
    });
  }
}

using KernelProduct = Kernel;

TEST_P(KernelProduct, General) {
  const std::vector<std::pair<Shape, Index>> sizes{{{1, 1}, 1},      {{63, 65}, 7},    {{64, 64}, 64},
                                                   {{128, 128}, 32}, {{129, 127}, 33}, {{300, 1}, 130},
                                                   {{257, 200}, 128}};
  const auto check = [&](Shape shape, Index k, Orientation a_side, Orientation b_side, Orientation c_side) {
    attempt(text(shape, " k=", k, " A=", a_side.name, " B=", b_side.name, " C=", c_side.name), [&] {
      const Dense a = random(shape.rows, k);
      const Dense b = random(k, shape.cols);
      const Dense c = random(shape.rows, shape.cols);
      GuardedMatrix A = on_device(a_side(a));
      GuardedMatrix B = on_device(b_side(b));
      GuardedMatrix C = on_device(c_side(c));
      launch([&]<class T>(const Operations<T>& ops, Queue& queue) {
        ops.subtract_product(queue, a_side.view<T>(A), b_side.view<T>(B), c_side.view<T>(C));
      });
      require_close("C", c_side(C.read()), c - a * b, magnitudes(c) + magnitudes(a) * magnitudes(b), k,
                    GetParam());
    });
  };
  for (const auto& [shape, k] : sizes) check(shape, k, kPlain, kPlain, kPlain);
  std::size_t turn = 0;
  for (const Orientation c_side : {kPlain, kTransposed}) {
    for (const Orientation a_side : operands_for(c_side)) {
      for (const Orientation b_side : operands_for(c_side)) {
        const auto& [shape, k] = sizes[++turn % sizes.size()];
        check(shape, k, a_side, b_side, c_side);
      }
    }
  }
}

TEST_P(KernelProduct, Hermitian) {
  const std::vector<std::pair<Shape, Index>> sizes{{{1, 1}, 1},     {{63, 63}, 5},     {{64, 64}, 64},
                                                   {{130, 65}, 33}, {{128, 128}, 128}, {{257, 257}, 17},
                                                   {{400, 129}, 70}};
  for (const auto& size : sizes) {
    for (const Orientation side : {kPlain, kTransposed}) {
      attempt(text(size.first, " k=", size.second, ' ', side.name), [&] {
        const auto [m, n] = size.first;
        const Dense a = random(m, size.second);
        const Dense b = conjugate_transpose(leading_block(a, n, a.cols()));
        const Dense c = with_diagonal(random(m, n), 3);
        GuardedMatrix A = on_device(side(a));
        GuardedMatrix C = on_device(side(c), side(Part::kLower));
        launch([&]<class T>(const Operations<T>& ops, Queue& queue) {
          ops.subtract_hermitian_product(queue, side.view<T>(A), side.view<T>(C));
        });
        require_close("C", side(C.read()), only(Part::kLower, c - a * b),
                      magnitudes(c) + magnitudes(a) * magnitudes(b), a.cols(), GetParam());
      });
    }
  }
}

TEST_P(KernelProduct, OfStagedOperands) {
  Tuning values = with_scalar(GetParam(), []<class T>(T) { return tuning_table<T>(); });
  values.deep_product = 64;  // So that both shapes of tile are reached.
  override_tuning(values);
  const auto check = [&](Shape shape, Index k, Orientation side, bool hermitian) {
    attempt(text(shape, " k=", k, ' ', side.name, hermitian ? " hermitian" : ""), [&] {
      const auto [m, n] = shape;
      const Dense a = random(m, k);
      const Dense b = hermitian ? conjugate_transpose(leading_block(a, n, k)) : random(k, n);
      const Dense c = with_diagonal(random(m, n), 3);
      const Part part = hermitian ? Part::kLower : Part::kAll;
      GuardedMatrix A = on_device(side(a));
      GuardedMatrix B = on_device(b);
      GuardedMatrix C = on_device(side(c), hermitian ? side(part) : part);
      GuardedMatrix a_buffer(GetParam(), Dense(m, k), Place::kDevice, Layout::kAligned);
      GuardedMatrix b_buffer(GetParam(), Dense(n, k), Place::kDevice, Layout::kAligned);
      launch([&]<class T>(const Operations<T>& ops, Queue& queue) {
        const ConstView<T> left = ops.stage(queue, side.view<T>(A), a_buffer.view<T>());
        if (hermitian) {
          ops.subtract_hermitian_product(queue, left, side.view<T>(C));
        } else {
          const ConstView<T> right =
              transposed(ops.stage(queue, transposed(B.view<T>()), b_buffer.view<T>()));
          ops.subtract_product(queue, left, right, C.view<T>());
        }
      });
      require_finite(a_buffer.read());
      require_finite(b_buffer.read());
      require_close("C", side(C.read()), only(part, c - a * b), magnitudes(c) + magnitudes(a) * magnitudes(b),
                    k, GetParam());
    });
  };
  for (const auto& [shape, k] : std::vector<std::pair<Shape, Index>>{
           {{1, 1}, 1}, {{65, 63}, 7}, {{128, 128}, 128}, {{257, 257}, 33}, {{400, 129}, 260}}) {
    check(shape, k, kPlain, false);
    check(shape, k, kPlain, true);
    check(shape, k, kTransposed, true);
  }
}

TEST_P(KernelProduct, OfASmallTriangleWithItsAdjoint) {
  if (!runtime_test::on_cuda()) GTEST_SKIP() << "the host has only the blocked way";
  for (const Index n : {1, 16, 17, 150}) {
    for (const Orientation side : {kPlain, kTransposed}) {
      attempt(text("n=", n, ' ', side.name), [&] {
        const Dense l = only(Part::kLower, random(n, n));
        GuardedMatrix L = on_device(side(l), side(Part::kLower));
        launch([&]<class T>(const Operations<T>& ops, Queue& queue) {
          require_that(ops.multiply_small_triangle(queue, side.view<T>(L)), "it is too large");
        });
        require_close("L^H L", side(L.read()), only(Part::kLower, conjugate_transpose(l) * l),
                      transpose(magnitudes(l)) * magnitudes(l), n, GetParam());
      });
    }
  }
}

TEST_P(KernelProduct, EmptyOperandsChangeNothing) {
  attempt("5x5", [&] {
    GuardedMatrix matrix = on_device(random(5, 5));
    launch([&]<class T>(const Operations<T>& ops, Queue& queue) {
      const MatrixView<T> A = matrix.view<T>();
      ops.subtract_product(queue, A.cols({}), A.rows({}), A);
      ops.subtract_product(queue, A, A.cols({}), A.cols({}));
      ops.subtract_hermitian_product(queue, A.cols({}), A);
      ops.substitute(queue, lower(A), A.cols({}));
      ops.swap_rows(queue, A, nullptr, {});
      ops.gather_rows(queue, A.cols({}), nullptr, A.cols({}));
    });
    matrix.require_unchanged();
  });
}

/// An entry's value names its place, so that a wrong one says where it came from.
Dense numbered(Shape shape) {
  return tabulate(shape.rows, shape.cols, [](Index i, Index j) { return static_cast<double>(1000 * i + j); });
}

using KernelRows = Kernel;

TEST_P(KernelRows, Swap) {
  constexpr Index kRows = 600;
  const std::vector<std::pair<const char*, std::function<Index(Index)>>> patterns{
      {"random", [&](Index k) { return k + pick(kRows - k); }},
      {"self or near", [&](Index k) { return k + pick(3); }},
      {"next", [](Index k) { return k + 1; }},
      {"repeated", [&](Index) { return kRows - 1 - pick(2); }}};
  const std::vector<Index> widths{1, 7, 33, 130, 300};
  for (const auto& pattern : patterns) {
    for (const Range steps : {Range{0, 1}, Range{5, 132}, Range{0, 128}, Range{64, 193}, Range{3, 520}}) {
      const Shape shape{kRows, widths[pick(std::ssize(widths))]};
      attempt(text(shape, ' ', pattern.first, " steps ", steps.begin, '-', steps.end - 1), [&] {
        Pivots from_zero(steps.end, -1);
        Pivots from_one(steps.end);
        std::ranges::iota(from_one, 1);
        for (Index k = steps.begin; k < steps.end; ++k) {
          from_zero[k] = static_cast<int>(pattern.second(k));
          from_one[k] = from_zero[k] + 1;
        }
        GuardedMatrix A = on_device(numbered(shape));
        const OnDevice<int> pivots(from_zero);
        launch([&]<class T>(const Operations<T>& ops, Queue& queue) {
          ops.swap_rows(queue, A.view<T>(), pivots.data(), steps);
        });
        require_equal("1000 row + column", A.read(), with_rows_swapped(numbered(shape), from_one));
      });
    }
  }
}

TEST_P(KernelRows, Gather) {
  for (const Shape shape : std::vector<Shape>{{1, 1}, {257, 1}, {64, 33}, {700, 130}}) {
    attempt(text(shape), [&] {
      std::vector<int> rows(shape.rows);
      for (int& row : rows) row = static_cast<int>(pick(shape.rows));
      const Dense a = numbered(shape);
      GuardedMatrix source = on_device(a);
      GuardedMatrix target = on_device(Dense(shape.rows, shape.cols));
      const OnDevice<int> device_rows(rows);
      launch([&]<class T>(const Operations<T>& ops, Queue& queue) {
        ops.gather_rows(queue, source.view<T>(), device_rows.data(), target.view<T>());
      });
      require_equal("1000 row + column", target.read(),
                    tabulate(shape.rows, shape.cols, [&](Index i, Index j) { return a(rows[i], j); }));
    });
  }
}

GABBRO_IN_EACH_PRECISION(KernelLuPanel);
GABBRO_IN_EACH_PRECISION(KernelCholeskyPanel);
GABBRO_IN_EACH_PRECISION(KernelSubstitute);
GABBRO_IN_EACH_PRECISION(KernelProduct);
GABBRO_IN_EACH_PRECISION(KernelRows);

}  // namespace
}  // namespace gabbro::testing::unit
