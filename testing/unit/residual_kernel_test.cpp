#include "each_precision.hpp"
#include "magmablas/refinement_operations.hpp"
#include "runtime/context.hpp"

namespace gabbro::testing::unit {
namespace {

class KernelResidual : public EachPrecision {
 protected:
  void check(Index n, Index nrhs, Part part, Transposition op) {
    const Dense stored = generate({.name = "rands", .hermitian = part != Part::kAll}, n, n);
    const Dense x = random(n, nrhs);
    const Dense b = random(n, nrhs);
    const Precision real = is_single(GetParam()) ? Precision::s : Precision::d;
    GuardedMatrix A = on_device(stored, part);
    GuardedMatrix X = on_device(x);
    GuardedMatrix B = on_device(b);
    GuardedMatrix R = on_device(Dense(n, nrhs));
    GuardedMatrix bounds(real, Dense(n, nrhs), Place::kDevice, layout());
    with_scalar(GetParam(), [&]<class T>(T) {
      const Context context;
      refinement_operations<T>().residual(context.critical(), {apply(op, A.view<T>()), part != Part::kAll},
                                          X.view<T>(), B.view<T>(), R.view<T>(), bounds.view<Real<T>>());
      context.critical().sync();
    });

    const Dense a = op == Transposition::kNone        ? stored
                    : op == Transposition::kTranspose ? transpose(stored)
                                                      : conjugate_transpose(stored);
    require_close("R", R.read(), b - a * x, magnitudes(b) + magnitudes(a) * magnitudes(x), n + 1, GetParam());
    const auto moduli = [](const Dense& m) {
      return tabulate(m.rows(), m.cols(), [&](Index i, Index j) { return std::abs(m(i, j)); });
    };
    const Dense expected = moduli(a) * moduli(x);
    const Dense found = bounds.read();
    for (Index k = 0; k < found.size(); ++k) {
      const double share = found.data()[k].real() / expected.data()[k].real();
      require_that(share > (is_complex(GetParam()) ? 0.85 : 0.9999) && share < 1.0001, "bound ", k, " is ",
                   share, " of |A| |X|");
    }
  }
};
GABBRO_IN_EACH_PRECISION(KernelResidual);

TEST_P(KernelResidual, EachOrientationAndWidth) {
  using enum Transposition;
  for (const auto& [n, nrhs] : {std::pair{1, 1}, {32, 2}, {33, 9}, {291, 1}, {130, 5}}) {
    for (const auto& [part, op] : {std::pair{Part::kAll, kNone},
                                   {Part::kAll, kTranspose},
                                   {Part::kAll, kAdjoint},
                                   {Part::kLower, kNone},
                                   {Part::kUpper, kAdjoint}}) {
      attempt(text(Shape{n, nrhs}, " part=", static_cast<int>(part), " op=", static_cast<int>(op)),
              [&] { check(n, nrhs, part, op); });
    }
  }
}

}  // namespace
}  // namespace gabbro::testing::unit
