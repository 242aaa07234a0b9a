#include "magmablas/hermitian_product.hpp"

#include "each_precision.hpp"
#include "runtime/context.hpp"

namespace gabbro::testing::unit {
namespace {

class KernelHermitianProduct : public EachPrecision {
 protected:
  /// The other triangle and the diagonal's imaginary parts are NaN, which must not be read.
  void check(Index n, Triangle triangle, Holding rows, Holding cols) {
    const Dense all = generate({.name = "rands", .hermitian = true}, n, n);
    const Dense x = random(n, 1);
    const auto is_stored = [&](Index i, Index j) { return triangle == Triangle::kLower ? i >= j : i <= j; };
    const Dense share = tabulate(n, n, [&](Index i, Index j) {
      const auto [row, col] = is_stored(i, j) ? std::pair(i, j) : std::pair(j, i);
      return rows.holds(row) && cols.holds(col) ? all(i, j) : 0;
    });
    GuardedMatrix A = on_device(tabulate(rows.below(n), cols.below(n), [&](Index i, Index j) {
      const std::complex<double> entry = all(rows[i], cols[j]);
      return rows[i] == cols[j]            ? std::complex<double>(entry.real(), NAN)
             : is_stored(rows[i], cols[j]) ? entry
                                           : NAN;
    }));
    GuardedMatrix X = on_device(x);
    GuardedMatrix Y = on_device(random(n, 1));
    with_scalar(GetParam(), [&]<class T>(T) {
      GuardedMatrix room = on_device(tabulate(hermitian_product_room<T>(rows.below(n), cols.below(n)), 1,
                                              [](Index, Index) { return std::complex<double>(NAN); }));
      const Context context;
      multiply_hermitian<T>(context.critical(), {A.view<T>(), rows, cols, triangle}, X.view<T>().data(),
                            Y.view<T>(), room.view<T>().data());
      context.critical().sync();
    });
    require_close("y", Y.read(), share * x, magnitudes(share) * magnitudes(x), n + 1, GetParam());
  }
};
GABBRO_IN_EACH_PRECISION(KernelHermitianProduct);

TEST_P(KernelHermitianProduct, WholeAndDealtTrianglesOfSeveralTiles) {
  const std::pair<Holding, Holding> layouts[] = {
      {{}, {}}, {{{7, 2}, 1, 3}, {{5, 3}, 0, 11}}, {{}, {{200, 2}, 1, 0}}, {{{300, 2}, 0, 0}, {}}};
  for (const Index n : {1, 33, 257, 650}) {
    for (const auto& layout : layouts) {
      for (const Triangle triangle : {Triangle::kLower, Triangle::kUpper}) {
        attempt(text("n=", n, " layout=", &layout - layouts, " triangle=", static_cast<int>(triangle)),
                [&] { check(n, triangle, layout.first, layout.second); });
      }
    }
  }
}

}  // namespace
}  // namespace gabbro::testing::unit
