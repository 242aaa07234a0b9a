#include "magmablas/tridiagonal_form.hpp"

#include "qr_checks.hpp"
#include "runtime/context.hpp"

namespace gabbro::testing::unit {
namespace {

class KernelTridiagonalForm : public QrChecks {
 protected:
  Dense hermitian(Index n) { return generate({.name = "rands", .hermitian = true}, n, n); }

  /// Reduces `a` times a power of two, and requires that A Q = Q T on a few vectors.
  void check(const Dense& a, Triangle triangle, double scale = 1) {
    const Index n = a.rows();
    const bool is_lower = triangle == Triangle::kLower;
    const auto reals = [&](Index count) {
      return GuardedMatrix(is_single(GetParam()) ? Precision::s : Precision::d, filled(count, 1, NAN),
                           Place::kDevice, layout());
    };
    GuardedMatrix A = on_device(times(scale, a), is_lower ? Part::kLower : Part::kUpper);
    GuardedMatrix D = reals(n);
    GuardedMatrix E = reals(n - 1);
    GuardedMatrix Tau = on_device(filled(n - 1, 1, NAN));
    GuardedMatrix room = on_device(filled(tridiagonal_form_room(n), 1, NAN));
    with_scalar(GetParam(), [&]<class T>(T) {
      const Context context;
      reduce_to_tridiagonal<T>(context.critical(), {A.view<T>(), triangle, D.data(), E.data(), Tau.data()},
                               room.data());
      context.critical().sync();
    });
    static_cast<void>(room.read());

    Dense packed = A.read();
    Dense tau = Tau.read();
    const Dense d = D.read();
    const Dense e = E.read();
    const auto beside = [&](Index k, Index) { return is_lower ? packed(k + 1, k) : packed(k, k + 1); };
    require_equal("the diagonal", tabulate(n, 1, [&](Index k, Index) { return packed(k, k); }), d);
    require_equal("the next diagonal", tabulate(n - 1, 1, beside), e);
    const Dense t = tabulate(n, n, [&](Index i, Index j) {
      return i == j ? d(i, 0) / scale : std::abs(i - j) == 1 ? e(std::min(i, j), 0) / scale : 0;
    });
    const auto q_times = [&](Dense x) {
      LAPACKE_zunmtr(LAPACK_COL_MAJOR, 'L', is_lower ? 'L' : 'U', 'N', narrow(n), narrow(x.cols()),
                     AnyPointer{packed.data()}, narrow(packed.ld()), AnyPointer{tau.data()},
                     AnyPointer{x.data()}, narrow(x.ld()));
      return x;
    };
    const Dense y = random(n, 2);
    const double size = frobenius_norm(y);
    require_near("A Q", a * q_times(y), q_times(t * y), frobenius_norm(a) * size, 30);
    require_near("|Q y|", filled(1, 1, frobenius_norm(q_times(y))), filled(1, 1, size), size, 30);
  }

  void check_both(const std::string& label, const Dense& a, double scale = 1) {
    for (const Triangle triangle : {Triangle::kLower, Triangle::kUpper}) {
      attempt(text(label, " n=", a.rows(), " triangle=", static_cast<int>(triangle)),
              [&] { check(a, triangle, scale); });
    }
  }
};
GABBRO_IN_EACH_PRECISION(KernelTridiagonalForm);

TEST_P(KernelTridiagonalForm, OneBlockAndMany) {
  for (const Index n : {1, 2, 3, 33, 96, 97, 150}) check_both("random", hermitian(n));
}

TEST_P(KernelTridiagonalForm, TheLargestOrder) {
  if (!runtime_test::on_cuda()) GTEST_SKIP() << "Only the kernel has a limit";
  const Index n = with_scalar(
      GetParam(), []<class T>(T) { return largest_tridiagonal_form<T>(Context().critical(), 1 << 20); });
  check_both("random", hermitian(n));
}

TEST_P(KernelTridiagonalForm, ZerosLowRankAndEntriesNearOverflowAndUnderflow) {
  for (const Index n : {9, 101}) {
    check_both("zero", Dense(n, n));
    check_both("identity", identity(n));
    check_both("ones", filled(n, n, 1));
    check_both("large", hermitian(n), is_single(GetParam()) ? 0x1p110 : 0x1p1000);
    check_both("small", hermitian(n), is_single(GetParam()) ? 0x1p-100 : 0x1p-960);
  }
}

}  // namespace
}  // namespace gabbro::testing::unit
