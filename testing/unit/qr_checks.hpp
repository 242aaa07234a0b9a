#pragma once

// What a QR factorisation must satisfy, and LAPACK's to compare with.

#include <lapacke.h>

#include "core/error.hpp"
#include "each_precision.hpp"

#define GABBRO_ORTHOGONAL(name) magma_sor##name, magma_dor##name, magma_cun##name, magma_zun##name

namespace gabbro::testing::unit {

struct Reflectors {
  Dense packed;
  Dense tau;
};

/// LAPACK's own routines, in complex double whatever the test's precision.
inline Reflectors lapack_qr(Dense a) {
  Dense tau(std::min(a.rows(), a.cols()), 1);
  LAPACKE_zgeqrf(LAPACK_COL_MAJOR, narrow(a.rows()), narrow(a.cols()), AnyPointer{a.data()}, narrow(a.ld()),
                 AnyPointer{tau.data()});
  return {a, tau};
}

inline Dense lapack_q(Reflectors qr, Index cols) {
  Dense q = tabulate(qr.packed.rows(), cols,
                     [&](Index i, Index j) { return j < qr.tau.rows() ? qr.packed(i, j) : Value{}; });
  LAPACKE_zungqr_work(LAPACK_COL_MAJOR, narrow(q.rows()), narrow(cols), narrow(qr.tau.rows()),
                      AnyPointer{q.data()}, narrow(q.ld()), AnyPointer{qr.tau.data()},
                      AnyPointer{Dense(cols, 64).data()}, narrow(64 * cols));
  return q;
}

inline Dense lapack_least_squares(Dense a, char trans, Dense b) {
  require_info(LAPACKE_zgels(LAPACK_COL_MAJOR, trans, narrow(a.rows()), narrow(a.cols()), narrow(b.cols()),
                             AnyPointer{a.data()}, narrow(a.ld()), AnyPointer{b.data()}, narrow(b.ld())),
               0);
  return b;
}

/// Half of |H^H H - I| for one reflector, in extended precision: forming Q would add larger errors than it
/// has.
inline double loss_of_orthogonality(const Reflectors& qr, Index j) {
  long double length = 1;
  for (Index i = j + 1; i < qr.packed.rows(); ++i)
    length += std::norm(std::complex<long double>(qr.packed(i, j)));
  const std::complex<long double> tau = qr.tau(j, 0);
  return static_cast<double>(length * std::abs(std::norm(tau) * length / 2 - tau.real()));
}

class QrChecks : public EachPrecision {
 protected:
  [[nodiscard]] GuardedMatrix held(const Dense& values, Place place) const {
    return {GetParam(), values, place, layout()};
  }
  [[nodiscard]] magma_trans_t adjoint() const { return is_complex(GetParam()) ? MagmaConjTrans : MagmaTrans; }
  [[nodiscard]] Dense rounded(const Dense& a) const { return held(a, Place::kHost).read(); }

  /// Within `multiple` roundoffs of `size`.
  void require_near(const char* what, const Dense& actual, const Dense& expected, double size,
                    double multiple) const {
    const double error = frobenius_norm(actual - expected);
    require_that(error <= multiple * unit_roundoff(GetParam()) * size, what, " is off by ",
                 error / size / unit_roundoff(GetParam()), " u");
  }

  /// Each column must be reproduced to its own size, as Householder's method promises.
  void require_qr(const Dense& a, const Reflectors& qr) const {
    require_finite(qr.packed);
    const Index k = qr.tau.rows();
    const Dense q = lapack_q(qr, k);
    for (Index j = 0; j < k; ++j) {
      const double loss = loss_of_orthogonality(qr, j) / unit_roundoff(GetParam());
      require_that(loss <= 30, "reflector ", j, " is ", loss, " u from unitary");
    }
    std::vector<double> scales(a.cols());
    const double least = (is_single(GetParam()) ? 0x1p-126 : 0x1p-1022) * static_cast<double>(a.rows());
    for (Index j = 0; j < a.cols(); ++j) {
      double largest = least;
      for (Index i = 0; i < a.rows(); ++i) largest = std::max(largest, std::abs(a(i, j)));
      scales[j] = std::exp2(-std::ilogb(largest));
    }
    const Dense unit_a = scaled(std::vector(a.rows(), 1.0), a, scales);
    const Dense r =
        scaled(std::vector(k, 1.0), only(Part::kUpper, leading_block(qr.packed, k, a.cols())), scales);
    // Where columns repeat, each reflector's rounding has the same sign, in LAPACK's blocked code too.
    require_near("Q R", q * r, unit_a, std::max(frobenius_norm(unit_a), std::sqrt(a.cols())),
                 30 + 2 * static_cast<double>(k));
  }
};

}  // namespace gabbro::testing::unit
